"""The one way to the task level's values: load the graph, read its edges, sweep, and write the values back."""

import numpy as np

from gamerdb.graph.engine import Columns, Graph
from gamerdb.learning import risk
from gamerdb.learning.arrays import Floats, Ints, highest, total
from gamerdb.learning.history import FAILURE, SUCCESS, History
from gamerdb.learning.model import Model, Moves, Values
from gamerdb.learning.paper import Paper

ADVICE_TABLES = ("Action", "Situation", "LEADS_TO", "TOOK")


def learn(graph: Graph, model: Model, *, for_advice: bool = False) -> Values:
    """Fill the `ADVICE_TABLES`. Advice ranks the edges TOOK, and needs only the names of their actions."""
    _load_situations(graph, model)
    number, source, target = graph.arrays("build/edges")
    order = number.argsort()
    values = model.learn(Moves(source[order], target[order]))
    if for_advice:
        names = model.history.actions.name
        graph.add_nodes("Action", {"id": np.arange(len(names)), "name": names})
    else:
        graph.copy("Action", action_columns(model.history, values))
    graph.copy("TOOK", _took(model, values))
    return values


def add_landmarks(graph: Graph, history: History, values: Values) -> None:
    """Fill the tables by which users find their way."""
    tasks, steps, outcome = history.tasks, history.steps, history.episodes.outcome
    numbers = np.arange(len(tasks.name))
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
    graph.copy("FIRST", {"source": history.actions.task[openings], "target": openings, "count": counts})
    pairs, counts = np.unique(steps.action[~steps.is_last] << 32 | steps.action[~steps.is_first], return_counts=True)
    graph.copy("NEXT", {"source": pairs >> 32, "target": pairs & 0xFFFFFFFF, "count": counts})
    for table, situations in (("Start", values.start), ("Action", values.after_action)):
        known = np.flatnonzero(situations >= 0)
        graph.copy("REACHES", {"source": known, "target": situations[known]}, ends=(table, "Situation"))


def _load_situations(graph: Graph, model: Model) -> None:
    choices = model.choices
    size = len(choices.keys)
    score, is_start = np.zeros(size), np.zeros(size, dtype=np.bool_)
    score[choices.target] = model.step_scores
    is_start[choices.situation[choices.of_step[:, model.is_first]]] = True
    by_paper = np.full(size, isinstance(model, Paper))
    situations = {
        "id": np.arange(size),
        "by_paper": by_paper,
        "level": choices.level,
        "score": score,
        "is_start": is_start,
    }
    graph.add_nodes("Situation", situations)
    step = choices.step_of_move
    choice = choices.of_step[0, step]
    ends = {"source": choices.situation[choice], "target": choices.target[0, step]}
    graph.copy("LEADS_TO", ends | {"id": np.arange(len(step)), "action": choices.action[choice]})


def action_columns(history: History, values: Values) -> Columns:
    actions, tries = history.actions, history.count()
    outcome = history.episodes.outcome[history.steps.episode]
    harms = history.count(risk.harmful(history))

    def pooled_risk(group: Ints) -> Floats:
        return risk.risk(total(group, harms, 0), total(group, tries, 0))[group]

    return {
        "id": np.arange(len(actions.name)),
        "scope": history.tasks.scope[actions.task],
        "task": history.tasks.name[actions.task],
        "name": actions.name,
        "tool": actions.tool,
        "q_pos": _rounded(values.action_q_pos),
        "q_neg": _rounded(values.action_q_neg),
        "risk": _rounded(values.action_risk),
        "tool_risk": pooled_risk(actions.tool_number),
        "scope_risk": pooled_risk(actions.scope_tool),
        "tries": tries,
        "errors": history.count(history.steps.error),
        "falls": history.count(history.fell),
        "harms": harms,
        "successes": history.count(outcome == SUCCESS),
        "failures": history.count(outcome == FAILURE),
        "error_text": actions.error_text,
        "remedy": history.remedies,
    }


def _took(model: Model, values: Values) -> Columns:
    choices, took = model.choices, values.took
    q_pos = _rounded(took.q_pos)
    return {
        "source": choices.situation,
        "target": choices.action,
        "id": np.arange(len(choices.action)),
        "q_pos": q_pos,
        "q_neg": _rounded(took.q_neg),
        "q_best": highest(choices.situation, q_pos, len(choices.keys), -np.inf)[choices.situation],
        "tries": took.tries,
        "errors": took.errors,
        "successes": took.successes,
        "fruitless": took.fruitless,
        "next": took.next,
    }


def _rounded(values: Floats) -> Floats:
    # Rounding keeps the order of summation from breaking ties, and adding zero turns -0.0 into 0.0.
    return values.round(10) + 0.0
