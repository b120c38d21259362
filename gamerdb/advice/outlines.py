"""The advice of many tasks at once. Most of the cost of learning a small task is its graph's, so they share one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gamerdb.advice.paper import PaperTask
from gamerdb.advice.situated import SituatedTask
from gamerdb.graph.task_level import action_columns
from gamerdb.learning.history import history_from
from gamerdb.learning.paper import reference_trajectory
from gamerdb.learning.situations import Level
from gamerdb.records import Item
from gamerdb.settings import Settings
from gamerdb.store import experience, listing
from gamerdb.store.file import MemoryFile

_STEPS_AT_ONCE = 5000
"""A graph of this size is still ranked whole, by one query for each list."""


class ActionRecord(NamedTuple):
    """As the graph's node `Action` has it."""

    tool: str = ""
    q_pos: float = 0.0
    q_neg: float = 0.0
    risk: float = 0.0
    tries: int = 0
    errors: int = 0
    falls: int = 0
    harms: int = 0
    successes: int = 0
    failures: int = 0


class Outline:
    """What one task's graph says to an episode of which only the actions are known."""

    def __init__(
        self, learned: SituatedTask | PaperTask, task: int, route: list[str], records: list[ActionRecord], k: int
    ) -> None:
        self._learned = learned
        self._values = values = learned.graph.values
        self._start = values.start.item(task)
        self._k = k
        actions = learned.history.actions
        own = slice(*actions.task.searchsorted((task, task + 1)).tolist())
        self._numbers = {name: number for number, name in enumerate(actions.name[own].tolist(), own.start)}
        self.task: str = learned.history.tasks.name[task]
        self.route = route
        self.actions = dict(zip(self._numbers, records[own], strict=True))

    def avoid_along(self) -> Iterator[list[Item]]:
        """What to avoid before each step of the route, and after its last."""
        situation = self._start
        yield self._avoid(situation)
        for action in self.route:
            situation = self._after(action, situation)
            yield self._avoid(situation)

    def suggest_after(self, action: str) -> list[str]:
        """What the named query `suggestions` gives."""
        situation = self._values.after_action.item(self._numbers[action])
        return [ranked.action for ranked in self._learned.graph.ranked("suggestions", situation)[: self._k]]

    def avoid_after(self, action: str) -> list[Item]:
        """What the named query `avoid` gives."""
        return self._avoid(self._values.after_action.item(self._numbers[action]))

    def _after(self, action: str, situation: int) -> int:
        learned, number = self._learned, self._numbers[action]
        choice = learned.model.choices.find(situation, number) if isinstance(learned, SituatedTask) else None
        return self._values.after_action.item(number) if choice is None else self._values.took.next.item(choice)

    def _avoid(self, situation: int) -> list[Item]:
        learned = self._learned
        if isinstance(learned, PaperTask):
            return list(learned.items("avoid", "Q-", situation))[: self._k]
        return [
            Item(action, value, learned.took.tries.item(choice), learned.harm(choice))
            for action, value, choice in learned.graph.ranked("avoid", situation)[: self._k]
        ]


def outlines(file: MemoryFile, scope: str, tasks: Iterable[str], method: str, settings: Settings) -> Iterator[Outline]:
    """In the order of `tasks`, and learned only as they are asked for."""
    sizes = {row["task"]: row["steps"] for row in listing.tasks(file, scope)}
    for names in _batches([task for task in tasks if sizes.get(task)], sizes):
        with file.reading() as connection:
            history = history_from(*experience.columns(connection, scope, names))
        if not len(history.steps.action):
            continue
        learned = (PaperTask if method == "paper" else SituatedTask)(history, settings)
        columns = action_columns(history, learned.graph.values)
        records = list(map(ActionRecord, *(columns[name].tolist() for name in ActionRecord._fields)))
        found = {
            history.tasks.name[n]: Outline(learned, n, route, records, settings.k) for n, route in _routes(learned)
        }
        yield from (found[name] for name in names if name in found)


def _batches(tasks: list[str], sizes: dict[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    steps = 0
    for task in tasks:
        if batch and steps + sizes[task] > _STEPS_AT_ONCE:
            yield batch
            batch, steps = [], 0
        batch.append(task)
        steps += sizes[task]
    if batch:
        yield batch


def _routes(learned: SituatedTask | PaperTask) -> Iterator[tuple[int, list[str]]]:
    if isinstance(learned, PaperTask):
        for task in range(len(learned.history.tasks.name)):
            yield task, reference_trajectory(learned.history, task)
        return
    choices, openings = learned.model.choices, learned.model.best_opening
    starts = choices.situation[choices.of_step[Level.EXACT, openings]]
    for task, start in zip(learned.model.paths.task[openings].tolist(), starts.tolist(), strict=True):
        yield task, [stage.ranked.action for stage in learned.walk(start)]
