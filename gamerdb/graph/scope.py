"""One scope's graph, in memory, and the answers of the named queries on it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_128_intdigest

from gamerdb.graph import scope_level
from gamerdb.graph.engine import Graph
from gamerdb.graph.scope_level import Scope
from gamerdb.learning.lazy import lazy
from gamerdb.learning.scope.patterns import slots_of
from gamerdb.learning.scope.sources import Slots

SCOPE_QUERIES = ("failures", "lessons", "patterns", "procedures")
"""The named queries that one scope's graph can answer, far sooner than the whole memory's is built."""
_ANSWERS_KEPT = 512


class Odds(NamedTuple):
    action: str
    odds: float
    q_pos: float
    uses: int


class ScopeGraph:
    """It is loaded on the first question that it could have an answer to."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._answers: dict[int, list[Odds]] = {}

    @lazy
    def _graph(self) -> Graph:
        graph = Graph(None, tables=scope_level.ADVICE_TABLES)
        scope_level.learn(graph, [self.scope])
        return graph

    @lazy
    def slots(self) -> tuple[Slots, list[list[int]]]:
        return slots_of(self.scope.knowledge.patterns)

    def query(self, text: str, parameters: Mapping[str, Any]) -> list[dict[str, Any]]:
        return self._graph.query(text, parameters)

    def next_patterns(self, facts: Sequence[str], actions: Sequence[str]) -> list[Odds]:
        question = xxh3_128_intdigest(msgspec.msgpack.encode((facts, actions)))
        if (answer := self._answers.get(question)) is None:
            rows = self._graph.named("next_patterns", {"scope": "", "facts": facts, "actions": actions})
            if len(self._answers) >= _ANSWERS_KEPT:
                self._answers = {}
            answer = self._answers[question] = [Odds(*row[:-1]) for row in rows]
        return answer

    @lazy
    def lessons(self) -> list[str]:
        """Their ids, in the graph's order."""
        if not (self.scope.notes or any(failure.is_lesson for failure in self.scope.knowledge.failures)):
            return []
        return [row[1] for row in self._graph.named("lessons", {"scope": ""})]

    @lazy
    def procedures(self) -> list[tuple[str, str, str, int, float]]:
        return [tuple(row[1:]) for row in self._graph.named("procedures", {"scope": ""})]
