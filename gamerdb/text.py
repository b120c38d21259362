"""Values as text, and showing text from logs without letting it act on the terminal or the prompt around it."""

import json
import re
from collections.abc import Iterable
from typing import Any

import msgspec

# Control characters, line and paragraph separators, invisible and bidirectional marks, tags, lone surrogates.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)


def printable(text: str) -> str:
    """The text on one line, with control characters written as JSON escapes."""
    return _UNSAFE.sub(lambda match: json.dumps(match[0])[1:-1].replace("\x7f", "\\u007f"), text)


def printable_lines(text: str) -> str:
    """Like `printable`, but line feeds stay."""
    return "\n".join(map(printable, text.split("\n")))


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def quote(text: str) -> str:
    """The text as a one-line JSON string, which no content can break out of."""
    return printable(json.dumps(text, ensure_ascii=False))


def code(text: str) -> str:
    """The text on one line between backticks, which no content can break out of."""
    return f"`{printable(text).replace('`', chr(0x2CB))}`"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def nearest(name: str, names: Iterable[str]) -> list[str]:
    """The names that were most likely meant."""
    from difflib import get_close_matches

    names = list(names)
    containing = sorted((other for other in names if name.lower() in other.lower()), key=len)
    return list(dict.fromkeys([*containing[:3], *get_close_matches(name, names, cutoff=0.5)]))[:3]


def as_text(value: object) -> str | None:
    """Any value as storable text: JSON unless it is a string, and with no lone surrogate."""
    if value is None:
        return None
    return storable(value) if isinstance(value, str) else as_json(value)


def from_json(value: object) -> Any:
    """The value that a text spells in JSON, however often it was encoded. Anything else comes back as it is."""
    while isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"'):
        try:
            value = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            break
    return value


def as_json(value: object) -> str:
    try:
        return msgspec.json.encode(value, enc_hook=_plain, order="sorted").decode()
    except (TypeError, ValueError):
        return storable(str(value))


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def storable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
