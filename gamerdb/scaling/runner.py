"""Best-of-N: attempts at one task, each advised by what the earlier ones showed."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from gamerdb.scaling.guides import Guide, MemoryGuide
from gamerdb.scaling.protocols import Environment, Policy
from gamerdb.scaling.rollout import Rollout
from gamerdb.scaling.settings import Attempt, Result, Settings

if TYPE_CHECKING:
    from gamerdb.memory import Memory


def best_of_n(
    environment: Environment,
    policy: Policy,
    memory: "Memory | None" = None,
    *,
    warmup: int | None = None,
    on_attempt: Callable[[Attempt], object] | None = None,
    **settings: Any,
) -> Result:
    """Make up to `n` attempts at the environment's task, and record each in the memory.

    The keyword arguments are the fields of `Settings`. There is no advice until the memory holds `warmup` episodes of
    the task: by default half of `n` for the method `paper`, and otherwise 0.
    """
    chosen = Settings(**settings)
    if memory is None:
        guide = Guide()
    else:
        guide = MemoryGuide(memory, default_warmup(memory.method, chosen.n) if warmup is None else warmup)
    attempts = []
    for attempt in make_attempts(environment, policy, guide, chosen):
        attempts.append(attempt)
        if on_attempt:
            on_attempt(attempt)
    return Result(attempts[0].episode.task, attempts)


def default_warmup(method: str, n: int) -> int:
    return n // 2 if method == "paper" else 0


def make_attempts(
    environment: Environment, policy: Policy, guide: Guide, settings: Settings, earlier: Sequence[Attempt] = ()
) -> Iterator[Attempt]:
    """The attempts that the budget still allows after `earlier`, each as soon as it is recorded."""
    attempts = list(earlier)
    while not settings.is_spent(attempts):
        attempts.append(Rollout(environment, policy, guide, settings).play())
        yield attempts[-1]
