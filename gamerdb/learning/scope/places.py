"""The places at which a text or a result holds values. A place has the same name in every episode."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from gamerdb.learning.scope.templates import spelt
from gamerdb.learning.things import THING, is_numbered, kind_of, shape_of
from gamerdb.text import from_json

_LONGEST_TEXT = 1500
_LONGEST_RESULT = 20_000
_MOST_FIELDS = 400
_HAS_DIGIT = re.compile(r"\d").search


class Entry(NamedTuple):
    text: str
    value: Any = None
    """As a result in JSON has it."""
    holder: Any = None
    """The object or the list of that result which holds it."""


Places = dict[str, list[Entry]]


@lru_cache(maxsize=2048)
def text_places(where: str, text: str) -> Places:
    """The ids of a text by their shape, its numbered things by their kind, and its names by their neighbours."""
    places: Places = defaultdict(list)
    before, shape_before, end = "", "", 0
    for match in THING.finditer(text, 0, _LONGEST_TEXT):
        word, shape = match[0], shape_of(match[0])
        if shape != "a":
            if is_numbered(word):
                places[f"{where}: a {kind_of(word)}"].append(Entry(word))
            elif shape != "Aa":
                places[f"{where}: shaped {shape}"].append(Entry(word))
            if shape == shape_before == "Aa" and match.start() == end + 1:
                places[f"{where}: a first name"].append(Entry(before))
                places[f"{where}: a last name"].append(Entry(word))
            elif shape_before == "a":
                places[f"{where}: after '{before}'"].append(Entry(word))
        before, shape_before, end = word, shape, match.end()
    return dict(places)


@lru_cache(maxsize=2048)
def result_places(tool: str, text: str) -> Places:
    """The fields of a result in JSON, by their path. A result of one word is a field too."""
    if len(text) < 100 and text.split() == [text] and text[0] not in "[{":
        return {f"{tool}'s result": [Entry(spelt(text.strip('"')))]}
    result = from_json(text) if len(text) <= _LONGEST_RESULT else None
    places: Places = defaultdict(list)
    if isinstance(result, dict | list):
        for place, entry in islice(_fields(f"{tool}'s result", result, result), _MOST_FIELDS):
            places[place].append(entry)
    return dict(places)


def _fields(path: str, value: Any, holder: Any) -> Iterator[tuple[str, Entry]]:
    """Level by level, so that a long result is cut at its depths, and a deep one needs no recursion."""
    waiting = [(path, value, holder)]
    for path, value, holder in waiting:
        if isinstance(value, dict):
            for key, inner in value.items():
                if isinstance(inner, dict) and _HAS_DIGIT(key):
                    yield f"{path} keys", Entry(spelt(key), key, inner)
                    key = "*"
                waiting.append((f"{path}.{key}", inner, value))
        elif isinstance(value, list):
            if value and isinstance(value[0], dict):
                yield f"{path} whole", Entry("", value)
            waiting += [(path, inner, value) for inner in value]
        else:
            yield path, Entry(spelt(value), value, holder)
