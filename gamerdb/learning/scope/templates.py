"""An action as fixed text with values in between."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from gamerdb.formats.calls import parse_call
from gamerdb.learning.things import LINKS, THING
from gamerdb.text import as_json

_MOST_VALUES = 10
_LONGEST_TEXT = 200
_VERB = re.compile(r"(?:[\w.]+\()?\W*[\w./-]+")


class Value(NamedTuple):
    name: str
    """The argument's, or the value's number in a text action."""
    text: str
    """As the action spells it."""
    keys: tuple[str, ...] | None = None
    """For a list: the keys of its objects, or none if it holds plain values."""


class Template(NamedTuple):
    parts: tuple[str, ...]
    """One more than there are values."""
    values: tuple[Value, ...]

    def filled(self, texts: Sequence[str]) -> str:
        return "".join([part + text for part, text in zip(self.parts, (*texts, ""), strict=True)])


@lru_cache(maxsize=8192)
def template_of(action: str) -> Template:
    """`get(id="#W1")` is `get(id="#`, `W1` and `")`. In a text, the values are the things after its verb."""
    call = parse_call(action)
    pieces = list(_call_pieces(*call) if call else _text_pieces(action))
    parts, values = [""], []
    for piece in pieces:
        if isinstance(piece, Value):
            values.append(piece)
            parts.append("")
        else:
            parts[-1] += piece
    return Template(tuple(parts), tuple(values))


def is_reusable(action: str) -> bool:
    """Whether an action is small enough to recur with other values. A script or a patch is not."""
    is_call = parse_call(action) is not None
    return len(template_of(action).values) <= _MOST_VALUES and (
        is_call or (len(action) <= _LONGEST_TEXT and "\n" not in action)
    )


def spelt(value: Any) -> str:
    """A value of a result, as it would stand in a call: without quotes, or a sign that people leave out."""
    text = as_json(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text[1:-1].lstrip("#$@") if isinstance(value, str) else text


def _call_pieces(name: str, arguments: dict[str, Any]) -> Iterator[str | Value]:
    yield f"{name}("
    for number, (key, value) in enumerate(arguments.items()):
        yield f", {key}=" if number else f"{key}="
        yield from _json_pieces(key, value)
    yield ")"


def _json_pieces(name: str, value: Any) -> Iterator[str | Value]:
    if isinstance(value, dict):
        yield "{"
        for number, (key, inner) in enumerate(value.items()):
            yield f",{as_json(key)}:" if number else f"{as_json(key)}:"
            yield from _json_pieces(key, inner)
        yield "}"
    elif isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        yield "["
        yield from _json_pieces(name, value[0])
        yield "]"
    elif isinstance(value, list):
        yield Value(name, as_json(value), tuple(value[0]) if value and isinstance(value[0], dict) else ())
    elif isinstance(value, str):
        text = spelt(value)
        yield as_json(value)[: -len(text) - 1]
        yield Value(name, text)
        yield '"'
    else:
        yield Value(name, spelt(value))


def _text_pieces(action: str) -> Iterator[str | Value]:
    verb = _VERB.match(action)
    position = number = 0
    for thing in THING.finditer(action, verb.end() if verb else 0, _LONGEST_TEXT):
        if thing[0].lower() not in LINKS and not action[: thing.start()].endswith((" -", " --")):
            number += 1
            yield action[position : thing.start()]
            yield Value(str(number), thing[0])
            position = thing.end()
    yield action[position:]
