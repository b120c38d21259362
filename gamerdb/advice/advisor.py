"""One episode's advice: its task's graph first, then its scope's, and what it has itself just seen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, takewhile

from gamerdb.advice.lessons import LessonFollower, Lessons
from gamerdb.advice.patterns import PatternFollower, Proposal
from gamerdb.advice.privacy import Privacy
from gamerdb.advice.recent import Recent
from gamerdb.advice.task import TaskFollower
from gamerdb.formats.actions import tool_of
from gamerdb.graph.scope import ScopeGraph
from gamerdb.learning import tuning
from gamerdb.learning.risk import by_tool, shrunk
from gamerdb.learning.scope.calls import relative, working_tool
from gamerdb.learning.scope.knowledge import TrackRecord
from gamerdb.records import RESPOND, Advice, Item, Lesson, Step, Trajectory

_MOST_RETRIES = 4


class LearnedScope:
    """Episodes share it."""

    def __init__(self, graph: ScopeGraph) -> None:
        self.graph = graph
        self.lessons = Lessons(graph.scope, graph.lessons)
        self._tools = tools = graph.scope.knowledge.tools
        self._overall = shrunk(
            sum(each.errors for each in tools.values()), sum(each.tries for each in tools.values()), 0, 1
        )

    def error_rate(self, action: str, tool: str) -> float:
        return by_tool(
            action, *self._tools.get(working_tool(action, tool), TrackRecord()), self._overall, tuning.TOOL_PRIOR
        )


class Advisor:
    """The task's lists as they are, which is all that `paper` gives. Without `privacy`, every value is shown."""

    def __init__(self, task: TaskFollower | None, privacy: Privacy | None) -> None:
        self._task = task
        self._privacy = privacy
        self._steps = 0

    def advise(self, steps: Sequence[Step], k: int) -> Advice:
        self._follow(steps)
        if self._task is None:
            return Advice()
        suggest, avoid = (
            list(map(self._shown, islice(items, k))) for items in (self._task.suggestions(), self._task.warnings())
        )
        return Advice(suggest, avoid, reference=self._reference())

    def risk(self, steps: Sequence[Step], action: str, tool: str) -> float:
        self._follow(steps)
        return self._task.risk(action, tool, 0.0) if self._task else 0.0

    def check(self, steps: Sequence[Step], action: str, tool: str) -> Lesson | None:
        return None

    def _follow(self, steps: Sequence[Step]) -> None:
        for step in steps[self._steps :]:
            self._advance(step)
        self._steps = len(steps)

    def _advance(self, step: Step) -> None:
        for follower in (self._task, self._privacy):
            if follower:
                follower.advance(step)

    def _shown(self, item: Item) -> Item:
        return self._privacy.item(item) if self._privacy else item

    def _reference(self) -> list[str]:
        route = self._task.reference if self._task else []
        return list(map(self._privacy.action, route) if self._privacy else route)


class SituatedAdvisor(Advisor):
    """Three lists that never overlap, and lessons."""

    def __init__(
        self, start: Trajectory, task: TaskFollower | None, scope: LearnedScope, privacy: Privacy | None
    ) -> None:
        super().__init__(task, privacy)
        self._project = start.project
        self._scope = scope
        self._recent = Recent()
        self._patterns = PatternFollower(scope.graph, start)
        self._lessons = LessonFollower(scope.lessons, start)
        self._has_values = bool(start.goal or start.observation)
        self._is_new = task is None

    def advise(self, steps: Sequence[Step], k: int) -> Advice:
        self._follow(steps)
        task, listed = self._task, set[str]()
        own = self._take(filter(self._is_worth_trying, task.suggestions()) if task else (), k, listed)
        warnings = chain(self._recent.warnings(), self._whole(task.warnings()) if task else ())
        avoid = self._take(warnings, k, listed, are_checked=True)
        tried = self._take(task.fruitless(), k, listed) if task and not any(item.confident for item in own) else []
        proven = task.proven() if task else None
        if proven and (not own or self._hides(proven)):
            proven = None
        is_sure = bool(own) and all(item.confident for item in own)
        proposals = [] if proven or is_sure else self._proposals(listed - {item.action for item in own})
        suggest = _merged(own, [each.item for each in proposals], k)
        if proposals and proposals[0].is_proven and suggest[0].action == proposals[0].item.action:
            proven = suggest[0].action
        lessons = list(map(self._lesson, self._lessons.now()))
        return Advice(suggest, avoid, tried, self._reference(), proven=proven, lessons=lessons)

    def risk(self, steps: Sequence[Step], action: str, tool: str) -> float:
        self._follow(steps)
        chance = self._scope.error_rate(action, tool)
        chance = self._task.risk(action, tool, chance) if self._task else chance
        return self._recent.risk(action, tool, max(chance, self._against(action, tool)[1]))

    def check(self, steps: Sequence[Step], action: str, tool: str) -> Lesson | None:
        self._follow(steps)
        lesson, _ = self._against(action, tool)
        return lesson and self._lesson(lesson)

    def _advance(self, step: Step) -> None:
        super()._advance(step)
        self._recent.advance(step)
        self._has_values = self._has_values or bool(step.observation)
        for follower in (self._patterns, self._lessons):
            follower.advance(relative(step, self._project))

    def _against(self, action: str, tool: str) -> tuple[Lesson | None, float]:
        return self._lessons.against(relative(Step(action), self._project).action, tool)

    def _proposals(self, listed: set[str]) -> list[Proposal]:
        """A pattern is filled with what an episode was told. With only a task's name, the advice is the task's."""
        if not (self._has_values or self._is_new):
            return []
        spent = {item.action for item in chain(self._task.fruitless(), self._task.warnings())} if self._task else set()
        return [
            each
            for each in self._patterns.proposals()
            if each.item.action not in listed | spent | self._recent.just_failed.keys()
            and not (each.item.confident and self._against(each.item.action, tool_of(each.item.action))[1])
        ]

    def _is_worth_trying(self, item: Item) -> bool:
        """Not what has just errored, unless trying again has put that right before."""
        if item.action not in self._recent.just_failed:
            return True
        return self._recent.errors[item.action] < _MOST_RETRIES and "; errored " in item.reason

    def _whole(self, items: Iterable[Item]) -> Iterator[Item]:
        """What is known of an action with somebody else's values says nothing of the same with this episode's."""
        return (self._shown(item) for item in items if not self._hides(item.action))

    def _take(self, items: Iterable[Item], k: int, listed: set[str], *, are_checked: bool = False) -> list[Item]:
        taken: list[Item] = []
        for item in items if are_checked else self._whole(items):
            if item.action not in listed:
                listed.add(item.action)
                taken.append(item)
                if len(taken) == k:
                    break
        return taken

    def _hides(self, action: str) -> bool:
        return self._privacy is not None and self._privacy.action(action) != action

    def _lesson(self, lesson: Lesson) -> Lesson:
        return self._privacy.lesson(lesson) if self._privacy else lesson


def _merged(own: list[Item], others: list[Item], k: int) -> list[Item]:
    """The task's own suggestions come first where they are confident. The rest go by what both levels make of them."""
    if not others:
        return own[:k]
    sure = list(takewhile(lambda item: item.confident, own)) if own and own[0].action != RESPOND else []
    pooled: dict[str, Item] = {}
    for item in (*others, *own):
        if item.action not in [each.action for each in sure]:
            first = pooled.get(item.action)
            pooled[item.action] = (
                replace(first, confidence=1 - (1 - first.confidence) * (1 - item.confidence)) if first else item
            )
    rest = sorted(pooled.values(), key=lambda item: -item.confidence)
    # A prompt holds at most one suggestion from other tasks.
    unsure = [replace(item, confident=False) for item in rest]
    return [*sure, *unsure][:k] if sure else [*rest[:1], *unsure[1:]][:k]
