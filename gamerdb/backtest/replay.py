"""Replaying each scope's episodes against what the rest of it teaches."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from gamerdb.advice.advisor import LearnedScope
from gamerdb.advice.advisors import Task, advisor_for
from gamerdb.backtest import lessons, splits
from gamerdb.backtest.baselines import Bigram, Counts, Frequency
from gamerdb.backtest.results import Backtest, verdict
from gamerdb.backtest.scoring import Forecaster, Tally
from gamerdb.errors import InputError
from gamerdb.graph.scope import ScopeGraph
from gamerdb.graph.scope_level import Scope
from gamerdb.learning import tuning
from gamerdb.learning.history import history_from
from gamerdb.learning.scope.knowledge import learn_scope
from gamerdb.records import Trajectory
from gamerdb.settings import Settings
from gamerdb.store import experience, listing
from gamerdb.store.experience import Columns, Window
from gamerdb.store.file import MemoryFile

_STEPS_RELEARNED = 2000
"""A task with more is learned once for each part, and not for each episode."""
_NEGLIGIBLE = 0.05
"""Up to this share of a task's episodes is left out all at once."""


def backtest(
    file: MemoryFile,
    scope: str | None,
    settings: Settings,
    *,
    limit: int | None = None,
    hold_out: str | None = None,
    progress: bool = False,
    is_scored: Callable[[Trajectory], bool] = lambda run: True,
) -> Backtest:
    """Episodes that are not scored still teach."""
    from tqdm import tqdm

    if limit is not None and not (isinstance(limit, int) and limit >= 1):
        raise InputError(f"The limit must be a whole number of at least 1, not {limit!r}.")
    windows = {}
    for name in [row["scope"] for row in listing.scopes(file, scope)]:
        with file.reading() as connection:
            windows[name] = experience.window(connection, name, tuning.LESSON_WINDOW, tuning.PATTERN_WINDOW)
    keyed = (pair for window in windows.values() for pair in zip(window.keys, window.episodes, strict=True))
    # A key is a hash, so the lowest are a fair sample, and the same on every run.
    sample = set(sorted(key for key, run in keyed if is_scored(run))[:limit])
    # A log with no success can still tell steps that worked from steps that errored.
    has_outcomes = any(run.success for window in windows.values() for run in window.episodes)
    tallies: dict[tuple[str, str], Tally] = defaultdict(lambda: Tally(has_outcomes))
    in_time, apart = lessons.LessonTally(), lessons.LessonTally()

    with tqdm(
        total=len(sample), desc="Replaying", unit="episode", delay=1, leave=False, disable=None if progress else True
    ) as bar:
        for name, window in windows.items():
            runs = window.episodes
            parts = splits.by_tag(runs, hold_out) if hold_out else splits.by_stranger(runs)
            sampled = {number for number, key in enumerate(window.keys) if key in sample}
            apart.add_scope(runs, lessons.by_part(parts), sampled)
            in_time.add_scope(runs, lessons.in_time_order(len(runs)), sampled)
            replay = _Replay(file, name, window, parts, settings, hold_out)
            for run, forecasters in replay.each(sample):
                for names, forecaster in forecasters.items():
                    tallies[names].add(run, forecaster)
                bar.update()
    scores = [tally.score(*names) for names, tally in tallies.items()]
    steps = max((len(tally.calls) for tally in tallies.values()), default=0)
    return Backtest(
        len(sample), steps, scores, verdict(steps, scores), [in_time.score("earlier"), apart.score("other tasks")]
    )


class _Replay:
    def __init__(
        self, file: MemoryFile, scope: str, window: Window, parts: list[int], settings: Settings, tag: str | None
    ) -> None:
        self._file = file
        self._scope = scope
        self._window = window
        self._parts = parts
        self._settings = settings
        self._tag = tag

    def each(self, sample: set[int]) -> Iterator[tuple[Trajectory, dict[tuple[str, str], Forecaster]]]:
        window = self._window
        for known, replayed in lessons.by_part(self._parts):
            by_task = defaultdict(list)
            for number in replayed:
                if window.keys[number] in sample:
                    by_task[window.episodes[number].task].append(number)
            if not by_task:
                continue
            others = [window.episodes[number] for number in known]
            knowledge = learn_scope(others, [window.for_patterns[number] for number in known])
            scope, counts = LearnedScope(ScopeGraph(Scope(self._scope, knowledge, ()))), Counts(others)
            for task, numbers in by_task.items():
                for group, own in self._repeats(task, numbers):
                    for number in group:
                        run = window.episodes[number]
                        yield run, _forecasters(replace(run, steps=()), scope, counts, own)

    def _repeats(self, task: str, numbers: list[int]) -> Iterator[tuple[list[int], "_OwnTask | None"]]:
        """Groups of a task's episodes, each with what the task's others teach."""
        window = self._window
        siblings = [number for number, run in enumerate(window.episodes) if run.task == task]
        with self._file.reading() as connection:
            columns = experience.columns(connection, self._scope, task)
        if self._tag or len(numbers) <= _NEGLIGIBLE * len(columns[0]["key"]):
            groups = [numbers]
        elif len(columns[1]["action"]) <= _STEPS_RELEARNED:
            groups = [[number] for number in numbers]
        else:
            groups = [numbers[part :: splits.PARTS] for part in range(min(splits.PARTS, len(numbers)))]
        for group in groups:
            out = (
                {number for number in siblings if self._parts[number] == self._parts[group[0]]}
                if self._tag
                else set(group)
            )
            episodes, steps = _without(columns, [window.keys[number] for number in out])
            if len(steps["action"]):
                history = history_from(episodes, steps)
                tasks = {method: Task(history, method, self._settings) for method in ("situated", "paper")}
                yield group, (tasks, Counts(window.episodes[number] for number in siblings if number not in out))
            else:
                yield group, None


_OwnTask = tuple[dict[str, Task], Counts]


def _forecasters(
    start: Trajectory, scope: LearnedScope, counts: Counts, own: _OwnTask | None
) -> dict[tuple[str, str], Forecaster]:
    found: dict[tuple[str, str], Forecaster] = {
        ("task", "situated"): advisor_for(start, None, scope, sees_all=False),
        ("task", "paper"): advisor_for(start, None, None, sees_all=False),
        ("task", "bigram"): Bigram(None, counts),
        ("task", "baseline"): Frequency(None, counts),
    }
    if own:
        tasks, task_counts = own
        found["episode", "situated"] = advisor_for(start, tasks["situated"], scope, sees_all=True)
        found["episode", "paper"] = advisor_for(start, tasks["paper"], None, sees_all=True)
        found["episode", "bigram"] = Bigram(task_counts, counts)
        found["episode", "baseline"] = Frequency(task_counts, counts)
    return found


def _without(columns: tuple[Columns, Columns], keys: Sequence[int]) -> tuple[Columns, Columns]:
    out = np.array(keys, dtype=np.uint64)
    episodes, steps = (
        {name: values[kept] for name, values in table.items()}
        for table, kept in zip(
            columns, (~np.isin(columns[0]["key"], out), ~np.isin(columns[1]["episode"], out)), strict=True
        )
    )
    return episodes, steps
