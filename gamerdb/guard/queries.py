"""Users' Cypher and SQL, run read-only in a process that can be stopped."""

import pickle
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gamerdb.errors import InputError, QueryError
from gamerdb.graph.engine import StaleGraphError, engine_name, file_options
from gamerdb.store import drafts
from gamerdb.store.engine import literal, sql
from gamerdb.store.file import MemoryFile
from gamerdb.store.forking import PerProcess
from gamerdb.store.table import Table

if TYPE_CHECKING:
    from gamerdb.guard.process import Worker

TIMEOUT = 30.0
_LONGEST_TIMEOUT = 86_400
_LONGEST_QUERY = 100_000
_SECONDS_TO_OPEN = 120.0
_SECONDS_UNDER_LOCK = 1.0

Parameters = Mapping[str, Any] | None


class Guard:
    """Starts its worker on the first query, and keeps it for later ones."""

    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._lock = PerProcess(threading.Lock)

    def cypher(self, graph: Path, stamp: str, query: str, parameters: Parameters, timeout: float = TIMEOUT) -> Table:
        """Query a graph file, if its `Stamp` node has this value."""
        from gamerdb.guard.cypher import checked

        values = _checked_arguments(query, parameters, timeout)
        query = checked(query)
        with self._turn():
            worker = self._ready(engine_name())
            try:
                worker.call("open_graph", _SECONDS_TO_OPEN, engine_name(), str(graph), file_options(graph), stamp)
            except (QueryError, OSError) as error:
                raise StaleGraphError(f"Cannot open {graph}: {error}") from None
            return _table(*worker.call("cypher", timeout, query, values))

    def sql(
        self, file: MemoryFile, scope: str | None, query: str, parameters: Parameters, timeout: float = TIMEOUT
    ) -> Table:
        """Query a memory file. That keeps writers out, so a slow query starts again on a copy and lets them in."""
        from gamerdb.guard.process import MEMORY_LIMIT, TooSlowError

        values = _checked_arguments(query, parameters, timeout)
        filters = "" if scope is None else sql("in_scope").replace("$scope", literal(scope))
        with self._turn(), ExitStack() as cleanup:
            worker = self._ready("duckdb")
            try:
                with file.reading():
                    worker.call(
                        "open_memory", _SECONDS_TO_OPEN, str(file.path), None, MEMORY_LIMIT // 2, file.views, filters
                    )
                    result = worker.call("sql", min(timeout, _SECONDS_UNDER_LOCK), query, values)
                return _table(*result)
            except TooSlowError:
                if timeout <= _SECONDS_UNDER_LOCK:
                    raise
            worker = self._ready("duckdb")
            folder = cleanup.enter_context(drafts.workspace(file.path, "copy"))
            with file.reading():
                worker.call(
                    "open_memory", _SECONDS_TO_OPEN, str(file.path), str(folder), MEMORY_LIMIT // 2, file.views, filters
                )
            with suppress(OSError):
                drafts.remove(folder)  # Where an open file can lose its name, the copy cannot outlive a kill.
            return _table(*worker.call("sql", timeout, query, values))

    def close(self) -> None:
        if self._worker:
            self._worker.stop()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock.get():
            try:
                yield
            except OSError as error:
                raise QueryError(f"Cannot run the query: {error}") from error
            except (KeyboardInterrupt, SystemExit):
                self.close()
                raise

    def _ready(self, module: str) -> "Worker":
        from gamerdb.guard.process import Worker

        if not (self._worker and self._worker.is_alive):
            self._worker = Worker()
        self._worker.call("load", _SECONDS_TO_OPEN, module)
        return self._worker


def _checked_arguments(query: object, parameters: object, timeout: object) -> dict[str, Any]:
    if not isinstance(query, str):
        raise InputError(f"A query is text, not {type(query).__name__}.")
    if not isinstance(parameters, Mapping | None):
        raise InputError("A query's parameters are a dict of names and values.")
    if not (isinstance(timeout, int | float) and 0 < timeout <= _LONGEST_TIMEOUT):
        raise InputError(f"The timeout is in seconds, above 0 and at most {_LONGEST_TIMEOUT:,}.")
    if len(query) > _LONGEST_QUERY:
        raise QueryError(f"The query is longer than {_LONGEST_QUERY:,} characters. Pass long values as parameters.")
    if "\0" in query or query.encode(errors="replace").decode() != query:
        raise QueryError("The query holds a null character or is not valid Unicode.")
    return dict(parameters or {})


def _table(columns: list[str], batches: list[bytes]) -> Table:
    return Table.of(columns, (row for batch in batches for row in pickle.loads(batch)))
