"""The graph of the whole memory, kept beside the file for later processes."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash

from gamerdb.errors import QueryError, StoreError
from gamerdb.graph import scope_level
from gamerdb.graph.engine import Graph, StaleGraphError, engine_name
from gamerdb.graph.knowing import Known, know, known_of
from gamerdb.graph.parts import Parts
from gamerdb.graph.stamps import code_stamp
from gamerdb.learning.history import History
from gamerdb.learning.model import Model
from gamerdb.learning.paper import Paper
from gamerdb.learning.situated import Situated
from gamerdb.learning.situations import Level
from gamerdb.settings import Settings
from gamerdb.store import drafts, reading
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

_Jobs = Mapping[str, "Future[Known | None]"]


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
            try:
                stamp = self._draft(folder, self._start_scopes(pool))
            except (RuntimeError, OSError, StoreError) as error:
                if drafts.is_removed(folder):
                    return ""
                if isinstance(error, RuntimeError):
                    raise StoreError(f"Cannot build {self._path}: {error}") from error
                raise
            if folder.parent != self._file.path.parent:
                self.close()
                self._path, self._borrowed_folder = folder / "graph", stack.pop_all()
                self._verified = _identity(self._path, stamp)
                return stamp
            with self._file.turn():
                if not drafts.is_removed(folder):
                    self._install(folder, stamp)
            return stamp

    def _start_scopes(self, pool: "Pool") -> _Jobs:
        with self._file.reading() as connection:
            scopes = reading.rows(connection, sql("scopes"), {"scope": None})
        is_shared = sum(row["steps"] for row in scopes) >= STEPS_LEARNED_ALONE and pool.size > 1
        return {row["scope"]: pool.submit(known_of, self._file.path, row["scope"]) for row in scopes if is_shared}

    def _draft(self, folder: Path, jobs: _Jobs) -> str:
        with tempfile.TemporaryFile(dir=folder) as shelf:
            with self._file.snapshot(folder) as connection:
                stamp, settings = self._read_stamp(connection)
                parts = Parts(connection, shelf)
            size = _SMALLEST_FILE + _BYTES_PER_STEP * parts.steps + 2 * parts.characters
            _require_room(folder, size)
            with closing(Graph(folder / "graph", parts.steps, size=size)) as graph:
                self._fill(graph, parts, settings, jobs)
                graph.run("CREATE NODE TABLE Stamp (value STRING PRIMARY KEY)")
                graph.run(f"CREATE (:Stamp {{value: '{stamp}'}}); CHECKPOINT")
        return stamp

    def _fill(self, graph: Graph, parts: Parts, settings: Settings, jobs: _Jobs) -> None:
        def model_of(history: History) -> Model:
            levels = [Level.EXACT, Level.UNSEEN]
            return Paper(history, settings) if self._method == "paper" else Situated(history, settings, levels)

        actions = list(parts.learn(graph, model_of))
        with self._file.reading() as connection:
            noted = [note.scope for note in read_notes(connection)]
        names = sorted(set(noted).union(*(part.tasks.scope for part in actions)))
        scopes = [know(self._file, name, jobs[name].result() if name in jobs else None)[1] for name in names]
        scope_level.learn(graph, scopes)
        scope_level.add_links(graph, scopes, actions)

    def _install(self, folder: Path, stamp: str) -> None:
        self._path = Path(f"{self._file.path}.graph")
        for side in GRAPH_SIDE_FILES:
            Path(f"{self._path}{side}").unlink(missing_ok=True)
        drafts.install(folder / "graph", self._path)
        self._verified = identity = _identity(self._path, stamp)
        (folder / "seal").write_bytes(_seal(self._path, identity))
        drafts.install(folder / "seal", Path(f"{self._path}.seal"))


def _require_room(folder: Path, needed: int) -> None:
    """Kùzu aborts the process when it meets a full disk, so `needed` errs on the high side."""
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
