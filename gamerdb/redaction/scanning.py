"""Finding the built-in kinds of secret. One pass looks for the leads of all rules, and a rule runs only at its own."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]

from gamerdb.redaction.rules import RULES
from gamerdb.redaction.syntax import Span, compiled

_COLOUR = r"(?:\x1b|\\\\{0,7}(?:u001[bB]|x1[bB]|033|e))\[[\d;]*[mK]"
_LEADS = [*(f"(?:{rule.behind})(?:{rule.lead})(?:{rule.ahead})" for rule in RULES), _COLOUR]
_COLOUR_NUMBER = len(RULES)


class _Line(NamedTuple):
    start: int
    """Of its first lead."""
    end: int
    rules: list[int]


def texts_with_leads(texts: list[str]) -> Iterator[tuple[str, int]]:
    """Each text that may hold a secret, and the place of its first lead."""
    block = _as_lines(texts)
    lead = _any_lead().search(block)
    if not lead:
        return
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    while lead:
        index = bisect_right(starts, lead.start()) - 1
        yield texts[index], lead.start() - starts[index]
        lead = _any_lead().search(block, starts[index + 1])


def secrets(text: str, first_lead: int = 0) -> list[Span]:
    """Where the secrets are. Spans can overlap, and come in no order."""
    data = _one_byte_each(text)
    lines = []
    for line in _lines_with_leads(data, first_lead):
        if _COLOUR_NUMBER in line.rules:
            return _between_colours(text)
        lines.append(line)
    return list(_found(text, data, lines))


def _lines_with_leads(data: bytes, position: int) -> Iterator[_Line]:
    while first := _any_lead().search(data, position):
        start = first.start()
        position = data.find(b"\n", start) + 1 or len(data)
        yield _Line(start, position, _each_lead().Match(data[start:position]) or [])


def _found(text: str, data: bytes, lines: Iterable[_Line]) -> Iterator[Span]:
    # A rule is not run again inside a secret that it has found, which keeps the time linear.
    found_until = [0] * len(RULES)
    for line in lines:
        for number in line.rules:
            if number == _COLOUR_NUMBER:
                continue
            for lead in _pattern(RULES[number].lead).finditer(data, line.start, line.end):
                start, end = lead.span()
                if start >= found_until[number]:
                    for span in RULES[number].find(text, start, end):
                        found_until[number] = max(found_until[number], span[1])
                        yield span


def _between_colours(text: str) -> list[Span]:
    """Colour codes can fall anywhere, even inside a key, so the rules read the text without them."""
    pieces = compiled(f"({_COLOUR})").split(text)
    plain, codes = pieces[::2], pieces[1::2]
    code_places = list(accumulate(map(len, plain)))
    shifts = [0, *accumulate(map(len, codes))]
    data = _one_byte_each(uncoloured := "".join(plain))
    return [
        (start + shifts[bisect_right(code_places, start)], end + shifts[bisect_right(code_places, end - 1)])
        for start, end in _found(uncoloured, data, _lines_with_leads(data, 0))
    ]


def _as_lines(texts: list[str]) -> bytes:
    if all(map(str.isascii, texts)):
        return "\n".join(texts).encode()
    # Joined first, one wide character would widen every text.
    return b"\n".join(map(_one_byte_each, texts))


def _one_byte_each(text: str) -> bytes:
    """So that a place in the bytes is the same place in the text."""
    return text.encode("ascii", "replace")


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.log_errors = False
    options.max_mem = 64 << 20
    return options


@cache
def _pattern(pattern: str) -> Any:
    return re2.compile(f"(?m){pattern}".encode(), _options())


@cache
def _any_lead() -> Any:
    return _pattern("|".join(_LEADS))


@cache
def _each_lead() -> Any:
    leads = re2.Set.SearchSet(_options())
    for lead in _LEADS:
        leads.Add(f"(?m){lead}".encode())
    leads.Compile()
    return leads
