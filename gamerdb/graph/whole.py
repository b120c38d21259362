"""The graph of the whole memory, kept beside the file for later processes."""

import os
import pickle
import shutil
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash

from gamerdb.errors import QueryError, StoreError
from gamerdb.graph import scope_level, task_level
from gamerdb.graph.engine import Graph, StaleGraphError, engine_name
from gamerdb.graph.knowing import Known, know, known_of
from gamerdb.graph.stamps import code_stamp
from gamerdb.learning.history import History, history_from
from gamerdb.learning.paper import Paper
from gamerdb.learning.situated import Situated
from gamerdb.learning.situations import Level
from gamerdb.settings import Settings
from gamerdb.store import drafts, experience, reading
from gamerdb.store.engine import GRAPH_SIDE_FILES, Connection, sql, translated_errors
from gamerdb.store.file import MemoryFile
from gamerdb.store.notes import read_notes
from gamerdb.store.table import Table

if TYPE_CHECKING:
    from concurrent.futures import Future

    from gamerdb.store.pool import Pool

STEPS_LEARNED_ALONE = 50_000
"""In a larger memory, workers learn the scopes while this process learns the tasks."""
_ATTEMPTS = 10
_SMALLEST_FILE = 16 << 20
_BYTES_PER_STEP = 200


class WholeGraph:
    """A graph file is opened only if its seal shows that it was built here, from this memory, and is unchanged."""

    def __init__(self, file: MemoryFile, method: str, settings: Callable[[dict[str, Any]], Settings]) -> None:
        self._file = file
        self._method = method
        self._settings = settings
        self._path = Path(f"{file.path}.graph")
        self._verified: object = None
        self._borrowed_folder = ExitStack()
        self._turn = threading.Lock()

    def ask(self, query: Callable[[Path, str], Table]) -> Table:
        """Call `query` with a graph file that is up to date, and its stamp. Others can replace it at any moment."""
        for _ in range(_ATTEMPTS):
            with self._turn, translated_errors(self._path):
                with self._file.reading() as connection:
                    stamp = self._read_stamp(connection)[0]
                if not self._is_sound(stamp):
                    stamp = self._build()
            try:
                return query(self._path, stamp)
            except StaleGraphError as error:
                last_error = error
        raise last_error

    def trusted(self, text: str, parameters: Mapping[str, Any]) -> Table:
        """Run one of gamerdb's own queries, in this process."""

        def query(path: Path, stamp: str) -> Table:
            try:
                graph = Graph(path, read_only=True)
            except (OSError, RuntimeError, QueryError) as error:
                raise StaleGraphError(f"Cannot open {path}: {error}") from None
            with closing(graph):
                if graph.query("MATCH (s:Stamp) RETURN s.value AS stamp", {}) != [{"stamp": stamp}]:
                    raise StaleGraphError(f"{path} is stale.")
                return Table(graph.query(text, parameters))

        return self.ask(query)

    def close(self) -> None:
        self._borrowed_folder.close()

    def _read_stamp(self, connection: Connection) -> tuple[str, Settings]:
        stamp = reading.stamp(connection)
        settings = self._settings(stamp.settings)
        parts = f"{stamp.memory} {read_notes(connection)} {self._method} {settings} {engine_name()} {code_stamp()}"
        return xxhash.xxh3_128_hexdigest(parts.encode()), settings

    def _is_sound(self, stamp: str) -> bool:
        seal = Path(f"{self._path}.seal")
        if any(os.path.lexists(f"{self._path}{side}") for side in GRAPH_SIDE_FILES):
            return False
        with suppress(OSError):
            identity = _identity(self._path, stamp)
            if identity != self._verified and self._path.is_file() and seal.is_file():
                with seal.open("rb") as stored:
                    if stored.read(100) == _seal(self._path, identity):
                        self._verified = identity
            return identity == self._verified
        return False

    def _build(self) -> str:
        """Returns the stamp. No graph is left where `forget` removed the workspace meanwhile."""
        from gamerdb.store.pool import Pool

        with ExitStack() as stack, closing(Pool()) as pool:
            # The workspace comes before the data, so that `forget` finds every build that could hold what it removes.
            folder = stack.enter_context(drafts.workspace(self._file.path, "graph"))
            jobs = self._start_scopes(pool)
            stamp, settings, history = self._read_all(folder)
            _require_room(folder, history)
            try:
                with closing(Graph(folder / "graph", len(history.steps.action))) as graph:
                    self._fill(graph, history, settings, jobs)
                    graph.run("CREATE NODE TABLE Stamp (value STRING PRIMARY KEY)")
                    graph.run(f"CREATE (:Stamp {{value: '{stamp}'}}); CHECKPOINT")
            except RuntimeError as error:
                if not drafts.is_removed(folder):
                    raise StoreError(f"Cannot build {self._path}: {error}") from error
            if folder.parent != self._file.path.parent:
                self.close()
                self._path, self._borrowed_folder = folder / "graph", stack.pop_all()
                self._verified = _identity(self._path, stamp)
                return stamp
            with self._file.turn():
                if not drafts.is_removed(folder):
                    self._install(folder, stamp)
            return stamp

    def _start_scopes(self, pool: "Pool") -> dict[str, "Future[Known | None]"]:
        with self._file.reading() as connection:
            scopes = reading.rows(connection, sql("scopes"), {"scope": None})
        is_shared = sum(row["steps"] for row in scopes) >= STEPS_LEARNED_ALONE and pool.size > 1
        return {row["scope"]: pool.submit(known_of, self._file.path, row["scope"]) for row in scopes if is_shared}

    def _fill(
        self, graph: Graph, history: History, settings: Settings, jobs: Mapping[str, "Future[Known | None]"]
    ) -> None:
        levels = [Level.EXACT, Level.UNSEEN]
        model = Paper(history, settings) if self._method == "paper" else Situated(history, settings, levels)
        task_level.add_landmarks(graph, history, task_level.learn(graph, model))
        del model
        with self._file.reading() as connection:
            noted = [note.scope for note in read_notes(connection)]
        names = sorted({*history.tasks.scope.tolist(), *noted})
        scopes = [know(self._file, name, jobs[name].result() if name in jobs else None)[1] for name in names]
        scope_level.learn(graph, scopes)
        scope_level.add_links(graph, scopes, history)

    def _read_all(self, folder: Path) -> tuple[str, Settings, History]:
        """On a handle of its own, because DuckDB gives back the memory of a large sort only when it is closed."""
        with closing(MemoryFile(self._file.path, self._file.timeout, folder)) as own, own.reading() as connection:
            stamp, settings = self._read_stamp(connection)
            columns = experience.columns(connection)
        # The few strings that are kept would pin the pages of all the others, unless all are freed and made anew.
        packed = pickle.dumps(history_from(*columns), pickle.HIGHEST_PROTOCOL)
        del connection, columns
        return stamp, settings, pickle.loads(packed)

    def _install(self, folder: Path, stamp: str) -> None:
        self._path = Path(f"{self._file.path}.graph")
        for side in GRAPH_SIDE_FILES:
            Path(f"{self._path}{side}").unlink(missing_ok=True)
        drafts.install(folder / "graph", self._path)
        self._verified = identity = _identity(self._path, stamp)
        (folder / "seal").write_bytes(_seal(self._path, identity))
        drafts.install(folder / "seal", Path(f"{self._path}.seal"))


def _require_room(folder: Path, history: History) -> None:
    """Kùzu aborts the process when it meets a full disk, so this errs on the high side."""
    texts = history.actions.name, history.actions.error_text, history.tasks.name[history.actions.task]
    needed = _SMALLEST_FILE + _BYTES_PER_STEP * len(history.steps.action) + 2 * sum(map(len, chain(*texts)))
    if shutil.disk_usage(folder.parent).free < needed:
        raise StoreError(f"No space is left in {folder.parent} for the graph, which may need {needed >> 20:,} MB.")


def _identity(path: Path, stamp: str) -> str:
    """Whoever sends a file cannot choose the inode and the time of change that it gets here."""
    status = path.stat()
    return f"{stamp} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _seal(path: Path, identity: str) -> bytes:
    digest = xxhash.xxh3_128(identity.encode())
    with path.open("rb") as graph:
        while block := graph.read(1 << 20):
            digest.update(block)
    return digest.hexdigest().encode()
