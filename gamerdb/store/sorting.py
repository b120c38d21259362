"""Copying rows in the order of their tasks, so that reading one task skips the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamerdb.store.engine import Connection, sql

_ORDER = {"episodes": "task_key, key", "steps": "task_key, episode, step"}
_MOST_BYTES_SORTED = 200 << 20
"""DuckDB runs out of memory on a much larger sort, though it may spill."""
_BYTES_PER_ROW = 80


class _Tasks(NamedTuple):
    first: int
    last: int
    can_be_sorted: bool


def copy_in_task_order(connection: Connection, source: str, database: str) -> None:
    """Add to a database the rows of the queries `SOURCE_episodes` and `SOURCE_steps`."""
    for table, order in _ORDER.items():
        rows = sql(f"{source}_{table}")
        for first, last, can_be_sorted in _ranges(connection, rows):
            connection.execute(
                f"INSERT INTO {database}.{table} BY NAME FROM ({rows}) WHERE task_key BETWEEN {first} AND {last} "
                + (f"ORDER BY {order}" if can_be_sorted else "")
            )


def _ranges(connection: Connection, rows: str) -> Iterator[_Tasks]:
    """A task that is too large to sort has a range to itself."""
    keys, counts, *texts = connection.execute(sql("task_bytes").format(rows=rows)).fetchnumpy().values()
    before = np.concatenate([[0], np.cumsum(counts * _BYTES_PER_ROW + sum(texts))])
    start = 0
    while start < len(keys):
        fitting = int(before.searchsorted(before[start] + _MOST_BYTES_SORTED, side="right")) - 1
        end = max(fitting, start + 1)
        yield _Tasks(keys.item(start), keys.item(end - 1), can_be_sorted=fitting > start)
        start = end
