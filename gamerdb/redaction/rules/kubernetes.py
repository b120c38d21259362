"""The data of a Kubernetes Secret, in YAML or JSON, whatever its fields are called."""

from collections.abc import Iterator

from gamerdb.redaction.rules.rule import Rule
from gamerdb.redaction.syntax import BREAK, QUOTE, Span, Value, compiled, span_of, value_at
from gamerdb.redaction.values import Needs, is_secret

_REACH = 64_000
_LINE_NUMBER = r"(?: *+\d++(?:[:→\t]|\\+t))?"
_DATA = rf"(?:(?<![\w.])|(?<=\\n))(?:data|stringData){QUOTE}?:"
_YAML_FIELD = rf"{BREAK}{_LINE_NUMBER}( ++)[\w.-]++: *+"
_JSON_FIELD = rf"(?: ?\{{|{QUOTE},)(?:\s|\\+n)*+{QUOTE}[\w.-]++{QUOTE}: ?"
_REST_OF_LINE = r"(?:(?!\\+[nr])[^\r\n]){0,200}"
_OTHER_OBJECT = rf"kind{QUOTE}?:|---(?:\n|\\n)"


def _data(text: str, start: int, end: int) -> Iterator[Span]:
    # kubectl prints the data before the kind, and people write it after.
    earliest = max(start - _REACH, 0)
    earliest = max(earliest, text.rfind("kind", earliest, start), text.rfind("apiVersion", earliest, start))
    other = compiled(f"{_OTHER_OBJECT}|apiVersion").search(text, end, end + _REACH)
    latest = other.start() if other else end + _REACH
    position = earliest
    while data := compiled(_DATA).search(text, position, latest):
        position = data.end()
        for value in _values(text, position, latest):
            _, position = span = span_of(text, value)
            if is_secret(value, Needs.ANYTHING):
                yield span


def _values(text: str, position: int, latest: int) -> Iterator[Value]:
    """Of the fields that follow, for as long as they are indented alike."""
    indent = 0
    while field := compiled(f"{_YAML_FIELD}|{_JSON_FIELD}").match(text, position, latest):
        if len(field[1] or "") < indent:
            return
        indent = len(field[1] or "")
        yield (value := value_at(text, field.end()))
        _, position = span_of(text, value)
        if indent and (rest := compiled(_REST_OF_LINE).match(text, position)):
            position = rest.end()


RULES = (Rule(rf"kind{QUOTE}?: ?{QUOTE}?Secret\b", _data),)
