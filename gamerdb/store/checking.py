"""Verifying a memory file."""

from pathlib import Path

import duckdb

from gamerdb.errors import InputError, StoreError
from gamerdb.records import LARGEST_NUMBER
from gamerdb.redaction import Redactor
from gamerdb.settings import settings_from
from gamerdb.store import reading
from gamerdb.store.engine import Connection, sql
from gamerdb.store.entries import Entry
from gamerdb.store.file import MemoryFile
from gamerdb.store.rows import format_1_key, to_rows
from gamerdb.text import quote

_ORPHANS = "Steps of no episode"


def check(file: MemoryFile) -> list[str]:
    """What is wrong with the file. Every row is read, so DuckDB verifies the checksum of every block in use."""
    problems = []
    try:
        Redactor(settings_from(file.settings()).redact)
    except InputError as error:
        problems.append(str(error))
    with file.scratch("copy") as (_, folder), file.snapshot(folder) as connection:
        try:
            problems += _broken_rules(connection) or _altered_episodes(connection)
        except (duckdb.Error, StoreError) as error:
            problems.append(f"The file is damaged: {error}")
    return problems


def require_sound(connection: Connection, path: Path) -> None:
    """Keep half episodes from spreading: in a new file they would pass for whole ones."""
    if problems := [problem for problem in _broken_rules(connection) if not problem.startswith(_ORPHANS)]:
        raise StoreError(f"{path} is damaged. {' '.join(problems)}")


def _broken_rules(connection: Connection) -> list[str]:
    (counts,) = reading.rows(connection, sql("check"))
    remedies = {
        _ORPHANS: " `gamerdb export` writes a sound file without them.",
        "Episodes with missing or extra steps": f" `gamerdb forget --episode {counts.pop('incomplete')}` removes one.",
    }
    return [f"{rule}: {number:,}.{remedies.get(rule, '')}" for rule, number in counts.items() if number]


def _altered_episodes(connection: Connection) -> list[str]:
    digests = dict(connection.execute("SELECT key, digest FROM file.episodes").fetchall())
    altered = []
    for places in reading.batches(connection):
        entries = reading.entries(connection, places)
        for entry, digest in zip(entries, to_rows(entries, None).episodes["digest"].tolist(), strict=True):
            if digests[entry.key] != digest and not _is_as_migrated(entry, digests[entry.key]):
                altered.append(entry)
    if not altered:
        return []
    first = altered[0].run
    return [
        f"Episodes changed by another program: {len(altered):,}, such as {quote(first.id or '')} "
        f"of task {quote(first.task)}. `gamerdb export` writes a sound file that keeps the changes."
    ]


def _is_as_migrated(entry: Entry, digest: int) -> bool:
    """A migrated episode has its old key as its digest, which does not fit if a number was brought to the limit."""
    numbers = [entry.run.score, *(step.reward for step in entry.run.steps)]
    return entry.legacy and (format_1_key(entry.run) == digest or LARGEST_NUMBER in map(abs, filter(None, numbers)))
