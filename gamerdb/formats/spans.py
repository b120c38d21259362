"""A span, whichever tracer wrote it, and the calls, results and messages inside its input and output."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gamerdb.formats.blocks import read_block
from gamerdb.formats.events import Event, Result
from gamerdb.formats.fields import dig
from gamerdb.formats.labels import read_time
from gamerdb.formats.messages import events, is_message
from gamerdb.text import from_json

_MESSAGE_HOLDERS = (
    "messages",
    "contents",
    "choices",
    "candidates",
    "message",
    "input",
    "output",
    "content",
    "generations",
)
_TOOL_PREFIX = re.compile(
    r"(?:execute_tool |running tool: |tools/call |(?:tool|function)(?:[ _]call)?(?:\.|: ?))\s*(?=\S)", re.I
)
_RESULT_MARKS = {"isError", "is_error", "tool_call_id"}
_LONGEST_LITERAL = 10_000


class Span(NamedTuple):
    trace: str
    id: str | None
    parent: str | None
    start: object
    input: Any
    output: Any
    tool: str | None = None
    error: bool | None = None
    call: str | None = None
    """The id that the model gave the tool's call."""
    is_model: bool = False
    model: object = None
    usage: object = None


def start_of(span: Span) -> tuple[float, str, bool]:
    """What spans are ordered by. A float cannot tell nanoseconds apart, but their digits can."""
    return read_time(span.start, earliest=0) or 0, str(span.start), bool(span.parent)


def tool_name(span_name: str) -> str:
    """`running tool: book` is `book`."""
    return span_name[prefix.end() :] if (prefix := _TOOL_PREFIX.match(span_name)) else span_name


def names_tool(span_name: str) -> bool:
    return bool(_TOOL_PREFIX.match(span_name))


def arguments_of(span: Span) -> Any:
    """A tool's arguments without the wrapping that tracers give them."""
    given = _literal(from_json(span.input))
    if isinstance(given, dict) and given.keys() == {"input"} and isinstance(inner := _literal(given["input"]), dict):
        return inner
    if isinstance(given, dict) and isinstance(given.get("kwargs"), dict) and not given.get("args"):
        return given["kwargs"]
    return given["args"] if dig(given, "type") == "tool_call" and "args" in given else given


def result_of(span: Span) -> Result:
    """A tool's result, which may be wrapped as the message that carried it to the model."""
    output = from_json(span.output)
    message = output
    if isinstance(output, dict) and (output.get("type") == "tool" or "lc" in output):
        message = output.get("data") or output.get("kwargs") or output
    if isinstance(message, dict) and "content" in message and (len(message) == 1 or message.keys() & _RESULT_MARKS):
        failed = span.error or message.get("isError") or message.get("is_error") or message.get("status") == "error"
        return Result(message["content"], span.call or message.get("tool_call_id"), bool(failed) or None)
    return Result(output if isinstance(output, str) else span.output, span.call, span.error)


def events_within(value: Any) -> Iterator[Event]:
    """Those of every message inside a request or a response."""
    value = from_json(value)
    if is_message(value):
        yield from events(value)
    elif isinstance(value, list):
        for part in value:
            yield from events_within(part)
    elif dig(value, "type") == "tool_use":
        yield from (event for event in read_block(value) if not isinstance(event, str))
    elif isinstance(value, dict):
        yield from events_within([value[key] for key in _MESSAGE_HOLDERS if key in value])


def _literal(value: Any) -> Any:
    """LangChain traces a tool's arguments in Python's notation."""
    if isinstance(value, str) and value.startswith("{'") and len(value) < _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, MemoryError):
            return ast.literal_eval(value)
    return value
