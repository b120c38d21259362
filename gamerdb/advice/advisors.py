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
from gamerdb.store.file import MemoryFile

METHODS = ("situated", "paper")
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
        self._tasks: dict[tuple[str, str], tuple[object, Task]] = {}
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
        with self._file.reading() as connection:
            running, episodes, stamp = experience.task_stamp(connection, *name, start.id)
            kept = self._tasks.get(name)
            if not episodes or (kept and kept[0] == (stamp, settings)):
                return kept[1] if kept and episodes else None
            columns = experience.columns(connection, *name, running)
        if not len(columns[1]["action"]):
            return None
        task = Task(history_from(*columns), self._method, settings)
        tasks: dict[tuple[str, str], tuple[object, Task]] = {name: ((stamp, settings), task)}
        room = _STEPS_KEPT
        for other, each in list(self._tasks.items())[:_TASKS_KEPT]:
            if other != name and (room := room - each[1].steps) > 0:
                tasks[other] = each
        self._tasks = tasks
        return task
