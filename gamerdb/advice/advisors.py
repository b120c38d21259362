"""Making each episode's advisor. What is learned of a task or a scope is kept until it changes."""

from os.path import isabs, isdir
from typing import NamedTuple

from gamerdb.advice.advisor import Advisor, LearnedScope, SituatedAdvisor
from gamerdb.advice.paper import PaperTask
from gamerdb.advice.privacy import Privacy, Secrets
from gamerdb.advice.situated import SituatedTask
from gamerdb.advice.task import LearnedTask
from gamerdb.graph.knowing import Known, Lag, know
from gamerdb.graph.scope import ScopeGraph
from gamerdb.learning.history import History, history_from
from gamerdb.learning.lazy import lazy
from gamerdb.records import DEFAULT_SCOPE, Trajectory
from gamerdb.settings import Settings
from gamerdb.store import experience
from gamerdb.store.experience import Stamp, State
from gamerdb.store.file import MemoryFile

METHODS = ("situated", "paper")
LARGE_TASK = 5000
_TASK_LAG = 16
"""A task of more steps may be behind live episodes by one part in this many, so its size adds nothing to an episode."""
_TASKS_KEPT = 64
_STEPS_KEPT = 200_000
_SCOPES_KEPT = 4


class Task:
    def __init__(self, history: History, method: str, settings: Settings) -> None:
        self.learned: LearnedTask = (PaperTask if method == "paper" else SituatedTask)(history, settings)
        self.steps = len(history.steps.action)

    @lazy
    def secrets(self) -> Secrets:
        return Secrets(self.learned.history)


class _KeptTask(NamedTuple):
    stamp: Stamp
    settings: Settings
    task: Task

    def holds(self, now: State) -> bool:
        is_near = self.task.steps > LARGE_TASK and abs(now.stamp.size - self.stamp.size) <= self.stamp.size // _TASK_LAG
        return now.stamp == self.stamp or (now.only_grew and is_near)


_KeptTasks = dict[tuple[str, str], _KeptTask]


class _KeptScope(NamedTuple):
    version: object
    known: Known
    learned: LearnedScope


def advisor_for(start: Trajectory, task: Task | None, scope: LearnedScope | None, *, sees_all: bool) -> Advisor:
    """Without a `scope` it is the paper's. The sessions of one coding project have no secrets from each other."""
    follower = task.learned.follow(start.observation) if task else None
    is_folder = isabs(name := start.scope or "") and isdir(name)  # noqa: PTH112, PTH117 (Path raises on a long name)
    is_open = sees_all or start.project is not None or is_folder
    privacy = None if is_open else Privacy(start, task.secrets if task else None)
    return Advisor(follower, privacy) if scope is None else SituatedAdvisor(start, follower, scope, privacy)


class Advisors:
    def __init__(self, file: MemoryFile, method: str) -> None:
        self._file = file
        self._method = method
        # Threads share these, so they are replaced and never changed.
        self._tasks: _KeptTasks = {}
        self._scopes: dict[str, _KeptScope] = {}

    def get(self, start: Trajectory, settings: Settings, *, sees_all: bool) -> Advisor:
        lag = Lag.REPEATABLE if sees_all else Lag.BOUNDED
        scope = None if self._method == "paper" else self.scope(start.scope or DEFAULT_SCOPE, lag)
        return advisor_for(start, self._task(start, settings), scope, sees_all=sees_all)

    def scope(self, name: str, lag: Lag = Lag.NONE) -> LearnedScope:
        kept = self._scopes.get(name)
        with self._file.turn():
            version = self._file.version()
        if kept and kept.version == version and lag is not Lag.NONE:
            return kept.learned
        known, scope = know(self._file, name, kept.known if kept else None, lag)
        is_same = kept is not None and kept.known is known and kept.learned.graph.scope.notes == scope.notes
        learned = kept.learned if kept and is_same else LearnedScope(ScopeGraph(scope))
        others = [item for item in self._scopes.items() if item[0] != name]
        self._scopes = dict([*others, (name, _KeptScope(version, known, learned))][-_SCOPES_KEPT:])
        return learned

    def _task(self, start: Trajectory, settings: Settings) -> Task | None:
        """Without the episode itself, if that is stored as it runs."""
        name = start.scope or DEFAULT_SCOPE, start.task
        kept = self._tasks.get(name)
        with self._file.reading() as connection:
            now = experience.state(connection, name[0], kept.stamp if kept else None, start.task, start.id)
            if not now.stamp.size:
                return None
            if kept and kept.settings == settings and kept.holds(now):
                return kept.task
            columns = experience.columns(connection, *name, now.running)
        if not len(columns[1]["action"]):
            return None
        task = Task(history_from(*columns), self._method, settings)
        self._tasks = _worth_keeping({name: _KeptTask(now.stamp, settings, task)}, self._tasks)
        return task


def _worth_keeping(kept: _KeptTasks, others: _KeptTasks) -> _KeptTasks:
    """The latest of the others that fit, and the largest, which would take the longest to learn again."""
    largest = max(others, key=lambda name: others[name].task.steps, default=None)
    room = _STEPS_KEPT
    for name, each in others.items():
        if name != largest:
            room -= each.task.steps
        if name == largest or (room > 0 and len(kept) < _TASKS_KEPT):
            kept.setdefault(name, each)
    return kept
