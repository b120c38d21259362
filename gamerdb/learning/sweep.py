"""The TD sweep, which both methods and both levels of the graph share."""

from dataclasses import dataclass

import numpy as np

from gamerdb.learning.arrays import Floats, Ints, total


@dataclass(frozen=True)
class Edges:
    """Making a choice at the node `source` led to the node `target`."""

    source: Ints
    target: Ints
    choice: Ints
    share: Floats
    """Of the choice's tries."""
    nodes: int
    choices: int

    def mean(self, values: Floats) -> Floats:
        """For each choice, of a value on each edge."""
        return total(self.choice, self.share * values, self.choices)

    def best(self, q: Floats) -> Floats:
        """For each node, the highest value of its choices, or 0 if it has none."""
        best = np.zeros(self.nodes)
        best[self.source] = -np.inf
        np.maximum.at(best, self.source, q[self.choice])
        return best


def sweep(
    edges: Edges,
    reward: Floats,
    discount: Floats | float,
    sweeps: int,
    *,
    rate: Floats | float = 1.0,
    start: Floats | None = None,
    settled: float = 0.0,
) -> Floats:
    """Q += rate * (r + discount * max Q(next) - Q) for every choice at once, until no value moves by `settled`."""
    q = np.zeros(edges.choices) if start is None else start
    for _ in range(sweeps):
        change = rate * (edges.mean(reward + discount * edges.best(q)[edges.target]) - q)
        q = q + change
        if (np.abs(change) <= settled * np.abs(q)).all():
            break
    return q
