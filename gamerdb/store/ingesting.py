"""Storing logs: each goes in whole or not at all."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from gamerdb.errors import LogError
from gamerdb.records import StoredEpisode, Trajectory
from gamerdb.redaction import Redactor
from gamerdb.store import reading, rewriting, writing
from gamerdb.store.checking import require_sound
from gamerdb.store.engine import sql, translated_errors
from gamerdb.store.file import MemoryFile
from gamerdb.store.rows import Origin, to_rows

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


class IngestError(LogError):
    """Some logs were not stored. The others were, as `report` tells."""

    def __init__(self, report: IngestReport) -> None:
        first = report.failed[0]
        super().__init__(first.cause, first.source, first.line)
        self.args = (report,)
        self.report = report

    def __str__(self) -> str:
        more = len(self.report.failed) - _FAILURES_SHOWN
        return "\n".join([*map(str, self.report.failed[:_FAILURES_SHOWN]), *[f"and {more} more"] * (more > 0)])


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
        for number, log in enumerate(logs):
            origin = Origin(log.source, number)
            try:
                for episode in log.episodes:
                    stage.add(episode, origin)
            except LogError as error:
                stage.drop(origin)
                report.failed.append(error)
                continue
            report.files += log.format is not None
            report.passed_over += log.format is None
            report.skipped += log.skipped
            report.notes += log.notes
            if stage.steps >= _STEPS_PER_TRANSACTION:
                stage.commit()
    if report.failed:
        raise IngestError(report)
    return report


def merge(file: MemoryFile, paths: Iterable[Path], redactor: Redactor) -> IngestReport:
    """Store the episodes of other memories, all or none. They are keyed and redacted anew, as those of a log are."""
    with _staging(file, redactor) as stage:
        for path in paths:
            other = MemoryFile.open(path, create=False, timeout=file.timeout)
            with closing(other), other.snapshot(stage.folder) as connection:
                require_sound(connection, other.path)
                stage.add_stored(chain.from_iterable(reading.batches(connection)), str(other.path))
    return stage.report


def copy(file: MemoryFile, episodes: Iterable[StoredEpisode], redactor: Redactor) -> IngestReport:
    with _staging(file, redactor) as stage:
        stage.add_stored(episodes, None)
    return stage.report


@contextmanager
def _staging(file: MemoryFile, redactor: Redactor) -> Iterator["_Stage"]:
    with file.scratch("incoming") as (own, folder):
        stage = _Stage(own, folder, redactor)
        yield stage
        stage.commit()
    if stage.tidying_is_due:
        rewriting.tidy(file)


class _Stage:
    """Episodes that have been read and not yet stored."""

    def __init__(self, file: MemoryFile, folder: Path, redactor: Redactor) -> None:
        self.folder = folder
        self._file = file
        self._redactor = redactor
        self.report = IngestReport()
        self._episodes: list[Trajectory] = []
        self._origins: list[Origin] = []
        self._chunk_steps = 0
        self.steps = 0
        self.tidying_is_due = False
        with file.reading() as connection:
            connection.execute(sql("stage"))

    def add(self, episode: Trajectory, origin: Origin) -> None:
        self._episodes.append(episode)
        self._origins.append(origin)
        characters = sum([len(step.observation) for step in episode.steps if step.observation])
        self._chunk_steps += max(len(episode.steps) + 1, characters // _CHARACTERS_PER_STEP)
        if self._chunk_steps >= _STEPS_PER_CHUNK:
            self._flush()

    def add_stored(self, episodes: Iterable[StoredEpisode], via: str | None) -> None:
        copies: dict[int, int] = {}
        for stored in episodes:
            self.add(stored.trajectory, Origin(stored.source, self.report.files, copies, stored.stored_at, via))
        self.report.files += 1

    def drop(self, origin: Origin) -> None:
        while self._origins and self._origins[-1] is origin:
            self._origins.pop()
            self._episodes.pop()
        with translated_errors(self._file.path):
            for table in ("staged_episodes", "staged_steps"):
                self._file.connection.execute(f"DELETE FROM {table} WHERE log = $1", [origin.log])

    def commit(self) -> None:
        self._flush()
        with translated_errors(self._file.path):
            staged = self._file.connection.execute("SELECT count(*) FROM staged_episodes").fetchall()[0][0]
        if not staged:
            return
        with self._file.writing() as connection:
            added = writing.add_staged(connection)
            self.report.added += added.new
            self.report.updated += added.updated
            self.report.already_there += staged - added.new - added.updated
            self.report.steps += added.steps
            connection.execute(sql("stage"))
        self.steps = 0

    def _flush(self) -> None:
        if self._episodes:
            rows = to_rows(self._episodes, self._origins, self._redactor)
            with translated_errors(self._file.path):
                writing.stage(self._file.connection, *rows)
            self.tidying_is_due |= rewriting.is_due(rows[0])
        self.steps += self._chunk_steps
        self._episodes, self._origins, self._chunk_steps = [], [], 0
