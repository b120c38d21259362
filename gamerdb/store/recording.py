"""Storing one episode, as quickly as a durable write allows."""

import time

from msgspec.structs import replace

from gamerdb.errors import InputError, NotFoundError
from gamerdb.records import Trajectory, Verdict
from gamerdb.redaction import Redactor
from gamerdb.store import identity, reading, rewriting, writing
from gamerdb.store.engine import Connection
from gamerdb.store.entries import LIVE, Entry, entry_of
from gamerdb.store.file import MemoryFile
from gamerdb.store.forking import last_fork
from gamerdb.store.matching import settle
from gamerdb.store.rows import Rows, as_stored, to_rows
from gamerdb.text import quote


class EpisodeWriter:
    """Stores one live episode. Trying again, or from both sides of a fork, never stores it twice."""

    def __init__(self, file: MemoryFile, redactor: Redactor, *, has_new_id: bool, is_attempt: bool = True) -> None:
        """An attempt is a run of its own, even if an earlier one did the same. Otherwise it is any record of a run."""
        self._file = file
        self._redactor = redactor
        self._new_since = last_fork() if has_new_id else None
        self._is_attempt = is_attempt
        self._may_go_on = is_attempt and not has_new_id
        self._taken_up: Entry | None = None

    def store(self, run: Trajectory) -> None:
        entry = entry_of(run, LIVE)
        rows = to_rows([entry], self._redactor)
        # An episode may outlive its Memory, when the store failed or another thread closed it.
        file = MemoryFile(self._file.path, self._file.timeout) if self._file.closed else self._file
        with file.writing(is_one_of_many=not self._is_attempt) as connection:
            needs_purge = self.write(connection, entry, rows) and rewriting.purge_is_due(connection)
        if needs_purge:
            rewriting.purge(file)
        elif rewriting.is_due(rows.episodes):
            rewriting.tidy(file)

    def write(self, connection: Connection, entry: Entry, rows: Rows) -> bool:
        """Within a transaction. Says whether the file had episodes that it could be of."""
        is_new, self._new_since = self._new_since is last_fork(), None
        namesakes = {} if is_new else self._namesakes(connection, rows, len(entry.run.steps))
        if namesakes or rows.has_step_ids:
            self._add(connection, as_stored(entry, rows), namesakes)
        else:
            writing.append(connection, rows)
        return bool(namesakes)

    def _namesakes(self, connection: Connection, rows: Rows, steps: int) -> reading.Places:
        task, name, ran_at, stored_at = (
            rows.episodes[column].item(0) for column in ("task", "id", "ran_at", "stored_at")
        )
        sought = {
            "task": task,
            "id": name,
            "time": None if ran_at == stored_at else ran_at,
            "longer_than": steps + 1 if self._may_go_on else 0,
        }
        return dict(connection.execute(writing.parsed(connection, "namesakes"), sought).fetchall())

    def _add(self, connection: Connection, record: Entry, places: reading.Places) -> None:
        stored = reading.entries(connection, places)
        if self._may_go_on and not self._taken_up:
            self._taken_up = next((old for old in reversed(stored) if identity.goes_on(record, old)), None)
        if self._taken_up:
            record = replace(record, run=replace(record.run, time=self._taken_up.run.time))
        slots = settle([record], stored, {}, self._redactor)
        writing.share_beginnings(connection, writing.apply(connection, slots, places))


def set_outcome(file: MemoryFile, episode_id: str, verdict: Verdict, task: str | None, scope: str | None) -> None:
    """A verdict with no score leaves the score as it is, unless it takes the outcome back altogether."""
    with file.writing() as connection:
        places = reading.find(connection, task, episode_id, scope)
        entry = _only(reading.entries(connection, places), episode_id)
        run, own = entry.run, identity.logged(entry.run)
        judged = replace(
            run,
            success=verdict.success,
            score=run.score if verdict.score is None and verdict.success is not None else verdict.score,
            judged=max(time.time(), (run.judged or 0) + 1e-3),
            logged=None if own == Verdict() else own,
        )
        writing.replace_heads(connection, [replace(entry, run=judged)], places)


def _only(found: list[Entry], episode_id: str) -> Entry:
    if not found:
        raise NotFoundError(f"The memory has no episode {quote(episode_id)}.")
    if len(found) > 1:
        keys = ", ".join(f"{entry.key:016x} (task {quote(entry.run.task)})" for entry in found[:5])
        raise InputError(
            f"{len(found)} episodes have the id {quote(episode_id)}. Give its task, its scope or a key: {keys}."
        )
    return found[0]
