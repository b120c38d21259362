"""The two small interfaces that the runner joins: an environment and a policy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gamerdb.errors import GamerError
from gamerdb.records import Advice, Step


class ModelError(GamerError):
    """A model call failed. That says nothing about any action."""


class TaskError(GamerError):
    """An environment failed, or answered with something that is not its protocol's."""


@dataclass(frozen=True, slots=True)
class Start:
    """What an agent is told when an episode begins."""

    task: str
    goal: str
    observation: str = ""
    instructions: str = ""
    """How actions are written in this environment."""
    tools: Sequence[Mapping[str, Any]] = ()
    """OpenAI-style tool schemas, where actions are tool calls."""
    progress: float = 0.0
    """The score before any step, which no action gets credit for."""


@dataclass(frozen=True, slots=True)
class Feedback:
    """An environment's answer to an action."""

    observation: str
    progress: float = 0.0
    """The score so far, from 0 to 1."""
    error: bool = False
    success: bool = False
    done: bool = False
    """The episode is over without success."""
    action: str | None = None
    """The action as the environment spells it, so that two spellings of one action are remembered as one."""
    tool: str | None = None
    """What the action is an instance of. By default its first word."""


class Environment(Protocol):
    """One task. It may also have `valid_actions() -> Sequence[str]` and `close()`."""

    def reset(self) -> Start: ...

    def step(self, action: str) -> Feedback: ...


@dataclass(frozen=True, slots=True)
class Reply:
    """What one model call gave: an action, or a note."""

    text: str
    tokens: int = 0
    appended: str = ""
    """What the policy added to the last observation, such as advice. It stays there in every later request."""
    message: Mapping[str, Any] | None = None
    """The model's own message, for a provider that needs it back unchanged."""


@dataclass(frozen=True, slots=True)
class Turn:
    """All that a policy is shown before one step."""

    start: Start
    steps: Sequence[Step]
    advice: Advice
    valid_actions: Callable[[], Sequence[str]]
    """Asked for only when needed, because it is slow in some simulators. Empty where the environment has no list."""
    penalty: Callable[[str], float]
    """The soft barrier: how much to take off an action's log-probability."""
    seed: int
    """Differs from call to call, and is the same again in a repeated run."""
    attempt: int = 0
    """How many episodes of this task came before."""
    replies: Sequence[Reply] = ()
    """The reply behind each of `steps`."""


class Policy(Protocol):
    """A model that picks actions. For `reflexion` it also needs `reflect(start, steps, seed) -> Reply`."""

    def act(self, turn: Turn) -> Reply: ...
