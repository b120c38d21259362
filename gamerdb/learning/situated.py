"""The default method: dual-stream TD over situations."""

from collections.abc import Sequence

import numpy as np

from gamerdb.learning import tuning
from gamerdb.learning.arrays import Flags, Floats, Ints, discounted, groups, highest, total
from gamerdb.learning.history import UNKNOWN, History
from gamerdb.learning.lazy import lazy
from gamerdb.learning.model import Choices, Model, Moves, Took, Values, per_move, weighted_edges
from gamerdb.learning.risk import action_risks, blamed, outdated
from gamerdb.learning.scores import scores_of
from gamerdb.learning.shortcuts import shortcuts
from gamerdb.learning.situations import Level, Paths, keys_along, milestones, shows_state
from gamerdb.learning.sweep import Edges, sweep
from gamerdb.settings import Settings

_NEXT_TO_NOTHING = 1e-10
_SETTLED = 1e-5


class Situated(Model):
    def __init__(self, history: History, settings: Settings, levels: Sequence[Level] = tuple(Level)) -> None:
        self.history = history
        self._settings = settings
        self.scores = scores_of(history)
        self.shows_state = shows_state(history)
        # Where the state is known, the graph itself finds the shortest way.
        self.paths = paths = Paths.of(history, shortcuts(history, self.scores, ~self.shows_state))
        self.is_milestone = milestones(paths, self.scores) & ~self.shows_state[paths.task]
        keys = keys_along(paths, self.scores, self.is_milestone, self.shows_state, list(levels))
        self.choices = Choices.of(keys, paths.action)
        self.step_scores = self.scores.so_far[paths.step]
        self.is_first = paths.is_first
        self.is_blamed = blamed(history)
        self.best_step: Ints
        """Once learned: the best try of each choice, which errored only if all did."""
        self.best_opening: Ints
        """Once learned: the most promising first step of each task that has one."""

    def learn(self, moves: Moves) -> Values:
        history, paths, choices = self.history, self.paths, self.choices
        age = history.count_episodes().cumsum()[paths.task] - paths.episode
        counts = paths.is_real & ~outdated(choices.of_step[Level.UNSEEN], paths.error, age, paths.is_real)
        weight = self._weights(counts)
        edges = weighted_edges(choices, moves, choices.of_step[Level.EXACT], weight)
        promise, danger = self._promise(edges, weight), self._danger(edges, weight)
        tries = choices.count(paths.is_real)
        q_pos = choices.total(promise * weight) / choices.total(weight)
        q_neg = -choices.total(np.where(paths.error, 1.0, danger) * counts) / np.maximum(choices.count(counts), 1)

        merit = np.tile(promise - paths.error + _NEXT_TO_NOTHING * paths.is_real, len(choices.of_step))
        best = _best_of(choices.of_step.ravel(), merit)
        self.best_step = best % len(paths.step)
        sound = paths.is_real & ~paths.error
        fell_short = ~history.won & ((history.episodes.outcome != UNKNOWN) | (self.scores.final > 0))
        took = Took(
            np.where(q_pos > self._settings.epsilon, q_pos, 0.0),
            q_neg,
            tries,
            errors=choices.count(paths.error),
            successes=choices.count(sound & history.won[paths.episode] & ~self._is_detour()),
            fruitless=choices.count(sound & fell_short[paths.episode]),
            next=choices.target.ravel()[best],
        )
        exact, steps = choices.of_step[Level.EXACT, paths.is_real], history.steps
        action_q_pos, action_q_neg = (
            total(steps.action, q[exact], len(history.actions.name)) / history.count() for q in (q_pos, q_neg)
        )
        return Values(took, action_q_pos, action_q_neg, action_risks(history), *self._landmarks(promise))

    @lazy
    def milestone_events(self) -> set[int]:
        return set(self.paths.events[self.is_milestone].tolist())

    def ends_at(self, choice: int) -> bool:
        """Whether the choice's best try was the end of its episode."""
        return bool(self.history.is_end[self.paths.step[self.best_step[choice]]])

    def _promise(self, edges: Edges, weight: Floats) -> Floats:
        """Q+ of each step: its gain, and the discounted gain still to come on the best known route from there."""
        paths, choices, settings = self.paths, self.choices, self._settings
        kept = self.scores.kept[paths.step]
        gain = self.scores.gain[paths.step] * kept
        carry = settings.discount * kept * (~paths.error & ~self.history.is_end[paths.step])
        reward, discount = per_move(choices, gain, weight), per_move(choices, carry, weight)
        # Each path alone gives a lower bound, so a long one needs no sweep for each of its steps.
        share = edges.share[choices.move]
        onward = np.where(paths.error, 1.0, share * discount[choices.move]) * ~paths.is_last
        alone = discounted(share * reward[choices.move] * ~paths.error, onward)
        start = highest(choices.of_step[Level.EXACT], alone * ~paths.error, edges.choices)
        q_pos = sweep(edges, reward, discount, settings.sweeps, start=start, settled=_SETTLED)
        return np.asarray(gain + carry * edges.best(q_pos)[choices.target[Level.EXACT]])

    def _danger(self, edges: Edges, weight: Floats) -> Floats:
        """-Q- of each step, errors aside: 1 if it did harm, or else the discounted harm that cannot be escaped."""
        paths, choices = self.paths, self.choices
        harm = ((self.history.fell | self.is_blamed)[paths.step] & ~paths.error).astype(np.float64)
        carry = tuning.DANGER_DISCOUNT * (1 - harm) * ~paths.error * ~self.history.is_end[paths.step]
        reward, discount = per_move(choices, -harm, weight), per_move(choices, carry, weight)
        q_neg = sweep(edges, reward, discount, self._settings.sweeps, settled=1e-3)
        return np.asarray(harm - carry * edges.best(q_neg)[choices.target[Level.EXACT]])

    def _weights(self, counts: Flags) -> Floats:
        """How much each step counts in the mean of its choice."""
        paths, episodes = self.paths, self.history.episodes
        index, worked = np.arange(len(paths.step)), np.flatnonzero(~paths.error)
        following = np.append(worked, 0)[worked.searchsorted(index)]
        # An error that trying again put right cost the route one step, and no more.
        put_right = (
            (following > index) & (paths.action[following] == paths.action) & (paths.path[following] == paths.path)
        )
        # The last step of an episode with no verdict may as well have won it.
        unjudged = (episodes.outcome == UNKNOWN) & ~episodes.truncated & (episodes.score == 0)
        undecided = paths.is_last & ~paths.error & (self.scores.gain[paths.step] == 0) & unjudged[paths.episode]
        return np.where(undecided | ~counts, _NEXT_TO_NOTHING, np.where(put_right, 1 - self._settings.discount, 1.0))

    def _is_detour(self) -> Flags:
        """The steps after which a path came back to where it had been."""
        paths, choices = self.paths, self.choices
        position = np.arange(len(paths.step))
        place, member = groups(paths.path << 32 | choices.situation[choices.of_step[Level.EXACT]])
        last_visit = highest(place, position, len(member))[place]
        return np.asarray(np.maximum.accumulate(last_visit) > position)

    def _landmarks(self, promise: Floats) -> tuple[Ints, Ints]:
        """Where `after` puts a query: where the action led from the start, or else where it led at its best."""
        paths, choices = self.paths, self.choices
        choice = choices.of_step[Level.UNSEEN]
        start = np.full(len(self.history.tasks.name), -1)
        first = np.flatnonzero(paths.is_first)
        first = first[_best_of(paths.task[first], promise[first] - self.history.episodes.is_fork[paths.episode[first]])]
        start[paths.task[first]] = choices.situation[choice[first]]
        self.best_opening = first
        opens = (choices.situation[choice] == start[paths.task]) & (self.best_step[choice] == np.arange(len(choice)))
        step = _best_of(paths.action, np.where(opens, np.inf, promise - paths.error))
        return choices.target[Level.UNSEEN, step], start


def _best_of(group: Ints, merit: Floats) -> Ints:
    """The index of each group's first member with the highest merit, in the order of the groups."""
    tops = np.flatnonzero(merit == highest(group, merit, group.max(initial=0) + 1, -np.inf)[group])
    return tops[np.unique(group[tops], return_index=True)[1]]
