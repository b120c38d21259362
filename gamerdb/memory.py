"""The public face of a memory file."""

import os
import time
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from functools import lru_cache, partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from gamerdb.advice.advisors import METHODS, Advisors, Embedder
from gamerdb.advice.evidence import risky_rows
from gamerdb.episode import Episode, finite, outcome, required_text, store_unfinished
from gamerdb.errors import InputError, NotFoundError
from gamerdb.graph.whole import WholeGraph
from gamerdb.guard.queries import TIMEOUT, Guard
from gamerdb.records import Advice, StoredEpisode, Trajectory
from gamerdb.redaction import Redactor
from gamerdb.settings import Settings, settings_from
from gamerdb.store import checking, forgetting, reading, resources, writing
from gamerdb.store.file import MemoryFile, sql
from gamerdb.store.forking import PerProcess
from gamerdb.store.reading import Row
from gamerdb.store.recording import Recorder
from gamerdb.store.rows import Origin, to_rows
from gamerdb.store.table import Table
from gamerdb.text import as_text, nearest, quote

if TYPE_CHECKING:
    from gamerdb.backtest import Backtest
    from gamerdb.store.exporting import Exported
    from gamerdb.store.ingesting import IngestReport

FilePath = str | os.PathLike[str]

_LONGEST_TIMEOUT = 1_000_000
_redactor_for = lru_cache(maxsize=8)(Redactor)


class Memory:
    """Opens or creates a memory file. Keyword settings override the file's own for this object alone."""

    def __init__(
        self,
        path: FilePath = "memory.gamerdb",
        method: str = "situated",
        *,
        create: bool = True,
        timeout: float = 60.0,
        embedder: Embedder | None = None,
        **settings: Any,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"There is no method '{method}'. The methods are: {', '.join(METHODS)}.")
        if not (isinstance(timeout, int | float) and 0 <= timeout <= _LONGEST_TIMEOUT):
            raise InputError(f"The timeout must be from 0 to {_LONGEST_TIMEOUT:,} seconds, not {timeout!r}.")
        _redactor_for(settings_from(settings).redact)
        self.method = method
        self._overrides = settings
        self._embedder = embedder
        self._file = file = MemoryFile.open(Path(path), create=create, timeout=timeout)
        self.path = file.path
        self._guard = Guard()
        self._advisors = PerProcess(partial(Advisors, file, method, embedder))
        self._graph = PerProcess(partial(WholeGraph, file, method, partial(_overridden, overrides=settings)))

    @property
    def settings(self) -> Settings:
        return _overridden(self._file.settings(), self._overrides)

    def configure(self, **settings: Any) -> None:
        """Store settings in the file, for everyone who opens it."""
        checked = settings_from(settings)
        _redactor_for(checked.redact)
        with self._file.writing(settings=True) as connection:
            writing.store_settings(connection, {name: getattr(checked, name) for name in settings})

    def ingest(self, sources: Any, *, progress: bool = False, **options: Any) -> "IngestReport":
        """Store logs: paths, folders, globs, "-", or an iterable of episodes. `options` are those of `ReadOptions`."""
        from gamerdb.formats import ReadOptions, read_logs
        from gamerdb.store.ingesting import ingest, progress_bar

        try:
            read_options = ReadOptions(**options)
        except TypeError as error:
            raise InputError(str(error)) from None
        with progress_bar(progress) as on_bytes:
            return ingest(self._file, read_logs(sources, read_options, on_bytes), self._redactor)

    def merge(self, *paths: FilePath | Iterable[FilePath]) -> "IngestReport":
        """Add the episodes of other memory files. The order does not matter, and a repeat adds nothing."""
        from gamerdb.store.ingesting import merge

        groups = ([path] if isinstance(path, str | os.PathLike) else path for path in paths)
        return merge(self._file, [Path(path) for group in groups for path in group], self._redactor)

    def export(
        self,
        out: FilePath,
        *,
        tasks: str | Iterable[str] | None = None,
        observations: bool = True,
        overwrite: bool = False,
    ) -> "Exported":
        """Write the memory, or some of its tasks, as one .gamerdb, .jsonl or .parquet file."""
        from gamerdb.store.exporting import export

        names = None if tasks is None else [tasks] if isinstance(tasks, str) else list(tasks)
        for name in names or ():
            self.task(name)
        return export(
            self._file, Path(out), self._redactor, tasks=names, observations=observations, overwrite=overwrite
        )

    def forget(
        self,
        *,
        task: str | None = None,
        episode: str | None = None,
        source: FilePath | None = None,
        older_than: timedelta | datetime | None = None,
        dry_run: bool = False,
    ) -> forgetting.Forgotten:
        """Remove for good the episodes that meet every condition given. A dry run only tells which they are."""
        choice = forgetting.choice(task, episode, source, older_than)
        if choice.task is not None:
            self.task(choice.task)
        if dry_run:
            return forgetting.preview(self._file, choice)
        self._drop_graphs()
        return forgetting.forget(self._file, choice)

    def check(self) -> list[str]:
        """Read the whole file, and say what is wrong with it. A sound file gives an empty list."""
        return checking.check(self._file)

    def episode(
        self, task: str | None = None, goal: str | None = None, observation: object = None, *, id: str | None = None
    ) -> Episode:
        """Begin an attempt. The task defaults to the goal."""
        settings = self.settings
        redactor = _redactor_for(settings.redact)
        start = Trajectory(
            task=redactor.text(required_text(goal if task is None else task, "task")),
            id=redactor.text(as_text(id)) or uuid.uuid4().hex[:16],
            goal=redactor.text(as_text(goal)),
            observation=redactor.text(as_text(observation)),
        )
        return Episode(
            start,
            settings,
            redactor,
            owner=self,
            advisor=lambda: self._advisors.get().get(start, settings),
            store=Recorder(self._file, redactor, has_new_id=not id).store,
        )

    def set_outcome(
        self, episode_id: str, success: bool | None, *, score: float | None = None, task: str | None = None
    ) -> None:
        """Give a stored episode its verdict, or a new one."""
        verdict = {"success": outcome(success), "score": finite(score, "score")}
        with self._file.writing() as connection:
            places = reading.find(connection, as_text(task), required_text(episode_id, "episode's id"))
            stored = _only(reading.episodes(connection, places), episode_id)
            judged = replace(
                stored.trajectory, judged=max(time.time(), (stored.trajectory.judged or 0) + 1e-3), **verdict
            )
            episodes, steps = to_rows(
                [judged], [Origin(stored.source, stored_at=stored.stored_at, via=stored.via)], None
            )
            writing.delete(connection, places)
            writing.add(connection, episodes, steps)

    def advise(
        self, task: str, after: "list[str] | tuple[str, ...]" = (), *, goal: str | None = None, **options: Any
    ) -> Advice:
        """Advice after these actions, recording nothing. A task that the memory lacks needs a `goal` to borrow by."""
        if goal is None:
            self.task(task)
        episode = self.episode(task, goal)
        try:
            for action in after:
                episode.step(action)
            return episode.advice(**options)
        finally:
            episode.discard()

    def stats(self) -> Row:
        with self._file.reading() as connection:
            return reading.rows(connection, sql("stats"))[0]

    def tasks(self) -> Table:
        with self._file.reading() as connection:
            return reading.rows(connection, sql("tasks"), {"task": None})

    def task(self, name: str) -> Row:
        """One row of `tasks`. A mistyped name gets the nearest ones."""
        with self._file.reading() as connection:
            found = reading.rows(connection, sql("tasks"), {"task": as_text(name)})
        if found:
            return found[0]
        near = nearest(str(name), (row["task"] for row in self.tasks()))
        hint = f"Did you mean {' or '.join(map(quote, near))}?" if near else "`gamerdb tasks` lists them."
        raise NotFoundError(f"The memory has no task {quote(str(name))}. {hint}")

    def episodes(self, task: str | None = None) -> list[Trajectory]:
        """The episodes of a task, or of all, oldest first."""
        return [episode.trajectory for episode in self.stored_episodes(task)]

    def stored_episodes(
        self, task: str | list[str] | None = None, episode_id: str | None = None
    ) -> list[StoredEpisode]:
        """The episodes of a task, of several or of all, each with its key, source and time."""
        with self._file.reading() as connection:
            if isinstance(task, list):
                found = (episode for batch in reading.batches(connection, task) for episode in batch)
                return [episode for episode in found if episode_id in (None, episode.trajectory.id)]
            return reading.episodes(connection, reading.find(connection, as_text(task), as_text(episode_id)))

    def risky(self, task: str | None = None, *, by: str = "action", limit: int = 20) -> Table:
        """The high-risk actions or tools, each with its evidence."""
        return Table(risky_rows(self.run_query, by, task or "", limit))

    def backtest(self, *, limit: int | None = 1000, progress: bool = False) -> "Backtest":
        """Replay up to `limit` episodes, each against a memory that lacks it, and score every method's advice."""
        from gamerdb.backtest import backtest

        return backtest(self._file, self.settings, self._embedder, limit=limit, progress=progress)

    def run_query(self, name: str, parameters: Mapping[str, Any] | None = None) -> Table:
        """Run a named query of queries/."""
        query = resources.named_query(name)
        if parameters and parameters.get("task"):
            self.task(parameters["task"])
        values = query.parameters(parameters or {})
        if query.language == "cypher":
            return self._graph.get().trusted(query.text, values)
        with self._file.reading() as connection:
            return reading.named(connection, query.text, values)

    def cypher(self, query: str, parameters: Mapping[str, Any] | None = None, *, timeout: float = TIMEOUT) -> Table:
        """Query the action graph of the whole memory, read-only."""
        return self._graph.get().ask(lambda path, stamp: self._guard.cypher(path, stamp, query, parameters, timeout))

    def sql(self, query: str, parameters: Mapping[str, Any] | None = None, *, timeout: float = TIMEOUT) -> Table:
        """Query the tables `episodes` and `steps`, read-only."""
        return self._guard.sql(self.path, self._file.reading, query, parameters, timeout)

    def close(self) -> None:
        """Store the episodes that are still open, with an unknown outcome, and let go of the file."""
        self.__exit__(None, None, None)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker that is sent a Memory opens the same file."""
        options = {"create": False, "timeout": self._file.timeout, "embedder": self._embedder, **self._overrides}
        return partial(type(self), **options), (self.path, self.method)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            store_unfinished(self, error)
        finally:
            self._drop_graphs()
            self._guard.close()
            self._file.close()

    @property
    def _redactor(self) -> Redactor:
        return _redactor_for(self.settings.redact)

    def _drop_graphs(self) -> None:
        self._advisors.take()
        if graph := self._graph.take():
            graph.close()


def _overridden(stored: dict[str, Any], overrides: dict[str, Any]) -> Settings:
    patterns = [*settings_from(stored).redact, *overrides.get("redact", ())]
    return settings_from(stored | overrides | {"redact": patterns})


def _only(found: list[StoredEpisode], episode_id: str) -> StoredEpisode:
    if not found:
        raise NotFoundError(f"The memory has no episode {quote(episode_id)}.")
    if len(found) > 1:
        keys = ", ".join(f"{episode.key:016x} (task {quote(episode.trajectory.task)})" for episode in found[:5])
        raise InputError(f"{len(found)} episodes have the id {quote(episode_id)}. Give its task, or a key: {keys}.")
    return found[0]
