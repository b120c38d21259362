"""Getting what is known of a scope: from this process, from a file beside the memory, or by learning it."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from enum import Enum, auto
from pathlib import Path

import msgspec
from xxhash import xxh3_64_hexdigest

from gamerdb.errors import StoreError
from gamerdb.graph import catching_up
from gamerdb.graph.scope_level import Scope
from gamerdb.graph.stamps import code_stamp
from gamerdb.learning import tuning
from gamerdb.learning.scope.knowledge import Knowledge, learn_scope
from gamerdb.store import drafts, experience
from gamerdb.store.experience import Stamp
from gamerdb.store.file import Connection, MemoryFile
from gamerdb.store.locking import locked
from gamerdb.store.notes import read_notes, standing

SMALL = 3000
"""Up to this `Knowledge.size`, a scope is learned anew after every change."""
LAG = 2000
"""A larger one may be behind by this many live steps, or by a quarter of its own if that is less."""
_CATCH_UP_AT = 0.25
"""At this share of that lag, another process starts to learn it anew."""
_LONGEST_WAIT = 60
_LARGEST_FILE = 64 << 20


class Lag(Enum):
    NONE = auto()
    REPEATABLE = auto()
    """Where another process would catch up, this one does, so that a run's advice does not depend on timing."""
    BOUNDED = auto()


class Known(msgspec.Struct, frozen=True):
    stamp: Stamp
    knowledge: Knowledge


def know(file: MemoryFile, scope: str, earlier: Known | None = None, lag: Lag = Lag.NONE) -> tuple[Known, Scope]:
    """`earlier` comes back if it still holds. The scope has the notes that stand now."""
    path = _path(file, scope)
    with file.reading() as connection:
        notes = standing(read_notes(connection, scope), scope)
        known, behind = _nearest(connection, scope, earlier, path, lag)
    if known is None:
        known = _learn(file, scope)
        # A process that keeps learning a small scope anew would only keep writing it.
        if known.knowledge.size > (SMALL if earlier else SMALL // 4):
            _keep(file, scope, known, path)
    elif behind > _CATCH_UP_AT:
        catching_up.start(file.path, scope, Path(f"{path}.lock"))
    return known, Scope(scope, known.knowledge, notes)


def known_of(memory: Path, scope: str) -> Known:
    """For a worker process."""
    with closing(MemoryFile.open(memory, create=False, timeout=_LONGEST_WAIT)) as file:
        return know(file, scope)[0]


def catch_up(memory: str, scope: str) -> None:
    """The work of the process that `catching_up` starts."""
    file = MemoryFile.open(Path(memory), create=False, timeout=_LONGEST_WAIT)
    path = _path(file, scope)
    with locked(Path(f"{path}.lock"), timeout=1):
        _keep(file, scope, _learn(file, scope), path)


def _nearest(
    connection: Connection, scope: str, earlier: Known | None, path: Path, lag: Lag
) -> tuple[Known | None, float]:
    """What will do of the knowledge at hand, and what share of the allowed lag it is behind."""
    best, least = None, 1.0 if lag is Lag.BOUNDED else _CATCH_UP_AT
    for known in _at_hand(earlier, path):
        now, only_grew, _ = experience.state(connection, scope, known.stamp)
        if now == known.stamp:
            return known, 0.0
        behind = abs(now.size - known.stamp.size) / max(min(LAG, now.size // 4), 1)
        if lag is not Lag.NONE and only_grew and known.knowledge.size > SMALL and behind < least:
            best, least = known, behind
            if behind <= _CATCH_UP_AT:
                break
    return best, least


def _at_hand(earlier: Known | None, path: Path) -> Iterator[Known]:
    if earlier:
        yield earlier
    if kept := _read(path):
        yield kept


def _learn(file: MemoryFile, scope: str) -> Known:
    with file.reading() as connection:
        stamp = experience.state(connection, scope).stamp
        window = experience.window(connection, scope, tuning.LESSON_WINDOW, tuning.PATTERN_WINDOW)
    return Known(stamp, learn_scope(window.episodes, window.for_patterns))


def _path(file: MemoryFile, scope: str) -> Path:
    return Path(f"{file.path}.scope-{xxh3_64_hexdigest(scope.encode())}")


def _read(path: Path) -> Known | None:
    with suppress(OSError, msgspec.MsgspecError):
        if path.is_file() and path.stat().st_size <= _LARGEST_FILE:
            with path.open("rb") as file:
                if file.readline(200) == _seal(os.fstat(file.fileno())):
                    return msgspec.msgpack.decode(file.read(), type=Known)
    return None


def _keep(file: MemoryFile, scope: str, known: Known, path: Path) -> None:
    """Only a convenience, so failing is fine. It is written within a turn, which `forget` also needs."""
    with suppress(OSError, StoreError), file.reading() as connection:
        if os.access(path.parent, os.W_OK) and experience.state(connection, scope, known.stamp).only_grew:
            with drafts.workspace(file.path, "graph") as folder:
                with (folder / "scope").open("wb") as draft:
                    draft.write(_seal(os.fstat(draft.fileno())) + msgspec.msgpack.encode(known))
                drafts.install(folder / "scope", path)


def _seal(status: os.stat_result) -> bytes:
    """Whoever sends a file cannot choose the inode that it gets here."""
    return f"{code_stamp()} {status.st_ino}\n".encode()
