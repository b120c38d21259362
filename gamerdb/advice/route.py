"""The best known route of a task, and the way back to it for an episode that has strayed."""

from typing import NamedTuple

from gamerdb.graph.task import Ranked
from gamerdb.learning.things import things_acted_on
from gamerdb.records import Step

_STEPS_BACK = 3


class Stage(NamedTuple):
    ranked: Ranked
    situation: int
    tool: str
    score: float
    """After it."""


class Route:
    """Follows one episode along the route."""

    def __init__(self, stages: list[Stage]) -> None:
        self.stages = stages
        self._done = 0
        self._strayed: set[str] = set()
        """The tools used off the route since its last step was taken."""

    def advance(self, step: Step, score: float) -> None:
        if step.error:
            return
        if (stage := self.next()) and step.action == stage.ranked.action:
            self._done = max(self._done, self.stages.index(stage) + 1)
            self._strayed.clear()
        else:
            self._strayed.add(step.tool or "")
        # A gain counts however it was come by.
        before = 0.0
        for number, each in enumerate(self.stages, 1):
            if before < each.score <= score and number > self._done:
                self._done = number
                self._strayed.clear()
            before = each.score

    def next(self) -> Stage | None:
        """The first step that is left. One that led up to it comes again if its tool has since undone it."""
        if self._done == len(self.stages):
            return None
        ahead = self.stages[self._done]
        things = things_acted_on(ahead.ranked.action)
        for back, stage in enumerate(reversed(self.stages[: self._done][-_STEPS_BACK:])):
            own = things_acted_on(stage.ranked.action)
            if stage.tool in self._strayed and len(own) == 1 and (own <= things or back == 0):
                return stage
        return ahead
