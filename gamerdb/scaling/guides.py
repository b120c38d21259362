"""Where advice comes from: a memory, or one of the baselines that it is measured against."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from gamerdb.advice.prompt import render
from gamerdb.records import Advice, Step, Trajectory
from gamerdb.scaling.protocols import Start
from gamerdb.scaling.settings import Attempt
from gamerdb.text import printable, quote

if TYPE_CHECKING:
    from gamerdb.memory import Memory

_NOTES_KEPT = 3  # As in the Reflexion paper.


class Guide:
    """Follows the episodes of one task. This one, the method `none`, only counts them."""

    wants_notes = False
    awaiting_note: Trajectory | None = None
    """A failed episode that the model is to write a note on."""

    def __init__(self) -> None:
        self._episodes = 0
        self._advice = Advice()

    def episodes(self, task: str) -> int:
        """How many episodes of the task there have been."""
        return self._episodes

    def begin(self, start: Start, episode_id: str) -> None:
        pass

    def advice(self) -> Advice:
        return self._advice

    def risk(self, action: str) -> float:
        return 0.0

    def step(self, step: Step) -> None:
        pass

    def finish(self, episode: Trajectory) -> None:
        self._episodes += 1

    def discard(self) -> None:
        pass

    def take_note(self, note: str) -> None:
        pass

    def recall(self, known: Sequence[Trajectory], attempts: Sequence[Attempt]) -> None:
        """Catch up with what a memory knew before this run, and with the run's attempts so far."""
        for attempt in attempts:
            self.take_note(attempt.note)
            self.finish(attempt.episode)


class Replay(Guide):
    """Shows the best episode so far, without its errors and cut at its last gain."""

    _best = (0.0, 0)

    def finish(self, episode: Trajectory) -> None:
        super().finish(episode)
        score, gained = _gains(episode)
        route = self._route(gained)
        if score > 0 and (score, -len(route)) > self._best:
            self._best = (score, -len(route))
            self._advice = Advice(reference=route, prompt=render(Advice(reference=route)))

    def _route(self, gained: list[tuple[str, bool]]) -> list[str]:
        return [action for action, _ in gained]


class TrimmedReplay(Replay):
    """Shows only the steps of the best episode that gained, and the step before each."""

    def _route(self, gained: list[tuple[str, bool]]) -> list[str]:
        return [action for (action, gains), (_, next_gains) in pairwise([*gained, ("", False)]) if gains or next_gains]


class Nearest(Guide):
    """Shows, as an example, the route that solved the task whose goal has the most words in common with this one."""

    _solved: Sequence[Trajectory] = ()

    def recall(self, known: Sequence[Trajectory], attempts: Sequence[Attempt]) -> None:
        super().recall((), attempts)
        self._solved = [episode for episode in known if episode.success]

    def begin(self, start: Start, episode_id: str) -> None:
        if self._solved:
            goal = _words(start.goal)
            holders = Counter(word for text in {each.goal for each in self._solved} for word in _words(text))

            def likeness(episode: Trajectory) -> tuple[float, int]:
                """Rare words count for more."""
                shared, all_words = (
                    sum(1 / (1 + holders[word]) for word in sorted(each))
                    for each in (goal & _words(episode.goal), goal | _words(episode.goal))
                )
                return shared / max(all_words, 1e-9), -len(episode.steps)

            example = max(self._solved, key=likeness)
            route = [action for action, _ in _gains(example)[1]]
            lines = [f"{number}. {quote(action)}" for number, action in enumerate(route, 1)]
            title = f"An example. These actions reached the goal {quote(example.goal or example.task)} in another task:"
            self._advice = Advice(reference=route, prompt="\n".join([title, *lines]))


class Reflexion(Guide):
    """Shows the model its own notes on its latest failed attempts."""

    wants_notes = True
    _notes: tuple[str, ...] = ()

    def finish(self, episode: Trajectory) -> None:
        super().finish(episode)
        self.awaiting_note = None if episode.success else episode

    def take_note(self, note: str) -> None:
        if note:
            self._notes = (*self._notes, printable(" ".join(note.split())))[-_NOTES_KEPT:]
            self._advice = Advice(prompt="\n- ".join(("Your notes on earlier attempts that failed:", *self._notes)))


@dataclass(frozen=True, slots=True)
class Parts:
    """Which parts of a memory's advice are given: S, A and T in the paper's ablations."""

    suggest: bool = True
    avoid: bool = True
    reference: bool = True


class MemoryGuide(Guide):
    """Records every episode in a memory, and gives its advice once it holds `warmup` episodes of the task."""

    def __init__(self, memory: "Memory", warmup: int = 0, parts: Parts | None = None) -> None:
        super().__init__()
        self._memory = memory
        self._warmup = warmup
        self._parts = parts or Parts()
        self._task: str | None = None

    def episodes(self, task: str) -> int:
        if task != self._task:
            self._task, self._episodes = task, len(self._memory.episodes(task))
        return self._episodes

    def begin(self, start: Start, episode_id: str) -> None:
        self._episode = self._memory.episode(
            start.task, start.goal, start.observation, id=episode_id, same_problem=True
        )

    def advice(self) -> Advice:
        if self._episodes < self._warmup:
            return super().advice()
        parts = self._parts
        advice = self._episode.advice(suggest=parts.suggest, avoid=parts.avoid, reference=parts.reference)
        # Every policy gets the suggestions that a model would read, and no others.
        return replace(advice, suggest=[item for item in advice.suggest if item.confident])

    def risk(self, action: str) -> float:
        return self._episode.risk(action) if self._parts.avoid and self._episodes >= self._warmup else 0.0

    def step(self, step: Step) -> None:
        self._episode.step(
            step.action, tool=step.tool, observation=step.observation, reward=step.reward, error=step.error
        )

    def finish(self, episode: Trajectory) -> None:
        self._episode.finish(success=episode.success, score=episode.score, truncated=episode.truncated)
        super().finish(episode)

    def discard(self) -> None:
        self._episode.discard()

    def recall(self, known: Sequence[Trajectory], attempts: Sequence[Attempt]) -> None:
        """Attempts are recorded as they were the first time, so that the memory is as far behind as it was then."""
        if known:
            self._memory.ingest(known)
        for run in (attempt.episode for attempt in attempts):
            self.begin(Start(run.task, run.goal or "", run.observation or ""), run.id or "")
            if known:
                self._episode.advice()
            for step in run.steps:
                self.step(step)
            self.finish(run)


def _gains(episode: Trajectory) -> tuple[float, list[tuple[str, bool]]]:
    """An episode's score, and whether each action that worked gained, up to the last that did."""
    gains = [step.reward or 0.0 for step in episode.steps]
    score = round(sum(gains) if episode.score is None else episode.score, 9)
    if gains:
        gains[-1] += score - sum(gains)
    last = max((index for index, gain in enumerate(gains) if gain > 1e-6), default=-1)
    steps = zip(episode.steps[: last + 1], gains, strict=False)
    return score, [(step.action, gain > 1e-6) for step, gain in steps if not step.error]


def _words(text: str | None) -> set[str]:
    return set(re.findall(r"\w+", (text or "").lower()))
