"""Writing a memory anew, which sorts its rows by task and leaves behind the bytes of those that were removed."""

import glob
import os
from contextlib import suppress
from pathlib import Path

from gamerdb.errors import StoreError
from gamerdb.store import chats, drafts, engine, reading
from gamerdb.store.engine import GRAPH_SIDE_FILES, PURGE_DUE, WAL_SUFFIXES, WRITE, Connection
from gamerdb.store.file import MemoryFile
from gamerdb.store.ranges import copy_in_task_order
from gamerdb.store.rows import Columns

_EPISODES_PER_LOOK = 512
_LEAST_DISORDER = 1000
# Others wait during a rewrite, so a file that would take more than some seconds is left as it is.
_LARGEST_FILE = 128 << 20


def draft(connection: Connection, folder: Path, without: reading.Places, *, purges: bool = True) -> Path:
    """Copy the file, which is attached for writing, but for some episodes."""
    # Takes in a log that another DuckDB program left, which must not outlive the file that it belongs to.
    connection.execute("CHECKPOINT file")
    with reading.choosing(connection, without), engine.drafting(connection, folder / "draft"):
        copy_in_task_order(connection, "kept", "draft")
        connection.execute(engine.sql("copy_rest"))
        if purges:
            connection.execute("DELETE FROM draft.settings WHERE name = $1", [PURGE_DUE])
        for table in map(engine.identifier, engine.other_tables(connection, "file")):
            connection.execute(f"CREATE TABLE draft.main.{table} AS FROM file.main.{table}")
    return folder / "draft"


def replace(path: Path, draft: Path, like: os.stat_result | None = None) -> None:
    """Put a draft in a memory's place, within its turn. What came of the old file goes first, in case of a kill."""
    drafts.sweep(path)
    # A copy is made within a turn, so a workspace that is still empty will get one of the new file.
    for folder in [*drafts.workspaces(path, "graph"), *filter(drafts.is_used, drafts.workspaces(path, "copy"))]:
        drafts.remove(folder)
    for suffix in [*(f".graph{side}" for side in (".seal", "", *GRAPH_SIDE_FILES)), ".read", *WAL_SUFFIXES]:
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    for learned in path.parent.glob(f"{glob.escape(path.name)}.scope-*"):
        learned.unlink(missing_ok=True)
    drafts.install(draft, path, like)


def purge_is_due(connection: Connection) -> bool:
    return bool(connection.execute("SELECT 1 FROM file.settings WHERE name = $1", [PURGE_DUE]).fetchall())


def purge(file: MemoryFile) -> None:
    """Leave behind the bytes of the rows that were replaced."""
    with file.scratch("new") as (own, folder), own.turn(writing=True):
        with own.attached(WRITE) as connection:
            clean = draft(connection, folder, without={})
        chats.forget(file.path)
        replace(file.path, clean, like=file.path.stat())


def is_due(episodes: Columns) -> bool:
    """Whether to `tidy` after storing these. Keys are as good as random, so no counter has to be shared."""
    return bool((episodes["key"] % _EPISODES_PER_LOOK == 0).any())


def tidy(file: MemoryFile) -> None:
    """Sort the file if many small writes have scattered its tasks. What was stored is safe whether or not it works."""
    with suppress(StoreError, OSError):
        if file.path.stat().st_size > _LARGEST_FILE or not _is_scattered(file):
            return
        with file.scratch("new") as (own, folder), own.turn(writing=True):
            with own.attached(WRITE) as connection:
                sorted_copy = draft(connection, folder, without={}, purges=False)
            drafts.install(sorted_copy, file.path, like=file.path.stat())


def _is_scattered(file: MemoryFile) -> bool:
    with file.reading() as connection:
        keys = connection.execute("SELECT task_key FROM file.episodes").fetchnumpy()["task_key"]
    return bool((keys[1:] < keys[:-1]).sum() > max(_LEAST_DISORDER, len(keys) // 16))
