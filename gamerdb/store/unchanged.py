"""Which logs are just as they were when they were last stored, and need not be read again."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from gamerdb.errors import StoreError
from gamerdb.formats.log import Log, state_of
from gamerdb.redaction import Redactor
from gamerdb.store import drafts, resources
from gamerdb.store.engine import Connection, sql
from gamerdb.store.file import MemoryFile

LEAST_BYTES = 1 << 20
"""Less is read as soon as it is looked up."""
_LARGEST_FILE = 64 << 20
_READING = ("formats/**/*.py", "redaction/**/*.py", "store/*.py")


class Read(msgspec.Struct, frozen=True, array_like=True):
    """What reading one file gave."""

    states: dict[bytes, int]
    """Of the file, and of those beside it that its reader looked for."""
    how: int
    is_log: bool
    episodes: int
    notes: list[str]


class _Held(NamedTuple):
    """The memory as the logs left it. If anything but live episodes has changed it since, every log is read again."""

    logged: int = 0
    latest: int = 0
    keys: int = 0


class Unchanged:
    """It is kept beside the memory and is only a convenience, so failing to read or write it is fine."""

    def __init__(self, memory: Path, redactor: Redactor) -> None:
        self._path = Path(f"{memory}.read")
        self._redactor = redactor
        self._bytes = 0
        self._held, self._files = self._load()

    def check(self, connection: Connection, *, is_own_change: bool = False) -> None:
        """Look at the memory at the start, and before and after each write."""
        logged, known, latest, keys = connection.execute(sql("held"), [self._held.latest]).fetchall()[0]
        if not is_own_change and (logged, known) != (self._held.logged, self._held.keys):
            self._files.clear()
        self._held = _Held(logged, latest, keys)

    def recall(self, log: Log) -> Read | None:
        read = self._files.get(log.source)
        if read is None or read.how != self._how(log):
            return None
        return read if all(state_of(path) == state for path, state in read.states.items()) else None

    def remember(self, log: Log, episodes: int) -> None:
        self._files.pop(log.source, None)
        # A log's notes can quote it, and verdicts that are given again are newer than any given in between.
        is_plain = not log.skipped and all(self._redactor.text(note) == note for note in log.notes)
        is_judged = log.options.outcomes is not None or log.options.success_threshold is not None
        with suppress(OSError):
            if is_plain and not is_judged and log.path and log.path.is_file():
                self._files[log.source] = Read(log.states, self._how(log), log.format is not None, episodes, log.notes)
                self._bytes += log.path.stat().st_size

    def keep(self, file: MemoryFile) -> None:
        """Once the logs are stored."""
        if not self._bytes or (self._bytes < LEAST_BYTES and not self._path.exists()):
            return
        with suppress(OSError, StoreError), file.reading() as connection:
            self.check(connection)
            with drafts.workspace(file.path, "graph") as folder:
                (folder / "read").write_bytes(msgspec.msgpack.encode((self._held, self._files)))
                drafts.install(folder / "read", self._path)

    def _how(self, log: Log) -> int:
        how = log.options, log.named, log.path and log.path.absolute(), self._redactor.patterns
        return xxh3_64_intdigest(os.fsencode(f"{how!r} {resources.code_stamp(_READING)}"))

    def _load(self) -> tuple[_Held, dict[str, Read]]:
        with suppress(OSError, msgspec.MsgspecError):
            if self._path.is_file() and self._path.stat().st_size <= _LARGEST_FILE:
                return msgspec.msgpack.decode(self._path.read_bytes(), type=tuple[_Held, dict[str, Read]])
        return _Held(), {}
