"""The process in which users' queries run. It is a script that imports nothing of gamerdb, so that it starts quickly.

It reads pickled requests, and answers each with (True, a value) or (False, a message).
"""

import faulthandler
import importlib
import os
import pickle
import re
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

MOST_ROWS = 1_000_000
MOST_BYTES = 256 << 20
_BATCH = 2048
# Others can read files, run SQL that was never checked, or take addresses in memory.
_TABLE_FUNCTIONS = (
    "range",
    "generate_series",
    "unnest",
    "json_each",
    "json_tree",
    "duckdb_tables",
    "duckdb_columns",
    "duckdb_functions",
    "pragma_table_info",
)
_READ_ONLY = "Queries are read-only: give one SELECT, which may be a DESCRIBE, a SUMMARIZE or a PIVOT with an IN list."

Result = tuple[list[str], list[bytes]]


class Session:
    """A database is opened for one query, so an idle worker holds no file and no query affects the next."""

    def __init__(self) -> None:
        self._opened = ExitStack()
        self._connection: Any = None

    def close(self) -> None:
        self._opened.close()

    def load(self, module: str) -> None:
        importlib.import_module(module)

    def open_graph(self, engine: str, path: str, options: dict[str, Any], stamp: str) -> None:
        self.close()
        module = importlib.import_module(engine)
        database = self._opened.enter_context(module.Database(path, read_only=True, **options))
        self._connection = self._opened.enter_context(module.Connection(database))
        with self._connection.execute("MATCH (s:Stamp) RETURN s.value") as result:
            if result.get_all() != [[stamp]]:
                raise ValueError("The graph file is stale.")

    def cypher(self, query: str, parameters: dict[str, Any]) -> Result:
        for module in ("datetime", "decimal", "importlib.util", "inspect", "uuid"):
            self.load(module)  # The engine imports these on use, when it could not.
        with self._opened, _no_new_files():
            # Ladybug rewrites a query's text, string literals included, unless the query is prepared.
            prepared = self._connection.prepare(query, parameters)
            with self._connection.execute(prepared, parameters) as result:
                return result.get_column_names(), _batches(result.get_n)

    def open_memory(self, path: str, copy_in: str | None, memory_limit: int, views: str | None, filters: str) -> None:
        """`views` is the SQL that shows a file of format 1 in today's format, and `filters` narrows it."""
        import duckdb

        self.close()
        if copy_in:
            for side in filter(os.path.exists, (path, f"{path}.wal")):
                shutil.copyfile(side, Path(copy_in, Path(side).name))
            path = str(Path(copy_in, Path(path).name))
        switches = ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements")
        config: dict[str, Any] = {
            "temp_directory": "",
            "memory_limit": f"{memory_limit}B",
            "async_threads": 0,
            "threads": min(os.cpu_count() or 1, 4),
        }
        self._connection = self._opened.enter_context(duckdb.connect(config=config | dict.fromkeys(switches, False)))
        # Turning off external access leaves the attached file itself open to COPY TO. Turning off the disk does not.
        self._connection.execute(
            f"SET allowed_paths = [{_literal(path)}, {_literal(path + '.wal')}]; SET enable_external_access = false;"
            f"ATTACH {_literal(path)} AS {'format_1' if views else 'file'} (TYPE duckdb, READ_ONLY); {views or ''}"
            f"{filters} USE file; SET enable_progress_bar = false;"
            "SET disabled_filesystems = 'LocalFileSystem'; SET lock_configuration = true"
        )

    def sql(self, query: str, parameters: dict[str, Any]) -> Result:
        import json

        with self._opened:
            explained = re.sub(r"(?i)^\s*EXPLAIN\s+(ANALYZE\s+)?", "", query)
            parsed = self._connection.execute(f"SELECT system.main.json_serialize_sql({_literal(explained)})")
            tree = json.loads(parsed.fetchone()[0], object_hook=_checked_node)
            if tree.get("error_type") == "parser":
                raise ValueError(f"Parser Error: {tree['error_message']}")
            if len(tree.get("statements", ())) != 1:
                raise ValueError(_READ_ONLY)
            result = self._connection.execute(query, parameters or None)
            return [column[0] for column in result.description], _batches(result.fetchmany)


def _literal(text: str) -> str:
    """For ATTACH, which takes no parameters, and because binding one makes DuckDB import numpy."""
    return "'" + text.replace("'", "''") + "'"


def _message(error: Exception) -> str:
    """The engines' advice on memory is to change settings that a query cannot."""
    if isinstance(error, MemoryError) or re.match("Out of Memory|std::bad_alloc|Buffer manager", str(error)):
        return "The query was stopped: it ran out of memory."
    return str(error) or type(error).__name__


def _checked_node(node: dict[str, Any]) -> dict[str, Any]:
    kind = node.get("type")
    if kind == "TABLE_FUNCTION" and str(node["function"].get("function_name")).lower() not in _TABLE_FUNCTIONS:
        raise ValueError(f"A query cannot reach other files. Its table functions are: {', '.join(_TABLE_FUNCTIONS)}.")
    if isinstance(kind, str) and kind.endswith("_QUERY_NODE"):
        raise ValueError(_READ_ONLY)
    return node


def _batches(fetch: Callable[[int], list[Any]]) -> list[bytes]:
    batches, rows, size = [], 0, 0
    while batch := fetch(_BATCH):
        batches.append(pickle.dumps(batch))
        rows, size = rows + len(batch), size + len(batches[-1])
        if rows > MOST_ROWS or size > MOST_BYTES:
            raise ValueError(f"The result has more than {MOST_ROWS:,} rows or {MOST_BYTES >> 20} MB. Add a LIMIT.")
    return batches


@contextmanager
def _no_new_files() -> Iterator[None]:
    """Makes the system refuse to open any file or socket, whatever a check has missed."""
    if sys.platform == "win32":
        yield
        return
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def _listen(pipe: BinaryIO, requests: SimpleQueue[Any]) -> None:
    """The parent's end of the pipe closes when it dies, and that ends this process even during a query."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def serve() -> None:
    pipe, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in (0, 1):
        os.dup2(2, standard)  # An engine must not touch the pipes.
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file would hold the memory's text.
    session = Session()
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[pipe, requests], daemon=True).start()
    while True:
        method, seconds, arguments = requests.get()
        # An engine can hang with the interpreter's lock held, which stops `_listen` and not this timer.
        faulthandler.dump_traceback_later(seconds + 1, exit=True)
        try:
            answer = True, getattr(session, method)(*pickle.loads(arguments))
        except Exception as error:
            session.close()
            answer = False, _message(error)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers)
        answers.flush()
        del answer


if __name__ == "__main__":
    serve()
