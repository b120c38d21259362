"""What a method gives the graph: situations and the moves between them, and after the sweep their values."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from gamerdb.learning.arrays import Flags, Floats, Hashes, Ints, groups, total
from gamerdb.learning.history import History
from gamerdb.learning.lazy import lazy
from gamerdb.learning.sweep import Edges


@dataclass(frozen=True)
class Choices:
    """A choice is an action taken in a situation. Both are numbered, the choices by situation and then by action."""

    keys: Hashes
    """Of the situations, in order."""
    level: Ints
    """Of each situation. Level 0 is the finest, and the sweep runs on it."""
    situation: Ints
    action: Ints
    of_step: Ints
    """The choice that each step made: one row for each level."""
    target: Ints
    """The situation after each step: one row for each level."""

    @classmethod
    def of(cls, keys: Hashes, action: Ints) -> "Choices":
        """`keys` has, for each level, the situations before the steps and those after them."""
        situation, member = groups(keys.ravel())
        source, target = situation.reshape(keys.shape).swapaxes(0, 1)
        pairs = (source << 32 | action).ravel()
        of_step, step = groups(pairs)
        level = member // max(keys[0].size, 1)
        return cls(
            keys.ravel()[member],
            level,
            pairs[step] >> 32,
            pairs[step] & 0xFFFFFFFF,
            of_step.reshape(source.shape),
            target,
        )

    @lazy
    def _moves(self) -> tuple[Ints, Ints]:
        return groups(self.of_step[0] << 32 | self.target[0])

    @property
    def move(self) -> Ints:
        """Of each step. A move is a choice together with where it led: an edge between two situations."""
        return self._moves[0]

    @property
    def step_of_move(self) -> Ints:
        return self._moves[1]

    def total(self, values: Floats | Flags) -> Floats:
        """For each choice, of a value of each step."""
        return total(self.of_step.ravel(), np.tile(values, len(self.of_step)), len(self.action))

    def count(self, where: Flags) -> Ints:
        return np.bincount(self.of_step[:, where].ravel(), minlength=len(self.action))

    def find_situation(self, key: int) -> int | None:
        index = int(self.keys.searchsorted(np.uint64(key)))
        return index if index < len(self.keys) and self.keys[index] == key else None

    def find(self, situation: int, action: int) -> int | None:
        first, end = self.situation.searchsorted((situation, situation + 1)).tolist()
        index = first + int(self.action[first:end].searchsorted(action))
        return index if index < end and self.action[index] == action else None


@dataclass(frozen=True)
class Moves:
    """The edges as they are read from the graph, in the order of their numbers."""

    source: Ints
    target: Ints


class Took(NamedTuple):
    """Of each choice, as the graph's edge TOOK has them."""

    q_pos: Floats
    q_neg: Floats
    tries: Ints
    errors: Ints
    successes: Ints
    fruitless: Ints
    next: Ints


@dataclass(frozen=True)
class Values:
    took: Took
    action_q_pos: Floats
    action_q_neg: Floats
    action_risk: Floats
    after_action: Ints
    """For each action, the situation that a query about it stands in."""
    start: Ints
    """The same for each task's start, or -1 if it has no steps."""


class Model(Protocol):
    history: History
    choices: Choices
    step_scores: Floats
    """The score after each step."""
    is_first: Flags

    def learn(self, moves: Moves) -> Values: ...


def weighted_edges(choices: Choices, moves: Moves, choice: Ints, weight: Floats) -> Edges:
    """`choice` and `weight` are of each step."""
    size = int(choice.max(initial=-1)) + 1
    share = weight / total(choice, weight, size)[choice]
    shares = total(choices.move, share, len(moves.source))
    return Edges(moves.source, moves.target, choice[choices.step_of_move], shares, len(choices.keys), size)


def per_move(choices: Choices, values: Floats, weight: Floats) -> Floats:
    """The mean of a value of each step."""
    size = len(choices.step_of_move)
    return total(choices.move, values * weight, size) / total(choices.move, weight, size)
