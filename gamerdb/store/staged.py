"""Bringing many episodes into the file at once, by way of temporary tables."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gamerdb.redaction import Redactor
from gamerdb.redaction.syntax import MARK
from gamerdb.store import reading
from gamerdb.store.engine import Connection, literal, sql
from gamerdb.store.likeness import hidden_by
from gamerdb.store.matching import Slot, settle
from gamerdb.store.ranges import copy_in_task_order
from gamerdb.store.rows import Columns, Rows
from gamerdb.store.writing import apply, insert, share_beginnings

_STEPS_PER_BATCH = 100_000


@dataclass
class Added:
    new: int = 0
    updated: int = 0
    steps: int = 0


def stage_episodes(connection: Connection, rows: Rows, first_row: int) -> None:
    numbers = np.arange(len(rows.places)) + first_row
    insert(connection, "staged_episodes", "incoming_episodes", rows.episodes | {"row": numbers})


def steps_to_stage(rows: Rows, first_row: int) -> Columns:
    """Without the columns that are all NULL, since DuckDB reads those as slowly as texts."""
    steps = rows.steps | {"row": rows.steps["row"] + first_row}
    if not rows.has_step_ids:
        del steps["id"], steps["mark"]
    if set(steps["message"].tolist()) == {None}:
        del steps["message"]
    return steps


def stage_steps(connection: Connection, steps: Columns, has_ids: bool) -> None:
    """From `steps_to_stage`."""
    insert(connection, "held_steps", "incoming_steps" if has_ids else "incoming", steps)


def stage_step_files(connection: Connection, paths: list[Path]) -> None:
    """Parquet files of `steps_to_stage` are read where they are, so they must stay until their steps are stored."""
    files = ", ".join(map(literal, paths))
    connection.execute(sql("stage_files").format(files=files))


def add_staged(connection: Connection, redactor: Redactor) -> Added:
    """Store the staged episodes. Those that can be of no other record's run never leave DuckDB."""
    added = Added(steps=-_stored_steps(connection))
    connection.execute(sql("fresh"))
    changed: list[int] = []
    options = {"size": _STEPS_PER_BATCH, "crossing": _crossing_tasks(connection, redactor)}
    for numbers, stored in connection.execute(sql("candidates"), options).fetchall():
        places = {key: task for key, task, _ in stored}
        held = {key: logs for key, _, logs in stored}
        slots = settle(reading.staged(connection, numbers), reading.entries(connection, places), held, redactor)
        changed += apply(connection, slots, places)
        added.new += sum(slot.stored is None for slot in slots)
        added.updated += sum(map(_is_updated, slots))
        with reading.choosing(connection, dict.fromkeys(numbers, 0)):
            connection.execute("DELETE FROM fresh WHERE row IN (SELECT key FROM chosen)")
    copy_in_task_order(connection, "fresh", "file")
    fresh = connection.execute("SELECT key, first_mark > 0 AS marked FROM staged_episodes SEMI JOIN fresh USING (row)")
    columns = fresh.fetchnumpy()
    share_beginnings(connection, [*changed, *columns["key"][np.ma.filled(columns["marked"], False)].tolist()])
    added.new += len(columns["key"])
    added.steps += _stored_steps(connection)
    return added


def _crossing_tasks(connection: Connection, redactor: Redactor) -> list[int]:
    """The keys of the tasks, new and stored, among which another reading may have moved a run."""
    has_legacy, has_redacted = connection.execute(sql("may_cross")).fetchall()[0]
    moved = [key for (key,) in connection.execute(sql("moved_tasks")).fetchall()] if has_legacy else []
    if not has_redacted:
        return moved
    found = connection.execute(sql("redacted_tasks")).fetchall()
    keys = {task: key for task, key, _ in found}
    new, old = ([task for task, _, is_new in found if is_new == side] for side in (True, False))
    pairs = list(hidden_by([task for task in keys if MARK in task], new))
    if hidden := {task for task in new if MARK in task}:
        pairs += hidden_by(hidden, old)
        pairs += [
            (now, task) for task, now in zip(old, redactor.texts(old), strict=True) if now != task and now in hidden
        ]
    return moved + [keys[task] for pair in pairs for task in pair]


def _is_updated(slot: Slot) -> bool:
    if slot.stored is None or slot.entry is slot.stored:
        return False
    return replace(slot.entry.run, judged=None, logged=None) != replace(slot.stored.run, judged=None, logged=None)


def _stored_steps(connection: Connection) -> int:
    return int(connection.execute("SELECT count(*) FROM file.steps").fetchall()[0][0])
