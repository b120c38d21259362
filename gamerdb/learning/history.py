"""The episodes of one or many tasks, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gamerdb.learning.arrays import Flags, Floats, Hashes, Ints, Texts, groups, run_starts, total
from gamerdb.learning.lazy import lazy
from gamerdb.learning.observations import fingerprint, fingerprints, noisy_tasks, recurring_words
from gamerdb.learning.scope.headlines import telling_line

SUCCESS, UNKNOWN, FAILURE = 1, 0, -1


@dataclass(frozen=True)
class Tasks:
    scope: Texts
    name: Texts
    goal: Texts


@dataclass(frozen=True)
class Actions:
    """The distinct actions of each task, ordered by task and name."""

    task: Ints
    name: Texts
    tool: Texts
    error_text: Texts
    """What the action most often answered when it errored."""
    tool_number: Ints
    """Tells the tools apart, and the same tool of two tasks."""
    scope_tool: Ints
    """The same, with the tasks of a scope together."""

    @lazy
    def numbers(self) -> dict[str, int]:
        """By name, where there is one task."""
        return {name: number for number, name in enumerate(self.name.tolist())}


@dataclass(frozen=True)
class Episodes:
    """Ordered by task and time."""

    task: Ints
    length: Ints
    outcome: Ints
    truncated: Flags
    is_fork: Flags
    """Its beginning is another episode's."""
    goal: Texts
    score: Floats
    """As logged, or else 1 for a success and 0."""
    observation: Texts
    seen: Hashes
    """The fingerprint of the first observation."""

    @lazy
    def first(self) -> Ints:
        """The index of each episode's first step."""
        return np.asarray(self.length.cumsum() - self.length)


@dataclass(frozen=True)
class Steps:
    """Ordered by episode and position."""

    episode: Ints
    action: Ints
    reward: Floats
    """The gain as logged."""
    gain: Floats
    """The reward, plus at an episode's last step the part of its score that no step accounts for."""
    error: Flags
    observation: Texts
    seen: Hashes
    """The fingerprint of the observation."""

    @lazy
    def is_first(self) -> Flags:
        return np.diff(self.episode, prepend=-1).astype(np.bool_)

    @lazy
    def is_last(self) -> Flags:
        return np.diff(self.episode, append=-1).astype(np.bool_)


@dataclass(frozen=True)
class History:
    tasks: Tasks
    actions: Actions
    episodes: Episodes
    steps: Steps
    recurring: dict[int, frozenset[str]]
    """For each task whose observations hold noise: the words that count."""

    @lazy
    def returns(self) -> Floats:
        """Each episode's total gain, rounded so that equal scores reached by different sums are equal."""
        return total(self.steps.episode, self.steps.gain, len(self.episodes.task)).round(9)

    @lazy
    def step_task(self) -> Ints:
        return self.episodes.task[self.steps.episode]

    @lazy
    def worked(self) -> Ints:
        """The indexes of the steps that did not error."""
        return np.flatnonzero(~self.steps.error)

    @lazy
    def won(self) -> Flags:
        return np.asarray(self.episodes.outcome == SUCCESS)

    @lazy
    def lost(self) -> Flags:
        """The episodes that failed, and not by running out of steps."""
        return np.asarray((self.episodes.outcome == FAILURE) & ~self.episodes.truncated)

    @lazy
    def is_end(self) -> Flags:
        """The steps after which nothing could follow."""
        return self.steps.is_last & (self.won | self.lost)[self.steps.episode]

    @lazy
    def fell(self) -> Flags:
        """The steps that cost more than twice what is usual in their task, in episodes that were not won."""
        reward = self.steps.reward
        if not (reward < 0).any():
            return np.zeros(len(reward), dtype=np.bool_)
        steps = np.bincount(self.step_task)
        median = reward[np.lexsort((reward, self.step_task))][(steps.cumsum() - 1 - (steps - 1) // 2).clip(0)]
        return np.asarray((reward < 2 * np.minimum(median, 0)[self.step_task]) & ~self.won[self.steps.episode])

    @lazy
    def remedies(self) -> Texts:
        """For each action, the one of the same tool that most often worked right after it had errored, or ""."""
        steps, tool = self.steps, self.actions.tool_number
        failed, then = steps.action[:-1], steps.action[1:]
        mended = (
            steps.error[:-1] & ~steps.error[1:] & ~steps.is_last[:-1] & (tool[failed] == tool[then]) & (failed != then)
        )
        return _commonest(failed[mended], self.actions.name[then[mended]], len(tool))

    def any_step(self, where: Flags) -> Flags:
        """Whether each task has such a step."""
        return np.bincount(self.step_task[where], minlength=len(self.tasks.name)).astype(np.bool_)

    def count_episodes(self, where: Flags | None = None) -> Ints:
        """How many episodes, of all or of some, each task has."""
        tasks = self.episodes.task
        return np.bincount(tasks if where is None else tasks[where], minlength=len(self.tasks.name))

    def count(self, where: Flags | None = None) -> Ints:
        """How many steps, of all or of some, each action has."""
        return np.bincount(
            self.steps.action if where is None else self.steps.action[where], minlength=len(self.actions.name)
        )

    def span(self, episode: int) -> slice:
        first = self.episodes.first[episode]
        return slice(first, first + self.episodes.length[episode])


def history_from(episodes: Mapping[str, Any], steps: Mapping[str, Any]) -> History:
    """Number the tasks and actions of columns that are ordered by scope, task, episode and step."""
    is_new = run_starts(episodes["scope"]) | run_starts(episodes["task"])
    task, tasks = is_new.cumsum() - 1, int(is_new.sum())
    length = episodes["steps"].astype(np.int64)
    episode = np.arange(len(length)).repeat(length)
    names, name = _numbered(steps["action"])
    pairs, action = np.unique(task[episode] * len(names) + name, return_inverse=True)
    action_task, action_name = np.divmod(pairs, max(len(names), 1))
    error = np.asarray(steps["error"], dtype=np.bool_)
    reward = np.asarray(steps["reward"], dtype=np.float64)
    has_goal = episodes["goal"] != ""
    tools = _commonest(action, steps["tool"], len(pairs))
    tool = _numbered(tools)[1]

    openings, observations = episodes["observation"], steps["observation"]
    opened, seen, recurring = fingerprints(openings), fingerprints(observations), {}
    for noisy in noisy_tasks(task[episode][~error], action[~error], seen[~error], tasks).tolist():
        own_episodes = slice(*task.searchsorted((noisy, noisy + 1)))
        own_steps = slice(*episode.searchsorted((own_episodes.start, own_episodes.stop)))
        words = recurring[noisy] = recurring_words([*openings[own_episodes], *observations[own_steps]])
        opened[own_episodes] = [fingerprint(text, words) for text in openings[own_episodes]]
        seen[own_steps] = [fingerprint(text, words) for text in observations[own_steps]]

    return History(
        Tasks(
            episodes["scope"][is_new],
            episodes["task"][is_new],
            _commonest(task[has_goal], episodes["goal"][has_goal], tasks),
        ),
        Actions(
            action_task,
            names[action_name],
            tools,
            _commonest(
                action[error], np.array([telling_line(text) for text in observations[error]], object), len(pairs)
            ),
            groups(action_task << 32 | tool)[0],
            groups(_numbered(episodes["scope"][is_new])[1][action_task] << 32 | tool)[0],
        ),
        Episodes(
            task,
            length,
            episodes["outcome"].astype(np.int64),
            episodes["truncated"],
            episodes["is_fork"],
            episodes["goal"],
            episodes["score"],
            openings,
            opened,
        ),
        Steps(
            episode, action, reward, _credited(reward, episode, length, episodes["score"]), error, observations, seen
        ),
        recurring,
    )


def _credited(reward: Floats, episode: Ints, length: Ints, score: Floats) -> Floats:
    unaccounted = score - total(episode, reward, len(length))
    # A score that the steps have already passed takes nothing back from the last of them.
    due = (length > 0) & (unaccounted * score > 0) & (np.abs(unaccounted) > 1e-12)
    gain = reward.copy()
    gain[length.cumsum()[due] - 1] += unaccounted[due]
    return gain


def _numbered(texts: Texts) -> tuple[Texts, Ints]:
    """The distinct texts in order, and each text's number. Many times faster than np.unique on objects."""
    values = texts.tolist()
    numbers = {text: number for number, text in enumerate(sorted(set(values)))}
    return np.array(list(numbers), dtype=object), np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))


def _commonest(group: Ints, texts: Texts, size: int) -> Texts:
    """Each group's most frequent text, the first in order on a tie, and "" for a group with none."""
    names, name = _numbered(texts)
    pairs, counts = np.unique(group * len(names) + name, return_counts=True)
    group, name = np.divmod(pairs, max(len(names), 1))
    order = np.lexsort((-counts, group))
    best = order[np.diff(group[order], prepend=-1) != 0]
    result = np.full(size, "", dtype=object)
    result[group[best]] = names[name[best]]
    return result
