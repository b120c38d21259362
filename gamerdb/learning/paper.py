"""GAMER as published: sections 3.2, 3.3 and C.3 of the paper. Its only situation is the last action."""

import numpy as np

from gamerdb.learning.arrays import Floats, Ints, mix, previous, unsigned
from gamerdb.learning.history import History
from gamerdb.learning.model import Choices, Model, Moves, Took, Values, per_move, weighted_edges
from gamerdb.learning.sweep import Edges, sweep
from gamerdb.settings import Settings


class Paper(Model):
    def __init__(self, history: History, settings: Settings) -> None:
        self.history = history
        self._settings = settings
        steps, task = history.steps, unsigned(history.step_task)
        self.is_first = steps.is_first
        last = steps.action + 1
        keys = [mix(task, unsigned(action)) for action in (previous(last, steps.is_first, 0), last)]
        self.choices = Choices.of(np.array([keys]), steps.action)
        self.step_scores = np.zeros(len(last))

    def learn(self, moves: Moves) -> Values:
        history, choices, steps = self.history, self.choices, self.history.steps
        alike = np.ones(len(steps.action))
        # A value belongs to an action, wherever it was taken.
        edges = weighted_edges(choices, moves, steps.action, alike)
        r_pos = per_move(choices, steps.gain, alike)
        r_neg = per_move(choices, negative_reward(steps.gain, self._settings.epsilon), alike)
        q_pos, q_neg = dual_stream_td(edges, r_pos, r_neg, history.count(), self._settings)

        after_action, start = np.zeros(len(q_pos), dtype=np.int64), np.full(len(history.tasks.name), -1)
        after_action[steps.action] = choices.target[0]
        start[history.step_task[steps.is_first]] = choices.situation[choices.of_step[0, steps.is_first]]
        counts = history.count(), history.count(steps.error), history.count(history.won[steps.episode])
        of_action = q_pos, q_neg, *counts, np.zeros_like(after_action), after_action
        took = Took._make(values[choices.action] for values in of_action)
        return Values(took, q_pos, q_neg, risk(q_neg, self._settings), after_action, start)


def negative_reward(gain: Floats, epsilon: float) -> Floats:
    """Equation 2, the thresholded reward."""
    return np.where(gain < epsilon, -1.0, 0.0)


def dual_stream_td(
    edges: Edges, r_pos: Floats, r_neg: Floats, tries: Ints, settings: Settings
) -> tuple[Floats, Floats]:
    """Q+ and Q- of every action. A sweep updates it once for each of its steps."""
    rate = 1 - (1 - settings.alpha) ** tries
    q_pos = sweep(edges, r_pos, settings.gamma, settings.sweeps, rate=rate)
    # The smallest Q- is the largest -Q-.
    return q_pos, -sweep(edges, -r_neg, settings.gamma, settings.sweeps, rate=rate)


def risk(q_neg: Floats, settings: Settings) -> Floats:
    """Q- on a scale from 0 to 1."""
    return np.minimum(-q_neg * (1 - settings.gamma), 1.0)


def reference_trajectory(history: History, task: int = 0) -> list[str]:
    """Equation 3: the actions of one task's episode with the highest return. Ties go to the shortest, then by name."""
    played = np.flatnonzero((history.episodes.length > 0) & (history.episodes.task == task))
    if not len(played):
        return []
    best = played[history.returns[played] == history.returns[played].max()]
    routes = (history.steps.action[history.span(episode)].tolist() for episode in best)
    return list(history.actions.name[min(routes, key=lambda route: (len(route), route))])
