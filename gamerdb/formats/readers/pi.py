"""The sessions of pi, and of OpenClaw, which is built on it."""

import re
from collections.abc import Iterator

from gamerdb.formats.events import Event, Result, Said
from gamerdb.formats.fields import dig, digest, name_of
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.messages import events
from gamerdb.formats.prompts import without_recalled
from gamerdb.formats.sessions import Node, Tree, episodes_of
from gamerdb.records import Trajectory

_NOT_THE_AGENTS = ("bashExecution", "custom", "hookMessage", "branchSummary", "compactionSummary")
# OpenClaw opens a message with who sent it and when.
_ENVELOPE = re.compile(
    r"(?:[\w ]+ \(untrusted[\w, ]*\):\s*```json\n.*?\n```\s*)*(?:\[[^\]\n]{0,80}\d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\] )?",
    re.S,
)


def _events(entry: Json) -> Iterator[Event]:
    message = entry["message"]
    # Of a reply that was cut off, pi runs no call.
    if message.get("role") in _NOT_THE_AGENTS or message.get("stopReason") in ("aborted", "error"):
        return
    for event in events(message):
        if isinstance(event, Result):
            yield event._replace(exit_code=dig(message, "details", "exitCode"))
        elif not isinstance(event, Said):
            yield event
        elif event.role == "user":
            yield Said("user", _ENVELOPE.sub("", without_recalled(event.text), count=1))
        else:  # An entry's id is only eight digits long.
            yield event._replace(id=entry.get("id") and digest(entry["id"], entry.get("timestamp")))


def _is_header(record: Json) -> bool:
    return record.get("type") == "session" and {"id", "cwd"} <= record.keys()


def _read(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    trees = [Tree("pi")]
    for record in records:
        with log.reading(record):
            entry = record.value
            if _is_header(entry):
                trees.append(Tree("pi", name_of(entry["id"])))
                trees[-1].cwd = entry["cwd"]
                trees[-1].facts.add(entry.get("timestamp"))
                continue
            is_turn = bool(dig(entry, "message", "role"))
            is_prompt = is_turn and "parentId" in entry and entry["message"].get("role") == "user"
            node = Node(name_of(entry.get("id")), name_of(entry.get("parentId")), is_turn, is_prompt)
            trees[-1].grow(node, _events(entry) if is_turn else ())
            trees[-1].facts.add_from(entry.get("message"))
    return episodes_of(trees, log)


PI = Format(
    "pi", lambda record: _is_header(record) or ("parentId" in record and dig(record, "message", "role")), read_all=_read
)
