"""The methods that can be compared, by name."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gamerdb.errors import InputError
from gamerdb.scaling.guides import Guide, MemoryGuide, Nearest, Parts, Reflexion, Replay, TrimmedReplay
from gamerdb.scaling.runner import default_warmup


@dataclass(frozen=True, slots=True)
class _MemoryMethod:
    learner: str
    parts: Parts | None = None
    warms_up: bool = True


AUTOPILOT = "situated-autopilot"
_BASELINES: dict[str, type[Guide]] = {
    "none": Guide,
    "replay": Replay,
    "replay-trimmed": TrimmedReplay,
    "nearest": Nearest,
    "reflexion": Reflexion,
}
_MEMORIES = {
    "paper": _MemoryMethod("paper"),
    "paper-nowarmup": _MemoryMethod("paper", warms_up=False),
    **{
        f"paper-{kept}": _MemoryMethod("paper", Parts(suggest="s" in kept, avoid="a" in kept, reference="t" in kept))
        for kept in ("s", "a", "t", "sa", "st", "at")
    },
    "situated": _MemoryMethod("situated"),
    AUTOPILOT: _MemoryMethod("situated"),
}
METHODS = (*_BASELINES, *_MEMORIES)


def check_method(name: str) -> str:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. The methods are: {', '.join(METHODS)}.")
    return name


@contextmanager
def open_guide(name: str, n: int, memory_settings: Mapping[str, Any]) -> Iterator[Guide]:
    """A guide that knows nothing yet. Its memory, if it has one, lasts as long as the block."""
    if check_method(name) in _BASELINES:
        yield _BASELINES[name]()
        return
    from gamerdb.memory import Memory

    method = _MEMORIES[name]
    with (
        TemporaryDirectory(prefix="gamerdb-") as folder,
        Memory(Path(folder, "task.gamerdb"), method.learner, **memory_settings) as memory,
    ):
        yield MemoryGuide(memory, default_warmup(method.learner, n) if method.warms_up else 0, method.parts)
