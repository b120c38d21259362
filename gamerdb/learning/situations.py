"""Telling situations apart, at three levels of detail."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from gamerdb.learning import tuning
from gamerdb.learning.arrays import (
    Flags,
    Floats,
    Hashes,
    Ints,
    Key,
    distinct_in,
    groups,
    mix,
    previous,
    run_starts,
    running,
    unsigned,
)
from gamerdb.learning.history import History
from gamerdb.learning.lazy import lazy
from gamerdb.learning.observations import BLANK
from gamerdb.learning.scores import Scores


class Level(IntEnum):
    EXACT = 0
    """The last action that worked, what it showed, the score, and the milestones passed."""
    UNSEEN = 1
    """The same without the observation."""
    ANYWHERE = 2
    """The task alone."""


def situation_key(level: Level, task: Key, action: Key, seen: Key, score: Key, passed: Key, is_state: Key) -> Key:
    """`action` counts from 1, and is 0 at the start. An observation that shows the whole state stands for it."""
    parts = {
        Level.EXACT: (action * (1 - is_state), seen, score, passed),
        Level.UNSEEN: (action * (1 - is_state), seen * is_state, score, passed),
        Level.ANYWHERE: (action * 0,),
    }
    return mix(task, int(level), *parts[level])


def score_key(score: Floats) -> Hashes:
    return np.rint(np.minimum(score * 1e6, 2.0**62)).astype(np.uint64)


@dataclass(frozen=True)
class Paths:
    """The steps of every episode, followed by those of the shortcuts."""

    history: History
    step: Ints
    """In the history."""
    path: Ints

    @classmethod
    def of(cls, history: History, shortcuts: list[Ints]) -> "Paths":
        numbers = len(history.episodes.task) + np.arange(len(shortcuts)).repeat([len(each) for each in shortcuts])
        step = np.concatenate([np.arange(len(history.steps.action)), *shortcuts])
        return cls(history, step, np.concatenate([history.steps.episode, numbers]))

    @lazy
    def is_real(self) -> Flags:
        return self.path < len(self.history.episodes.task)

    @lazy
    def is_first(self) -> Flags:
        return run_starts(self.path)

    @lazy
    def is_last(self) -> Flags:
        return np.roll(self.is_first, -1)

    @lazy
    def episode(self) -> Ints:
        return self.history.steps.episode[self.step]

    @lazy
    def task(self) -> Ints:
        return self.history.step_task[self.step]

    @lazy
    def action(self) -> Ints:
        return self.history.steps.action[self.step]

    @lazy
    def error(self) -> Flags:
        return self.history.steps.error[self.step]

    @lazy
    def times(self) -> Ints:
        """How often the action had worked earlier on its path."""
        key = self.path << 32 | self.action << 1 | self.error
        order, position = np.argsort(key, kind="stable"), np.arange(len(key))
        times = np.empty(len(key), dtype=np.int64)
        times[order] = position - np.maximum.accumulate(position * run_starts(key[order]))
        return times

    @lazy
    def events(self) -> Hashes:
        """Taking an action for the first time on a path is one event, and for the second time another."""
        return mix(unsigned(self.action + 1), unsigned(self.times))


def keys_along(paths: Paths, scores: Scores, is_milestone: Flags, is_state: Flags, levels: list[Level]) -> Hashes:
    """For each level, the situation before each step and the one after. An error leaves it unchanged."""
    history, task, state = paths.history, unsigned(paths.task), unsigned(is_state[paths.task])
    passed = running(np.add, paths.events * is_milestone, paths.path)
    parts = unsigned(paths.action + 1), history.steps.seen[paths.step], score_key(scores.so_far[paths.step]), passed
    first, nothing = paths.is_first, np.zeros(paths.is_first.sum(), dtype=np.uint64)
    # A fork's first step was not taken at the start, nor anywhere else that is known.
    midway = unsigned(history.episodes.is_fork[paths.episode[first]])
    opening = nothing, history.episodes.seen[paths.episode[first]], nothing, midway
    last_worked = np.maximum.accumulate(np.where(paths.error & ~first, 0, np.arange(len(task))))
    keys = []
    for level in levels:
        start = situation_key(level, task[first], *opening, state[first])
        after = situation_key(level, task, *parts, state)
        after[first & paths.error] = start[paths.error[first]]
        after = after[last_worked]
        keys.append([previous(after, first, start), after])
    return np.array(keys)


def shows_state(history: History) -> Flags:
    """For each task: an action shows different things, different actions the same, and that decides what follows."""
    steps, worked, tasks = history.steps, history.worked, len(history.tasks.name)
    task, action, seen = history.step_task[worked], unsigned(steps.action[worked]), steps.seen[worked]

    def distinct(keys: Hashes) -> Ints:
        return distinct_in(task, keys, tasks)

    answers = distinct(mix(action, seen))
    varied: Flags = answers > tuning.OBSERVATIONS_PER_ACTION * distinct(action)
    if not varied.any():
        return varied
    is_first = run_starts(steps.episode[worked])
    before = previous(seen, is_first, history.episodes.seen[steps.episode[worked][is_first]])
    shared = distinct(mix(unsigned(task), seen)) <= (1 - tuning.SHARED_OBSERVATIONS) * answers
    decisive = distinct(mix(action, before, seen)) <= (1 + tuning.SURPRISES) * distinct(mix(action, before))
    # Nothing at all, or one acknowledgement for every action, is shared too, and says nothing of the state.
    silent = history.any_step(~steps.error & (steps.seen == BLANK))
    changes = np.bincount(task, seen != before, tasks) >= tuning.CHANGES * np.bincount(task, minlength=tasks)
    return np.asarray(varied & shared & decisive & changes & ~silent)


def milestones(paths: Paths, scores: Scores) -> Flags:
    """The steps that stand for state which observations hide: every best path of the task took them on its way."""
    history, worked = paths.history, ~paths.error
    event, member = groups(paths.events)
    is_best = ((scores.final == scores.best[history.episodes.task]) & (scores.final > 0))[paths.episode]
    so_far = previous(scores.so_far[paths.step], paths.is_first, 0)
    on_the_way = worked & is_best & (so_far < scores.best[paths.task])

    def having(where: Flags) -> Ints:
        return np.bincount(event[where], minlength=len(member))[event]

    def paths_of_task(where: Flags) -> Ints:
        return np.bincount(paths.task[where & paths.is_first], minlength=len(scores.best))[paths.task]

    in_every_best = having(on_the_way) == np.maximum(paths_of_task(is_best), 1)
    # Step rewards speak for a step that matters. Against them it takes worse episodes that went without it.
    in_every_best &= ~scores.logged[paths.task] | (
        paths_of_task(~is_best) - having(worked & ~is_best) >= tuning.WORSE_EPISODES
    )
    tool = history.actions.tool_number[paths.action]
    repeats = np.bincount(tool, worked & (paths.times > 0))
    passing = (repeats >= tuning.PASSING_REPEATS * np.bincount(tool, worked))[tool]
    in_a_row = having(on_the_way & (paths.times > 0) & (paths.action == previous(paths.action, paths.is_first, -1))) > 0
    return np.asarray(worked & in_every_best & (in_a_row | ~passing))
