"""Reading an attached memory file."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb
import msgspec
import numpy as np
from msgspec.structs import replace

from gamerdb.errors import QueryError, StoreError
from gamerdb.records import Step, StoredEpisode, Trajectory
from gamerdb.store.engine import INTERNAL_SETTINGS, Connection, sql
from gamerdb.store.entries import Details, Entry, Fork
from gamerdb.store.table import Table

Row = dict[str, Any]
Places = dict[int, int]
"""Episodes' keys, each with its task's key, which lets a query skip the rows of other tasks."""

_STEPS_PER_BATCH = 50_000
_NO_DETAILS = Details()
_details = msgspec.json.Decoder(Details).decode


@dataclass(frozen=True)
class FileStamp:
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


def stamp(connection: Connection) -> FileStamp:
    episodes, keys, stored = connection.execute(sql("stamp")).fetchall()[0]
    try:
        settings = {name: json.loads(value) for name, value in stored if name not in INTERNAL_SETTINGS}
    except ValueError as error:
        raise StoreError(f"The memory's settings are damaged: {error}") from error
    return FileStamp(f"{episodes}-{keys}", settings)


def find(
    connection: Connection, task: str | None = None, episode_id: str | None = None, scope: str | None = None
) -> Places:
    """The episodes with this task, this scope and this id, or this key in hexadecimal."""
    return dict(connection.execute(sql("find"), {"task": task, "id": episode_id, "scope": scope}).fetchall())


@contextmanager
def choosing(connection: Connection, places: Places) -> Iterator[None]:
    """Offer episodes to a query, as the table `chosen`."""
    connection.register(
        "chosen", {"key": np.fromiter(places, np.uint64), "task_key": np.fromiter(places.values(), np.uint64)}
    )
    yield
    connection.unregister("chosen")


def episodes(connection: Connection, places: Places) -> list[StoredEpisode]:
    """Episodes as they are stored: a fork is without the steps that it inherits."""
    return [entry.stored() for entry in _parts(connection, places)]


def entries(connection: Connection, places: Places) -> list[Entry]:
    """Episodes as their logs gave them: a fork has its beginning."""
    found = _parts(connection, places)
    if not any(entry.fork for entry in found):
        return found
    parents = {child: (parent, task) for child, _, parent, task in connection.execute(sql("parents")).fetchall()}
    ancestors: Places = {}
    for key in places:
        while key in parents:
            key, task = parents.pop(key)
            ancestors[key] = task
    parts = {entry.key: entry for entry in [*_parts(connection, ancestors), *found]}
    return [_whole(entry, parts) for entry in found]


def batches(connection: Connection, tasks: list[str] | None = None, scope: str | None = None) -> Iterator[Places]:
    """The episodes of some tasks, or of all, a few at a time."""
    found = connection.execute(sql("batches"), {"tasks": tasks, "scope": scope, "size": _STEPS_PER_BATCH}).fetchall()
    return (dict(zip(keys, task_keys, strict=True)) for keys, task_keys in found)


def all_entries(connection: Connection, tasks: list[str] | None = None, scope: str | None = None) -> Iterator[Entry]:
    for places in batches(connection, tasks, scope):
        yield from entries(connection, places)


def staged(connection: Connection, numbers: Iterable[int]) -> list[Entry]:
    with choosing(connection, dict.fromkeys(numbers, 0)):
        steps = _steps(connection, "staged_steps")
        found = connection.execute(sql("staged_episodes")).fetchall()
    return [
        replace(_entry(steps[row[0]], *row), key=None, log=log, from_memory=from_memory, written=written)
        for log, from_memory, written, *row in found
    ]


def _parts(connection: Connection, places: Places) -> list[Entry]:
    if not places:
        return []
    with choosing(connection, places):
        steps = _steps(connection, "steps")
        return [_entry(steps[row[0]], *row) for row in connection.execute(sql("episodes")).fetchall()]


def _steps(connection: Connection, query: str) -> dict[int, list[Step]]:
    steps = defaultdict(list)
    for row in connection.execute(sql(query)).fetchall():
        steps[row[0]].append(Step(*row[1:]))
    return steps


def _entry(steps: Sequence[Step], key: int, task: str, *row: Any) -> Entry:
    *head, ran_at, tags, read, written, source, stored_at, via, inherited, parent, redactions, named, legacy, more = row
    try:
        details = _details(more) if more else _NO_DETAILS
    except msgspec.MsgspecError:
        raise _damaged() from None
    time = ran_at / 1e6 if details.timed or ran_at != stored_at else None
    run = Trajectory(task, tuple(steps), *head, time, tags, read, written, details.logged)  # type: ignore[call-arg]
    fork = Fork(parent, details.start, inherited, details.own) if inherited else None
    return Entry(run, source, stored_at, via, named, legacy, details.ending, True, None, 0, key, fork, redactions)


def _whole(entry: Entry, parts: Mapping[int | None, Entry]) -> Entry:
    line = [entry]
    while fork := line[-1].fork:
        if fork.parent not in parts or len(line) > len(parts):
            raise _damaged()
        line.append(parts[fork.parent])
    steps: tuple[Step, ...] = ()
    for part in reversed(line):
        if fork := part.fork:
            beginning = enumerate(steps[fork.start : fork.start + fork.steps])
            steps = tuple(fork.own.get(place, step) for place, step in beginning)
        steps += part.run.steps
    return replace(entry, run=replace(entry.run, steps=steps))


def _damaged() -> StoreError:
    return StoreError("The memory's episodes are damaged. `gamerdb check` tells more.")
