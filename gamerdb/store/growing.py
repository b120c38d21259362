"""Storing a live run after each of its steps, at the cost of what is new."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

from msgspec.structs import replace

from gamerdb.errors import GamerError
from gamerdb.records import Step, Trajectory
from gamerdb.redaction import Redactor
from gamerdb.store import backlog, identity, reading, rewriting, writing
from gamerdb.store.engine import Connection
from gamerdb.store.entries import LIVE, Entry, entry_of
from gamerdb.store.file import MemoryFile
from gamerdb.store.recording import EpisodeWriter
from gamerdb.store.rows import Rows, lone_key, redacted, to_rows

Prepare = Callable[[Trajectory, dict[str, object]], tuple[Trajectory, Redactor]]
"""Checks and labels a run under the file's settings, and gives the redactor for it."""


class Recording:
    """Made by `Memory.recording`."""

    def __init__(self, file: MemoryFile, prepare: Prepare) -> None:
        self._file = file
        self._prepare = prepare
        self._latest = Trajectory()
        self._given: tuple[Step, ...] = ()
        self._clean = Trajectory()
        """`_given`, redacted."""
        self._left: tuple[Entry, int] | None = None
        """The episode as this recording last stored it, and its digest."""

    def update(self, run: Trajectory) -> None:
        """Have this state of the run stored in the place of the last one. It returns at once, and faults are logged."""
        self._latest = run
        backlog.defer(self._file.path, self, _write_together)

    def _redact(self, settings: dict[str, object]) -> None:
        run = self._latest
        kept = writing.steps_in_common(run.steps, self._given)
        new, self._redactor = self._prepare(replace(run, steps=run.steps[kept:]), settings)
        new = redacted(replace(new, task=new.task or new.goal or ""), self._redactor)
        self._given, self._clean = run.steps, replace(new, steps=self._clean.steps[:kept] + new.steps)

    def _write(self, file: MemoryFile, connection: Connection) -> Rows | None:
        """Gives the rows of an episode that is new to the file."""
        run, left, self._left = self._clean, self._left, None
        sought = left[0].run if left else run
        key = lone_key(sought)
        found = connection.execute(writing.parsed(connection, "digest"), {"task": sought.task, "key": key}).fetchall()
        places = {key: found[0][0]} if found else {}
        old: Entry | None
        if left and found and found[0][1] == left[1]:
            old = left[0]
        else:
            old = next(iter(reading.entries(connection, places)), None)
            if old is None or not _is_same_run(run, old):
                return self._add(file, connection)
            if len(_settled(old.run).steps) > len(_settled(run).steps):  # Another process has taken it further.
                return None
        parts = ("task", "goal", "observation", "steps", "input_tokens", "output_tokens")
        entry = replace(old, run=replace(old.run, **{name: getattr(run, name) for name in parts}), key=None)
        self._left = entry, writing.revise(connection, entry, old, places).episodes["digest"].item(0)
        return None

    def _add(self, file: MemoryFile, connection: Connection) -> Rows | None:
        entry = entry_of(self._clean, LIVE)
        rows = to_rows([entry], None)
        if EpisodeWriter(file, self._redactor, has_new_id=False, is_attempt=False).write(connection, entry, rows):
            return None
        self._left = entry, rows.episodes["digest"].item(0)
        return rows


def _write_together(recordings: Sequence[Recording]) -> None:
    file = recordings[-1]._file
    with ExitStack() as stack:
        if file.closed:  # A run may outlive its Memory.
            file = stack.enter_context(closing(MemoryFile(file.path, file.timeout)))
        settings, sound = file.settings(), []
        for recording in recordings:
            try:
                recording._redact(settings)
                sound.append(recording)
            except GamerError as error:
                backlog.log_loss(error)
        with file.writing(is_one_of_many=True) as connection:
            added = [recording._write(file, connection) for recording in sound]
            needs_purge = rewriting.purge_is_due(connection)
        if needs_purge:
            rewriting.purge(file)
        elif any(rows and rewriting.is_due(rows.episodes) for rows in added):
            rewriting.tidy(file)


def _is_same_run(run: Trajectory, stored: Entry) -> bool:
    one, other = _settled(run), _settled(stored.run)
    is_plain = stored.source == LIVE and not any(step.id for step in stored.run.steps)
    return is_plain and (identity.extends(one, other) or identity.extends(other, one))


def _settled(run: Trajectory) -> Trajectory:
    """Without the last calls that have no result, since they may yet turn out never to have run."""
    end = len(run.steps)
    while end and run.steps[end - 1].observation is None:
        end -= 1
    return replace(run, steps=run.steps[:end])
