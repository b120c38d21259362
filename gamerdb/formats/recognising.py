"""Telling a log's format from its records, and taking them out of the lists and objects that only wrap them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from gamerdb.errors import LogError
from gamerdb.formats.containers import MAPPING_HINT
from gamerdb.formats.fields import listed_keys, pick, shown
from gamerdb.formats.log import Format, Json, Log, NotALogError, Record
from gamerdb.formats.messages import is_message
from gamerdb.formats.registry import format_named, format_of
from gamerdb.text import from_json

RECOGNISED_WITHIN = 200
_MESSAGES_CHECKED = 3
_WRAPPERS = ("episodes", "trajectories", "runs", "results", "rollouts", "traces", "data", "rows", "records")


def recognise(records: Iterator[Record], log: Log) -> tuple[Format | None, list[Record]]:
    """The format, and the records that were taken to find it. Without records there is none."""
    seen: list[Record] = []
    vague = None
    for record in islice(records, RECOGNISED_WITHIN):
        seen.append(record)
        found = _format_for(record.value, log)
        if found and not found.is_vague and (not vague or found.read_all):
            return found, seen
        vague = vague or found
    if seen and not vague:
        raise _unknown_layout(seen, log)
    return vague, seen


def follower(current: Format, log: Log, mixed: bool) -> Callable[[Record], Format]:
    """Tells each record's format. A session's file is all of one, and a record that fits none is of the last."""

    def format_of_next(record: Record) -> Format:
        nonlocal current
        own = _format_for(record.value, log) if mixed or not current.read_all else None
        if own is None or (own.is_vague and current.read_all and not current.is_vague):
            return current
        if mixed or not own.read_all:
            current = own
        return current

    return format_of_next


def unpacked(record: Record, log: Log) -> Iterable[Record]:
    """The records inside a list, or inside an object that only wraps a list. A list of messages is one record."""
    value = record.value
    if isinstance(value, dict):
        value = _wrapped_list(value, log)
    if not isinstance(value, list | tuple):
        return (record,)
    if _is_conversation(value):
        return [record._replace(value={"messages": list(value)})]
    items = ({"messages": item} if _is_conversation(item) else item for item in value)
    return (Record(item, record.line, f"record {number}") for number, item in enumerate(items, 1))


def _wrapped_list(record: Json, log: Log) -> list[Any] | None:
    lists = (items for items in map(record.get, _WRAPPERS) if isinstance(items, list) and items)
    items = next((items for items in lists if isinstance(items[0], dict)), None)
    if items and log.options.format:
        return items if format_of(items[0]) and not format_of(record) else None
    return items if items and not _format_for(record, log) else None


def _is_conversation(value: object) -> bool:
    """A session's events may begin with one that looks like a message."""
    start = value[:_MESSAGES_CHECKED] if isinstance(value, list | tuple) else ()
    if not any(map(is_message, start)):
        return False
    return all(not (found := format_of(item)) or found.is_vague for item in start)


def _format_for(value: object, log: Log) -> Format | None:
    if log.options.format and isinstance(value, dict):
        named = format_named(log.options.format)
        own = format_of(value) if named.name == "chat" else None
        return own if own and own.name in ("verifiers", "messages") else named
    if log.options.mapping and isinstance(value, dict):
        fields = pick(value, log.options.mapping)
        layout = {name: fields[name] for name in fields if name != "steps" or isinstance(from_json(fields[name]), list)}
        if "steps" in layout and (found := format_of(layout)):
            return found
        return format_of(value) or format_of(layout) or (format_named("native") if "steps" in layout else None)
    return format_of(value)


def _unknown_layout(seen: list[Record], log: Log) -> LogError:
    value, line, _ = seen[0]
    if isinstance(value, LogError):
        return LogError(value.cause, log.source, line)
    if not isinstance(value, dict):
        return NotALogError(f"a record must be an object, not {shown(value)}", log.source, line)
    return NotALogError(
        f"the layout is not known. The keys are: {listed_keys(value)}. {MAPPING_HINT}", log.source, line
    )
