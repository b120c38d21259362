"""Getting what is known of a scope: from this process, from a file beside the memory, or by learning it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from xxhash import xxh3_64_hexdigest

from gamerdb.errors import StoreError
from gamerdb.graph.scope_level import Scope
from gamerdb.graph.stamps import code_stamp
from gamerdb.learning import tuning
from gamerdb.learning.scope.knowledge import Knowledge, learn_scope
from gamerdb.store import drafts, experience
from gamerdb.store.experience import ScopeStamp
from gamerdb.store.file import MemoryFile
from gamerdb.store.notes import read_notes, standing

SMALL = 3000
"""Up to this `Knowledge.size`, a scope is learned anew after every change."""
LAG = 500
"""A larger one may be behind by this many live steps, or by a sixteenth of its own if that is less."""
_LARGEST_FILE = 64 << 20


class Known(msgspec.Struct, frozen=True):
    stamp: ScopeStamp
    knowledge: Knowledge


def know(file: MemoryFile, scope: str, earlier: Known | None = None, *, may_lag: bool = False) -> tuple[Known, Scope]:
    """`earlier` comes back if it still holds. The scope has the notes that stand now."""
    path = Path(f"{file.path}.scope-{xxh3_64_hexdigest(scope.encode())}")
    with file.reading() as connection:
        notes = standing(read_notes(connection, scope), scope)
        stamp = None
        for known in _at_hand(earlier, path):
            stamp, only_grew = experience.scope_stamp(connection, scope, known.stamp)
            if stamp == known.stamp or (may_lag and only_grew and _is_near(known, stamp)):
                return known, Scope(scope, known.knowledge, notes)
        stamp = stamp or experience.scope_stamp(connection, scope)[0]
        window = experience.window(connection, scope, tuning.LESSON_WINDOW, tuning.PATTERN_WINDOW)
    known = Known(stamp, learn_scope(window.episodes, window.for_patterns))
    # A process that keeps learning a small scope anew would only keep writing it.
    if known.knowledge.size > (SMALL if earlier else SMALL // 4):
        _keep(file, scope, known, path)
    return known, Scope(scope, known.knowledge, notes)


def _at_hand(earlier: Known | None, path: Path) -> Iterator[Known]:
    if earlier:
        yield earlier
    if kept := _read(path):
        yield kept


def _is_near(known: Known, now: ScopeStamp) -> bool:
    return known.knowledge.size > SMALL and abs(now.size - known.stamp.size) <= min(LAG, now.size // 16)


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
        if os.access(path.parent, os.W_OK) and experience.scope_stamp(connection, scope, known.stamp)[1]:
            with drafts.workspace(file.path, "graph") as folder:
                with (folder / "scope").open("wb") as draft:
                    draft.write(_seal(os.fstat(draft.fileno())) + msgspec.msgpack.encode(known))
                drafts.install(folder / "scope", path)


def _seal(status: os.stat_result) -> bytes:
    """Whoever sends a file cannot choose the inode that it gets here."""
    return f"{code_stamp()} {status.st_ino}\n".encode()
