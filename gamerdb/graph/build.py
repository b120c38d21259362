"""Building a graph from a history, and learning its values."""

import re
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np

from gamerdb.graph.engine import Columns, Graph
from gamerdb.learning import paper, situated
from gamerdb.learning.arrays import Floats, Ints
from gamerdb.learning.history import FAILURE, SUCCESS, History
from gamerdb.learning.situations import Level
from gamerdb.settings import Settings
from gamerdb.store import resources


def build(history: History, method: str, settings: Settings, path: Path | None = None) -> Graph:
    """The graph that users query: every table of the schema."""
    graph = _empty(history, list(_schema()), path)
    _load_tasks(graph, history)
    if method == "paper":
        _load_paper(graph, history, settings)
    else:
        learned = situated.learn(history, settings, [Level.EXACT])
        _load_actions(graph, history, *situated.action_values(learned))
        _load_edges(graph, history)
        _load_situations(graph, learned)
    return graph


def paper_graph(history: History, settings: Settings) -> Graph:
    """The tables that the paper's advice reads."""
    graph = _empty(history, ["Action", "NEXT", "Start", "FIRST"])
    _load_paper(graph, history, settings)
    return graph


def ranked_choices(learned: situated.Learned) -> Ints:
    """One task's choices, with those of each situation in the graph's order. One query ranks them all."""
    source = learned.choices.source
    order = np.arange(len(source))
    contested = np.flatnonzero(np.bincount(source)[source] > 1)
    if len(contested):
        edges = {name: column[contested] for name, column in _took(learned).items()}
        with closing(_empty(learned.history, ["Action", "Situation", "TOOK"])) as graph:
            # The ranking reads only the edges, so the nodes are bare numbers, which are quicker to make than to load.
            for table, end in (("Situation", "source"), ("Action", "target")):
                nodes, edges[end] = np.unique(edges[end], return_inverse=True)
                graph.run(f"UNWIND range(0, {len(nodes) - 1}) AS id CREATE (:{table} {{id: id}})")
            graph.copy("TOOK", edges)
            order[contested] = graph.column("advice/choices")
    return order


@cache
def _schema() -> dict[str, str]:
    statements = re.finditer(r"^CREATE \w+ TABLE (\w+)[^;]+;", resources.read("schema/graph.cypher"), re.MULTILINE)
    return {statement[1]: statement[0] for statement in statements}


def _empty(history: History, tables: list[str], path: Path | None = None) -> Graph:
    graph = Graph(path, len(history.steps.action))
    graph.run("\n".join(_schema()[table] for table in tables))
    return graph


def _load_paper(graph: Graph, history: History, settings: Settings) -> None:
    unlearned = np.zeros(len(history.actions.name))
    _load_actions(graph, history, unlearned, unlearned, unlearned)
    _load_edges(graph, history)
    sources, targets = graph.arrays("edges")
    q_pos, q_neg = paper.dual_stream_td(history, sources, targets, settings)
    graph.load({"id": np.arange(len(q_pos)), **_values(q_pos, q_neg, paper.risk(q_neg, settings))}, "write_values")


def _load_tasks(graph: Graph, history: History) -> None:
    tasks, outcome = history.tasks, history.episodes.outcome
    columns = {
        "name": tasks.name,
        "goal": tasks.goal,
        "episodes": history.count_episodes(),
        "successes": history.count_episodes(outcome == SUCCESS),
        "failures": history.count_episodes(outcome == FAILURE),
    }
    graph.copy("Task", columns)


def _load_actions(graph: Graph, history: History, q_pos: Floats, q_neg: Floats, risk: Floats) -> None:
    actions = history.actions
    outcome = history.episodes.outcome[history.steps.episode]
    columns = {
        "id": np.arange(len(actions.name)),
        "task": history.tasks.name[actions.task],
        "name": actions.name,
        "tool": actions.tool,
        **_values(q_pos, q_neg, risk),
        "tries": history.count(),
        "errors": history.count(history.steps.error),
        "falls": history.count(history.fell),
        "successes": history.count(outcome == SUCCESS),
        "failures": history.count(outcome == FAILURE),
        "error_text": actions.error_text,
    }
    graph.copy("Action", columns)


def _load_edges(graph: Graph, history: History) -> None:
    tasks, steps = history.tasks.name, history.steps
    graph.copy("Start", {"task": tasks, "name": np.full(len(tasks), "", dtype=object)})
    openings, counts = np.unique(steps.action[steps.is_first], return_counts=True)
    graph.copy("FIRST", {"source": tasks[history.actions.task[openings]], "target": openings, "count": counts})
    sources, targets, counts = _distinct_pairs(steps.action[~steps.is_last], steps.action[~steps.is_first])
    graph.copy("NEXT", {"source": sources, "target": targets, "count": counts})


def _load_situations(graph: Graph, learned: situated.Learned) -> None:
    choices = learned.choices
    situations = {"id": np.arange(len(choices.keys)), "score": learned.situation_scores(), "is_start": choices.is_start}
    graph.copy("Situation", situations)
    graph.copy("TOOK", _took(learned))


def _took(learned: situated.Learned) -> Columns:
    choices = learned.choices
    return {
        "source": choices.source,
        "target": choices.action,
        "id": np.arange(len(choices.source)),
        "q_pos": learned.q_pos,
        "q_neg": learned.q_neg,
        "tries": choices.tries,
        "errors": learned.errors,
        "next": learned.next,
    }


def _values(q_pos: Floats, q_neg: Floats, risk: Floats) -> Columns:
    # Rounding keeps the order of summation from breaking ties, and adding zero turns -0.0 into 0.0.
    return {name: values.round(12) + 0.0 for name, values in (("q_pos", q_pos), ("q_neg", q_neg), ("risk", risk))}


def _distinct_pairs(sources: Ints, targets: Ints) -> tuple[Ints, Ints, Ints]:
    pairs, counts = np.unique(sources << 32 | targets, return_counts=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts
