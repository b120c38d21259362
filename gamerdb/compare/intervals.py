"""Means and differences with intervals. Attempts at one task resemble each other, so tasks are what is counted."""

from functools import lru_cache
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gamerdb.compare.results import Estimate

LEAST_EPISODES = 10
LEAST_TASKS = 5
_ALPHA = 0.05
_MOST_DEGREES = 1000

Numbers = NDArray[np.float64]


class Sample(NamedTuple):
    """For each task: how many of a group's episodes have the measure, its sum, and the sum of its squares."""

    counts: Numbers
    sums: Numbers
    squares: Numbers

    @classmethod
    def of(cls, values: Numbers, task_numbers: NDArray[np.intp], tasks: int) -> "Sample":
        known = ~np.isnan(values)
        values, task_numbers = values[known], task_numbers[known]
        powers = (np.bincount(task_numbers, values**power, tasks).astype(np.float64) for power in (0, 1, 2))
        return cls(*powers)

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    @property
    def tasks(self) -> int:
        return int(np.count_nonzero(self.counts))

    @property
    def mean(self) -> float:
        return float(self.sums.sum() / self.size)

    def only(self, tasks: NDArray[np.bool_]) -> "Sample":
        return Sample(*(column[tasks] for column in self))


class Contrast(NamedTuple):
    """One group less another."""

    baseline_mean: float
    mean: float
    margin: float | None
    """Half the interval's width. None where there is too little data."""
    paired_tasks: int
    few_tasks: bool = False

    @property
    def value(self) -> float:
        return self.mean - self.baseline_mean

    @property
    def is_clear(self) -> bool:
        return self.margin is not None and abs(self.value) > self.margin


def mean_of(sample: Sample, *, is_share: bool) -> Estimate | None:
    """With few tasks, the interval is for more attempts at those same tasks."""
    if not sample.size:
        return None
    mean, size = sample.mean, sample.size
    if size < LEAST_EPISODES:
        return Estimate(mean)
    spread = max(float(sample.squares.sum()) - size * mean**2, 0.0) / (size - 1)
    variance = spread / size
    independent = float(size)
    if (tasks := _effective_number(sample.counts)) >= LEAST_TASKS:
        variance, independent = max(variance, float(np.sum(_pulls(sample) ** 2))), tasks
    critical = _student(_ALPHA, independent - 1)
    if is_share:
        return _wilson(mean, spread / variance if spread else independent, critical)
    margin = critical * sqrt(variance + 1 / size**2)
    return Estimate(mean, max(mean - margin, 0.0), mean + margin)


def contrast(baseline: Sample, group: Sample, alpha: float) -> Contrast:
    """Within the tasks that both ran, if those hold at least half of either's episodes. Otherwise over all."""
    shared = (baseline.counts > 0) & (group.counts > 0)
    if any(2 * side.counts[shared].sum() >= side.size for side in (baseline, group)):
        paired = _paired(baseline.only(shared), group.only(shared), alpha)
        if paired.margin is not None:
            return paired
    return _unpaired(baseline, group, alpha)


def _paired(baseline: Sample, group: Sample, alpha: float) -> Contrast:
    """A task weighs as much as its difference is precise, as in the Mantel-Haenszel estimate."""
    precisions = 1 / (1 / baseline.counts + 1 / group.counts)
    weights = precisions / precisions.sum()
    before, after = baseline.sums / baseline.counts, group.sums / group.counts
    found = Contrast(float(weights @ before), float(weights @ after), None, len(weights))
    if (smaller := min(baseline.size, group.size)) < LEAST_EPISODES:
        return found
    both = Sample(*map(np.add, baseline, group))
    by_chance = float(np.sum(weights**2 * _spreads(both) / precisions))
    if (tasks := _effective_number(weights)) < LEAST_TASKS:
        within = float(sum(np.sum(weights**2 * _spreads(side) / side.counts) for side in (baseline, group)))
        return found._replace(margin=_margin(by_chance, within, smaller - 1, smaller, alpha), few_tasks=True)
    between = float(np.sum((weights * (after - before - found.value) / (1 - weights)) ** 2))
    return found._replace(margin=_margin(by_chance, between, tasks - 1, smaller, alpha))


def _unpaired(baseline: Sample, group: Sample, alpha: float) -> Contrast:
    found = Contrast(baseline.mean, group.mean, None, 0)
    smaller = min(baseline.size, group.size)
    if smaller < LEAST_EPISODES or min(baseline.tasks, group.tasks) < LEAST_TASKS:
        return found
    both = Sample(*(np.array([one.sum() + other.sum()]) for one, other in zip(baseline, group, strict=True)))
    by_chance = float(_spreads(both)[0]) * (1 / baseline.size + 1 / group.size)
    seen = float(np.sum((_pulls(group) - _pulls(baseline)) ** 2))
    # Satterthwaite's degrees of freedom: they are few where a few tasks make up much of one side alone.
    imbalance = (group.counts / group.size - baseline.counts / baseline.size) ** 2
    return found._replace(margin=_margin(by_chance, seen, _effective_number(imbalance) - 1, smaller, alpha))


def _margin(by_chance: float, seen: float, degrees: float, smaller: int, alpha: float) -> float:
    """The wider of two: by the variance if episodes were dealt out at random, and by the variance that was seen.

    The first is too small where the groups' tasks differ, and the second where a small group happens to lack the rare
    large values. Both allow for one more episode that differs by 1, so that equal episodes do not look like certainty.
    """
    unseen = 1 / smaller**2
    return max(
        _student(alpha, _MOST_DEGREES) * sqrt(by_chance + unseen), _student(alpha, degrees) * sqrt(seen + unseen)
    )


def _pulls(sample: Sample) -> Numbers:
    """How far the mean moves when each task is left out: the jackknife."""
    return (sample.sums - sample.counts * sample.mean) / (sample.size - sample.counts)


def _spreads(sample: Sample) -> Numbers:
    """The variance within each task, or 0 for a single episode."""
    deviations = np.maximum(sample.squares - sample.sums**2 / sample.counts, 0.0)
    return deviations / np.maximum(sample.counts - 1, 1)


def _effective_number(weights: Numbers) -> float:
    """How many equal weights these are worth (Kish)."""
    return round(float(weights.sum() ** 2 / np.sum(weights**2)), 6)


def _wilson(share: float, size: float, critical: float) -> Estimate:
    added = critical**2 / size
    centre, margin = share + added / 2, sqrt(added * share * (1 - share) + added**2 / 4)
    low, high = ((centre + each) / (1 + added) for each in (-margin, margin))
    return Estimate(share, max(min(low, share), 0.0), min(max(high, share), 1.0))


def _student(alpha: float, degrees: float) -> float:
    return _critical_value(alpha, min(max(int(degrees), 1), _MOST_DEGREES))


@lru_cache(maxsize=256)
def _critical_value(alpha: float, degrees: int) -> float:
    """Student's two-sided t. With t = √degrees / tan(angle), the angle's density is sin(angle) ** (degrees - 1)."""
    edges = np.linspace(0, np.pi / 2, 4001)
    tail = np.concatenate([[0.0], np.cumsum(np.sin((edges[1:] + edges[:-1]) / 2) ** (degrees - 1))])
    return sqrt(degrees) / float(np.tan(np.interp(alpha * tail[-1], tail, edges)))
