"""Reading a value out of text. Text is often JSON inside JSON, so quotes and line breaks may come with backslashes."""

import re
from functools import cache
from typing import NamedTuple

Span = tuple[int, int]
MARK = "[redacted]"

# These parts mean the same to RE2 and to `re`.
QUOTE = r"""(?:\\*["'`])"""
BLANK = r"(?:[ \t]|\\+t)"
BREAK = r"(?:\r?\n|(?:\\+r)?\\+n)"
CONTINUED = r"(?:\\\r?\n|(?:\\\\\\){1,4}(?:r\\+)?n)"
"""A backslash that ends a line. JSON spells it with three backslashes, and each further level doubles them."""
MARGIN = rf"(?:[ \t]*(?:[\w-]*[./][\w./-]*[:-])?\d{{1,6}}(?:[:|→\t-]|\\+t|\\+u2192| )|[+>#-])?{BLANK}*"
"""What `cat -n`, `grep -n`, a diff or a comment puts before a line."""

_JUDGED = 256
"""A bare value is judged by this many characters, so that refusing one takes bounded time."""
_LONGEST_QUOTED = 4096
_OPENING = r"""(?:[bBrRuUfFN@$]|br|rb)?(\\{0,15})(["'`])(?:\1\2\1\2)?"""
_NEXT_FIELD = r"[&;,][\w. -]{1,40}[=:]|&&|&amp;|</"
_CLOSING_MARKS = r"""[,;)}\]]{1,9}[.:]?\)?(?:[\s"'`\\]|$)"""
_BARE = rf"""(?:\w++|(?!{_NEXT_FIELD}|{_CLOSING_MARKS})[^\s"'`\\]|(?<=\w)'(?=\w)|\\++(?![nrt"'\s]|$))++"""


class Value(NamedTuple):
    text: str
    start: int
    quoted: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def part(self, offset: int) -> "Value":
        return Value(self.text[offset:], self.start + offset, self.quoted)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use, since most processes never meet most rules."""
    return re.compile(pattern)


def before(text: str, position: int, pattern: str, reach: int = 48) -> re.Match[str] | None:
    """The match of `pattern` that ends at `position`."""
    return compiled(rf"(?:{pattern})\Z").search(text, max(position - reach, 0), position)


def value_at(text: str, position: int) -> Value:
    """The quoted or bare value that begins at `position`. Its text is empty where there is none."""
    opening = compiled(_OPENING).match(text, position)
    if not opening:
        return _bare(text, position, quoted=False)
    end = _closing_quote(text, opening.end(), opening[2], len(opening[1]))
    if end is None:
        return _bare(text, opening.end(), quoted=True)
    return Value(text[opening.end() : end], opening.end(), quoted=True)


def span_of(text: str, value: Value) -> Span:
    """Where `value` lies, with the part of a long one that was not judged."""
    if len(value.text) == _JUDGED and (whole := compiled(_BARE).match(text, value.start)):
        return value.start, max(whole.end(), value.end)
    return value.start, value.end


def _bare(text: str, position: int, *, quoted: bool) -> Value:
    """Up to the next space or field, less the punctuation that closes what is around it."""
    # Twice as much is read, so that the end of what is read is not taken for the end of the text.
    match = compiled(_BARE).match(text, position, position + 2 * _JUDGED)
    return Value(match[0][:_JUDGED] if match else "", position, quoted)


def _closing_quote(text: str, start: int, quote: str, escapes: int) -> int | None:
    """Each level of JSON doubles the backslashes, so a string that \\" opens is closed by \\" and not by \\\\\\"."""
    for stop in compiled(rf"(?<!\\)(\\*+)([{quote}\n]|(?<=\\)n)").finditer(text, start, start + _LONGEST_QUOTED):
        backslashes, character = len(stop[1]), stop[2]
        if character == quote and backslashes % (2 * escapes + 2) == escapes:
            return stop.end(1) - escapes
        if character == "\n" or backslashes <= escapes or (character == "n" and quote != '"'):
            break
    return None
