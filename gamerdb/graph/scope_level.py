"""The scope level's way to its values, which is the task level's: load, read the edges, sweep, write back."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gamerdb.graph.engine import Graph
from gamerdb.learning.arrays import Ints, Texts
from gamerdb.learning.history import Tasks
from gamerdb.learning.scope.failures import Failure
from gamerdb.learning.scope.knowledge import Knowledge, action_key, pattern_values
from gamerdb.records import Note

ADVICE_TABLES = ("Pattern", "THEN", "Fact", "SPEAKS_FOR", "Failure")
_NOTE_WORTH = 1e12


class Scope(NamedTuple):
    name: str
    knowledge: Knowledge
    notes: Sequence[Note]
    """Those that stand."""


class NamedActions(NamedTuple):
    """Those of some tasks, ordered by task. In the graph they are numbered from `first`."""

    tasks: Tasks
    task: Ints
    name: Texts
    first: int


def learn(graph: Graph, scopes: Sequence[Scope]) -> None:
    """Fill the `ADVICE_TABLES`."""
    firsts = _firsts(len(scope.knowledge.patterns) for scope in scopes)
    patterns = [
        (name, number, str(pattern), pattern.tool, bool(pattern.parts), 0.0, 0.0, record.tries, record.errors)
        for name, known, _ in scopes
        for number, (pattern, record) in enumerate(zip(known.patterns, known.records, strict=True))
    ]
    _copy(graph, "Pattern", [(number, *row) for number, row in enumerate(patterns)])
    then = [(first, edge) for scope, first in zip(scopes, firsts, strict=True) for edge in scope.knowledge.then]
    _copy(graph, "THEN", [(first + p, first + q, n, *rest) for n, (first, (p, q, *rest)) in enumerate(then)])
    if then:
        _write_values(graph, [scope.knowledge for scope in scopes])

    facts = [
        (scope.name, first, *each)
        for scope, first in zip(scopes, firsts, strict=True)
        for each in scope.knowledge.weights.items()
    ]
    _copy(graph, "Fact", [(number, scope, name) for number, (scope, _, name, _) in enumerate(facts)])
    speaks = [
        (n, first + pattern, weight)
        for n, (_, first, _, weights) in enumerate(facts)
        for pattern, weight in weights.items()
    ]
    _copy(graph, "SPEAKS_FOR", speaks)
    _copy(
        graph,
        "Failure",
        [(number, *row) for number, row in enumerate(row for scope in scopes for row in _failures(scope))],
    )


def add_links(graph: Graph, scopes: Sequence[Scope], actions: Sequence[NamedActions]) -> None:
    """Fill the tables by which users go from an action to its pattern, its failures and their fixes."""
    patterns = _firsts(len(scope.knowledge.patterns) for scope in scopes)
    failures = _firsts(len(_failures(scope)) for scope in scopes)
    placed = list(zip((scope.knowledge for scope in scopes), patterns, failures, strict=True))
    _copy(
        graph,
        "FAILS_WITH",
        [(p + each.pattern, f + each.failure, each.times) for known, p, f in placed for each in known.fails_with],
    )
    _copy(
        graph,
        "FIXED_BY",
        [(f + each.failure, p + each.pattern, each.times) for known, p, f in placed for each in known.fixed_by],
    )
    _copy(graph, "IS", [pair for part in actions for pair in _instances(scopes, patterns, part)])


def _instances(scopes: Sequence[Scope], patterns: Sequence[int], actions: NamedActions) -> Iterator[tuple[int, int]]:
    tasks = {name: number for number, name in enumerate(zip(actions.tasks.scope, actions.tasks.name, strict=True))}
    numbers: dict[int, dict[str, int]] = {}
    for scope, first in zip(scopes, patterns, strict=True):
        for name, action, pattern in scope.knowledge.instances:
            if (task := tasks.get((scope.name, name), -1)) not in numbers:
                own = range(*actions.task.searchsorted((task, task + 1)))
                numbers[task] = {action_key(actions.name[number]): actions.first + number for number in own}
            if action in numbers[task]:
                yield numbers[task][action], first + pattern


def _write_values(graph: Graph, scopes: Sequence[Knowledge]) -> None:
    number, source, target = graph.arrays("build/then")
    order, ends = number.argsort(), np.cumsum([len(known.then) for known in scopes])
    values = [
        pattern_values(known, source[own], target[own]) if known.then else np.zeros((2, len(known.patterns)))
        for known, own in zip(scopes, np.split(order, ends[:-1]), strict=True)
    ]
    q_pos, q_neg = np.hstack(values).round(9) + 0.0
    graph.load({"id": np.arange(len(q_pos)), "q_pos": q_pos, "q_neg": q_neg}, "build/write_values")


def _failures(scope: Scope) -> list[tuple[Any, ...]]:
    muted = {note.id for note in scope.notes if note.muted}
    rows = [_failure(each, each.id in muted) for each in scope.knowledge.failures]
    for note in scope.notes:
        if note.text:
            facts = 0.0, "", 0, 0, 0, _NOTE_WORTH - (note.written_at or 0), _moment(note.written_at or 0)
            rows.append((note.id, note.tool or "", "", note.text, "", *facts, True, False, note.muted))
    return [(scope.name, number, *row) for number, row in enumerate(rows)]


def _failure(each: Failure, is_muted: bool) -> tuple[Any, ...]:
    condition = ", or ".join(map(str, each.conditions))
    firmness = max((condition.firmness for condition in each.conditions), default=0.0)
    told = each.id, each.tool, each.error, each.text, condition, firmness, each.fix.action if each.fix else ""
    counts = each.errors, each.episodes, each.wasted, each.worth, _moment(each.last_seen)
    return *told, *counts, each.is_lesson, each.is_minor, is_muted


def _moment(time: float) -> np.datetime64:
    return np.datetime64(round(time * 1e6), "us")


def _firsts(sizes: Iterable[int]) -> list[int]:
    firsts: list[int] = np.cumsum([0, *sizes])[:-1].tolist()
    return firsts


def _copy(graph: Graph, table: str, rows: Sequence[Sequence[Any]]) -> None:
    columns = (
        np.array(values, dtype=object if isinstance(values[0], str) else None) for values in zip(*rows, strict=True)
    )
    if rows:
        graph.copy(table, {f"column{number}": values for number, values in enumerate(columns)})
