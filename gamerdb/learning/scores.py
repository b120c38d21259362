"""The score so far at every step, also where a log gives only a final one."""

from dataclasses import dataclass

import numpy as np

from gamerdb.learning import tuning
from gamerdb.learning.arrays import Flags, Floats, Ints, groups, highest, previous, run_starts, running, total
from gamerdb.learning.history import FAILURE, SUCCESS, UNKNOWN, History


@dataclass(frozen=True)
class Scores:
    """A score here never falls: it is the highest so far. Costs are kept apart, so that they cannot hide a route."""

    so_far: Floats
    """After each step: what a running episode can know of its score."""
    gain: Floats
    """Of each step. The last of an episode that worked also gets what only its final score shows."""
    final: Floats
    """Of each episode."""
    best: Floats
    """Of each task."""
    logged: Flags
    """Whether each task has step rewards that can be trusted."""
    marks: Floats
    """The score that each action is taken to earn, in a task without step rewards."""
    kept: Floats
    """For each step, the share of what is still to come that its cost leaves."""


def scores_of(history: History) -> Scores:
    steps, episodes, worked = history.steps, history.episodes, history.worked
    episode, tasks = steps.episode[worked], len(history.tasks.name)
    logged = history.any_step(steps.reward != 0)
    sums = running(np.add, steps.reward, steps.episode)[worked].round(9)
    final = np.maximum(history.returns, highest(episode, sums, len(episodes.task)))
    final[_reached_goal(history, final) & (final <= 0)] = 1.0
    # Where a failure scored as much as any success, scores are no guide, and only successes count.
    misleading = history.count_episodes(history.won) > 0
    misleading &= highest(episodes.task, final * (episodes.outcome == FAILURE), tasks) >= highest(
        episodes.task, final * history.won, tasks
    )
    final[misleading[episodes.task] & ~history.won] = 0.0
    sums[misleading[episodes.task[episode]]] = 0.0
    logged &= ~misleading
    best = highest(episodes.task, final, tasks)

    # A step limit cut these episodes, so their last step is no likelier than any other to have earned the score.
    unplaced = episodes.truncated & (episodes.outcome != SUCCESS)
    unplaced &= (~logged & (history.count_episodes() >= tuning.EPISODES_TO_COMPARE))[episodes.task]
    marks = _marks(history, final, unplaced)
    so_far = running(np.maximum, np.maximum(sums, marks[steps.action[worked]]), episode)

    is_first = run_starts(episode)
    gain = so_far - previous(so_far, is_first, 0)
    credited = np.roll(is_first, -1) & ~(unplaced & (final < best[episodes.task]))[episode]
    gain[credited] += (final[episode] - so_far)[credited]
    step_gain, step_score = np.zeros((2, len(steps.action)))
    step_gain[worked], step_score[worked] = gain, so_far
    return Scores(
        running(np.maximum, step_score, steps.episode), step_gain, final, best, logged, marks, _kept(history, best)
    )


def _reached_goal(history: History, final: Floats) -> Flags:
    """The successes or, in a task that only has costs, the episodes that ran to their end and were scored."""
    episodes = history.episodes
    only_costs = history.count_episodes(history.won | (final > 0))[episodes.task] == 0
    scored = (episodes.outcome == UNKNOWN) & ~episodes.truncated & (episodes.score < 0)
    return np.asarray(history.won | (only_costs & scored))


def _kept(history: History, best: Floats) -> Floats:
    """A cost acts as a discount. Beside a larger gain that is nearly subtraction, and it never reaches 0."""
    steps, episodes = history.steps, history.episodes
    cost = np.maximum(-np.minimum(steps.reward, steps.gain), 0)
    dearest = highest(episodes.task, total(steps.episode, cost, len(episodes.task)), len(best), at_least=1e-12)
    return np.asarray(np.exp(-cost / np.maximum(best, dearest)[history.step_task]))


def _marks(history: History, final: Floats, unplaced: Flags) -> Floats:
    """A score goes to the earliest action that every episode reaching it took, and no other.

    Where that guess is too early, the next episodes take the action without the score, and it moves on.
    """
    steps, episodes, size = history.steps, history.episodes, len(history.actions.name)
    marks = np.zeros(size)
    if not (unplaced & (final > 0)).any():
        return marks
    taken = history.worked[groups(steps.episode[history.worked] << 32 | steps.action[history.worked])[1]]
    action, episode = steps.action[taken], steps.episode[taken]
    level = groups(episodes.task << 32 | groups(-final)[0])[0]
    as_good = np.bincount(level).cumsum()[level] - np.searchsorted(episodes.task, episodes.task)
    lowest = highest(action, level[episode], size).astype(np.int64)
    at_lowest = (level[episode] == lowest[action]) & (unplaced & (final > 0))[episode]
    telling = at_lowest & (np.bincount(action, minlength=size)[action] == as_good[episode])
    marks[action[telling]] = final[episode[telling]]

    candidates: Ints = np.flatnonzero(marks)
    position = np.arange(len(steps.action)) - episodes.first[steps.episode]
    lateness = total(steps.action, position, size) / history.count()
    candidates = candidates[np.lexsort((lateness[candidates], lowest[candidates]))]
    marks[candidates[~run_starts(lowest[candidates])]] = 0.0
    return marks
