"""The one way to the task level's values: load the graph, read its edges, sweep, and write the values back."""

from typing import NamedTuple

import numpy as np

from gamerdb.graph.engine import Columns, Graph
from gamerdb.learning import risk
from gamerdb.learning.arrays import Floats, highest, total
from gamerdb.learning.history import FAILURE, SUCCESS, History
from gamerdb.learning.model import Model, Moves, Values
from gamerdb.learning.paper import Paper

ADVICE_TABLES = ("Action", "Situation", "LEADS_TO", "TOOK")


class Numbers(NamedTuple):
    """The first free number of each kind in a graph."""

    task: int = 0
    action: int = 0
    situation: int = 0
    move: int = 0
    choice: int = 0

    def after(self, model: Model) -> "Numbers":
        history, choices = model.history, model.choices
        added = history.tasks.name, history.actions.name, choices.keys, choices.step_of_move, choices.action
        return Numbers._make(first + len(each) for first, each in zip(self, added, strict=True))


class Part(NamedTuple):
    """What some tasks need to know of the others in the graph of a whole memory."""

    first: Numbers
    scope_risk: Floats
    """Of each action."""


def learn(graph: Graph, model: Model, part: Part | None = None) -> Values:
    """Fill the `ADVICE_TABLES`. Without `part` it is for advice, which needs only the names of the actions."""
    first, names = part.first if part else Numbers(), model.history.actions.name
    _load_situations(graph, model, first)
    number, source, target = graph.arrays("build/edges", first=first.situation)
    order = number.argsort()
    values = model.learn(Moves(source[order] - first.situation, target[order] - first.situation))
    ids = {"id": first.action + np.arange(len(names))}
    if part:
        graph.copy("Action", {**ids, **action_columns(model.history, values), "scope_risk": part.scope_risk})
    else:
        graph.add_nodes("Action", {**ids, "name": names})
    graph.copy("TOOK", _took(model, values, first))
    return values


def add_landmarks(graph: Graph, history: History, values: Values, first: Numbers) -> None:
    """Fill the tables by which users find their way."""
    tasks, steps, outcome = history.tasks, history.steps, history.episodes.outcome
    numbers = first.task + np.arange(len(tasks.name))
    columns = {
        "id": numbers,
        "scope": tasks.scope,
        "name": tasks.name,
        "goal": tasks.goal,
        "episodes": history.count_episodes(),
        "successes": history.count_episodes(outcome == SUCCESS),
        "failures": history.count_episodes(outcome == FAILURE),
    }
    graph.copy("Task", columns)
    unnamed = np.full(len(numbers), "", dtype=object)
    graph.copy("Start", {"id": numbers, "scope": tasks.scope, "task": tasks.name, "name": unnamed})
    openings, counts = np.unique(steps.action[steps.is_first], return_counts=True)
    ends = {"source": numbers[history.actions.task[openings]], "target": first.action + openings}
    graph.copy("FIRST", ends | {"count": counts})
    action = first.action + steps.action
    pairs, counts = np.unique(action[~steps.is_last] << 32 | action[~steps.is_first], return_counts=True)
    graph.copy("NEXT", {"source": pairs >> 32, "target": pairs & 0xFFFFFFFF, "count": counts})
    for table, own, situations in (("Start", first.task, values.start), ("Action", first.action, values.after_action)):
        known = np.flatnonzero(situations >= 0)
        ends = {"source": own + known, "target": first.situation + situations[known]}
        graph.copy("REACHES", ends, ends=(table, "Situation"))


def _load_situations(graph: Graph, model: Model, first: Numbers) -> None:
    choices = model.choices
    size = len(choices.keys)
    score, is_start = np.zeros(size), np.zeros(size, dtype=np.bool_)
    score[choices.target] = model.step_scores
    is_start[choices.situation[choices.of_step[:, model.is_first]]] = True
    by_paper = np.full(size, isinstance(model, Paper))
    situations = {
        "id": first.situation + np.arange(size),
        "by_paper": by_paper,
        "level": choices.level,
        "score": score,
        "is_start": is_start,
    }
    graph.add_nodes("Situation", situations)
    step = choices.step_of_move
    choice = choices.of_step[0, step]
    moves = {
        "source": first.situation + choices.situation[choice],
        "target": first.situation + choices.target[0, step],
        "id": first.move + np.arange(len(step)),
        "action": first.action + choices.action[choice],
    }
    graph.copy("LEADS_TO", moves)


def action_columns(history: History, values: Values) -> Columns:
    actions, tries = history.actions, history.count()
    outcome = history.episodes.outcome[history.steps.episode]
    harms = risk.action_harms(history)
    tool = actions.tool_number
    return {
        "scope": history.tasks.scope[actions.task],
        "task": history.tasks.name[actions.task],
        "name": actions.name,
        "tool": actions.tool,
        "q_pos": _rounded(values.action_q_pos),
        "q_neg": _rounded(values.action_q_neg),
        "risk": _rounded(values.action_risk),
        "tool_risk": risk.risk(total(tool, harms, 0), total(tool, tries, 0))[tool],
        "tries": tries,
        "errors": history.count(history.steps.error),
        "falls": history.count(history.fell),
        "harms": harms,
        "successes": history.count(outcome == SUCCESS),
        "failures": history.count(outcome == FAILURE),
        "error_text": actions.error_text,
        "remedy": history.remedies,
    }


def _took(model: Model, values: Values, first: Numbers) -> Columns:
    choices, took = model.choices, values.took
    q_pos = _rounded(took.q_pos)
    return {
        "source": first.situation + choices.situation,
        "target": first.action + choices.action,
        "id": first.choice + np.arange(len(choices.action)),
        "q_pos": q_pos,
        "q_neg": _rounded(took.q_neg),
        "q_best": highest(choices.situation, q_pos, len(choices.keys), -np.inf)[choices.situation],
        "tries": took.tries,
        "errors": took.errors,
        "successes": took.successes,
        "fruitless": took.fruitless,
        "next": first.situation + took.next,
    }


def _rounded(values: Floats) -> Floats:
    # Rounding keeps the order of summation from breaking ties, and adding zero turns -0.0 into 0.0.
    return values.round(10) + 0.0
