"""A policy by name, so that any process can make it."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

from gamerdb.errors import InputError
from gamerdb.scaling.factories import call_factory
from gamerdb.scaling.protocols import Environment, Policy
from gamerdb.scaling.scripted import ScriptedPolicy

_BACK_ENDS = ("openai", "transformers")


@dataclass(frozen=True, slots=True)
class PolicySpec:
    name: str = "scripted"
    """`scripted`, `openai:MODEL`, `transformers:MODEL` or `module:factory`."""
    follow: float = 0.8
    """How often the stand-in heeds advice."""
    choose: bool = False
    """A model chooses among the valid actions, and does not write freely."""
    temperature: float = 1.0
    base_url: str | None = None
    options: tuple[tuple[str, str], ...] = ()
    """What goes into every request to an endpoint: names, and values in JSON."""

    def __post_init__(self) -> None:
        if not 0 <= self.temperature <= 100:
            raise InputError(f"temperature must be from 0 to 100, not {self.temperature!r}.")
        if not self.is_stand_in and ":" not in self.name:
            raise InputError(
                f"There is no policy {self.name!r}. Give scripted, openai:MODEL, transformers:MODEL or module:factory."
            )

    @property
    def is_stand_in(self) -> bool:
        return self.name == "scripted"

    def load(self, environment: Environment) -> Policy:
        if not self.is_stand_in:
            return _load_once(self)
        if not hasattr(environment, "valid_actions"):
            raise InputError("The scripted policy needs an environment that has valid_actions(). Give another policy.")
        return ScriptedPolicy(environment, self.follow)


@lru_cache(maxsize=1)
def _load_once(spec: PolicySpec) -> Policy:
    if spec.name.partition(":")[0] in _BACK_ENDS:
        from gamerdb.scaling.models import load_policy

        options = {"temperature": spec.temperature} | {name: json.loads(value) for name, value in spec.options}
        return load_policy(spec.name, choose=spec.choose, base_url=spec.base_url, **options)
    policy = call_factory(spec.name)
    if not hasattr(policy, "act"):
        raise InputError(f"{spec.name} must return a policy, which has act(turn).")
    return cast(Policy, policy)
