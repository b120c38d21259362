"""What goes into a report, within limits that keep the page small enough to mail."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import accumulate, groupby
from operator import itemgetter
from typing import Any

import msgspec

from gamerdb.memory import Memory
from gamerdb.report.task import Evidence, Row, describe, shown
from gamerdb.store import resources
from gamerdb.text import count

MOST_TASKS = 10_000
MOST_GRAPHS = 2_500
MOST_ADVISED = 200
MOST_BYTES = 12 << 20
_RISKY_ROWS = {"tool": 8, "action": 20}
_ATTEMPTS = 100
_STEPS_AT_ONCE = 50_000
_TOTALS = ("episodes", "steps", "successes", "failures", "unknown")


def contents(memory: Memory, names: Sequence[str], progress: bool) -> Row:
    names = list(dict.fromkeys(names))
    tasks = [memory.task(name) for name in names] or memory.tasks()
    risky = _risky(memory, names, "action")
    # Where not all fit, the tasks of the riskiest actions come first, then those that failed most.
    named = {row["task"] for row in risky}
    ranked = sorted(tasks, key=lambda task: (task["task"] not in named, -task["failures"]))[:MOST_TASKS]
    graphs = _graphs(memory, ranked[:MOST_GRAPHS], progress)
    kept = {task["task"] for task in ranked}
    listed = [task for task in tasks if task["task"] in kept]
    places = {task["task"]: place for place, task in enumerate(listed)}
    nodes = {name: {node.pop("key"): at for at, node in enumerate(graph["nodes"])} for name, graph in graphs.items()}
    advised = sum(graph["nodes"][0]["advice"] is not None for graph in graphs.values())
    missing = [
        (len(tasks) - len(listed), "not listed"),
        (len(listed) - len(graphs), "listed without a graph"),
        (len(graphs) - advised, "drawn without advice"),
    ]
    return {
        "name": shown(memory.path.name),
        "method": memory.method,
        "made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "totals": {"tasks": len(tasks)} | {total: sum(task[total] for task in tasks) for total in _TOTALS},
        "tools": [_texts_shown(row) for row in _risky(memory, names, "tool")],
        "actions": [
            _texts_shown(row) | {"place": places[row["task"]], "node": nodes.get(row["task"], {}).get(row["action"])}
            for row in risky
        ],
        "attempts": memory.sql(resources.read("queries/report/attempts.sql"), {"tasks": names, "k": _ATTEMPTS}),
        "tasks": [_texts_shown(task) | {"graph": graphs.get(task["task"])} for task in listed],
        "left_out": [f"{count(number, 'task')} {how}" for number, how in missing if number],
    }


def _risky(memory: Memory, names: Sequence[str], by: str) -> list[Row]:
    """The riskiest of the whole memory, or of each of the named tasks."""
    limit = max(_RISKY_ROWS[by] // max(len(names), 1), 1)
    if not names:
        return memory.risky(by=by, limit=limit)
    return [{"task": name} | row for name in names for row in memory.risky(name, by=by, limit=limit)]


def _graphs(memory: Memory, tasks: list[Row], progress: bool) -> dict[str, Row]:
    from tqdm import tqdm

    graphs: dict[str, Row] = {}
    room = MOST_BYTES
    bar = tqdm(tasks, desc="Drawing", unit=" tasks", delay=1, leave=False, disable=None if progress else True)
    for task, evidence in zip(bar, _evidence(memory, tasks), strict=True):
        graph = describe(evidence, memory if len(graphs) < MOST_ADVISED else None)
        room -= len(msgspec.json.encode(graph | {"nodes": [node | {"key": ""} for node in graph["nodes"]]}))
        if room < 0:
            break
        graphs[task["task"]] = graph
    return graphs


def _evidence(memory: Memory, tasks: list[Row]) -> Iterator[Evidence]:
    """Small tasks are read many at a time, and large ones one by one."""
    routes = defaultdict(list)
    for row in memory.run_query("best_route", {"task": tasks[0]["task"] if len(tasks) == 1 else ""}):
        routes[row["task"]].append(row["action"])
    batch = (steps // _STEPS_AT_ONCE for steps in accumulate(task["steps"] for task in tasks))
    for _, together in groupby(zip(batch, tasks, strict=True), key=itemgetter(0)):
        found = {task["task"]: Evidence(best_episode=routes[task["task"]]) for _, task in together}
        stored = memory.stored_episodes(list(found))
        for episode in sorted(stored, key=lambda e: (e.stored_at, len(e.trajectory.id or ""), e.trajectory.id, e.key)):
            found[episode.trajectory.task].episodes.append(episode.trajectory)
        scope = {"tasks": list(found), "k": 2 * _STEPS_AT_ONCE}
        for row in memory.cypher(resources.read("queries/report/values.cypher"), scope):
            task, name = row.pop("task"), row.pop("name")
            found[task].values[name] = row
        yield from found.values()


def _texts_shown(row: Row) -> dict[str, Any]:
    return {name: shown(value) if isinstance(value, str) else value for name, value in row.items()}
