"""Taking back what a `with` block still holds after Ctrl-C fell on its very first or last instruction.

Python then skips the block's exit, and the lock stays held for as long as anything keeps the traceback.
"""

import threading
import weakref
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from gamerdb.store.forking import PerProcess

Owner = TypeVar("Owner")
Held = TypeVar("Held")
Arguments = ParamSpec("Arguments")

_threads = PerProcess(threading.local)


def hold(
    method: Callable[Concatenate[Owner, Arguments], Generator[Held]],
) -> Callable[Concatenate[Owner, Arguments], AbstractContextManager[Held]]:
    """`contextmanager`, for a method whose block `take_back` can end."""

    @wraps(method)
    def begin(owner: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Generator[Held]:
        block = method(owner, *args, **kwargs)
        _begun().append((weakref.ref(block), weakref.ref(owner)))
        return block

    return contextmanager(begin)


def take_back(is_ours: Callable[[Any], bool]) -> None:
    """End this thread's blocks that belong to these owners, innermost first, except those that are calling."""
    begun = _begun()
    for block_ref, owner_ref in begun[::-1]:
        block, owner = block_ref(), owner_ref()
        if block is not None and block.gi_suspended and is_ours(owner):
            block.close()
    begun[:] = [each for each in begun if each[0]() is not None]


def _begun() -> list[tuple["weakref.ref[Any]", "weakref.ref[Any]"]]:
    begun: list[tuple[weakref.ref[Any], weakref.ref[Any]]] = vars(_threads.get()).setdefault("begun", [])
    return begun
