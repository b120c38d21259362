"""What every reader works with: the options, the log being read, its records, and a format's description."""

import codecs
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from gamerdb.errors import InputError, LogError
from gamerdb.formats.fields import COLUMNS
from gamerdb.formats.labels import checked_tags
from gamerdb.records import Ending, Trajectory

Json = dict[str, Any]

TOO_DEEP = "nested too deeply: the limit is a few hundred levels"
MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)
"""What a reader raises when a record is not of the shape that its format prescribes."""


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `Memory.ingest`."""

    format: str | None = None
    """By default it is recognised from the content."""
    mapping: Mapping[str, str] | None = None
    """For a field of ours, the log's own column or dotted path."""
    outcomes: str | PathLike[str] | Mapping[str, Any] | None = None
    """Verdicts by episode id or task, or a file of them."""
    success_threshold: float | None = None
    """An episode that has a score is a success if the score is at least this."""
    skip_bad: bool = False
    """Keep the good records of a log that has bad ones."""
    task: str | None = None
    """One task name for every episode."""
    encoding: str | None = None
    """For text that is not UTF-8, UTF-16 or UTF-32."""
    scope: str | None = None
    """One scope for every episode, in place of the log's own."""
    tags: Mapping[str, str] | None = None
    """Tags for every episode, besides those of the log."""

    def labelled(self, episode: Trajectory) -> Trajectory:
        if not (self.scope or self.tags):
            return episode
        return replace(episode, scope=self.scope or episode.scope, tags={**episode.tags, **(self.tags or {})})

    def __post_init__(self) -> None:
        object.__setattr__(self, "tags", checked_tags(self.tags))
        for name, column in dict(self.mapping or {}).items():
            if name not in COLUMNS or not isinstance(column, str):
                raise InputError(f"Cannot map {name!r}. Write FIELD=COLUMN, with one of: {', '.join(COLUMNS)}.")
        if self.success_threshold is not None and not math.isfinite(self.success_threshold):
            raise InputError("The success threshold must be a finite number.")
        try:
            codecs.lookup(self.encoding or "utf-8").encode("")
        except (LookupError, TypeError, UnicodeError):
            raise InputError(f"There is no text encoding named {self.encoding!r}.") from None


class Record(NamedTuple):
    """One value of a file. Where the text could not be parsed, the value is the `LogError` that says why."""

    value: Any
    line: int | None = None
    label: str | None = None
    """Its place, where a line does not tell."""


class NotALogError(LogError):
    """A file is in no known format. In a folder, such a file is passed over."""


@dataclass
class Log:
    """One source. Its other fields are complete once `episodes` is exhausted."""

    source: str
    options: ReadOptions = field(default_factory=ReadOptions)
    path: Path | None = None
    named: bool = True
    """A file that was only found, in a folder or by a pattern, need not be a log."""
    episodes: Iterator[Trajectory] = field(default_factory=lambda: iter(()))
    format: str | None = None
    """None for a file that was passed over."""
    skipped: list[LogError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unread: int = 0
    """How many parts seem to be calls, results or messages, and were not understood."""
    has_calls: bool = False
    """A reader met calls that it understood, even if none of them ran."""
    shortcut: Callable[[str], Trajectory | None] | None = None
    """A reader's quicker way from a line of JSON to an episode. Where it gives None, the line goes the usual way."""
    decoded: Callable[[], Iterator[Trajectory] | None] | None = None
    """Gives the file's episodes, if another process has decoded them."""
    unended_line: int | None = None
    """The last row of a text table, if no line break follows it."""
    endings: dict[str | None, Ending] = field(default_factory=dict)
    """By id, the episodes of a table that may be unfinished."""
    states: dict[bytes, int] = field(default_factory=dict)
    """The `state_of` each file that what it gives depends on, from just before that was read."""

    def depends_on(self, path: Path) -> Path:
        name = os.fsencode(path.absolute())
        self.states.setdefault(name, state_of(name))
        return path

    def note(self, text: str) -> None:
        if (note := f"{self.source}: {text}") not in self.notes:
            self.notes.append(note)

    @contextmanager
    def reading(self, record: Record) -> Iterator[None]:
        """Give a failure inside the block the record's place, and raise it unless bad records are skipped."""
        try:
            yield
        except LogError as error:
            self.reject(record, error.cause)
        except MALFORMED as error:
            self.reject(record, self.explained(error))

    def explained(self, error: Exception) -> str:
        if isinstance(error, KeyError):
            return f"this {self.format} record has no {error}"
        return TOO_DEEP if isinstance(error, RecursionError) else f"not a valid {self.format} record ({error})"

    def reject(self, record: Record, cause: str) -> None:
        error = LogError(f"{record.label}: {cause}" if record.label else cause, self.source, record.line)
        if not self.options.skip_bad:
            raise error from None
        self.skipped.append(error)

    def each(self, noun: str, items: Iterable[Any], read: Callable[[Any], Trajectory]) -> list[Trajectory]:
        """Read the episodes inside one record, so that a bad one can be skipped alone."""
        episodes = []
        for number, item in enumerate(items, 1):
            with self.reading(Record(item, label=f"{noun} {number}")):
                episodes.append(read(item))
        return episodes


def state_of(path: bytes) -> int:
    """Changes when a file does, and is 0 while there is none."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return 0
    return xxh3_64_intdigest(repr((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())


ReadAll = Callable[[Iterator[Record], Log], Iterable[Trajectory]]


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Json], object]
    read_record: Callable[[Json, Log], Iterable[Trajectory]] | None = None
    """For a format whose records each hold whole episodes."""
    read_all: ReadAll | None = None
    """For a format that spreads an episode over several records."""
    is_vague: bool = False
    """Records of other formats can pass for it, so it is chosen only if the file shows no better one."""
