"""The file beside a memory that holds the turns of live conversations: the advice of each, and marks to know it by.

Advice must be on disk before a model sees it, and be found again at once by any process. A write to the memory's own
file costs 12 ms and 200 kB, and waits for every ingest, so this one is SQLite's.
"""

import json
import os
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec
from xxhash import xxh3_64_intdigest

from gamerdb.errors import StoreError
from gamerdb.store import resources
from gamerdb.store.forking import PerProcess, holding_off_forks

_LONGEST_WAIT = 5.0
# Small pages keep a turn's writes small. What the system has been handed outlives a kill, so nothing is synced.
_SET_UP = "PRAGMA page_size = 1024; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF"
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_threads = PerProcess(threading.RLock)
_unwritable: PerProcess[dict[Path, sqlite3.Connection]] = PerProcess(dict)


class TurnRow(msgspec.Struct, gc=False):
    """See schema/chats.sql."""

    id: int
    parent: int | None
    episode: str
    speaker: int
    opening: int
    history: int
    asked: int
    is_whole: bool
    is_seen: bool
    is_open: bool = True
    advice: str = ""
    scope: int = 0
    reply: int = 0
    reply_id: int = 0
    link: int = 0
    progress: str = ""


class Turns:
    """The table, within one transaction. Queries go by their names in queries/chats/."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def find(self, query: str, **parameters: object) -> list[TurnRow]:
        return [TurnRow(*row) for row in self._connection.execute(_sql(query), parameters)]

    def change(self, query: str, **parameters: object) -> None:
        self._connection.execute(_sql(query), parameters)

    def write(self, query: str, row: TurnRow) -> None:
        """A row that is added gets its id."""
        cursor = self._connection.execute(_sql(query), msgspec.structs.asdict(row))
        row.id = row.id or cursor.lastrowid or 0


@contextmanager
def turns_of(memory: Path) -> Iterator[Turns]:
    """One transaction, which keeps every other away. The file is open only meanwhile, so none crosses a fork."""
    with _connected(memory) as connection, connection:
        connection.execute("BEGIN IMMEDIATE")
        yield Turns(connection)


def mark(*parts: object) -> int:
    """A hash that fits SQLite's integers, and is never 0."""
    return xxh3_64_intdigest(msgspec.msgpack.encode(parts)) >> 1 or 1


def hashed_name(name: str) -> str:
    """Stands for an id that a caller chose, and that may hold what redaction would remove."""
    return f"#{mark(name):x}"


def forget(memory: Path, episode_ids: Collection[str] = (), scopes: Collection[str] | None = None) -> None:
    """Remove the turns of some episodes, and all advice that may quote them: that of their scopes, or of all."""
    if not _path(memory).exists():
        return
    with turns_of(memory) as turns:
        for episode_id in episode_ids:
            turns.change("forget_episode", episode=episode_id, hashed=hashed_name(episode_id))
        turns.change("forget_advice", all=scopes is None, scopes=json.dumps([mark(scope) for scope in scopes or ()]))
    with _connected(memory) as connection:
        connection.execute("VACUUM")


def remove(memory: Path) -> None:
    for suffix in ("-journal", ""):
        Path(f"{_path(memory)}{suffix}").unlink(missing_ok=True)


@contextmanager
def _connected(memory: Path) -> Iterator[sqlite3.Connection]:
    path = _path(memory)
    with holding_off_forks(), _threads.get():
        try:
            if not os.access(path.parent, os.W_OK):
                yield _in_this_process(path)
                return
            if not os.path.lexists(path):
                _create(path, like=memory)
            if path.is_symlink() or not path.is_file():
                raise StoreError(f"{path} is not a plain file. Delete it.")
            with closing(sqlite3.connect(path, _LONGEST_WAIT, isolation_level=None)) as connection:
                connection.executescript(f"{_SET_UP}; {_schema()}")
                yield connection
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", None) in _DAMAGED:  # As after a loss of power.
                remove(memory)
            raise StoreError(f"Cannot use {path}: {error}") from error


def _create(path: Path, like: Path) -> None:
    """Whoever may use the memory may use this too."""
    path.touch(0o600)
    with suppress(OSError):
        status = like.stat()
        path.chmod(status.st_mode & 0o666 | 0o600)
        if hasattr(os, "chown"):
            os.chown(path, -1, status.st_gid)


def _in_this_process(path: Path) -> sqlite3.Connection:
    """A memory in a read-only folder still advises."""
    known = _unwritable.get()
    if path not in known:
        known[path] = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        known[path].executescript(_schema())
    return known[path]


def _path(memory: Path) -> Path:
    return Path(f"{memory}.chats")


def _schema() -> str:
    return resources.read("schema/chats.sql")


def _sql(name: str) -> str:
    return resources.read(f"queries/chats/{name}.sql")
