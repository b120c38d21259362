"""Removing episodes, so that their bytes are in no file of the memory."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gamerdb.errors import InputError, NotFoundError
from gamerdb.store import drafts, reading, rewriting
from gamerdb.store.engine import GRAPH_SIDE_FILES, WAL_SUFFIXES, WRITE, Connection, sql
from gamerdb.store.file import MemoryFile
from gamerdb.text import as_text, nearest, quote


@dataclass(frozen=True)
class Choice:
    """The episodes that meet every condition that is given."""

    task: str | None
    episode: str | None
    source: str | None
    before: datetime | None


@dataclass(frozen=True)
class Forgotten:
    episodes: int
    steps: int
    tasks: dict[str, int]
    """How many episodes of each task, the most first."""


def choice(task: object, episode: object, source: object, older_than: object) -> Choice:
    if (task, episode, source, older_than) == (None, None, None, None):
        raise InputError("Say what to forget: a task, an episode, a source or an age.")
    # An empty path, as an unset shell variable gives, would stand for the whole current folder.
    if source is not None and not str(source).strip():
        raise InputError("The source is empty.")
    before = None if older_than is None else _moment(older_than)
    return Choice(as_text(task), as_text(episode), None if source is None else as_text(str(source)), before)


def preview(file: MemoryFile, choice: Choice) -> Forgotten:
    with file.reading() as connection:
        return _choose(connection, choice)[1]


def forget(file: MemoryFile, choice: Choice) -> Forgotten:
    with file.scratch("new") as (own, folder), own.turn(writing=True):
        with own.attached(WRITE) as connection:
            places, forgotten = _choose(connection, choice)
            if not places:
                return forgotten
            draft = rewriting.draft(connection, folder, without=places)
        replace(file.path, draft, like=file.path.stat())
    return forgotten


def replace(path: Path, draft: Path, like: os.stat_result | None = None) -> None:
    """Put a draft in a memory's place, within its turn. What came of the old file goes first, in case of a kill."""
    drafts.sweep(path)
    # A copy is made within a turn, so a workspace that is still empty will get one of the new file.
    for folder in [*drafts.workspaces(path, "graph"), *filter(drafts.is_used, drafts.workspaces(path, "copy"))]:
        drafts.remove(folder)
    for suffix in [*(f".graph{side}" for side in (".seal", "", *GRAPH_SIDE_FILES)), *WAL_SUFFIXES]:
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    drafts.install(draft, path, like)


def _moment(age: object) -> datetime:
    with suppress(OverflowError, ValueError):
        if isinstance(age, timedelta) and age >= timedelta(0):
            age = datetime.now(UTC) - age
        if isinstance(age, datetime):
            return age.astimezone(UTC).replace(tzinfo=None)
    raise InputError(f"older_than must be a datetime, or a timedelta that reaches into the past, not {age!r}.")


def _choose(connection: Connection, choice: Choice) -> tuple[reading.Places, Forgotten]:
    if choice.episode is not None and not reading.find(connection, choice.task, choice.episode):
        raise NotFoundError(f"The memory has no episode {quote(choice.episode)}.")
    sources = None if choice.source is None else _sources(connection, choice.source)
    conditions = {"task": choice.task, "id": choice.episode, "sources": sources, "before": choice.before}
    chosen = connection.execute(sql("choose"), conditions).fetchnumpy()
    tasks = sorted(Counter(chosen["task"].tolist()).items(), key=lambda item: (-item[1], item[0]))
    places = dict(zip(chosen["key"].tolist(), chosen["task_key"].tolist(), strict=True))
    return places, Forgotten(len(places), int(sum(chosen["steps"].tolist())), dict(tasks))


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
