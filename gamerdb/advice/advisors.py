"""Making each episode's advisor. What is learned about a task is kept until the task changes."""

from functools import cache
from typing import Generic, TypeVar

from gamerdb.advice.advisor import Advisor
from gamerdb.advice.borrowing import Others, Similarity
from gamerdb.advice.knowledge import Knowledge
from gamerdb.advice.paper import PaperAdvisor
from gamerdb.advice.similarity import Embedder, Embeddings, by_words
from gamerdb.advice.situated import SituatedAdvisor
from gamerdb.learning.history import history_from
from gamerdb.records import Trajectory
from gamerdb.settings import Settings
from gamerdb.store import lookups, reading
from gamerdb.store.file import MemoryFile

__all__ = ["METHODS", "Advisors", "Embedder"]

METHODS = ("situated", "paper")
_TASKS_KEPT = 4
Value = TypeVar("Value")


class Advisors:
    def __init__(self, file: MemoryFile, method: str, embedder: Embedder | None) -> None:
        self._file = file
        self._method = method
        self._similarity: Similarity = Embeddings(embedder) if embedder else by_words
        self._learned: _Kept[PaperAdvisor | Knowledge | None] = _Kept()
        self._others: _Kept[Others] = _Kept()

    def get(self, start: Trajectory, settings: Settings, held_out: int | None = None) -> Advisor:
        """`held_out` is the key of an episode to leave out. By default it is this one, if it is stored as it runs."""
        task = start.task
        learned = self._learn(start, settings, held_out)
        if isinstance(learned, PaperAdvisor):
            return learned
        goal = start.goal or (learned and learned.history.tasks.goal[0]) or task
        return SituatedAdvisor(start, learned, cache(lambda: self._others_of(task, goal)))

    def as_new(self, start: Trajectory) -> Advisor:
        """The advisor that this episode would have if the memory lacked its task."""
        if self._method == "paper":
            return PaperAdvisor(start.task, None, Settings())
        return SituatedAdvisor(start, None, cache(lambda: self._others_of(start.task, start.goal or start.task)))

    def _others_of(self, task: str, goal: str) -> Others:
        with self._file.reading() as connection:
            episodes, keys = lookups.others_stamp(connection, task)
        stamp = episodes, keys, goal
        if kept := self._others.find(task, stamp):
            return kept[0]
        return self._others.keep(task, stamp, Others(self._file if episodes else None, task, goal, self._similarity))

    def _learn(self, start: Trajectory, settings: Settings, held_out: int | None) -> PaperAdvisor | Knowledge | None:
        task = start.task
        with self._file.reading() as connection:
            running, episodes = lookups.task_stamp(connection, task, start.id if held_out is None else None)
            stamp = episodes, held_out, settings
            if kept := self._learned.find(task, stamp):
                return kept[0]
            history = history_from(
                *reading.history_columns(connection, task, running if held_out is None else held_out)
            )
        if self._method == "paper":
            return self._learned.keep(task, stamp, PaperAdvisor(task, history, settings))
        return self._learned.keep(task, stamp, Knowledge(history, settings) if len(history.steps.action) else None)


class _Kept(Generic[Value]):
    """The values of the tasks last asked about. Threads share it, so it is replaced and never changed."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[object, Value]] = {}

    def find(self, task: str, stamp: object) -> tuple[Value] | None:
        kept = self._values.get(task)
        return (kept[1],) if kept and kept[0] == stamp else None

    def keep(self, task: str, stamp: object, value: Value) -> Value:
        others = [item for item in self._values.items() if item[0] != task]
        self._values = dict([*others, (task, (stamp, value))][-_TASKS_KEPT:])
        return value
