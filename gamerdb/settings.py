"""The settings of a memory."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

import msgspec
from msgspec import Meta

from gamerdb.errors import InputError


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    alpha: Annotated[float, Meta(gt=0, le=1)] = 0.05
    """The learning rate of `paper`."""
    gamma: Annotated[float, Meta(ge=0, lt=1)] = 0.95
    """The discount of `paper`."""
    discount: Annotated[float, Meta(gt=0, lt=1)] = 0.999
    """The discount of `situated`. Near 1, a higher score comes before a shorter route."""
    epsilon: Annotated[float, Meta(ge=-1e9, le=1e9)] = 1e-6
    """A gain below this counts as none."""
    sweeps: Annotated[int, Meta(ge=1, le=10_000)] = 100
    k: Annotated[int, Meta(ge=1, le=1000)] = 3
    """The length of each list of advice."""
    prompt_budget: Annotated[int, Meta(ge=0)] = 2000
    """The most characters in the advice's prompt."""
    holdout: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """The share of live episodes that get no advice, so that `compare` can tell whether it helps."""
    redact: tuple[str, ...] = ()
    """Patterns of secrets, besides the built-in ones."""


class SettingKeywords(TypedDict, total=False):
    """`Settings` as keywords, for editors and type checkers."""

    alpha: float
    gamma: float
    discount: float
    epsilon: float
    sweeps: int
    k: int
    prompt_budget: int
    holdout: float
    redact: Sequence[str]


def settings_from(values: Mapping[str, Any]) -> Settings:
    if "embedder" in values:
        raise InputError("Remove `embedder`: patterns have replaced it. CHANGELOG.md has the steps to upgrade.")
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"Bad setting: {error}. The settings are: {', '.join(Settings.__struct_fields__)}.") from None
