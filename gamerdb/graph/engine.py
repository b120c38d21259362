"""One Kùzu database: loading it in bulk, and querying it."""

import csv
import importlib.util
import os
import re
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from gamerdb.errors import InputError, MissingExtraError, QueryError
from gamerdb.store import resources
from gamerdb.store.engine import GRAPH_SIDE_FILES, translated_errors, write_parquet
from gamerdb.store.forking import PerProcess, holding_off_forks
from gamerdb.store.table import Table

Row = dict[str, Any]
Columns = Mapping[str, NDArray[Any]]

_ENGINES = ("kuzu", "ladybug")
_FILE_BYTES_PER_STEP = 64
_SMALLEST_POOL = 128 << 20
_ROOM_FOR_LOADING = 200 << 20
_LARGEST_READING_POOL = 1 << 30
_POOL_PER_STEP = 512
_STEPS_PER_THREAD = 100_000
_MOST_CSV_ROWS = 1000
_MOST_PARAMETER_ROWS = 200
_FIRST_MATCH = re.compile(r"^MATCH .*", re.MULTILINE)


class StaleGraphError(QueryError):
    """The graph file is missing, stale, damaged or another engine's."""


@cache
def engine_name() -> str:
    """Kùzu, or its fork Ladybug where that is asked for or is all there is. Importing both crashes the process."""
    loaded = [name for name in _ENGINES if sys.modules.get(name)]
    available = loaded or [name for name in _ENGINES if importlib.util.find_spec(name)]
    name = os.environ.get("GAMERDB_ENGINE", "").strip().lower() or (available or _ENGINES)[0]
    if name not in _ENGINES:
        raise InputError(f"GAMERDB_ENGINE is '{name}', and must be one of: {', '.join(_ENGINES)}.")
    if loaded and name not in loaded:
        raise InputError(f"GAMERDB_ENGINE is '{name}', which cannot run in a process that has imported {loaded[0]}.")
    if name not in available:
        raise MissingExtraError(f"The graph engine {name} is not installed. Install it: pip install {name}")
    return name


def engine() -> ModuleType:
    return importlib.import_module(engine_name())


def file_options(path: Path) -> dict[str, int]:
    """How to open a finished graph file. One with a log beside it is not ours, and a log can load extensions."""
    if any(Path(f"{path}{side}").exists() for side in GRAPH_SIDE_FILES):
        raise QueryError(f"{path} has an engine's log beside it.")
    size = path.stat().st_size
    options = _options(min(size // _FILE_BYTES_PER_STEP, _LARGEST_READING_POOL // _POOL_PER_STEP))
    return options | {"max_db_size": 1 << max(size, _SMALLEST_POOL).bit_length()}


def _options(steps: int, on_disk: bool = True, size: int = 0) -> dict[str, int]:
    """The engine's default reserves terabytes. A large graph on disk need not fit in the pool."""
    pool = 1 << (max(_SMALLEST_POOL, steps * _POOL_PER_STEP) - 1).bit_length()
    return {
        "buffer_pool_size": min(pool, max(_LARGEST_READING_POOL, pool // 8)) if on_disk else pool,
        "max_db_size": max(pool * 2, 1 << (size + _ROOM_FOR_LOADING).bit_length()),
        "max_num_threads": min(1 + steps // _STEPS_PER_THREAD, os.cpu_count() or 1),
    }


class Graph:
    """In memory where `path` is None. A new one is sized by its `steps` and its file's expected `size`."""

    def __init__(
        self,
        path: Path | None,
        steps: int = 0,
        *,
        size: int = 0,
        tables: Iterable[str] | None = None,
        read_only: bool = False,
    ) -> None:
        options = file_options(path) if path and read_only else _options(steps, bool(path), size)
        self._open = partial(engine().Database, path or ":memory:", read_only=read_only, **options)
        self._database = self._open()
        self._connection = engine().Connection(self._database)
        self._prepared: dict[tuple[str, str], Any] = {}
        self._turn = threading.Lock()
        if not read_only:
            self.run("\n".join(_schema()[table] for table in tables or _schema()))

    def run(self, statements: str) -> None:
        self._connection.execute(statements)

    def copy(self, table: str, columns: Columns, ends: tuple[str, str] | None = None) -> None:
        """`ends` are the tables that an edge joins, where it can join several."""
        if len(next(iter(columns.values()))):
            options = f", from = '{ends[0]}', to = '{ends[1]}'" if ends else ""
            with _file_of(columns) as (path, how):
                self.run(f"COPY `{table}` FROM '{path}' ({how}{options})")

    def add_nodes(self, table: str, columns: Columns) -> None:
        """With only these properties. A few load several times sooner as parameters than from a file."""
        if (rows := len(columns["id"])) > _MOST_PARAMETER_ROWS:
            with _file_of(columns) as (path, how):
                self.run(f"COPY `{table}` ({', '.join(columns)}) FROM '{path}' ({how})")
        elif rows:
            properties = ", ".join(f"{name}: ${name}[n]" for name in columns)
            lists = {name: values.tolist() for name, values in columns.items()}
            self._connection.execute(f"UNWIND range(1, {rows}) AS n CREATE (:`{table}` {{{properties}}})", lists)

    def arrays(self, name: str, **numbers: int) -> list[NDArray[np.int64]]:
        """The lists that a file of queries/ collects."""
        result = self._connection.execute(resources.read(f"queries/{name}.cypher").format(**numbers))
        return [np.array(values or [], dtype=np.int64) for values in result.get_next()]

    def load(self, columns: Columns, name: str) -> None:
        """Run a file of queries/ on each row."""
        with _parquet_file(columns) as path:
            self.run(f"LOAD FROM '{path}' (file_format = 'parquet') {resources.read(f'queries/{name}.cypher')}")

    def named(self, name: str, parameters: Mapping[str, Any], start: str = "") -> list[list[Any]]:
        """The rows of a named query. `start` takes the place of its first MATCH, which only says where to look."""
        with self._turn:
            if (name, start) not in self._prepared:
                text = resources.read(f"queries/{name}.cypher")
                text = _FIRST_MATCH.sub(start, text, count=1) if start else text
                # Executing text with parameters leaks memory on every call.
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    self._prepared[name, start] = self._connection.prepare(text)
            rows: list[list[Any]] = self._connection.execute(self._prepared[name, start], dict(parameters)).get_all()
            return rows

    def query(self, text: str, parameters: Mapping[str, Any]) -> list[Row]:
        try:
            with engine().Connection(self._database) as connection:
                return _rows(connection.execute(text, dict(parameters)))
        except RuntimeError as error:
            raise QueryError(str(error)) from None

    def reopen(self) -> None:
        """Each load into a file takes 8 MB of address space, which the engine keeps until it is closed."""
        self.close()
        self._database = self._open()
        self._connection = engine().Connection(self._database)

    def close(self) -> None:
        self._prepared.clear()
        self._connection.close()
        self._database.close()


@cache
def _schema() -> dict[str, str]:
    statements = re.finditer(r"^CREATE \w+ TABLE `?(\w+)[^;]+;", resources.read("schema/graph.cypher"), re.MULTILINE)
    return {statement[1]: statement[0] for statement in statements}


def _rows(result: Any) -> list[Row]:
    return Table.of(result.get_column_names(), result.get_all())


def _parquet_writer() -> "tuple[threading.Lock, duckdb.DuckDBPyConnection]":
    config = {"threads": "1", "async_threads": "0", "autoinstall_known_extensions": "false", "temp_directory": ""}
    return threading.Lock(), duckdb.connect(config={**config})


_writer = PerProcess(_parquet_writer)


@contextmanager
def _file_of(columns: Columns) -> Iterator[tuple[str, str]]:
    """A file and how to read it. A few rows of numbers load three times sooner as CSV, in which no text is safe."""
    if any(len(values) > _MOST_CSV_ROWS or values.dtype.kind not in "bif" for values in columns.values()):
        with _parquet_file(columns) as path:
            yield path, "file_format = 'parquet'"
        return
    with _scratch_path(is_small=True) as path:
        with translated_errors(Path(tempfile.gettempdir())), Path(path).open("w", newline="") as file:
            csv.writer(file).writerows(zip(*(values.tolist() for values in columns.values()), strict=True))
        yield path, "file_format = 'csv', header = false, auto_detect = false"


@contextmanager
def _parquet_file(columns: Columns) -> Iterator[str]:
    """Parquet is the engine's one fast way in that needs no pyarrow."""
    with _scratch_path() as path:
        turn, writer = _writer.get()
        with holding_off_forks(), turn, translated_errors(Path(tempfile.gettempdir())):
            write_parquet(writer, columns, path)
        yield path


@contextmanager
def _scratch_path(*, is_small: bool = False) -> Iterator[str]:
    if sys.platform == "linux":
        # A file with no name cannot outlive a killed process. One on a disk takes longer to make than to load.
        in_ram = is_small and hasattr(os, "memfd_create")
        with os.fdopen(os.memfd_create("rows")) if in_ram else tempfile.TemporaryFile() as file:
            yield f"/dev/fd/{file.fileno()}"
    else:
        with tempfile.TemporaryDirectory(prefix="gamerdb-") as folder:
            yield Path(folder, "rows.parquet").as_posix()
