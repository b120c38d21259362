"""Simulated agents whose truth is known, over many seeds."""

import os

import numpy as np
import pytest

from gamerdb.compare.comparing import compare
from gamerdb.compare.intervals import _student
from gamerdb.compare.reading import Episodes, Kind

SEEDS = range(1000 if os.environ.get("GAMERDB_LONG_TESTS") else 100)


def dealt(random, size, share=0.1):
    return (random.random(size) >= share).astype(int)


DESIGNS = {
    "every task new": lambda random: (np.arange(1000), dealt(random, 1000)),
    "a small holdout": lambda random: (np.arange(200), dealt(random, 200)),
    "one task": lambda random: (np.zeros(600, int), dealt(random, 600, 0.2)),
    "a few common tasks and many rare": lambda random: (random.zipf(1.2, 1000) % 5000, dealt(random, 1000)),
    "each task once in each group": lambda random: (np.repeat(np.arange(100), 2), np.tile([0, 1], 100)),
    "many attempts at shared tasks": lambda random: (np.repeat(np.arange(20), 40), np.tile([0, 1], 400)),
    "many attempts at separate tasks": lambda random: (np.repeat(np.arange(20), 40), np.repeat([0, 1], 400)),
    "ten groups": lambda random: (np.repeat(np.arange(50), 10), np.tile(np.arange(10), 50)),
}


def simulated(design, seed, *, gain=0.0, affinity=0.0, mended=False, hidden=0.0):
    """Tasks differ much in ease and length, and tokens have a long tail. Only group 0 lacks the `gain` in success.

    With `affinity` each group is better at some tasks and worse at others. Group 0 has no outcome for a `hidden`
    share of its failures.
    """
    random = np.random.default_rng(seed)
    tasks, groups = DESIGNS[design](random)
    tasks = np.unique(tasks, return_inverse=True)[1]
    size, count = len(tasks), tasks.max() + 1
    liking = affinity * random.uniform(-1, 1, (count, groups.max() + 1))[tasks, groups]
    ease = random.uniform(0.15, 0.75, count)[tasks] + liking * 0.15 + gain * (groups > 0)
    success = (random.random(size) < ease).astype(float)
    success[(success == 0) & (groups == 0) & (random.random(size) < hidden)] = np.nan
    success[random.random(size) < 0.1] = np.nan
    steps = 1.0 + random.poisson(random.lognormal(2, 0.7, count)[tasks] * np.exp(liking))
    rates = [random.beta(0.5, 0.5 / rate - 0.5, count)[tasks] for rate in (0.3, 0.1, 0.05, 0.02)]
    if mended:
        rates[0] = np.where(groups > 0, 0, rates[0])
    kinds = [Kind("tool", f"kind {n}", (random.random(size) < rate).astype(float)) for n, rate in enumerate(rates)]
    measures = {
        "success": success,
        "errors": sum(kind.met for kind in kinds),
        "steps": steps,
        "tokens": steps * random.lognormal(7, 1.2, size),
    }
    members = {str(group): np.flatnonzero(groups == group) for group in np.unique(groups)}
    return compare(Episodes(members, 0, tasks, measures, kinds, False), "group", "0")


def share(design, holds, **truth):
    found = np.mean([bool(holds(simulated(design, seed, **truth))) for seed in SEEDS])
    print(f"{design} {truth}: {found:.1%}")
    return found


def finds_anything(found):
    return found.failures or any(each.finding in ("higher", "lower") for each in found.differences)


@pytest.mark.parametrize("design", DESIGNS)
def test_nothing_is_found_where_there_is_nothing(design):
    assert share(design, finds_anything) <= 0.05


def test_being_better_at_some_tasks_and_worse_at_others_is_no_difference():
    assert share("many attempts at shared tasks", finds_anything, affinity=1) <= 0.07


def test_outcomes_that_only_one_group_lacks_are_no_difference():
    assert share("every task new", lambda found: found.differences[0].finding != "unclear", hidden=0.8) <= 0.05


@pytest.mark.parametrize("design", ["every task new", "one task", "many attempts at shared tasks"])
def test_a_planted_gain_is_found(design):
    assert share(design, lambda found: found.differences[0].finding == "higher", gain=0.2) >= 0.75


@pytest.mark.parametrize("design", ["every task new", "each task once in each group"])
def test_a_failure_that_went_away_is_found_and_no_other(design):
    def is_found(found):
        return [(each.error, each.change) for each in found.failures] == [("kind 0", "gone")]

    assert share(design, is_found, mended=True) >= 0.9


@pytest.mark.parametrize("design", ["a small holdout", "many attempts at separate tasks"])
def test_intervals_hold_the_truth(design):
    found = [simulated(design, seed, gain=0.2) for seed in SEEDS]
    for truth, estimates in [
        (0.2, [each.differences[0].estimate for each in found]),
        (0.45, [each.groups[0].success for each in found]),
    ]:
        assert np.mean([each.low <= truth <= each.high for each in estimates if each.low is not None]) >= 0.92


@pytest.mark.parametrize(
    ("alpha", "degrees", "tabled"), [(0.05, 1, 12.706), (0.05, 9, 2.262), (0.001, 4, 8.610), (0.01, 10**6, 2.581)]
)
def test_critical_values_are_students(alpha, degrees, tabled):
    assert _student(alpha, degrees) == pytest.approx(tabled, abs=0.002)
