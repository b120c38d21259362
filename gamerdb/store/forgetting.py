"""Removing episodes, so that their bytes are in no file of the memory."""

from collections import Counter
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gamerdb.errors import InputError, NotFoundError
from gamerdb.redaction.syntax import MARK
from gamerdb.store import chats, reading, rewriting, writing
from gamerdb.store.engine import WRITE, Connection, sql
from gamerdb.store.file import MemoryFile
from gamerdb.text import as_text, nearest, quote


@dataclass(frozen=True)
class Conditions:
    """The episodes that meet every condition that is given."""

    task: str | None
    episode: str | None
    source: str | None
    before: datetime | None
    tags: Mapping[str, str]
    scope: str | None


@dataclass(frozen=True)
class Forgotten:
    episodes: int
    steps: int
    tasks: dict[str, int]
    """How many episodes of each task, the most first."""


def conditions(
    task: object, episode: object, source: object, older_than: object, tags: Mapping[str, str], scope: str | None
) -> Conditions:
    # An empty path, as an unset shell variable gives, would stand for the whole current folder.
    if source is not None and not str(source).strip():
        raise InputError("The source is empty.")
    before = None if older_than is None else _moment(older_than)
    named = None if source is None else as_text(str(source))
    return Conditions(as_text(task), as_text(episode), named, before, tags, scope)


def preview(file: MemoryFile, conditions: Conditions) -> Forgotten:
    with file.reading() as connection:
        return _choose(connection, conditions)[1]


def forget(file: MemoryFile, conditions: Conditions) -> Forgotten:
    """A fork of a forgotten episode gets back its beginning, which its own log held too."""
    with file.scratch("new") as (own, folder), own.turn(writing=True):
        with own.attached(WRITE) as connection:
            places, forgotten = _choose(connection, conditions)
            if not places:
                return forgotten
            with reading.choosing(connection, places):
                ((live_ids, scopes),) = connection.execute(sql("advised")).fetchall()
            orphans = writing.dependants(connection, places)
            whole = reading.entries(connection, orphans)
            draft = rewriting.draft(connection, folder, without=places | orphans)
        if whole:
            with closing(MemoryFile(draft, file.timeout)) as new, new.writing() as connection:
                writing.share_beginnings(connection, writing.insert_whole(connection, whole))
        chats.forget(file.path, live_ids or (), scopes)
        rewriting.replace(file.path, draft, like=file.path.stat())
    return forgotten


def _moment(age: object) -> datetime:
    with suppress(OverflowError, ValueError):
        if isinstance(age, timedelta) and age >= timedelta(0):
            age = datetime.now(UTC) - age
        if isinstance(age, datetime):
            return age.astimezone(UTC).replace(tzinfo=None)
    raise InputError(f"older_than must be a datetime, or a timedelta that reaches into the past, not {age!r}.")


def _choose(connection: Connection, given: Conditions) -> tuple[reading.Places, Forgotten]:
    if given.episode is not None and not reading.find(connection, given.task, given.episode, given.scope):
        raise NotFoundError(f"The memory has no episode {quote(given.episode)}.")
    for name, value in given.tags.items():
        _require_tag(connection, name, value, given.scope)
    values = {
        "task": given.task,
        "id": given.episode,
        "sources": None if given.source is None else _sources(connection, given.source),
        "before": given.before,
        "tags": [list(pair) for pair in given.tags.items()],
        "scope": given.scope,
    }
    chosen = connection.execute(sql("choose"), values).fetchnumpy()
    tasks = sorted(Counter(chosen["task"].tolist()).items(), key=lambda item: (-item[1], item[0]))
    places = dict(zip(chosen["key"].tolist(), chosen["task_key"].tolist(), strict=True))
    return places, Forgotten(len(places), int(sum(chosen["steps"].tolist())), dict(tasks))


def _require_tag(connection: Connection, name: str, value: str, scope: str | None) -> None:
    known = [each for (each,) in connection.execute(sql("tag_values"), {"name": name, "scope": scope}).fetchall()]
    if value not in known:
        hint = " Some of its values are redacted, and cannot be told apart." if MARK in "".join(known) else ""
        raise NotFoundError(f"The memory has no episode with the tag {quote(f'{name}={value}')}.{hint}")


def _sources(connection: Connection, given: str) -> list[str]:
    """The stored sources that a name, a file's path or a folder's path stands for."""
    known = [source for (source,) in connection.execute(sql("sources")).fetchall()]
    if given in known:
        return [given]
    path = Path(given).expanduser().resolve()
    files = [source for source in known if Path(source).is_absolute()]
    if found := [source for source in files if Path(source).resolve().is_relative_to(path)]:
        return found
    near = nearest(given, known) or sorted(known)[:3]
    hint = f" Did you mean {' or '.join(map(quote, near))}?" if near else ""
    raise NotFoundError(f"The memory has no episodes from {quote(given)}.{hint}")
