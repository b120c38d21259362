"""What a task's own graph says to an episode under `situated`."""

from collections.abc import Iterator

import numpy as np

from gamerdb.advice.evidence import errored
from gamerdb.advice.place import Place
from gamerdb.advice.route import Route, Stage
from gamerdb.graph.task import Ranked, TaskGraph
from gamerdb.learning import tuning
from gamerdb.learning.history import History
from gamerdb.learning.lazy import lazy
from gamerdb.learning.risk import by_tool, shrunk
from gamerdb.learning.scope.knowledge import TrackRecord
from gamerdb.learning.situated import Situated
from gamerdb.learning.situations import Level
from gamerdb.records import RESPOND, Item, Step
from gamerdb.settings import Settings
from gamerdb.text import count, quote, shorten

_REMEDY_WIDTH = 120
_NEARLY_AS_GOOD = 0.9
_ROUTES_KEPT = 64


class SituatedTask:
    def __init__(self, history: History, settings: Settings) -> None:
        self.history = history
        self.model = model = Situated(history, settings)
        self.solved = bool(history.won.any())
        self.is_conversation = RESPOND in history.actions.numbers
        self.explores = not (self.solved or self.is_conversation)
        """A conversation is seldom lost by its first calls, so there a failure is no reason to try others."""
        self.graph = TaskGraph(model, ("suggestions", "avoid", "tried") if self.explores else ("suggestions", "avoid"))
        self.took = took = self.graph.values.took
        self.visits, self.successes = (
            np.bincount(model.choices.situation, each, len(model.choices.keys)) for each in (took.tries, took.successes)
        )
        self._best_start = model.choices.situation.item(model.choices.of_step[Level.EXACT, model.best_opening[0]])
        self._routes: dict[int, list[Stage]] = {}
        self._harms: dict[int, str] = {}

    def follow(self, observation: str | None) -> "SituatedFollower":
        return SituatedFollower(self, observation)

    def route(self, start: int | None) -> list[Stage]:
        """The shortest known way to the best score: from this exact start, if that is as good as any."""
        best, own = self.walk(self._best_start), [] if start is None else self.walk(start)
        return own if own and (not best or own[0].ranked.value >= _NEARLY_AS_GOOD * best[0].ranked.value) else best

    @lazy
    def tools(self) -> dict[str, TrackRecord]:
        history, actions = self.history, self.history.actions
        errors, tries = (
            np.bincount(actions.tool_number, each) for each in (history.count(history.steps.error), history.count())
        )
        numbers = dict(zip(actions.tool.tolist(), actions.tool_number.tolist(), strict=True))
        return {tool: TrackRecord(int(errors[number]), int(tries[number])) for tool, number in numbers.items()}

    def harm(self, choice: int) -> str:
        """Why a choice's Q- is low. Finding out can take a pass over all steps."""
        if choice not in self._harms:
            self._harms[choice] = self._harm(choice)
        return self._harms[choice]

    def _harm(self, choice: int) -> str:
        model, history, took = self.model, self.history, self.took
        number, tries, errors = model.choices.action.item(choice), took.tries.item(choice), took.errors.item(choice)
        taken = history.steps.action == number if 2 * errors < tries else None
        if taken is not None and (falls := taken & history.fell).any():
            cost = -history.steps.reward[falls].mean()
            return f"lowered the score by {cost:.3g}, {falls.sum():,} of {count(int(taken.sum()), 'time')}"
        if taken is not None and (blamed := taken & model.is_blamed).any():
            lost = len(set(history.steps.episode[blamed].tolist()))
            return f"taken in {count(lost, 'failed episode')}, and in no successful one"
        if not errors:
            return f"every way on from it did harm, over {count(tries, 'time')} here"
        reason = errored(errors, tries, history.actions.error_text[number])
        remedy = history.remedies[number]
        return f"{reason}; {quote(shorten(remedy, _REMEDY_WIDTH))} worked in its place" if remedy else reason

    def walk(self, start: int) -> list[Stage]:
        """The first suggestion in each situation, from this one on."""
        if start in self._routes:
            return self._routes[start]
        model, situation, stages = self.model, start, dict[int, Stage]()
        while situation not in stages and (ranked := self.graph.ranked("suggestions", situation)):
            choice = ranked[0].choice
            tool, score = (
                self.history.actions.tool[model.choices.action[choice]],
                model.step_scores[model.best_step[choice]],
            )
            stages[situation] = Stage(ranked[0], situation, tool, float(score))
            if model.ends_at(choice):
                break
            situation = self.took.next.item(choice)
        route = list(stages.values())
        if len(self._routes) < _ROUTES_KEPT:
            self._routes[start] = route
        return route


class SituatedFollower:
    def __init__(self, task: SituatedTask, observation: str | None) -> None:
        self._task = task
        self._took = task.took
        self._place = Place(task.model, task.graph.values, observation)
        self._route = Route(task.route(self._place.trail[0]))
        self.reference = [stage.ranked.action for stage in self._route.stages]
        self._is_on_route = True
        self._taken = {RESPOND}

    def advance(self, step: Step) -> None:
        self._is_on_route = self._is_on_route and self._next_stage() is not None
        self._place.advance(step)
        self._taken.add(step.action)
        self._route.advance(step, self._place.score)

    def suggestions(self) -> Iterator[Item]:
        """The graph's for this situation. An episode that has seen more than it knows is also led back to it."""
        found = False
        for level, ranked in self._ranked("suggestions"):
            if level == Level.ANYWHERE:
                break
            found = True
            yield self._suggestion(ranked)
        task = self._task
        if not self._place.has_looked or task.model.shows_state[0]:
            return
        others = []
        if task.is_conversation:
            # People take the same things in another order.
            anywhere = task.graph.ranked("suggestions", self._place.situations[Level.ANYWHERE] or 0)
            others = [(each, "part of a success at this task") for each in anywhere if each.action not in self._taken]
        elif not found and (stage := self._route.next()):
            others = [(stage.ranked, "next on the best known route, which this episode has left")]
        warned = {ranked.action for _, ranked in self._ranked("avoid")} if others else set()
        for (action, value, choice), reason in others:
            if action not in warned:
                tries = self._took.tries.item(choice)
                yield Item(action, value, tries, reason, False, tuning.OUT_OF_TURN, not task.is_conversation)

    def warnings(self) -> Iterator[Item]:
        for _, (action, value, choice) in self._ranked("avoid"):
            yield Item(action, value, self._took.tries.item(choice), self._task.harm(choice))

    def fruitless(self) -> Iterator[Item]:
        if not self._task.explores:
            return
        for level, (action, value, choice) in self._ranked("tried"):
            tries = self._took.tries.item(choice)
            if level != Level.ANYWHERE:
                yield Item(action, value, tries, f"tried {count(tries, 'time')} here, with no new gain")

    def proven(self) -> str | None:
        """The route's next action, if it has mostly worked and the episode has seen just what the route saw."""
        task, took, stage = self._task, self._took, self._next_stage()
        if not (stage and self._is_on_route) or stage.ranked.action == RESPOND:
            return None
        onward = task.visits[took.next[self._route.stages[-1].ranked.choice]]
        has_worked = 2 * took.errors[stage.ranked.choice] < took.tries[stage.ranked.choice]
        return stage.ranked.action if has_worked and (task.solved or 0 < onward <= tuning.FRONTIER_TRIES) else None

    def risk(self, action: str, tool: str, prior: float) -> float:
        """Each narrower record moves it: the tool's in this task, and -Q- anywhere in the task and here."""
        chance = by_tool(action, *self._task.tools.get(tool, TrackRecord()), prior, tuning.TOOL_PRIOR)
        number = self._task.history.actions.numbers.get(action)
        for choice in reversed([] if number is None else self._place.choices(number)):
            if choice is not None:
                tries = self._took.tries.item(choice)
                chance = shrunk(-self._took.q_neg.item(choice) * tries, tries, chance, tuning.ACTION_PRIOR)
        return chance

    def _next_stage(self) -> Stage | None:
        """The stage that follows as many steps as the episode has taken, if the episode stands where it begins."""
        stages, trail = self._route.stages, self._place.trail
        return (
            stages[len(trail) - 1]
            if len(trail) <= len(stages) and stages[len(trail) - 1].situation == trail[-1]
            else None
        )

    def _ranked(self, query: str) -> Iterator[tuple[Level, Ranked]]:
        """A query's answer in the nearest situations. The finest one that has tried an action has the word on it."""
        choices, finer = self._task.model.choices, list[int]()
        for level, situation in self._place.nearest():
            for ranked in self._task.graph.ranked(query, situation):
                number = choices.action.item(ranked.choice)
                if all(choices.find(other, number) is None for other in finer):
                    yield level, ranked
            finer.append(situation)

    def _suggestion(self, ranked: Ranked) -> Item:
        task, took, (action, value, choice) = self._task, self._took, ranked
        tries, won, errors = took.tries.item(choice), took.successes.item(choice), took.errors.item(choice)
        if won:
            reason = f"led to success {won:,} of {count(won + took.fruitless.item(choice) + errors, 'time')} here"
        elif tries:
            reason = f"the most promising choice here, tried {count(tries, 'time')}"
        else:
            reason = "next on the best known route, without its idle steps"
        confidence = (won + 0.5) / (task.successes.item(task.model.choices.situation[choice]) + 1)
        # People ask for different things under one task's name, so there the best choice must also be the usual one.
        confident = confidence > 0.5 or not task.is_conversation
        return Item(
            action, value, tries, f"{reason}; errored {errors:,}" if errors else reason, False, confidence, confident
        )
