"""The paper's advice: section 3.3."""

from collections.abc import Iterator

from gamerdb.graph.task import TaskGraph
from gamerdb.learning import paper
from gamerdb.learning.history import History
from gamerdb.records import Item, Step
from gamerdb.settings import Settings
from gamerdb.text import count


class PaperTask:
    def __init__(self, history: History, settings: Settings) -> None:
        self.history = history
        self.reference = paper.reference_trajectory(history)
        self.graph = TaskGraph(paper.Paper(history, settings))

    def follow(self, observation: str | None) -> "PaperFollower":
        return PaperFollower(self)


class PaperFollower:
    def __init__(self, task: PaperTask) -> None:
        self.reference = task.reference
        self._graph = task.graph
        self._numbers = task.history.actions.numbers
        self._situation: int | None = task.graph.values.start.item(0)

    def advance(self, step: Step) -> None:
        number = self._numbers.get(step.action)
        self._situation = None if number is None else self._graph.values.after_action.item(number)

    def suggestions(self) -> Iterator[Item]:
        return self._items("suggestions", "Q+")

    def warnings(self) -> Iterator[Item]:
        return self._items("avoid", "Q-")

    def fruitless(self) -> Iterator[Item]:
        return iter(())

    def proven(self) -> None:
        return None

    def risk(self, action: str, tool: str, prior: float) -> float:
        number = self._numbers.get(action)
        return 0.0 if number is None else float(self._graph.values.action_risk[number])

    def _items(self, query: str, name: str) -> Iterator[Item]:
        for action, value, choice in [] if self._situation is None else self._graph.ranked(query, self._situation):
            tries = self._graph.values.took.tries.item(choice)
            yield Item(action, value, tries, f"{name} {value:.2f} over {count(tries, 'step')}")
