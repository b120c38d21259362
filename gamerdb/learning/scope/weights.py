"""How much each fact speaks for each pattern: a logistic regression over the patterns that could be filled."""

import numpy as np
from numpy.typing import NDArray

from gamerdb.learning import tuning
from gamerdb.learning.arrays import Flags, Floats, Ints

_ROUNDS = 50
_RATE = 0.5


def fit(
    facts: Flags, traits: Flags, offered: Flags, right: Flags, weight: Floats, restraint: Floats, tool: Ints
) -> NDArray[np.float32]:
    """A row of weights for each fact and then for each trait, with a column for each pattern.

    `facts` has a row for each moment. So have `offered`, `right` and each of `traits`, with a column for each
    pattern. Several patterns are right at once where they spell one action. `restraint` is of each fact, and `tool` of
    each pattern. A weight adds up the pattern's own, its tool's and one for all, so rare patterns borrow evidence.
    """
    x, z, hits = facts.astype(np.float32), traits.astype(np.float32), right.astype(np.float32)
    barred = np.where(offered, 0, -np.inf).astype(np.float32)
    share, split = weight.astype(np.float32)[:, None], facts.shape[1]
    pull = np.concatenate([restraint, np.full(len(z), tuning.RESTRAINT)]).astype(np.float32)[:, None]
    own, of_tool = tuning.OWN_WEIGHT * np.eye(len(tool)), np.unique(tool)[:, None] == tool
    summed = np.vstack([own, of_tool, np.ones(len(tool))]).astype(np.float32)
    parts, momentum, scale = np.zeros((3, len(pull), len(summed)), dtype=np.float32)
    for done in range(1, _ROUNDS + 1):
        weights = parts @ summed
        odds = x @ weights[:split] + np.einsum("tmp,tp->mp", z, weights[split:]) + barred
        odds = np.exp(odds - odds.max(axis=1, keepdims=True))
        wanted = odds * hits
        excess = odds * (share / odds.sum(axis=1, keepdims=True))
        excess -= wanted * (share / (wanted.sum(axis=1, keepdims=True) + 1e-30))
        slope = np.vstack([x.T @ excess, np.einsum("tmp,mp->tp", z, excess)]) @ summed.T + pull * parts
        # Adam, whose steps do not depend on how common a fact is.
        momentum += 0.3 * (slope - momentum)
        scale += 0.05 * (slope * slope - scale)
        rate = _RATE * (1 - done / (_ROUNDS + 1)) * (1 - 0.95**done) ** 0.5 / (1 - 0.7**done)
        parts -= rate * momentum / (np.sqrt(scale) + 1e-3)
    fitted: NDArray[np.float32] = parts @ summed
    return fitted
