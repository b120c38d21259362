"""What the graph is learned from: a task's episodes as columns, and the part of a scope that counts."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from gamerdb.errors import StoreError
from gamerdb.records import Step, Trajectory
from gamerdb.store import reading, resources
from gamerdb.store.engine import Connection
from gamerdb.store.ranges import TaskRange

Columns = dict[str, Any]

_LONGEST_EPISODE = 500
_ALL = TaskRange()


class Stamp(NamedTuple):
    exact: int
    logged: int
    """Of the episodes that were not recorded live."""
    keys: int
    """Which episodes there are, whatever their state."""
    latest: int
    """When the last of them was stored, in microseconds."""
    size: int
    """Its steps and verdicts."""


class State(NamedTuple):
    stamp: Stamp
    only_grew: bool
    """Nothing has happened since an earlier stamp but that live episodes came or grew."""
    running: int | None
    """The key of the episode that was left out, if it is stored."""


class Window(NamedTuple):
    episodes: list[Trajectory]
    """Oldest first."""
    for_patterns: list[bool]
    keys: list[int]


def columns(
    connection: Connection,
    scope: str | None = None,
    task: str | list[str] | None = None,
    without: int | None = None,
    within: TaskRange = _ALL,
) -> tuple[Columns, Columns]:
    """The episodes of one task, of several or of a range, and their steps. `without` is the key of one to leave out."""
    one, several = (None, task) if isinstance(task, list) else (task, None)
    parameters: dict[str, object] = {"scope": scope, "task": one, "tasks": several, "without": without}
    parameters |= {"first": within.first, "last": within.last}
    episodes = connection.execute(_sql("episodes"), parameters).fetchnumpy()
    steps = connection.execute(_sql("steps"), parameters).fetchnumpy()
    if np.sum(episodes["steps"]) != len(steps["step"]):
        raise StoreError("The memory's episodes and steps do not agree. `gamerdb check` tells more.")
    by_key = np.argsort(episodes["key"])
    episode = by_key[np.asarray(episodes["key"])[by_key].searchsorted(steps["episode"]).clip(max=len(by_key) - 1)]
    order = np.argsort(episode << 32 | steps["step"], kind="stable")
    return episodes, {name: values[order] for name, values in steps.items()}


def state(
    connection: Connection,
    scope: str,
    earlier: Stamp | None = None,
    task: str | None = None,
    running: str | None = None,
) -> State:
    """Of a scope or one of its tasks, without the unfinished episode whose id is `running`."""
    parameters = {"scope": scope, "task": task, "running": running, "known": earlier.latest if earlier else 0}
    *fields, known, key = connection.execute(_sql("stamp"), parameters).fetchall()[0]
    stamp = Stamp(*fields)
    return State(stamp, earlier is not None and (known, stamp.logged) == (earlier.keys, earlier.logged), key)


def window(connection: Connection, scope: str, latest: int, best: int) -> Window:
    parameters = {"scope": scope, "latest": latest, "best": best, "longest": _LONGEST_EPISODE}
    chosen = connection.execute(_sql("window"), parameters).fetchall()
    steps = defaultdict(list)
    with reading.choosing(connection, {key: task_key for key, task_key, _ in chosen}):
        for key, *step in connection.execute(_sql("window_steps"), {"longest": _LONGEST_EPISODE}).fetchall():
            steps[key].append(Step(*step))
        runs = {
            key: replace(Trajectory(task, tuple(steps[key]), *head), scope=scope, project=project, time=time, tags=tags)
            for key, task, *head, project, time, tags in connection.execute(_sql("window_episodes")).fetchall()
        }
    keys = [key for key, _, _ in chosen]
    return Window([runs[key] for key in keys], [for_patterns for _, _, for_patterns in chosen], keys)


def errors(connection: Connection, scope: str, tasks: list[str], tools: list[str]) -> list[reading.Row]:
    return reading.rows(connection, _sql("errors"), {"scope": scope, "tasks": tasks, "tools": tools})


def _sql(name: str) -> str:
    return resources.read(f"queries/learning/{name}.sql")
