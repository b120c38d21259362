"""Private keys, whole or with either end cut off, whatever stands before each line."""

from collections.abc import Iterator

from gamerdb.redaction.rules.rule import Rule
from gamerdb.redaction.syntax import BREAK, MARGIN, Span, compiled
from gamerdb.redaction.values import looks_random

_BEGIN, _END = (rf"-----? ?{edge} [A-Z\d ]*PRIVATE KEY(?: BLOCK)? ?-----?" for edge in ("BEGIN", "END"))
_PUTTY = r"Private-Lines: \d+"
_WITHOUT_ARMOUR = r"b3BlbnNzaC1rZXktdjE|MII[\w+/]{3}IBA[AD][AKJ]"
"""How OpenSSH, PKCS #1 and PKCS #8 keys begin."""
_BASE64_OF_ARMOUR = r"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI)"

_BASE64 = r"(?:[A-Za-z\d+/=]|\\++/)"
_WORD = rf"\\++[nrt]|({_BASE64}++)"
"""Escaped line breaks are passed over, or their letter would join the next line."""
_FULL_LINE = 40
_WIDEST_GAP = 200
"""Between two lines there is room for a file's name and a line number, or for the headers of an encrypted key."""
_LONGEST_KEY = 16_000


def _from_beginning(text: str, start: int, end: int) -> Iterator[Span]:
    position = end
    while line := _next_line(text, position):
        position = line[1]
    closing = compiled(f"{_END}|({_BEGIN})").search(text, position, position + _WIDEST_GAP)
    if closing and not closing[1] and _holds_key(text, end, closing.start()):
        yield start, closing.end()
    elif (last := compiled(rf"(?:{BREAK}{MARGIN}| )?({_BASE64}++)").match(text, position, position + _WIDEST_GAP)) and (
        looks_random(last[1]) or last.end() == len(text) or text.startswith(("...", "…"), last.end())
    ):
        yield start, last.end()
    elif position > end:
        yield start, position


def _next_line(text: str, position: int) -> Span | None:
    for word in compiled(_WORD).finditer(text, position, position + _WIDEST_GAP):
        if word[1] and len(word[1]) >= _FULL_LINE and "-----" not in text[position : word.start()]:
            whole = compiled(_WORD).match(text, word.start()) or word
            return whole.span()
    return None


def _from_end(text: str, start: int, end: int) -> Iterator[Span]:
    earliest = max(start - _LONGEST_KEY, 0)
    earliest = max(text.rfind("PRIVATE KEY", earliest, start), earliest)
    first = start
    for word in reversed(list(compiled(_WORD).finditer(text, earliest, start))):
        if first - word.end() > _WIDEST_GAP:
            break
        if word[1] and len(word[1]) >= 8 and looks_random(word[1]):
            first = word.start()
    if first < start:
        yield first, end


def _holds_key(text: str, start: int, end: int) -> bool:
    """Code that only mentions the two ends has nothing like base64 between them."""
    return any(len(word) >= _FULL_LINE or looks_random(word) for word in compiled(_WORD).findall(text, start, end))


RULES = (
    Rule(f"{_BEGIN}|{_PUTTY}|{_WITHOUT_ARMOUR}|{_BASE64_OF_ARMOUR}", _from_beginning),
    Rule(_END, _from_end),
)
