"""Reading an attached memory file."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np

from gamerdb.errors import QueryError, StoreError
from gamerdb.records import Step, StoredEpisode, Trajectory
from gamerdb.store.engine import Connection, sql
from gamerdb.store.table import Table

Row = dict[str, Any]
Places = dict[int, int]
"""Episodes' keys, each with its task's key, which lets a query skip the rows of other tasks."""

_STEPS_PER_BATCH = 50_000


@dataclass(frozen=True)
class Stamp:
    """Tells whether what was derived from the file still holds."""

    memory: str
    settings: dict[str, Any]


def rows(connection: Connection, query: str, parameters: Mapping[str, Any] | None = None) -> Table:
    result = connection.execute(query, parameters)
    return Table.of([column[0] for column in result.description], result.fetchall())


def named(connection: Connection, query: str, parameters: Mapping[str, Any]) -> Table:
    """Run a file of queries/, which names the tables as a user would."""
    connection.execute("USE file")
    try:
        found = rows(connection, query, parameters)
    except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
        raise QueryError(str(error)) from None
    connection.execute("USE memory")
    return found


def stamp(connection: Connection) -> Stamp:
    episodes, keys, stored = connection.execute(sql("stamp")).fetchall()[0]
    try:
        settings = {name: json.loads(value) for name, value in stored if name != "format_version"}
    except ValueError as error:
        raise StoreError(f"The memory's settings are damaged: {error}") from error
    return Stamp(f"{episodes}-{keys}", settings)


def history_columns(connection: Connection, task: str | None = None, without: int | None = None) -> tuple[Row, Row]:
    scope = {"task": task, "without": without}
    episodes = connection.execute(sql("history_episodes"), scope).fetchnumpy()
    steps = connection.execute(sql("history_steps"), scope).fetchnumpy()
    if np.sum(episodes["steps"]) != len(steps["action"]):
        raise StoreError("The memory's episodes and steps do not agree. `gamerdb check` tells more.")
    return episodes, steps


def find(connection: Connection, task: str | None = None, episode_id: str | None = None) -> Places:
    """The episodes with this task and this id, or this key in hexadecimal."""
    return dict(connection.execute(sql("find"), {"task": task, "id": episode_id}).fetchall())


@contextmanager
def choosing(connection: Connection, places: Places) -> Iterator[None]:
    """Offer episodes to a query, as the table `chosen`."""
    connection.register(
        "chosen", {"key": np.fromiter(places, np.uint64), "task_key": np.fromiter(places.values(), np.uint64)}
    )
    yield
    connection.unregister("chosen")


def episodes(connection: Connection, places: Places) -> list[StoredEpisode]:
    steps = defaultdict(list)
    with choosing(connection, places):
        for row in connection.execute(sql("steps")).fetchall():
            steps[row[0]].append(Step(*row[1:]))
        return [
            StoredEpisode(key, source, stored_at, Trajectory(task, tuple(steps[key]), *rest), via)
            for key, source, stored_at, via, task, *rest in connection.execute(sql("episodes")).fetchall()
        ]


def batches(connection: Connection, tasks: list[str] | None = None) -> Iterator[list[StoredEpisode]]:
    """The episodes of some tasks, or of all, a few at a time."""
    for keys, task_keys in connection.execute(sql("batches"), {"tasks": tasks, "size": _STEPS_PER_BATCH}).fetchall():
        yield episodes(connection, dict(zip(keys, task_keys, strict=True)))
