"""Drawing one of many token sequences by a model's likelihood, asking the model only where they part."""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

Tokens = tuple[int, ...]
Logits = Callable[[Tokens], NDArray[np.float64]]
"""A model's score for each token that could follow these."""


class Branching:
    """The actions that begin with the same tokens. No action's tokens may be the beginning of another's."""

    def __init__(self, actions: Mapping[Tokens, str], depth: int = 0) -> None:
        self._actions = actions
        self._depth = depth
        self._branches: list[Branching] = []
        self._log_weight = 0.0
        """The share of its probability that the penalties found so far have left it."""

    def draw(self, logits: Logits, penalty: Callable[[str], float], chance: random.Random) -> str:
        """Rejection sampling that remembers each penalty it meets: exact, and no action is rejected twice."""
        while (action := self._propose(logits, penalty, chance)) is None:
            pass
        return action

    def _propose(self, logits: Logits, penalty: Callable[[str], float], chance: random.Random) -> str | None:
        if len(self._actions) == 1:
            [action] = self._actions.values()
            assumed, self._log_weight = self._log_weight, -penalty(action)
            return action if chance.expovariate(1) >= assumed - self._log_weight else None
        if not self._branches:
            self._branch(logits)
        proposed = self._branches[sample(self._scores(), chance)]._propose(logits, penalty, chance)
        self._log_weight = np.logaddexp.reduce(self._scores())
        return proposed

    def _branch(self, logits: Logits) -> None:
        while len({tokens[self._depth] for tokens in self._actions}) == 1:
            self._depth += 1
        groups: dict[int, dict[Tokens, str]] = defaultdict(dict)
        for tokens, action in self._actions.items():
            groups[tokens[self._depth]][tokens] = action
        scores = logits(tokens[: self._depth])[list(groups)]
        self._log_probabilities = scores - np.logaddexp.reduce(scores)
        self._branches = [Branching(group, self._depth + 1) for group in groups.values()]

    def _scores(self) -> NDArray[np.float64]:
        return np.asarray(self._log_probabilities + [branch._log_weight for branch in self._branches])


def sample(scores: NDArray[np.float64], chance: random.Random) -> int:
    """An index, drawn by the softmax of the scores."""
    cumulative = np.exp(scores - np.max(scores)).cumsum()
    return int(cumulative.searchsorted(chance.random() * cumulative[-1], side="right"))
