"""Weighing the evidence that an action does harm."""

import numpy as np

from gamerdb.formats.calls import parse_call
from gamerdb.learning import tuning
from gamerdb.learning.arrays import Flags, Floats, Ints, groups, highest, run_starts
from gamerdb.learning.history import History
from gamerdb.learning.scope.calls import only_looks
from gamerdb.records import RESPOND


def risk(harms: Floats | Ints, tries: Floats | Ints) -> Floats:
    """The share of tries that did harm, held back while the evidence is thin."""
    return np.asarray(np.maximum(harms - tuning.BAD_LUCK, 0) / (tries + tuning.DOUBT))


def shrunk(errors: float, tries: float, prior: float, strength: float) -> float:
    """An error rate, as if `strength` more tries had errored at the rate `prior`."""
    return (errors + strength * prior) / (tries + strength)


def by_tool(action: str, errors: float, tries: float, prior: float, strength: float) -> float:
    """What its tool's record says of an action."""
    return shrunk(errors * (1 if parse_call(action) else tuning.COMMAND_ERRORS), tries, prior, strength)


def action_harms(history: History) -> Ints:
    return history.count(history.steps.error | history.fell | blamed(history))


def action_risks(history: History) -> Floats:
    return risk(action_harms(history), history.count())


def blamed(history: History) -> Flags:
    """The steps that lost episodes: no success took their action, and it ended them or others won without it."""
    steps, actions = history.steps, history.actions
    lost = history.lost[steps.episode]
    solved = (history.count_episodes(history.won) > 0)[history.step_task]
    innocent = (history.count(history.won[steps.episode]) > 0) | (actions.name == RESPOND)
    innocent |= np.array(list(map(only_looks, actions.tool.tolist())), dtype=np.bool_)
    suspect = lost & (solved | steps.is_last) & ~innocent[steps.action]
    index = np.flatnonzero(suspect)
    once = index[groups(steps.episode[index] << 32 | steps.action[index])[1]]
    losses = np.bincount(steps.action[once], minlength=len(actions.name))
    return np.asarray(suspect & (losses >= tuning.LOSSES_TO_BLAME)[steps.action])


def outdated(group: Ints, error: Flags, age: Ints, where: Flags) -> Flags:
    """Of tries in order of time, with their age in episodes: those that say nothing of today.

    They are a run of errors before a run that worked, and what worked before a final run of errors. Errors fade where
    nothing has been tried for long, or an agent that heeds warnings would never learn that a tool was mended.
    """
    index = np.flatnonzero(where)
    index = index[np.argsort(group[index], kind="stable")]
    own, failed, size = group[index], error[index], int(group.max(initial=0)) + 1
    run = (run_starts(own) | run_starts(failed)).cumsum()
    # One agent that is stuck makes no outage.
    spans = highest(run, age[index], len(run) + 1) + highest(run, -age[index], len(run) + 1, -np.inf) > 0
    is_long = (np.bincount(run, minlength=1)[run] >= tuning.RUN) & (spans[run] | ~failed)
    is_mended = is_long & (run < highest(own, run * (is_long & ~failed), size)[own])
    is_broken = (highest(own, run * (is_long & failed), size) == highest(own, run, size))[own]
    is_faded = -highest(own, -age[index], size, -np.inf)[own] > tuning.FADE
    result = np.zeros(len(group), dtype=np.bool_)
    result[index] = np.where(failed, is_mended | is_faded, is_broken & ~is_faded)
    return result
