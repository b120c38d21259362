"""OpenCode: what `opencode export` writes, and the database that holds all its sessions."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

from gamerdb.errors import LogError
from gamerdb.formats.events import Call, Event, Result, Said, Unread
from gamerdb.formats.fields import dig, digest, first, name_of
from gamerdb.formats.log import Format, Json, Log, NotALogError, Record
from gamerdb.formats.sessions import END_OF_TURN, Session, episodes_of
from gamerdb.formats.unread import seems_call
from gamerdb.records import Trajectory
from gamerdb.text import from_json

_TABLES = {"session", "message", "part"}
_MESSAGES = """
    SELECT message.id, message.data, part.data FROM message LEFT JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""


def _events(message: Json) -> Iterator[Event]:
    info = message["info"]
    if info.get("summary") is True:  # Written at compaction, for the model alone.
        return
    # A fork gives its messages new ids, and keeps their times.
    created = dig(info, "time", "created")
    parts = [part for part in message["parts"] if not (part.get("synthetic") or part.get("ignored"))]
    for part in parts:
        if part["type"] == "text":
            yield Said(info["role"], str(part["text"]), final=False, id=created and digest(created, part["text"]))
        elif part["type"] == "tool":
            yield from _call(part)
        elif seems_call(part):
            yield Unread()
    if info["role"] == "assistant" and info.get("finish") not in (None, "tool-calls"):
        yield END_OF_TURN


def _call(part: Json) -> Iterator[Event]:
    state, name = part["state"], name_of(part.get("callID"))
    yield Call(str(part["tool"]), state.get("input"), name)
    if state["status"] in ("completed", "error"):
        content = first(state, "output", "error") or ""
        yield Result(content, name, state["status"] == "error", exit_code=dig(state, "metadata", "exit"))


def _read(record: Json, log: Log) -> Iterator[Trajectory]:
    info = record["info"]
    session = Session("opencode", name_of(info["id"]))
    session.cwd = info.get("directory")
    session.facts.add(dig(info, "time", "created"))
    undone = dig(info, "revert", "messageID")
    for message in takewhile(lambda each: not undone or each["info"].get("id") != undone, record["messages"]):
        session.events += _events(message)
        session.facts.add_from(message["info"])
    return episodes_of([session], log)


def database_records(path: Path, takes_folder: Callable[[object], bool] = lambda _: True) -> Iterator[Record]:
    """Each session of `opencode.db`, as its export. The tables with accounts and keys are never read."""
    # Without `immutable`, reading a closed database would leave two new files beside it.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if not tables >= _TABLES:
                raise NotALogError("this SQLite database is not OpenCode's. Export its table as CSV or JSON Lines")
            sessions = database.execute("SELECT id, directory, time_created, revert FROM session ORDER BY 3, 1")
            for name, folder, created, revert in sessions.fetchall():
                if not takes_folder(folder):
                    continue
                info = {"id": name, "directory": folder, "time": {"created": created}, "revert": from_json(revert)}
                messages = list(_messages(database.execute(_MESSAGES, [name])))
                yield Record({"info": info, "messages": messages}, label=f"session {name}")
    except sqlite3.Error as error:
        raise NotALogError(f"not a readable database of OpenCode: {error}") from None


def _messages(rows: Iterator[Any]) -> Iterator[Json]:
    for (name, data), group in groupby(rows, lambda row: row[:2]):
        if not isinstance(info := from_json(data), dict):
            raise LogError(f"the message {name} is not valid JSON")
        yield {"info": info | {"id": name}, "parts": [from_json(part) for _, _, part in group if part]}


def _recognises(record: Json) -> bool:
    messages = record.get("messages")
    return (
        isinstance(messages, list)
        and bool(dig(record, "info", "id"))
        and all("parts" in each and "info" in each for each in messages[:1])
    )


OPENCODE = Format("opencode", _recognises, _read)
