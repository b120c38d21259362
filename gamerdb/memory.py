"""The public face of a memory file."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache, partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, Unpack

from msgspec.structs import replace

from gamerdb.advice import editing
from gamerdb.advice.advisors import METHODS, Advisors
from gamerdb.advice.outlines import Outline, outlines
from gamerdb.advice.procedures import procedures
from gamerdb.advice.risky import explain
from gamerdb.compare.holdout import holdout_tags, is_advised
from gamerdb.episode import Episode, finite, outcome, required_text, store_unfinished
from gamerdb.errors import InputError
from gamerdb.formats.labels import checked_tags, project_at, scope_named
from gamerdb.graph.scope import SCOPE_QUERIES
from gamerdb.graph.whole import WholeGraph
from gamerdb.guard.queries import TIMEOUT, Guard
from gamerdb.records import DEFAULT_SCOPE, Advice, Lesson, StoredEpisode, Trajectory, Verdict
from gamerdb.redaction import Redactor
from gamerdb.settings import SettingKeywords, Settings, settings_from
from gamerdb.store import checking, experience, forgetting, listing, reading, resources, writing
from gamerdb.store.entries import now
from gamerdb.store.file import MemoryFile
from gamerdb.store.forking import PerProcess
from gamerdb.store.growing import Recording
from gamerdb.store.reading import Row
from gamerdb.store.recording import EpisodeWriter, set_outcome
from gamerdb.store.rows import redacted_tags
from gamerdb.store.table import Table
from gamerdb.text import as_text, quote

if TYPE_CHECKING:
    from gamerdb.backtest import Backtest
    from gamerdb.compare.results import Comparison
    from gamerdb.store.exporting import Exported
    from gamerdb.store.ingesting import IngestReport

FilePath = str | os.PathLike[str]
Source = FilePath | Trajectory | Mapping[str, Any]

_LONGEST_TIMEOUT = 1_000_000
_redactor_for = lru_cache(maxsize=8)(Redactor)


class Memory:
    """Opens or creates a memory file, which any number of threads and processes can share.

    Args:
        path: The file.
        method: "situated", or "paper" for GAMER as published.
        scope: A name or a project's folder to store into, and to list, export and forget in. Without one, all scopes
            are listed, and each episode goes to that of its log, or to the default.
        create: Make the file if it is missing. Otherwise that is an error.
        timeout: The most seconds to wait for a file that is in use.
        settings: They override the file's own for this object alone, such as `k=5` or `holdout=0.1`.

    Example:
        >>> with Memory("agent.gamerdb") as memory:
        ...     with memory.episode(task="deploy") as episode:
        ...         episode.step("deploy east", "The region is full.", error=True)
        ...         episode.step("deploy west", "Deployed.")
        ...         episode.finish(success=True)
        ...     memory.advise("deploy").reference
        ['deploy west']
    """

    def __init__(
        self,
        path: FilePath = "memory.gamerdb",
        method: str = "situated",
        *,
        scope: FilePath | None = None,
        create: bool = True,
        timeout: float = 60.0,
        **settings: Unpack[SettingKeywords],
    ) -> None:
        if method not in METHODS:
            raise InputError(f"There is no method '{method}'. The methods are: {', '.join(METHODS)}.")
        if not (isinstance(timeout, int | float) and 0 <= timeout <= _LONGEST_TIMEOUT):
            raise InputError(f"The timeout must be from 0 to {_LONGEST_TIMEOUT:,} seconds, not {timeout!r}.")
        _redactor_for(settings_from(settings).redact)
        scope_named(scope)
        self.method = method
        self._overrides: dict[str, Any] = dict(settings)
        self._file = file = MemoryFile.open(Path(path), create=create, timeout=timeout)
        self.path = file.path
        self.scope = self._scope_meant(scope)
        self._guard = Guard()
        self._advisors = PerProcess(partial(Advisors, file, method))
        self._graph = PerProcess(partial(WholeGraph, file, method, partial(_overridden, overrides=self._overrides)))

    @property
    def settings(self) -> Settings:
        """Those of the file, with this object's overrides."""
        return _overridden(self._file.settings(), self._overrides)

    def configure(self, **settings: Unpack[SettingKeywords]) -> None:
        """Store settings in the file, for everyone who opens it."""
        checked = settings_from(settings)
        _redactor_for(checked.redact)
        with self._file.writing(settings=True) as connection:
            writing.store_settings(connection, {name: getattr(checked, name) for name in settings})

    def ingest(
        self,
        sources: Source | Iterable[Source | Sequence[Mapping[str, Any]]],
        *,
        tags: Mapping[str, object] | None = None,
        format: str | None = None,
        mapping: Mapping[str, str] | None = None,
        task: str | None = None,
        outcomes: FilePath | Mapping[str, Any] | None = None,
        success_threshold: float | None = None,
        encoding: str | None = None,
        skip_bad: bool = False,
        progress: bool = False,
    ) -> "IngestReport":
        """Store logs: paths, folders, globs, "-", or episodes. A run that is already there is brought up to date.

        Args:
            tags: Tags for every episode, besides those of the log.
            format: The logs' format. By default it is recognised from the content.
            mapping: For a field of ours, the log's own column or dotted path.
            task: One task name for every episode.
            outcomes: Verdicts by episode id or task, or a file of them.
            success_threshold: An episode that has a score is a success if the score is at least this.
            encoding: For text that is not UTF-8, UTF-16 or UTF-32.
            skip_bad: Keep the good records of a log that has bad ones.
            progress: Show a progress bar on a terminal.

        Example:
            >>> run = {"task": "deploy", "success": True, "steps": ["build", "deploy west"]}
            >>> Memory().ingest([run], tags={"prompt": "v7"}).added
            1
        """
        from gamerdb.formats import ReadOptions, read_logs
        from gamerdb.store.ingesting import ingest, progress_bar

        options = ReadOptions(
            format, mapping, outcomes, success_threshold, skip_bad, task, encoding, self.scope, checked_tags(tags)
        )
        with progress_bar(progress) as on_bytes:
            return ingest(self._file, read_logs(sources, options, on_bytes), self._redactor)

    def record(self, run: Trajectory) -> None:
        """Store a live run as far as it has come. It takes the place of an earlier state with the same id.

        Under a `holdout`, ask for its advice with that id too, because the id decides its tag `advised`.
        """
        run, redactor = self._labelled(run.id or _new_id(), run, self._file.settings())
        EpisodeWriter(self._file, redactor, has_new_id=False, is_attempt=False).store(run)

    def recording(self, id: str) -> Recording:
        """For a run that is stored after every step. Its `update(run)` is `record`, in the background.

        The write follows within a second, or as soon as this process uses the file, closes a Memory on it, or ends.
        """
        return Recording(self._file, partial(self._labelled, required_text(id, "episode's id")))

    def merge(self, *paths: FilePath | Iterable[FilePath]) -> "IngestReport":
        """Add the episodes of other memory files. The order does not matter, and a repeat adds nothing.

        They keep their scopes. If this Memory has one they go there, and a file with several is refused.
        """
        from gamerdb.store.ingesting import merge

        groups = ([path] if isinstance(path, str | os.PathLike) else path for path in paths)
        return merge(self._file, [Path(path) for group in groups for path in group], self._redactor, self.scope)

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
            self._file,
            Path(out),
            self._redactor,
            tasks=names,
            scope=self.scope,
            observations=observations,
            overwrite=overwrite,
        )

    def forget(
        self,
        *,
        task: str | None = None,
        episode: str | None = None,
        source: FilePath | None = None,
        older_than: timedelta | datetime | None = None,
        tags: Mapping[str, object] | None = None,
        scope: FilePath | None = None,
        dry_run: bool = False,
    ) -> forgetting.Forgotten:
        """Remove for good the episodes that meet every condition given.

        Args:
            episode: An episode's id.
            source: A log, a folder of logs, a merged memory, or "live".
            older_than: An age or a moment. It goes by when the episode ran.
            dry_run: Only tell which they are.

        Example:
            >>> memory = Memory()
            >>> memory.episode(goal="Refund order W1", tags={"user": "u17"}).finish()
            >>> memory.forget(tags={"user": "u17"}).episodes
            1
        """
        if (task, episode, source, older_than, scope) == (None, None, None, None, None) and not tags:
            raise InputError("Say what to forget: a task, an episode, a source, an age, a tag or a scope.")
        within = self._scope_meant(scope) or self.scope
        if self.scope not in (None, within):
            raise InputError(f"This Memory has the scope {quote(self.scope or '')}, and forgets only there.")
        conditions = forgetting.conditions(task, episode, source, older_than, checked_tags(tags), within)
        listing.require_scope(self._file, within)
        if conditions.task is not None:
            self.task(conditions.task)
        if dry_run:
            return forgetting.preview(self._file, conditions)
        self._drop_graphs()
        return forgetting.forget(self._file, conditions)

    def check(self) -> list[str]:
        """Read the whole file, and say what is wrong with it. A sound file gives an empty list."""
        return checking.check(self._file)

    def episode(
        self,
        task: str | None = None,
        goal: str | None = None,
        observation: object = None,
        *,
        id: str | None = None,
        tags: Mapping[str, object] | None = None,
        scope: FilePath | None = None,
        project: FilePath | None = None,
        same_problem: bool = False,
        always_advised: bool = False,
    ) -> Episode:
        """Begin an attempt. `Episode` has an example.

        Args:
            task: The name that attempts at one job share. By default it is the goal.
            goal: What the agent was asked.
            observation: What it sees before its first step.
            id: For `set_outcome`. By default it is random.
            tags: Such as `user` or `model`, for `forget` and `compare`.
            scope: By default this Memory's, or else that of `project`.
            project: The folder that the agent works in. Sessions of one project see each other's values.
            same_problem: All attempts at this task are at one problem. Otherwise advice shows no value that only
                another episode was told.
            always_advised: Take no part in the setting `holdout`, and get no tag `advised`.
        """
        checkout = None if project is None else project_at(project)
        settings = self.settings
        redactor = _redactor_for(settings.redact)
        name = redactor.text(as_text(id)) or _new_id()
        holdout = 0.0 if always_advised else settings.holdout
        start = Trajectory(
            task=redactor.text(required_text(goal if task is None else task, "task")),
            id=name,
            goal=redactor.text(as_text(goal)),
            observation=redactor.text(as_text(observation)),
            scope=self._scope_meant(scope) or self.scope or (checkout.scope if checkout else DEFAULT_SCOPE),
            project=checkout.folder if checkout else None,
            time=now() / 1e6,
            tags=redacted_tags(checked_tags(tags), redactor) | holdout_tags(name, holdout),
        )
        return Episode(
            start,
            settings,
            redactor,
            owner=self,
            advised=is_advised(name, holdout),
            advisor=lambda: self._advisors.get().get(start, settings, sees_all=same_problem),
            store=EpisodeWriter(self._file, redactor, has_new_id=not id).store,
        )

    def set_outcome(
        self,
        episode_id: str,
        success: bool | None,
        *,
        score: float | None = None,
        task: str | None = None,
        scope: FilePath | None = None,
    ) -> None:
        """Give a stored episode its verdict, or a new one. It keeps its score unless both are None or one is given."""
        verdict = Verdict(outcome(success), finite(score, "score"))
        within = self._scope_meant(scope) or self.scope
        set_outcome(self._file, required_text(episode_id, "episode's id"), verdict, as_text(task), within)

    def advise(
        self,
        task: str,
        after: Sequence[str] = (),
        *,
        goal: str | None = None,
        k: int | None = None,
        reference: bool = True,
        suggest: bool = True,
        avoid: bool = True,
        budget: int | None = None,
    ) -> Advice:
        """An operator's view of the advice after these actions, with every value shown. Nothing is recorded.

        A task that the memory lacks needs a `goal`. The other options are those of `Episode.advice`.
        """
        if goal is None:
            self.task(task)
        episode = self.episode(task, goal, scope=self.scope_of(task), same_problem=True, always_advised=True)
        try:
            for action in after:
                episode.step(action)
            return episode.advice(k, reference=reference, suggest=suggest, avoid=avoid, budget=budget)
        finally:
            episode.discard()

    def outlines(self, tasks: Iterable[str]) -> Iterator[Outline]:
        """Each task's best route and what to avoid along it, as `advise` gives them, but far sooner for many tasks.

        The tasks are those of this Memory's scope, or of the default. One that has no steps is left out.
        """
        return outlines(self._file, self.scope or DEFAULT_SCOPE, tasks, self.method, self.settings)

    def lessons(self, tool: str | None = None, *, minor: bool = False) -> list[Lesson]:
        """What goes wrong and what puts it right, in each scope, the most valuable first.

        `minor` adds slips and vague failures, which an episode is told only after they have happened.

        Example:
            >>> memory = Memory()
            >>> lesson_id = memory.add_lesson("Open a return before any refund.", tool="refund")
            >>> [lesson.text for lesson in memory.lessons("refund")]
            ['Open a return before any refund.']
        """
        found = []
        for scope in editing.scopes_with_lessons(self._file, self.scope):
            known = self._advisors.get().scope(scope).lessons
            found += [*known.listed, *known.minor] if minor else known.listed
        return [lesson for lesson in found if tool in (None, lesson.tool)]

    def add_lesson(self, text: str, tool: str | None = None) -> str:
        """Keep a lesson of your own, and give its id. It is told at the start, and when its `tool` is in question."""
        return editing.add_lesson(self._file, self.scope, self._redactor, required_text(text, "lesson"), tool)

    def mute_lesson(self, lesson_id: str, muted: bool = True) -> None:
        """Tell a lesson no more, or with `muted=False` tell it again."""
        editing.mute_lesson(self._file, self.scope, self._redactor, self._advisors.get(), lesson_id, muted)

    def procedures(self, limit: int = 3) -> Table:
        """Each scope's usual ways through its patterns, with the `uses` of their least trodden step."""
        return Table(
            {"scope": row["scope"], "uses": way.uses, "patterns": list(way.patterns)}
            for row in self.scopes()
            for way in procedures(self._advisors.get().scope(row["scope"]).graph.procedures, limit)
        )

    def stats(self) -> Row:
        """How many episodes, tasks, steps and scopes there are, and how they went."""
        return listing.stats(self._file, self.scope)

    def scopes(self) -> Table:
        """Each scope, with its size and the time of its latest episode."""
        return listing.scopes(self._file, self.scope)

    def tasks(self) -> Table:
        """Each task of each scope, with its outcomes."""
        return listing.tasks(self._file, self.scope)

    def scope_of(self, task: str) -> str:
        """This Memory's scope, or else the one scope that has the task, or the default if none has."""
        return self.scope or listing.scope_of(self._file, task)

    def task(self, name: str) -> Row:
        """One row of `tasks`, summed over the scopes if several have it. A mistyped name gets the nearest ones."""
        return listing.task(self._file, self.scope, name)

    def episodes(self, task: str | None = None) -> list[Trajectory]:
        """The episodes of a task, or of all, oldest first."""
        return [episode.trajectory for episode in self.stored_episodes(task)]

    def stored_episodes(
        self, task: str | list[str] | None = None, episode_id: str | None = None
    ) -> list[StoredEpisode]:
        """The episodes of a task, of several or of all, each with its key, source and time."""
        with self._file.reading() as connection:
            if isinstance(task, list):
                batches = reading.batches(connection, task, self.scope)
                found = (episode for batch in batches for episode in reading.episodes(connection, batch))
                return [episode for episode in found if episode_id in (None, episode.trajectory.id)]
            return reading.episodes(
                connection, reading.find(connection, as_text(task), as_text(episode_id), self.scope)
            )

    def risky(self, task: str | None = None, *, by: str = "action", limit: int = 20) -> Table:
        """The high-risk actions or tools, each with its evidence: its `kinds` of error, and a `reason` in words."""
        if by not in ("action", "tool"):
            raise InputError(f"by must be 'action' or 'tool', not {by!r}.")
        rows = self.run_query(f"high_risk_{by}s", {"task": task or "", "k": limit})
        if rows:
            tasks = [task] if task else [row["task"] for row in rows if by == "action"]
            with self._file.reading() as connection:
                errors = experience.errors(connection, self.scope or "", tasks, [row["tool"] for row in rows])
            explain(rows, errors)
        return rows

    def backtest(self, *, limit: int | None = 1000, hold_out: str | None = None, progress: bool = False) -> "Backtest":
        """Replay up to `limit` episodes against a memory that lacks them, and score every method's advice.

        By default tasks and customers are held out. `hold_out` names a tag, such as `model`, to go by instead.
        """
        from gamerdb.backtest import backtest

        return backtest(self._file, self.scope, self.settings, limit=limit, hold_out=hold_out, progress=progress)

    def compare(
        self,
        by: str = "advised",
        *,
        baseline: str | None = None,
        tags: Mapping[str, object] | None = None,
        since: datetime | None = None,
    ) -> "Comparison":
        """Success, errors, steps, tokens and kinds of error for each value of a tag, or for each `week`.

        Args:
            baseline: The value that the others are set against. By default it is the episodes without advice, the
                week before, or else the largest group.
            tags: Only the episodes that have these tags.
            since: Only the episodes that began from then on. With no zone it is UTC.

        Example:
            >>> memory = Memory()
            >>> for model in ("small", "large"):
            ...     memory.episode("deploy", tags={"model": model}).finish(success=model == "large")
            >>> summary = memory.compare(by="model").summary
        """
        from gamerdb.compare.comparing import compare
        from gamerdb.compare.reading import read_episodes

        by = required_text(by, "tag to compare by")
        listing.require_scope(self._file, self.scope)
        return compare(read_episodes(self._file, self.scope, by, checked_tags(tags), since), by, as_text(baseline))

    def run_query(self, name: str, parameters: Mapping[str, Any] | None = None) -> Table:
        """Run a named query of queries/, within this Memory's scope if it has one."""
        query, given = resources.named_query(name), dict(parameters or {})
        if given.get("task"):
            self.task(given["task"])
        if "$scope" in query.text and "scope" not in given:
            # A query about one task must not mix it with its namesakes.
            given["scope"] = self.scope_of(given["task"]) if given.get("task") else self.scope or ""
        values = query.parameters(given)
        if query.name in SCOPE_QUERIES and values["scope"] == self.scope and self.scope:
            return Table(self._advisors.get().scope(self.scope).graph.query(query.text, values))
        if query.language == "cypher":
            return self._graph.get().trusted(query.text, values)
        with self._file.reading() as connection:
            return reading.named(connection, query.text, values)

    def cypher(self, query: str, parameters: Mapping[str, Any] | None = None, *, timeout: float = TIMEOUT) -> Table:
        """Query the action graph of the whole memory, read-only.

        Example:
            >>> memory = Memory()
            >>> report = memory.ingest([{"task": "deploy", "steps": [{"action": "deploy east", "error": True}]}])
            >>> memory.cypher("MATCH (a:Action) WHERE a.q_neg < $most RETURN a.name AS name", {"most": -0.5})[0]
            {'name': 'deploy east'}
        """
        return self._graph.get().ask(lambda path, stamp: self._guard.cypher(path, stamp, query, parameters, timeout))

    def sql(self, query: str, parameters: Mapping[str, Any] | None = None, *, timeout: float = TIMEOUT) -> Table:
        """Query the tables `episodes`, `steps` and `notes`, read-only. A scope narrows them to its rows."""
        return self._guard.sql(self._file, self.scope, query, parameters, timeout)

    def close(self) -> None:
        """Store the episodes that are still open, with an unknown outcome, and let go of the file."""
        self.__exit__(None, None, None)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker that is sent a Memory opens the same file."""
        reopen = partial(type(self), scope=self.scope, create=False, timeout=self._file.timeout, **self._overrides)
        return reopen, (self.path, self.method)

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

    def _labelled(self, name: str, run: Trajectory, stored: dict[str, Any]) -> tuple[Trajectory, Redactor]:
        """A live run as it is to be stored under the file's settings, but for its redaction."""
        from gamerdb.formats.native import checked

        required_text(run.task or run.goal, "task")
        run = checked(replace(run, id=name, scope=self.scope or run.scope))
        settings = _overridden(stored, self._overrides)
        redactor = _redactor_for(settings.redact)
        return replace(run, tags=holdout_tags(redactor.text(run.id or ""), settings.holdout) | run.tags), redactor

    def _scope_meant(self, given: FilePath | None) -> str | None:
        """A folder that is a scope already stays one, even if it has since become part of a repository."""
        scope = scope_named(given)
        if given is None or scope == (name := as_text(os.fspath(given))) or not Path(given).is_absolute():
            return scope
        return name if listing.scopes(self._file, name) else scope

    def _drop_graphs(self) -> None:
        self._advisors.take()
        if graph := self._graph.take():
            graph.close()


def _overridden(stored: dict[str, Any], overrides: dict[str, Any]) -> Settings:
    patterns = [*settings_from(stored).redact, *overrides.get("redact", ())]
    return settings_from(stored | overrides | {"redact": patterns})


def _new_id() -> str:
    return uuid.uuid4().hex[:16]
