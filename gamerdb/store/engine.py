"""DuckDB, set up to reach the files that it is given and nothing else."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import duckdb

from gamerdb.errors import InputError, StoreError
from gamerdb.store import resources

FORMAT_VERSION = 2
TABLES = ("settings", "episodes", "steps", "notes")
PURGE_DUE = "purge_due"
"""A setting that says that the file's free space holds a secret. A kill before the rewrite leaves it to the next."""
INTERNAL_SETTINGS = ("format_version", PURGE_DUE)
WAL_SUFFIXES = (".wal", ".wal.checkpoint", ".wal.recovery")
GRAPH_SIDE_FILES = (".wal", ".shadow", ".wal.checkpoint")
READ = "READ_ONLY"
# A checkpoint is atomic by itself. Without a log, the bare file is whole at every moment, even after a kill.
WRITE = "READ_WRITE, RECOVERY_MODE no_wal_writes"
# Small blocks keep the file small and a one-episode checkpoint quick.
_NEW = f"{WRITE}, BLOCK_SIZE 65536, STORAGE_VERSION 'v2.0.0'"
_MOST_THREADS = 4
_WRITES_PER_MERGE = 16
_MEMORY_BEFORE_SPILLING = "1GB"
_INTERRUPTED = re.compile(r"\AQuery interrupted\Z|^(?:[\w ]+ Error: )?KeyboardInterrupt:", re.MULTILINE)

Connection = duckdb.DuckDBPyConnection


def sql(name: str) -> str:
    return resources.read(f"queries/store/{name}.sql")


def literal(text: object) -> str:
    """A path as SQL text, for ATTACH and COPY, which take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def other_tables(connection: Connection, database: str, ours: tuple[str, ...] = TABLES) -> list[str]:
    found = connection.execute(sql("other_tables"), {"database": database, "ours": list(ours)})
    return [name for (name,) in found.fetchall()]


def absolute(path: Path) -> Path:
    try:
        resolved = path.expanduser().resolve()
        str(resolved).encode()
    except (ValueError, RuntimeError) as error:
        raise InputError(f"Cannot use the path {str(path)!r}: {error}") from None
    return resolved


def connect(*paths: Path, workspace: Path | None = None) -> Connection:
    """A DuckDB that can reach these databases and a workspace, whatever they hold. It spills to the workspace."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": str(workspace / "spill") if workspace else "",
        # Each thread reserves address space, which `ulimit -v` counts.
        "threads": min(os.cpu_count() or 1, _MOST_THREADS),
        "async_threads": 0,
    }
    connection = duckdb.connect(config=config | ({"memory_limit": _MEMORY_BEFORE_SPILLING} if workspace else {}))
    allowed = ", ".join(literal(f"{path}{suffix}") for path in paths for suffix in ("", *WAL_SUFFIXES))
    connection.execute(
        f"SET allowed_paths = [{allowed}]; SET allowed_directories = [{literal(workspace) if workspace else ''}];"
        "SET allowed_configs = ['max_vacuum_tasks'];"
        "SET enable_progress_bar = false; SET enable_external_access = false; SET lock_configuration = true"
    )
    return connection


def attach(connection: Connection, path: Path, mode: str, name: str = "file") -> None:
    connection.execute(f"ATTACH {literal(path)} AS {name} (TYPE duckdb, {mode})")


def commit(connection: Connection, *, is_one_of_many: bool) -> None:
    """A checkpoint merges new rows with up to 2,048 before them, and so writes those again, which can be megabytes.

    Of the many writes of a growing run, few do that. They go by chance, so that processes need share no counter.
    """
    if is_one_of_many and os.urandom(1)[0] % _WRITES_PER_MERGE:
        connection.execute("SET max_vacuum_tasks = 0; COMMIT; CHECKPOINT file; RESET max_vacuum_tasks")
    else:
        connection.execute("COMMIT; CHECKPOINT file")


def write_parquet(connection: Connection, columns: Mapping[str, object], path: str) -> None:
    """For a file that is read once, right away."""
    connection.register("columns", dict(columns))
    options = "FORMAT parquet, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0, USE_TMP_FILE false"
    connection.execute(f"COPY columns TO {literal(path)} ({options})")
    connection.unregister("columns")


@contextmanager
def drafting(connection: Connection, path: Path) -> Iterator[None]:
    """Make a new memory file, which is attached as `draft` meanwhile."""
    attach(connection, path, _NEW, "draft")
    connection.execute(f"USE draft; {resources.read('schema/memory.sql')}; USE memory")
    connection.execute(f"INSERT INTO draft.settings VALUES ('format_version', '{FORMAT_VERSION}')")
    yield
    connection.execute("CHECKPOINT draft; DETACH draft")


@contextmanager
def translated_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, duckdb.Error, OSError) as error:
        # DuckDB turns Ctrl-C into an ordinary error, which a caller's retry loop would swallow.
        if _INTERRUPTED.search(str(error)):
            raise KeyboardInterrupt from None
        if isinstance(error, RuntimeError):
            raise
        if "not a valid DuckDB database" in str(error):
            raise not_a_memory(path) from error
        raise StoreError(f"Cannot use {path}: {error}") from error


def not_a_memory(path: Path) -> StoreError:
    return StoreError(f"{path} is not a gamerdb memory. It was left as it is.")
