"""Cutting a memory's rows into ranges of tasks that fit in RAM, and copying them in that order."""

from typing import NamedTuple

import numpy as np

from gamerdb.store.engine import Connection, sql

_ORDER = {"episodes": "task_key, key", "steps": "task_key, episode, step"}
_MOST_BYTES_SORTED = 200 << 20
"""DuckDB runs out of memory on a much larger sort, though it may spill."""
_SORTED_ROW_BYTES = 80


class TaskRange(NamedTuple):
    """Of the column `task_key`, with both ends."""

    first: int = 0
    last: int = 2**64 - 1
    fits: bool = True


def task_ranges(connection: Connection, rows: str, most_bytes: int, row_bytes: int) -> list[TaskRange]:
    """They cover every key. A row weighs `row_bytes` and its texts. A task that does not fit has a range to itself."""
    keys, counts, *texts = connection.execute(sql("task_bytes").format(rows=rows)).fetchnumpy().values()
    before = np.concatenate([[0], np.cumsum(counts * row_bytes + sum(texts))])
    ranges: list[TaskRange] = []
    start = first = 0
    while True:
        fitting = int(before.searchsorted(before[start] + most_bytes, side="right")) - 1
        end, fits = max(fitting, start + 1), fitting > start or not len(keys)
        if end >= len(keys):
            return [*ranges, TaskRange(first, fits=fits)]
        ranges.append(TaskRange(first, keys.item(end) - 1, fits))
        start, first = end, keys.item(end)


def copy_in_task_order(connection: Connection, source: str, database: str) -> None:
    """Add the rows of the queries `SOURCE_episodes` and `SOURCE_steps`, so that reading one task skips the rest."""
    for table, order in _ORDER.items():
        rows = sql(f"{source}_{table}")
        for first, last, fits in task_ranges(connection, rows, _MOST_BYTES_SORTED, _SORTED_ROW_BYTES):
            connection.execute(
                f"INSERT INTO {database}.{table} BY NAME FROM ({rows}) WHERE task_key BETWEEN {first} AND {last} "
                + (f"ORDER BY {order}" if fits else "")
            )
