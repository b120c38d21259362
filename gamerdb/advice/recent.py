"""What this very episode has just seen, which no graph holds yet."""

from collections import Counter
from collections.abc import Iterator

from gamerdb.advice.evidence import errored
from gamerdb.learning import tuning
from gamerdb.learning.risk import by_tool, shrunk
from gamerdb.learning.scope.calls import error_of, only_looks
from gamerdb.records import RESPOND, Item, Step


class Recent:
    def __init__(self) -> None:
        self.just_failed: dict[str, Step] = {}
        """The actions that have errored since anything last worked."""
        self.errors: Counter[str] = Counter()
        self._tries: Counter[str] = Counter()
        self._unmended: set[str] = set()
        """The actions that have errored since anything last changed."""
        self._tool_errors: Counter[str] = Counter()
        self._tool_tries: Counter[str] = Counter()
        self._errors_running: Counter[str] = Counter()
        """Of each tool, since anything last worked."""
        self._last: Step | None = None
        self._repeats = 0

    def advance(self, step: Step) -> None:
        failed, tool = error_of(step) is not None, step.tool or ""
        self._tries[step.action] += 1
        self._tool_tries[tool] += 1
        self._repeats = self._repeats + 1 if step == self._last and step.observation is not None else 1
        self._last = step
        if failed:
            self.errors[step.action] += 1
            self._tool_errors[tool] += 1
            self._errors_running[tool] += 1
            self.just_failed[step.action] = step
            self._unmended.add(step.action)
        elif step.action != RESPOND and not step.error:
            self.just_failed.clear()
            self._errors_running.clear()
            if not only_looks(tool):
                self._unmended.clear()

    def warnings(self) -> Iterator[Item]:
        """What has just errored, the latest first, and what the episode is stuck on."""
        for action, step in reversed(self.just_failed.items()):
            reason = errored(self.errors[action], self._tries[action], step.observation or "")
            yield Item(action, -tuning.RETRY_FAILS, self._tries[action], f"in this episode, {reason}")
        last = self._last
        if last and last.action != RESPOND and self._repeats >= tuning.RUN and not last.reward:
            yield Item(last.action, 0.0, self._repeats, f"just gave the same result {self._repeats} times in a row")

    def risk(self, action: str, tool: str, prior: float) -> float:
        if action in self.just_failed:
            return max(prior, tuning.RETRY_FAILS)
        chance = by_tool(action, self._tool_errors[tool], self._tool_tries[tool], prior, tuning.EPISODE_PRIOR)
        # An agent that is guessing at one tool mostly guesses wrong again.
        chance = shrunk(self._errors_running[tool], self._errors_running[tool], chance, tuning.EPISODE_PRIOR)
        errors = self.errors[action] * (1 if action in self._unmended else tuning.STALE_ERRORS)
        return shrunk(errors, self._tries[action], chance, tuning.ACTION_PRIOR)
