"""An agent's link to a memory, through which no fault of the memory passes."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from gamerdb.episode import Episode
from gamerdb.errors import GamerError
from gamerdb.memory import Memory
from gamerdb.records import Advice
from gamerdb.text import printable

MemoryOrPath = Memory | str | os.PathLike[str]

_logger = logging.getLogger("gamerdb")
LONGEST_WAIT = 5.0


@contextmanager
def failsafe(job: str) -> Iterator[None]:
    """Log whatever goes wrong in the block, and carry on after it."""
    try:
        yield
    except Exception as error:
        unforeseen = not isinstance(error, GamerError | OSError)
        _logger.warning("gamerdb could not %s: %s", job, printable(str(error)), exc_info=unforeseen)


class Link:
    """Opens the memory on first use, and tries again on the next if that fails."""

    def __init__(self, memory: MemoryOrPath, method: str = "situated", scope: str | None = None) -> None:
        self._given = memory
        self._method = method
        self._scope = scope

    @cached_property
    def memory(self) -> Memory:
        if isinstance(self._given, Memory):
            return self._given
        return Memory(self._given, self._method, scope=self._scope, timeout=LONGEST_WAIT)


def advice_for(episode: Episode | None) -> Advice:
    with failsafe("give advice"):
        if episode:
            return episode.advice()
    return Advice()
