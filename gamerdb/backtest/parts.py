"""Replaying one held-out part of a scope against the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gamerdb.advice.advisor import LearnedScope
from gamerdb.advice.advisors import Task, advisor_for
from gamerdb.backtest import splits
from gamerdb.backtest.baselines import Bigram, Counts, Frequency
from gamerdb.backtest.scoring import Forecaster, Tally
from gamerdb.graph.scope import ScopeGraph
from gamerdb.graph.scope_level import Scope
from gamerdb.learning.history import history_from
from gamerdb.learning.scope.knowledge import learn_scope
from gamerdb.records import Trajectory
from gamerdb.settings import Settings
from gamerdb.store import experience
from gamerdb.store.experience import Columns, Window
from gamerdb.store.file import MemoryFile

Names = tuple[str, str]
"""What the memory lacks, and the method."""
_OwnTask = tuple[dict[str, Task], Counts]

_STEPS_RELEARNED = 2000
"""A task with more is learned once for each part, and not for each episode."""
_NEGLIGIBLE = 0.05
"""Up to this share of a task's episodes is left out all at once."""


@dataclass(frozen=True)
class Part:
    scope: str
    window: Window
    known: list[int]
    """The numbers of the window's episodes that are not in this part."""
    replayed: list[int]
    settings: Settings
    is_by_tag: bool
    has_outcomes: bool

    def replay(self, file: MemoryFile) -> dict[Names, Tally]:
        runs = self.window.episodes
        others = [runs[number] for number in self.known]
        knowledge = learn_scope(others, [self.window.for_patterns[number] for number in self.known])
        scope, counts = LearnedScope(ScopeGraph(Scope(self.scope, knowledge, ()))), Counts(others)
        by_task = defaultdict(list)
        for number in self.replayed:
            by_task[runs[number].task].append(number)
        tallies: dict[Names, Tally] = defaultdict(Tally)
        for task, numbers in by_task.items():
            for group, own in self._repeats(file, task, numbers):
                for run in (runs[number] for number in group):
                    for names, forecaster in _forecasters(replace(run, steps=()), scope, counts, own).items():
                        tallies[names].add(run, forecaster, has_outcomes=self.has_outcomes)
        return tallies

    def replay_apart(self, memory: Path, timeout: float) -> dict[Names, Tally]:
        """For a worker process."""
        with closing(MemoryFile.open(memory, create=False, timeout=timeout)) as file:
            return self.replay(file)

    def _repeats(self, file: MemoryFile, task: str, numbers: list[int]) -> Iterator[tuple[list[int], _OwnTask | None]]:
        """Groups of a task's episodes, each with what the task's others teach."""
        window = self.window
        siblings = [number for number, run in enumerate(window.episodes) if run.task == task]
        with file.reading() as connection:
            columns = experience.columns(connection, self.scope, task)
        if self.is_by_tag or len(numbers) <= _NEGLIGIBLE * len(columns[0]["key"]):
            groups = [numbers]
        elif len(columns[1]["action"]) <= _STEPS_RELEARNED:
            groups = [[number] for number in numbers]
        else:
            groups = [numbers[part :: splits.PARTS] for part in range(min(splits.PARTS, len(numbers)))]
        for group in groups:
            out = set(siblings).difference(self.known) if self.is_by_tag else set(group)
            episodes, steps = _without(columns, [window.keys[number] for number in out])
            if len(steps["action"]):
                history = history_from(episodes, steps)
                tasks = {method: Task(history, method, self.settings) for method in ("situated", "paper")}
                yield group, (tasks, Counts(window.episodes[number] for number in siblings if number not in out))
            else:
                yield group, None


def _forecasters(
    start: Trajectory, scope: LearnedScope, counts: Counts, own: _OwnTask | None
) -> dict[Names, Forecaster]:
    found: dict[Names, Forecaster] = {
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
