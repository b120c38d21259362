"""Noticing calls and results that no reader understood, so that a log is never misread in silence."""

import re
from collections.abc import Mapping
from typing import Any

_CALL_TYPE = re.compile(r"(?:tool|function)[-_. ]?(?:call|use|invocation|request|exec|res|return|output)", re.I)
_CALL_KEYS = frozenset(("call_id", "callID", "callId", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId"))
_CALL_LISTS = re.compile(r"(?:tool|function)s?_?(?:calls?|uses?|used|invocations?|requests?|results?)", re.IGNORECASE)
_WRITTEN_CALL = re.compile(
    r"^\s*(?:<(?:\w+:)?invoke name=|\[TOOL_CALLS\]|<\|\w*(?:tool|python_tag)|```tool_code)", re.M
)
_DEEPEST = 12


def seems_call(part: Mapping[str, Any]) -> bool:
    """Whether a block or record of an unknown kind has the marks of a call or a result."""
    named = ("name" in part or "tool" in part) and any(part.get(key) for key in ("arguments", "args"))
    return bool(named or _CALL_TYPE.search(str(part.get("type"))) or any(map(part.get, _CALL_KEYS)))


def lists_calls(part: Mapping[str, Any]) -> bool:
    return any(
        value and isinstance(value, list | dict) and _CALL_LISTS.fullmatch(str(key)) for key, value in part.items()
    )


def seems_written_call(text: str) -> bool:
    return bool(_WRITTEN_CALL.search(text))


def calls_within(value: object, depth: int = 0) -> int:
    """How many parts of a record, however deep, seem to be calls or results."""
    if isinstance(value, dict) and (seems_call(value) or lists_calls(value)):
        return 1
    if depth == _DEEPEST or not isinstance(value, dict | list):
        return 0
    return sum(calls_within(part, depth + 1) for part in (value.values() if isinstance(value, dict) else value))
