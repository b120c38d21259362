"""One attempt: ask for advice, let the policy act, step the environment, record."""

import random
import string
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from gamerdb.errors import InputError
from gamerdb.records import WARNING_RISK, Advice, Step, Trajectory
from gamerdb.scaling import checks
from gamerdb.scaling.guides import Guide
from gamerdb.scaling.protocols import Environment, Feedback, Policy, Reply, Turn
from gamerdb.scaling.seeds import derive_seed
from gamerdb.scaling.settings import Attempt, Settings

NO_ACTION = "(no action)"
"""Stands for an empty reply, which costs a step like any other invalid action."""


class Rollout:
    """Plays one episode. If the model or the environment fails on the way, nothing of it is learned."""

    def __init__(self, environment: Environment, policy: Policy, guide: Guide, settings: Settings) -> None:
        if guide.wants_notes and not hasattr(policy, "reflect"):
            raise InputError("reflexion needs a policy that has reflect(start, steps, seed).")
        self._environment = environment
        self._policy = policy
        self._guide = guide
        self._settings = settings
        self._seen: list[Step] = []  # What the policy is shown, whatever the memory may know.
        self._recorded: list[Step] = []
        self._calls: list[Reply] = []
        self._acted_on: list[Reply] = []

    def play(self) -> Attempt:
        began = time.perf_counter()
        self._start = checks.reset(self._environment)
        self._number = self._guide.episodes(self._start.task)
        if self._settings.noisy:
            self._start = replace(self._start, observation=_with_noise(self._start.observation, self._seed("start")))
        # An id that is the same wherever the attempt is made lets its copies merge into one.
        self._id = f"seed-{self._settings.seed}-attempt-{self._number + 1}"
        note = self._reflect()
        self._guide.begin(self._start, self._id)
        try:
            last = self._take_steps()
            episode = self._episode(last)
            self._guide.finish(episode)
        except BaseException:
            self._guide.discard()
            raise
        return Attempt(
            self._number,
            success=last.success,
            progress=1.0 if last.success else last.progress,
            steps=len(self._seen),
            model_calls=len(self._calls),
            tokens=sum(reply.tokens for reply in self._calls),
            seconds=time.perf_counter() - began,
            episode=episode,
            note=note,
        )

    def _take_steps(self) -> Feedback:
        last = Feedback("", self._start.progress)
        while len(self._seen) < self._settings.steps and not (last.success or last.done):
            advice = self._guide.advice()
            reply = Reply(advice.proven) if self._settings.autopilot and advice.proven else self._choose(advice)
            self._acted_on.append(reply)
            action = reply.text or NO_ACTION
            before, last = last.progress, checks.step(self._environment, action)
            self._record(action, last, gain=last.progress - before)
        return last

    def _choose(self, advice: Advice) -> Reply:
        """Call the model, and again while the barrier holds its action back. The last draw stands."""
        settings = self._settings

        def is_warned(action: str) -> bool:
            if any(item.action == action for item in advice.suggest):
                return False
            listed = any(item.action == action for item in (*advice.avoid, *advice.tried))
            return listed or self._guide.risk(action) >= WARNING_RISK

        def penalty(action: str) -> float:
            return settings.penalty if settings.penalty and is_warned(action) else 0.0

        @cache
        def valid_actions() -> list[str]:
            valid: Sequence[str] = getattr(self._environment, "valid_actions", tuple)()
            return [action for action in valid if action not in settings.off_menu]

        steps, replies = tuple(self._seen), tuple(self._acted_on)
        for draw in range(settings.redraws + 1):
            turn = Turn(self._start, steps, advice, valid_actions, penalty, self._seed(draw), self._number, replies)
            reply = self._ask(self._policy.act, turn)
            if draw == settings.redraws or not is_warned(reply.text or NO_ACTION):
                break
        return reply

    def _reflect(self) -> str:
        """A note on the previous attempt. It is written now, so that a call that fails loses no finished episode."""
        failed = self._guide.awaiting_note
        if failed is None:
            return ""
        note = self._ask(self._policy.reflect, self._start, failed.steps, self._seed("note")).text  # type: ignore[attr-defined]
        self._guide.take_note(note)
        return note

    def _ask(self, call: Callable[..., Reply], *arguments: object) -> Reply:
        self._calls.append(checks.ask(call, *arguments))
        return self._calls[-1]

    def _record(self, action: str, feedback: Feedback, gain: float) -> None:
        action, error, shown = feedback.action or action, feedback.error, self._settings.feedback
        observation = feedback.observation
        if self._settings.noisy:
            observation = _with_noise(observation, self._seed("noise"))
        self._seen.append(Step(action, feedback.tool, observation, error=error))
        reward = gain if shown == "steps" else None
        self._recorded.append(Step(action, feedback.tool, observation, reward, error=error and shown != "final"))
        self._guide.step(self._recorded[-1])

    def _episode(self, last: Feedback) -> Trajectory:
        start, shown = self._start, self._settings.feedback
        score = 1.0 if last.success else last.progress - start.progress
        return Trajectory(
            start.task,
            tuple(self._recorded),
            id=self._id,
            goal=start.goal,
            observation=start.observation,
            success=None if shown == "errors" else last.success,
            score=None if shown == "errors" else score,
            truncated=not (last.success or last.done),
        )

    def _seed(self, purpose: str | int) -> int:
        """The same under every method, so that methods differ by their advice and not by their luck."""
        return derive_seed(self._settings.seed, self._start.task, self._number, len(self._seen), purpose)


def _with_noise(observation: str, seed: int) -> str:
    chance = random.Random(seed)
    name = "".join(chance.choices(string.ascii_lowercase, k=10))
    return f"{observation} [event {name} at {time.strftime('%H:%M:%S', time.gmtime(chance.randrange(86_400)))}]"
