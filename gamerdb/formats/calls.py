"""Reading a tool call back from its action. Values are JSON: nothing is ever evaluated."""

import json
import re
from functools import lru_cache
from typing import Any

_CALL = re.compile(r"\s*([\w.-]+)\s*\((.*)\)\s*", re.DOTALL)
_KEYWORD = re.compile(r"\s*(\w+)\s*=\s*")
_SEPARATOR = re.compile(r"\s*(,\s*|\Z)")


@lru_cache(maxsize=4096)
def parse_call(action: str) -> tuple[str, dict[str, Any]] | None:
    """The name and arguments of `name(a=1, b="x")` or `name({"a": 1})`, and None for anything else. Read-only."""
    call = _CALL.fullmatch(action)
    try:
        return (call[1], _arguments(call[2].strip())) if call else None
    except (ValueError, RecursionError):
        return None


def _arguments(text: str) -> dict[str, Any]:
    if text.startswith("{"):
        return dict(json.loads(text))
    arguments, position = {}, 0
    while keyword := _KEYWORD.match(text, position):
        arguments[keyword[1]], end = json.JSONDecoder().raw_decode(text, keyword.end())
        if not (separator := _SEPARATOR.match(text, end)):
            break
        position = separator.end()
    if position < len(text):
        raise ValueError(text)
    return arguments
