"""A write that is too large for one sort goes in by ranges of tasks."""

import duckdb
import pytest

from gamerdb import Memory, Step, Trajectory
from gamerdb.store import ranges


def runs():
    """Interleaved tasks, one of which is far larger than the others."""
    for number in range(60):
        task = "large" if number % 3 == 0 else f"task {number % 13}"
        seen = "word " * 400 if task == "large" else None
        yield Trajectory(task=task, id=str(number), steps=tuple(Step(f"do {n}", seen) for n in range(number % 5)))


def held(memory):
    return {(run.task, run.id, tuple((step.action, step.observation) for step in run.steps)) for run in memory}


def assert_sorted(path):
    with duckdb.connect(path) as connection:
        for table in ("episodes", "steps"):
            order = connection.execute(f"SELECT task_key FROM {table}").fetchall()
            assert order == sorted(order)


@pytest.mark.parametrize("most_bytes", [1, 1000, 5000, 1 << 30])
def test_ingest_and_forget_keep_each_row_once_and_in_order(db, monkeypatch, most_bytes):
    monkeypatch.setattr(ranges, "_MOST_BYTES_SORTED", most_bytes)
    with Memory(db) as memory:
        assert memory.ingest(runs()).added == 60
        assert (held(memory.episodes()), memory.check()) == (held(runs()), [])
        assert_sorted(db)
        memory.forget(task="task 4")
        assert held(memory.episodes()) == held(run for run in runs() if run.task != "task 4")
        assert memory.check() == []
        assert_sorted(db)


def test_ranges_cover_every_key_and_keep_to_the_limit():
    rows = "SELECT 10 * n AS task_key, repeat('x', if(n = 3, 9000, 1000)) AS observation FROM range(7) AS t (n)"
    with duckdb.connect() as connection:
        found = ranges.task_ranges(connection, rows, most_bytes=2500, row_bytes=80)
    assert found == [(0, 19, True), (20, 29, True), (30, 39, False), (40, 59, True), (60, 2**64 - 1, True)]
