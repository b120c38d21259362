"""Opening the memory file: briefly, under its lock, and without trusting it."""

import json
import os
import shutil
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from gamerdb.errors import BusyError, StoreError
from gamerdb.store import backlog, chats, drafts, engine, format_1
from gamerdb.store.audit import audit
from gamerdb.store.engine import FORMAT_VERSION, INTERNAL_SETTINGS, READ, WAL_SUFFIXES, WRITE, Connection, sql
from gamerdb.store.forking import PerProcess, holding_off_forks
from gamerdb.store.holds import hold, take_back
from gamerdb.store.locking import locking, poll

__all__ = ["Connection", "MemoryFile", "sql"]

_HEADER_BYTES = 3 * 4096
_HELD_BY_ANOTHER_PROGRAM = ("Could not set lock", "used by another process", "already open in", "is already attached")


class MemoryFile:
    """The file is attached as `file` only while it is used, so between writes it is whole and others can open it."""

    def __init__(self, path: Path, timeout: float, workspace: Path | None = None) -> None:
        self.path = path
        self.timeout = timeout
        self.closed = False
        self._connection = PerProcess(lambda: engine.connect(path, workspace=workspace))
        self._threads = PerProcess(threading.RLock)
        self._settings: tuple[object, dict[str, Any]] = None, {}
        self._format: int | None = None
        self.views: str | None = None
        """While a file of format 1 is attached: the SQL that shows it in today's format."""

    @classmethod
    def open(cls, path: Path, *, create: bool, timeout: float) -> "MemoryFile":
        with engine.translated_errors(path):
            file = cls(engine.absolute(path), timeout)
            if file.path.exists() and not file.path.is_file():
                raise StoreError(f"{path} is a {'folder' if file.path.is_dir() else 'device'}, not a memory file.")
            if file._is_absent():
                if not create:
                    raise StoreError(
                        f"There is no memory at {path}. Make one with `gamerdb ingest`, or name one with --db."
                    )
                file._create()
        file.settings()
        return file

    @hold
    def reading(self) -> Generator[Connection]:
        with self.turn(), self.attached(READ) as connection:
            yield connection

    @hold
    def writing(self, *, settings: bool = False, is_one_of_many: bool = False) -> Generator[Connection]:
        """One transaction, durable and in the bare file on return. It says whether it changes the `settings`."""
        with self.turn(writing=True):
            version, known = self._settings
            still_known = not settings and version == self.version()
            with self.attached(WRITE) as connection:
                connection.begin()
                yield connection
                engine.commit(connection, is_one_of_many=is_one_of_many)
            if still_known:
                self._settings = self.version(), known

    def settings(self) -> dict[str, Any]:
        """The settings in the file, which is not attached again until somebody else has written to it."""
        with self.turn():
            if self._settings[0] != (version := self.version()):
                with self._attached_as("file", READ) as connection:
                    if self._settings[0] is None:
                        audit(connection, "file", self.path, lambda: self._read_format(connection))
                    self._read_format(connection)
                    self._settings = version, self._read_settings(connection)
            return self._settings[1]

    @contextmanager
    def scratch(self, purpose: str) -> Iterator[tuple["MemoryFile", Path]]:
        """Another handle on the file, whose temporary tables are its own, and a workspace that it can reach."""
        self._require_open()
        with ExitStack() as stack:
            with engine.translated_errors(self.path):
                folder = stack.enter_context(drafts.workspace(self.path, purpose))
            own = stack.enter_context(closing(MemoryFile(self.path, self.timeout, folder)))
            own._format = self._format
            yield own, folder

    @contextmanager
    def snapshot(self, folder: Path) -> Iterator[Connection]:
        """A copy of the file in a workspace, attached as `file`, for long reads that must keep nobody waiting."""
        copy = folder / "snapshot"
        with engine.translated_errors(self.path), closing(engine.connect(workspace=folder)) as connection:
            # Closing the original while it is attached would drop DuckDB's own lock on it.
            with self.turn(), self.path.open("rb") as original, self.attached(READ):
                with copy.open("wb") as target:
                    shutil.copyfileobj(original, target, 1 << 20)
                for suffix in WAL_SUFFIXES:
                    with suppress(FileNotFoundError):
                        shutil.copyfile(f"{self.path}{suffix}", f"{copy}{suffix}")
                engine.attach(connection, copy, READ, format_1.DATABASE if self.views else "file")
                if self.views:
                    connection.execute(self.views)
            yield connection

    @property
    def connection(self) -> Connection:
        """For temporary tables, which need no lock."""
        return self._connection.get()

    @hold
    def turn(self, *, writing: bool = False) -> Generator[None]:
        """Keep every other thread and process away from the file. A thread never takes a turn within its own."""
        take_back(lambda file: file.path == self.path)
        backlog.catch_up(self.path)
        deadline = time.monotonic() + self.timeout
        threads = self._threads.get()
        try:
            if not threads.acquire(timeout=self.timeout):
                raise self._busy()
            with engine.translated_errors(self.path), ExitStack() as held:
                self._require_open()
                for needed in (self.path, self.path.parent) if writing else ():
                    if not os.access(needed, os.W_OK) and needed.exists():
                        raise StoreError(f"{needed} is read-only.")
                try:
                    held.enter_context(self._locked(deadline - time.monotonic()))
                except TimeoutError:
                    raise self._busy() from None
                except OSError:
                    # A reader who may not have the lock file is still kept from writers by DuckDB's own lock.
                    if writing:
                        raise
                yield
        finally:
            try:  # noqa: SIM105 (Ctrl-C can fall on any call of a Python function, so none comes before the release.)
                threads.release()
            except RuntimeError:
                pass

    @hold
    def attached(self, mode: str) -> Generator[Connection]:
        """Within a `turn`. A file of format 1 is read as if it had today's, and is migrated before a write."""
        with self._attached_as("file", mode if self._format == FORMAT_VERSION else READ) as connection:
            known = self._format == FORMAT_VERSION
            if known or (self._read_format(connection) == FORMAT_VERSION and mode == READ):
                yield connection
                return
        if mode == WRITE:
            if self._format != FORMAT_VERSION:
                self._migrate()
            with self._attached_as("file", WRITE) as connection:
                yield connection
            return
        with self._attached_as(format_1.DATABASE, READ) as connection:
            self.views = format_1.views(connection)
            try:
                yield connection.execute(self.views)
            finally:
                self.views = None
            connection.execute("DETACH file")

    def close(self) -> None:
        take_back(lambda file: file is self)
        with suppress(BusyError):  # The backlog's thread keeps trying.
            backlog.catch_up(self.path)
        self.closed = True
        threads = self._threads.get()
        if threads.acquire(timeout=self.timeout):
            try:
                self._disconnect()
            finally:
                threads.release()

    @hold
    def _attached_as(self, name: str, mode: str) -> Generator[Connection]:
        if self._is_absent():
            raise StoreError(f"{self.path} is gone.")
        with holding_off_forks():
            try:
                if not poll(lambda: self._try_attach(name, mode), self.timeout):
                    raise BusyError(f"Another program keeps {self.path} open. Close it and try again.")
                yield self.connection
                self.connection.execute(f"DETACH {name}")
            except BaseException:
                # This rolls back, and a DuckDB that met a full disk refuses all further work.
                self._disconnect()
                self._format = None  # An old backup may have taken the file's place.
                raise

    @hold
    def _locked(self, timeout: float) -> Generator[None]:
        yield from locking(Path(f"{self.path}.lock"), timeout)

    def _migrate(self) -> None:
        """The old file stays whole until the new one takes its name."""
        with self.scratch("new") as (own, folder):
            with own._attached_as(format_1.DATABASE, WRITE) as connection:
                draft = format_1.draft(connection, folder)
            drafts.install(draft, self.path, like=self.path.stat())
        self._format = FORMAT_VERSION

    def _try_attach(self, name: str, mode: str) -> bool:
        try:
            engine.attach(self.connection, self.path, mode, name)
        except duckdb.Error as error:
            if any(words in str(error) for words in _HELD_BY_ANOTHER_PROGRAM):
                return False
            raise
        return True

    def _disconnect(self) -> None:
        if connection := self._connection.take():
            connection.close()

    def _require_open(self) -> None:
        if self.closed:
            raise StoreError(f"This Memory is closed. Open {self.path} again.")

    def _busy(self) -> BusyError:
        return BusyError(f"{self.path} stayed in use for {self.timeout:g} s. Nothing was changed: try again.")

    def _is_absent(self) -> bool:
        return not self.path.exists() or self.path.stat().st_size == 0

    def version(self) -> object:
        """Changes with every write. Within a `turn`."""
        # Times are too coarse by themselves. The header counts the checkpoints.
        with self.path.open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            header = file.read(_HEADER_BYTES)
        return status.st_ino, status.st_size, status.st_mtime_ns, header, os.path.lexists(f"{self.path}.wal")

    def _create(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.turn(writing=True):
            if self._is_absent():
                with self.scratch("new") as (own, folder):
                    with engine.drafting(own.connection, folder / "draft"):
                        pass
                    # A log whose database is gone is of no use, and DuckDB would refuse the new file because of it.
                    for suffix in WAL_SUFFIXES:
                        Path(f"{self.path}{suffix}").unlink(missing_ok=True)
                    chats.remove(self.path)
                    drafts.install(folder / "draft", self.path)

    def _read_format(self, connection: Connection) -> int:
        try:
            version = int(_stored_settings(connection)["format_version"])
        except (duckdb.CatalogException, duckdb.BinderException, KeyError, ValueError, TypeError):
            raise engine.not_a_memory(self.path) from None
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path} has format version {version}, and this gamerdb reads up to {FORMAT_VERSION}. "
                "Upgrade gamerdb to open it. It was left as it is."
            )
        if version < 1:
            raise engine.not_a_memory(self.path)
        self._format = version
        return version

    def _read_settings(self, connection: Connection) -> dict[str, Any]:
        try:
            stored = _stored_settings(connection)
            return {name: json.loads(value) for name, value in stored.items() if name not in INTERNAL_SETTINGS}
        except (ValueError, TypeError, RecursionError) as error:
            raise StoreError(f"The settings in {self.path} are damaged: {error}") from None


def _stored_settings(connection: Connection) -> dict[str, str]:
    return dict(connection.execute("SELECT name, value FROM file.settings").fetchall())
