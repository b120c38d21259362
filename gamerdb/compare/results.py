"""What a comparison finds."""

from dataclasses import dataclass
from typing import Literal

Measure = Literal["success", "errors", "steps", "tokens"]
MEASURES: tuple[Measure, ...] = ("success", "errors", "steps", "tokens")
Finding = Literal["higher", "lower", "unclear", "too little data"]


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over episodes, or a difference of two. `success` is a share, from 0 to 1."""

    value: float
    low: float | None = None
    """None, as `high` is, where there is too little data for an interval."""
    high: float | None = None


@dataclass(frozen=True, slots=True)
class Group:
    """The episodes that have one value of the tag. Each interval is at 95%. A measure that none has is None."""

    name: str
    episodes: int
    tasks: int
    unknown: int
    """Episodes with no outcome, which `success` leaves out."""
    success: Estimate | None
    errors: Estimate | None
    steps: Estimate | None
    tokens: Estimate | None


@dataclass(frozen=True, slots=True)
class Difference:
    """A group's measure less its baseline's. All the intervals of a comparison hold together at 95%."""

    group: str
    baseline: str
    measure: Measure
    estimate: Estimate
    finding: Finding
    paired_tasks: int
    """The tasks that both ran, within which it was measured. It is 0 where all episodes were compared instead."""
    few_tasks: bool = False
    """A few tasks make up most of it, so it holds for more attempts at those and says nothing of others."""


@dataclass(frozen=True, slots=True)
class FailureChange:
    """A kind of error that a group meets clearly more or less often than its baseline."""

    group: str
    baseline: str
    tool: str
    error: str
    change: Literal["new", "grew", "shrank", "gone"]
    baseline_share: float
    """Of the episodes that were compared, those that met it."""
    share: float


@dataclass(frozen=True, slots=True)
class Comparison:
    by: str
    groups: tuple[Group, ...]
    differences: tuple[Difference, ...]
    failures: tuple[FailureChange, ...]
    summary: tuple[str, ...]
    """What was found, in a sentence for each group that has a baseline."""
    notes: tuple[str, ...]
    """What was left out, and what limits the findings."""
