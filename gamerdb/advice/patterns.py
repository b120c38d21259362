"""What a scope's patterns say to an episode: whole actions, filled with its own values."""

from collections.abc import Iterator
from typing import NamedTuple

from gamerdb.graph.scope import ScopeGraph
from gamerdb.learning import tuning
from gamerdb.learning.scope.knowledge import trait_fact
from gamerdb.learning.scope.moments import Moment
from gamerdb.learning.scope.patterns import traits_of
from gamerdb.records import RESPOND, Item, Step, Trajectory
from gamerdb.text import count

_NOT_WHOLE, _NOT_FILLED = "", "-"
_LEAST_CONFIDENCE = 0.02
_PROVEN_USES = 10


class Proposal(NamedTuple):
    item: Item
    is_proven: bool


class PatternFollower:
    """Follows one episode. It reads the steps only when it is asked."""

    def __init__(self, graph: ScopeGraph, start: Trajectory) -> None:
        self._graph = graph
        self._known = graph.scope.knowledge
        self._start = start
        self._moment: Moment | None = None
        self._unread: list[Step] = []

    def advance(self, step: Step) -> None:
        self._unread.append(step)

    def proposals(self) -> Iterator[Proposal]:
        if not any(pattern.parts for pattern in self._known.patterns):
            return
        ranked = self._graph.next_patterns(*self._situation())
        speaking = sum(each.odds for each in ranked if each.action == RESPOND)
        calling = sum(each.odds for each in ranked) - speaking
        for action, odds, q_pos, uses in ranked:
            if action not in (_NOT_WHOLE, RESPOND) and odds > _LEAST_CONFIDENCE * calling:
                # The right call may still be too early, as when the user has yet to agree to it.
                confidence, timely = odds / calling, odds / (calling + speaking)
                confident = confidence >= self._known.confident and timely >= min(self._known.confident, tuning.TIMELY)
                reason = f"usual at this point, from {count(uses, 'use')} on other tasks"
                item = Item(action, q_pos, uses, reason, True, confidence, confident)
                yield Proposal(item, timely >= tuning.PROVEN and uses >= _PROVEN_USES)

    def _situation(self) -> tuple[list[str], list[str]]:
        """The facts that hold, and each pattern as this episode would spell it."""
        moment = self._moment = self._moment or Moment(self._start, self._known.vocabulary)
        for step in self._unread:
            moment.advance(step)
        self._unread.clear()
        slots, of_patterns = self._graph.slots
        (values, states), facts, actions = moment.told.fill(slots), moment.facts(), []
        for number, (pattern, own) in enumerate(zip(self._known.patterns, of_patterns, strict=True)):
            if not pattern.parts:
                actions.append(RESPOND if pattern.tool == RESPOND else _NOT_WHOLE)
            elif all(map(values.__contains__, own)):
                actions.append(pattern.filled([values[slot] for slot in own]))
                facts.update([trait_fact(trait, number) for trait in traits_of(tuple([states[slot] for slot in own]))])
            else:
                actions.append(_NOT_FILLED)
        return sorted(facts & self._known.weights.keys()), actions
