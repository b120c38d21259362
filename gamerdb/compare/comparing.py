"""Setting each group against its baseline."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np

from gamerdb.compare import wording
from gamerdb.compare.holdout import ADVISED, NO
from gamerdb.compare.intervals import LEAST_EPISODES, Contrast, Numbers, contrast, mean_of
from gamerdb.compare.reading import Episodes
from gamerdb.compare.results import MEASURES, Comparison, Difference, Estimate, FailureChange, Finding, Group, Measure
from gamerdb.errors import NotFoundError
from gamerdb.text import quote, shorten

Pair = tuple[str, str]
"""A baseline, and a group that is set against it."""

_MOST_GROUPS = 12
# The chance of any false finding is 5% in all. Each part is shared out among its tests (Bonferroni).
_ALPHA_OF_MEASURES, _ALPHA_OF_FAILURES = 0.04, 0.01
_ALPHA_OF_UNKNOWN = 0.05
_LEAST_MET = 5


def compare(episodes: Episodes, by: str, baseline: str | None) -> Comparison:
    names, pairs = _lineup(episodes, by, baseline)
    tests = [(pair, measure) for pair in pairs for measure in MEASURES if _both_have(episodes, pair, measure)]
    possible = sum(min(_sizes(episodes, pair, measure)) >= LEAST_EPISODES for pair, measure in tests)
    doubts = {pair: _doubt(episodes, pair) for pair, measure in tests if measure == "success"}
    differences = tuple(
        _difference(episodes, pair, measure, _ALPHA_OF_MEASURES / max(possible, 1), doubts.get(pair, 0.0))
        for pair, measure in tests
    )
    groups = tuple(_group(episodes, name) for name in names)
    return Comparison(
        by,
        groups,
        differences,
        tuple(_failures(episodes, pairs)),
        tuple(wording.summary(by, groups, differences)),
        tuple(wording.notes(by, episodes, groups, differences, [pair for pair in doubts if doubts[pair]])),
    )


def _lineup(episodes: Episodes, by: str, baseline: str | None) -> tuple[list[str], list[Pair]]:
    """The groups to show, in order, and what each is set against."""
    members = episodes.members
    if baseline is not None and baseline not in members:
        known = shorten(", ".join(map(quote, members)), 500)
        raise NotFoundError(f"No episode has {quote(baseline)} for {quote(by)}. There are: {known or 'none'}.")
    if episodes.are_weeks:
        names = list(members)[-_MOST_GROUPS:]
        if baseline is None:
            return names, list(pairwise(names))
    else:
        names = sorted(members, key=lambda name: -len(members[name]))[:_MOST_GROUPS]
    if not names:
        return [], []
    if baseline is None:
        baseline = NO if by == ADVISED and NO in members else names[0]
    others = [name for name in names if name != baseline]
    return [baseline, *others], [(baseline, name) for name in others]


def _group(episodes: Episodes, name: str) -> Group:
    samples = {measure: episodes.sample(name, episodes.measures[measure]) for measure in MEASURES}
    means = (mean_of(sample, is_share=measure == "success") for measure, sample in samples.items())
    everything = samples["steps"]
    return Group(name, everything.size, everything.tasks, everything.size - samples["success"].size, *means)


def _sizes(episodes: Episodes, pair: Pair, measure: Measure) -> list[int]:
    return [episodes.sample(name, episodes.measures[measure]).size for name in pair]


def _both_have(episodes: Episodes, pair: Pair, measure: Measure) -> bool:
    return all(_sizes(episodes, pair, measure))


def _contrast(episodes: Episodes, pair: Pair, values: Numbers, alpha: float) -> Contrast:
    return contrast(episodes.sample(pair[0], values), episodes.sample(pair[1], values), alpha)


def _doubt(episodes: Episodes, pair: Pair) -> float:
    """If one side has clearly more unknown outcomes: the most by which those could move its success (Lee's bounds)."""
    has_outcome = np.isfinite(episodes.measures["success"]).astype(np.float64)
    known = _contrast(episodes, pair, has_outcome, _ALPHA_OF_UNKNOWN)
    return abs(known.value) / max(known.mean, known.baseline_mean) if known.is_clear else 0.0


def _difference(episodes: Episodes, pair: Pair, measure: Measure, alpha: float, doubt: float) -> Difference:
    found = _contrast(episodes, pair, episodes.measures[measure], alpha)
    if found.margin is None:
        return Difference(pair[1], pair[0], measure, Estimate(found.value), "too little data", found.paired_tasks)
    low, high = found.value - found.margin, found.value + found.margin
    if measure == "success":
        low, high = max(low - doubt, -1.0), min(high + doubt, 1.0)
    finding: Finding = "higher" if low > 0 else "lower" if high < 0 else "unclear"
    estimate = Estimate(found.value, low, high)
    return Difference(pair[1], pair[0], measure, estimate, finding, found.paired_tasks, found.few_tasks)


def _failures(episodes: Episodes, pairs: list[Pair]) -> Iterator[FailureChange]:
    tests = [
        (pair, kind)
        for pair in pairs
        for kind in episodes.kinds
        if sum(kind.met[episodes.members[name]].sum() for name in pair) >= _LEAST_MET
    ]
    for pair, kind in tests:
        found = _contrast(episodes, pair, kind.met, _ALPHA_OF_FAILURES / len(tests))
        if found.is_clear:
            change = _change(found, *(bool(kind.met[episodes.members[name]].any()) for name in pair))
            yield FailureChange(pair[1], pair[0], kind.tool, kind.error, change, found.baseline_mean, found.mean)


def _change(found: Contrast, was_met: bool, is_met: bool) -> Literal["new", "grew", "shrank", "gone"]:
    if found.value > 0:
        return "grew" if was_met else "new"
    return "shrank" if is_met else "gone"
