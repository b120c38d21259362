"""Scoring what advice said against what happened."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gamerdb.backtest.results import Score
from gamerdb.learning.scope.calls import error_of
from gamerdb.records import RESPOND, WARNING_RISK, Advice, Step, Trajectory

_TOP = 3


class Forecaster(Protocol):
    def advise(self, steps: Sequence[Step], k: int) -> Advice: ...

    def risk(self, steps: Sequence[Step], action: str, tool: str) -> float: ...


class Forecast(NamedTuple):
    """What was said before one step."""

    is_call: bool
    error: bool
    risk: float
    warned: bool
    place: int | None
    """Of the real action among the suggestions."""
    covered: bool
    prompted: bool
    """The prompt suggested a call."""
    confidence: float | None
    proven: bool | None
    """Whether autopilot's action was the real one, if it had any."""


def forecasts(run: Trajectory, forecaster: Forecaster) -> Iterator[Forecast]:
    """Each knows only the steps before it."""
    before: list[Step] = []
    for step in run.steps:
        is_call, tool = step.action != RESPOND, step.tool or ""
        # Messages are not scored, so the suggestion to send one takes none of the top places.
        advice = forecaster.advise(before, _TOP + 1)
        suggested = [item for item in advice.suggest if item.action != RESPOND][:_TOP]
        actions = [item.action for item in suggested]
        risk = forecaster.risk(before, step.action, tool) if is_call else 0.0
        yield Forecast(
            is_call,
            error_of(step) is not None,
            risk,
            warned=risk >= WARNING_RISK or any(item.action == step.action for item in advice.avoid[:_TOP]),
            place=actions.index(step.action) if step.action in actions else None,
            covered=bool(advice.suggest or advice.avoid),
            prompted=bool(suggested) and suggested[0] is advice.suggest[0] and suggested[0].confident,
            confidence=suggested[0].confidence if suggested else None,
            proven=None if advice.proven is None else advice.proven == step.action,
        )
        before.append(step)


class Tally:
    def __init__(self) -> None:
        self.calls: list[Forecast] = []
        self._steps: list[Forecast] = []
        self._sound: list[Forecast] = []
        self._other: list[Forecast] = []

    def add(self, run: Trajectory, forecaster: Forecaster, *, has_outcomes: bool) -> None:
        for forecast in forecasts(run, forecaster):
            self._steps.append(forecast)
            if not forecast.is_call:
                continue
            self.calls.append(forecast)
            if forecast.error or run.success is False:
                self._other.append(forecast)
            elif run.success or not has_outcomes:
                self._sound.append(forecast)

    def extend(self, other: "Tally") -> None:
        self.calls += other.calls
        self._steps += other._steps
        self._sound += other._sound
        self._other += other._other

    def score(self, lacks: str, method: str) -> Score:
        calls = self.calls
        return Score(
            lacks,
            method,
            first_choice=share([each.place == 0 for each in calls]),
            top3_hits=share([each.place is not None for each in self._sound]),
            suggested=share([each.prompted for each in calls]),
            precision=share([each.place == 0 for each in calls if each.prompted]),
            error_auc=auc([each.risk for each in calls], [each.error for each in calls]),
            errors_warned=share([each.warned for each in calls if each.error]),
            false_warnings=share([each.warned for each in self._sound]),
            true_warnings=share([each.warned for each in self._other]),
            coverage=share([each.covered for each in calls]),
            calls_saved=share([each.proven is not None for each in self._steps]),
            saved_wrongly=share([not each.proven for each in self._steps if each.proven is not None]),
            too_early=share([not each.is_call for each in self._steps if each.prompted]),
            miscalibration=_miscalibration(
                [(each.confidence, each.place == 0) for each in calls if each.confidence is not None]
            ),
        )


def auc(scores: Sequence[float], labels: Sequence[bool]) -> float | None:
    """The area under the ROC curve, with ties counted as half."""
    values, positive = np.array(scores), np.array(labels, dtype=np.bool_)
    negatives = np.sort(values[~positive])
    if not (positive.any() and len(negatives)):
        return None
    below = negatives.searchsorted(values[positive], "left") + negatives.searchsorted(values[positive], "right")
    return float(below.mean() / 2 / len(negatives))


def share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


def _miscalibration(guesses: Sequence[tuple[float, bool]]) -> float | None:
    """The mean gap between confidence and being right, over five bands of confidence."""
    if not guesses:
        return None
    confidence, right = np.array(guesses).T
    return float(np.abs(np.bincount((confidence * 5).astype(int).clip(0, 4), confidence - right)).sum() / len(guesses))
