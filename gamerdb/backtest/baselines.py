"""The simple rules that advice has to beat."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from gamerdb.learning.risk import shrunk
from gamerdb.records import RESPOND, Advice, Item, Step, Trajectory

_LIKELY = 0.8


class Counts:
    """How often each call was made, errored and was sound, and which sound ones followed which step."""

    def __init__(self, episodes: Iterable[Trajectory]) -> None:
        self.tries: Counter[str] = Counter()
        self.errors: Counter[str] = Counter()
        self.tool_tries: Counter[str] = Counter()
        self.tool_errors: Counter[str] = Counter()
        self.sound: Counter[str] = Counter()
        self.following: dict[str, Counter[str]] = defaultdict(Counter)
        for run in episodes:
            last = ""
            for step in run.steps:
                if step.action != RESPOND:
                    self._add(step, last, 0.25 if run.success is False else 1.0)
                last = step.action

    def _add(self, step: Step, last: str, weight: float) -> None:
        tool = step.tool or ""
        self.tries[step.action] += 1
        self.tool_tries[tool] += 1
        self.errors[step.action] += step.error
        self.tool_errors[tool] += step.error
        if not step.error:
            self.sound[step.action] += weight  # type: ignore[assignment]
            self.following[last][step.action] += weight  # type: ignore[assignment]


class Frequency:
    """Suggests the task's most frequent calls, and goes by each tool's error rate. A new task has the scope's."""

    def __init__(self, task: Counts | None, scope: Counts) -> None:
        self._task = task
        self._scope = scope
        self._own = task or scope
        self._frequent = [action for action, _ in self._own.sound.most_common(20)]

    def advise(self, steps: Sequence[Step], k: int) -> Advice:
        return Advice([Item(action, 0.0, 0, "frequent", confident=False) for action in self._frequent[:k]])

    def risk(self, steps: Sequence[Step], action: str, tool: str) -> float:
        chance = self._scope.tool_errors.total() / max(self._scope.tool_tries.total(), 1)
        for counts in filter(None, (self._scope, self._task)):
            chance = shrunk(counts.tool_errors[tool], counts.tool_tries[tool], chance, 1)
        return chance


class Bigram(Frequency):
    """Suggests what followed the last action, then what is frequent, and goes by each action's error rate."""

    def advise(self, steps: Sequence[Step], k: int) -> Advice:
        following = self._own.following.get(steps[-1].action if steps else "", Counter())
        done = {step.action for step in steps if not step.error}
        ranked = [*(action for action, _ in following.most_common(20)), *self._frequent]
        actions = sorted(dict.fromkeys(ranked), key=done.__contains__)[:k]
        shares = [following[action] / (following.total() + 0.5) for action in actions]
        return Advice(
            [
                Item(action, 0.0, 0, "followed", False, share, share >= _LIKELY)
                for action, share in zip(actions, shares, strict=True)
            ]
        )

    def risk(self, steps: Sequence[Step], action: str, tool: str) -> float:
        own = [step.error for step in steps if step.action == action]
        errors, tries = self._own.errors[action] + sum(own), self._own.tries[action] + len(own)
        return shrunk(errors, tries, super().risk(steps, action, tool), 0.5)
