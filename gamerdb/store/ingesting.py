"""Storing logs: each goes in whole or not at all."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gamerdb.errors import InputError, LogError
from gamerdb.records import Note
from gamerdb.redaction import Redactor
from gamerdb.store import reading, rewriting
from gamerdb.store.checking import require_sound
from gamerdb.store.chunks import Chunks
from gamerdb.store.engine import sql, translated_errors
from gamerdb.store.entries import Entry, entry_of
from gamerdb.store.file import MemoryFile
from gamerdb.store.notes import read_notes, write_notes
from gamerdb.store.pool import Pool
from gamerdb.store.reading_ahead import read_ahead
from gamerdb.store.staged import add_staged
from gamerdb.store.unchanged import Unchanged
from gamerdb.text import quote

if TYPE_CHECKING:
    from gamerdb.formats import Log

_STEPS_PER_CHUNK = 100_000
_STEPS_PER_TRANSACTION = 1_000_000
_CHARACTERS_PER_STEP = 256  # Longer observations count as several steps.
_FAILURES_SHOWN = 20


@dataclass
class IngestReport:
    added: int = 0
    updated: int = 0
    """Episodes that replaced an earlier state of themselves."""
    already_there: int = 0
    steps: int = 0
    files: int = 0
    passed_over: int = 0
    """Files in a folder that are not logs."""
    skipped: list[LogError] = field(default_factory=list)
    failed: list[LogError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def count(self, is_log: bool, notes: list[str]) -> None:
        self.files += is_log
        self.passed_over += not is_log
        self.notes += notes


class IngestError(LogError):
    """Some logs were not stored. The others were, as `report` tells."""

    def __init__(self, report: IngestReport) -> None:
        first = report.failed[0]
        super().__init__(first.cause, first.source, first.line)
        self.args = (report,)
        self.report = report

    def __str__(self) -> str:
        lines = [str(error) for error in self.report.failed[:_FAILURES_SHOWN]]
        if more := len(self.report.failed) - len(lines):
            lines.append(f"and {more} more")
        return "\n".join(lines)


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[int, int | None], None] | None]:
    """A callback for bytes read, whose bar appears on a terminal once a run has taken a second."""
    if not shown:
        yield None
        return
    from tqdm import tqdm

    with tqdm(desc="Reading", unit="B", unit_scale=True, delay=1, leave=False, disable=None) as bar:

        def advance(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def ingest(file: MemoryFile, logs: "Iterable[Log]", redactor: Redactor) -> IngestReport:
    with _staging(file, redactor) as stage:
        report = stage.report
        for number, log in enumerate(read_ahead(_changed(logs, stage), stage.pool)):
            try:
                episodes = stage.add_all(_entries(log, number))
            except LogError as error:
                stage.drop(number)
                report.failed.append(error)
                continue
            stage.unchanged.remember(log, episodes)
            report.count(log.format is not None, log.notes)
            report.skipped += log.skipped
            if stage.steps >= _STEPS_PER_TRANSACTION:
                stage.commit()
    if report.failed:
        raise IngestError(report)
    return report


def merge(file: MemoryFile, paths: Iterable[Path], redactor: Redactor, scope: str | None) -> IngestReport:
    """Store the episodes of other memories, all or none. They are redacted anew, as those of a log are."""
    with _staging(file, redactor) as stage:
        for path in paths:
            other = MemoryFile.open(path, create=False, timeout=file.timeout)
            with closing(other), other.snapshot(stage.folder) as connection:
                require_sound(connection, other.path)
                entries, notes = reading.all_entries(connection), read_notes(connection)
                if scope is not None:
                    scopes = {row["scope"] for row in reading.rows(connection, sql("scopes"), {"scope": None})}
                    _require_one_scope(scopes | {note.scope for note in notes}, path, scope)
                    entries = (replace(entry, run=replace(entry.run, scope=scope)) for entry in entries)
                    notes = [replace(note, scope=scope) for note in notes]
                stage.add_memory(entries, notes, str(other.path))
    return stage.report


def copy(file: MemoryFile, entries: Iterable[Entry], notes: list[Note], redactor: Redactor) -> IngestReport:
    with _staging(file, redactor) as stage:
        stage.add_memory(entries, notes, None)
    return stage.report


def _changed(logs: "Iterable[Log]", stage: "_Stage") -> "Iterator[Log]":
    for log in logs:
        if read := stage.unchanged.recall(log):
            stage.report.already_there += read.episodes
            stage.report.count(read.is_log, read.notes)
        else:
            yield log


def _entries(log: "Log", number: int) -> Iterator[Entry]:
    written = None
    for episode in map(log.options.labelled, log.episodes):
        # Asked once the file has been opened, so that it is no older than what is read.
        written = _last_change(log.path) if written is None else written
        yield entry_of(episode, log.source, number, log.endings.get(episode.id), written)


def _last_change(path: Path | None) -> int:
    with suppress(OSError):
        if path and path.is_file():
            status = path.stat()
            # A file that was copied or unpacked over another keeps an old mtime.
            return max(status.st_mtime_ns, status.st_ctime_ns) // 1000
    return 0


def _require_one_scope(scopes: set[str], path: Path, scope: str) -> None:
    if len(scopes) > 1:
        raise InputError(
            f"{path} has {len(scopes)} scopes, which would all become {quote(scope)}. "
            "Merge it with no scope to keep them apart, or export one of them with --scope."
        )


@contextmanager
def _staging(file: MemoryFile, redactor: Redactor) -> Iterator["_Stage"]:
    with file.scratch("incoming") as (own, folder), closing(Pool()) as pool:
        stage = _Stage(own, folder, redactor, pool)
        yield stage
        stage.commit()
    if stage.purge_is_due:
        rewriting.purge(file)
    elif stage.chunks.tidying_is_due:
        rewriting.tidy(file)
    stage.unchanged.keep(file)


class _Stage:
    """Episodes that have been read and not yet stored."""

    def __init__(self, file: MemoryFile, folder: Path, redactor: Redactor, pool: Pool) -> None:
        self.folder = folder
        self.pool = pool
        self._file = file
        self._redactor = redactor
        self.report = IngestReport()
        self._entries: list[Entry] = []
        self._notes: list[Note] = []
        self.steps = self._chunk_steps = 0
        self.purge_is_due = False
        self.unchanged = Unchanged(file.path, redactor)
        with file.reading() as connection:
            connection.execute(sql("stage"))
            self.unchanged.check(connection)
        self.chunks = Chunks(file.connection, folder, redactor, pool)

    def add_all(self, entries: Iterable[Entry]) -> int:
        added = 0
        for entry in entries:
            self.add(entry)
            added += 1
        return added

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)
        steps = entry.run.steps
        characters = sum([len(step.observation) for step in steps if step.observation])
        self._chunk_steps += max(len(steps) + 1, characters // _CHARACTERS_PER_STEP)
        if self._chunk_steps >= _STEPS_PER_CHUNK:
            self._flush()

    def add_memory(self, entries: Iterable[Entry], notes: list[Note], via: str | None) -> None:
        for entry in entries:
            self.add(replace(entry, via=via, log=self.report.files, key=None, fork=None))
        self._notes += notes
        self.report.files += 1

    def drop(self, log: int) -> None:
        while self._entries and self._entries[-1].log == log:
            self._entries.pop()
        with translated_errors(self._file.path):
            self.chunks.stage()
            # Steps are stored only with their episodes.
            self._file.connection.execute("DELETE FROM staged_episodes WHERE log = $1", [log])

    def commit(self) -> None:
        self._flush()
        with translated_errors(self._file.path):
            self.chunks.stage()
            staged = self._file.connection.execute("SELECT count(*) FROM staged_episodes").fetchall()[0][0]
        if not staged and not self._notes:
            return
        with self._file.writing() as connection:
            self.unchanged.check(connection)
            added = add_staged(connection, self._redactor)
            self.unchanged.check(connection, is_own_change=True)
            if self._notes:
                write_notes(connection, self._notes, self._redactor)
            self.purge_is_due = rewriting.purge_is_due(connection)
            connection.execute(sql("stage"))
        self.report.added += added.new
        self.report.updated += added.updated
        self.report.already_there += staged - added.new - added.updated
        self.report.steps += added.steps
        self.steps = 0
        self.chunks.clear()

    def _flush(self) -> None:
        if self._entries:
            with translated_errors(self._file.path):
                self.chunks.add(self._entries, is_full=self._chunk_steps >= _STEPS_PER_CHUNK)
        self.steps += self._chunk_steps
        self._entries, self._chunk_steps = [], 0
