"""One task's graph, in memory, and the answers of the named queries on it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gamerdb.graph import task_level
from gamerdb.graph.engine import Graph
from gamerdb.learning.model import Model

_MOST_CHOICES_AT_ONCE = 20_000
_LONGEST_LIST = 1000


class Ranked(NamedTuple):
    action: str
    value: float
    choice: int


class TaskGraph:
    """A query costs nearly as much for one situation as for all of a small graph, which is therefore asked once."""

    def __init__(self, model: Model, rankings: Sequence[str]) -> None:
        """`rankings` are the named queries that will be asked."""
        self._situation = model.choices.situation
        self._graph = Graph(None, len(model.history.steps.action), tables=task_level.ADVICE_TABLES)
        self.values = task_level.learn(self._graph, model)
        self._answers: dict[str, dict[int, list[Ranked]]] = {name: defaultdict(list) for name in rankings}
        self._knows_all = len(self._situation) <= _MOST_CHOICES_AT_ONCE
        if self._knows_all:
            for name in rankings:
                for ranked in self._ask(name, "MATCH (s:Situation)", k=_MOST_CHOICES_AT_ONCE):
                    self._answers[name][self._situation.item(ranked.choice)].append(ranked)
            self._graph.close()

    def ranked(self, name: str, situation: int) -> list[Ranked]:
        """What a named query gives in a situation."""
        answers = self._answers[name]
        if not (self._knows_all or situation in answers):
            answers[situation] = self._ask(name, "MATCH (s:Situation {id: $id})", id=situation, k=_LONGEST_LIST)
        return answers.get(situation, [])

    def _ask(self, name: str, situations: str, **parameters: int) -> list[Ranked]:
        return [Ranked(row[0], row[1], row[-1]) for row in self._graph.named(name, parameters, situations)]
