"""How the attempts at a task are made, and what comes of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from gamerdb.errors import InputError
from gamerdb.records import Trajectory

FEEDBACK = ("steps", "final", "errors")
MOST_ATTEMPTS = 10_000


@dataclass(frozen=True, slots=True)
class Settings:
    n: int = 16
    """The most attempts."""
    steps: int = 30
    """The most steps in one attempt."""
    seed: int = 0
    keep_going: bool = False
    """Use all attempts, even after a success."""
    autopilot: bool = False
    """Take the steps of a proven route without calling the model."""
    penalty: float = 0.0
    """The soft barrier: taken off the log-probability of an action that the advice warns against."""
    redraws: int = 0
    """The soft barrier: how often to call the model again when it picks such an action."""
    feedback: str = "steps"
    """What is learned from: gains and errors of all `steps`, only the `final` score, or only the `errors`."""
    noisy: bool = False
    """Add an id and a time to every observation, so that none repeats."""
    off_menu: tuple[str, ...] = ()
    """Valid actions that the policy is not offered."""

    def __post_init__(self) -> None:
        for name, least in (("n", 1), ("steps", 1), ("redraws", 0)):
            if not isinstance(value := getattr(self, name), int) or value < least:
                raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
        if self.n > MOST_ATTEMPTS:
            raise InputError(f"n must be at most {MOST_ATTEMPTS:,}, not {self.n:,}.")
        if not 0 <= self.penalty <= 100:
            raise InputError(f"penalty must be from 0 to 100, not {self.penalty!r}.")
        if self.feedback not in FEEDBACK:
            raise InputError(f"feedback must be one of {', '.join(FEEDBACK)}, not {self.feedback!r}.")

    def is_spent(self, attempts: Sequence["Attempt"]) -> bool:
        """Whether no attempt is to follow these."""
        return len(attempts) >= self.n or (not self.keep_going and any(attempt.success for attempt in attempts))


class Attempt(msgspec.Struct, frozen=True, omit_defaults=True):
    """One episode's true outcome and its cost."""

    number: int
    """How many episodes of the task came before."""
    success: bool
    progress: float
    steps: int
    model_calls: int
    tokens: int
    seconds: float
    episode: Trajectory
    """The episode as the memory was shown it."""
    note: str = ""
    """What the model wrote beforehand about the attempt before, under `reflexion`."""


@dataclass(frozen=True, slots=True)
class Result:
    """The attempts at one task. Its success and progress are those of the best."""

    task: str
    attempts: list[Attempt]

    @property
    def success(self) -> bool:
        return any(attempt.success for attempt in self.attempts)

    @property
    def progress(self) -> float:
        return max(attempt.progress for attempt in self.attempts)

    @property
    def best(self) -> Attempt:
        return max(self.attempts, key=lambda attempt: (attempt.success, attempt.progress, -attempt.steps))

    @property
    def model_calls(self) -> int:
        return sum(attempt.model_calls for attempt in self.attempts)

    @property
    def tokens(self) -> int:
        return sum(attempt.tokens for attempt in self.attempts)

    @property
    def seconds(self) -> float:
        return sum(attempt.seconds for attempt in self.attempts)
