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
        self.graph = TaskGraph(paper.Paper(history, settings), ("suggestions", "avoid"))

    def follow(self, observation: str | None) -> "PaperFollower":
        return PaperFollower(self)

    def items(self, query: str, name: str, situation: int | None) -> Iterator[Item]:
        for action, value, choice in [] if situation is None else self.graph.ranked(query, situation):
            tries = self.graph.values.took.tries.item(choice)
            yield Item(action, value, tries, f"{name} {value:.2f} over {count(tries, 'step')}")


class PaperFollower:
    def __init__(self, task: PaperTask) -> None:
        self.reference = task.reference
        self._task = task
        self._graph = task.graph
        self._numbers = task.history.actions.numbers
        self._situation: int | None = task.graph.values.start.item(0)

    def advance(self, step: Step) -> None:
        number = self._numbers.get(step.action)
        self._situation = None if number is None else self._graph.values.after_action.item(number)

    def suggestions(self) -> Iterator[Item]:
        return self._task.items("suggestions", "Q+", self._situation)

    def warnings(self) -> Iterator[Item]:
        return self._task.items("avoid", "Q-", self._situation)

    def fruitless(self) -> Iterator[Item]:
        return iter(())

    def proven(self) -> None:
        return None

    def risk(self, action: str, tool: str, prior: float) -> float:
        number = self._numbers.get(action)
        return 0.0 if number is None else float(self._graph.values.action_risk[number])
