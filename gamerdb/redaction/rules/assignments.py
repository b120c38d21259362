"""Values given to a secret's name."""

import re
import string
from collections.abc import Iterator

from gamerdb.redaction.names import LIKELY_LEAD, SURE_LEAD, needs_of
from gamerdb.redaction.rules.rule import Rule
from gamerdb.redaction.rules.spellings import JOINTS, NAME_FIELD, REDIS_SETTINGS, SETTING_COMMANDS, SIGN, Name
from gamerdb.redaction.syntax import (
    BLANK,
    MARK,
    QUOTE,
    Span,
    before,
    compiled,
    span_of,
    value_at,
)
from gamerdb.redaction.values import Needs, is_secret

_LONGEST_NAME = 80
_LONGEST_JOINT = 200
_WORD_CHARACTERS = f"{string.ascii_letters}{string.digits}_-"


def _find(text: str, start: int, end: int) -> Iterator[Span]:
    left = text[max(start - _LONGEST_NAME, 0) : start]
    start -= len(left) - len(left.rstrip(_WORD_CHARACTERS + "."))
    if text[start - 1 : start + 1] in ("\\n", "\\t", "\\r"):
        start += 1
    right = text[end : end + _LONGEST_NAME]
    end += len(right) - len(right.lstrip(_WORD_CHARACTERS))
    if end - start > _LONGEST_NAME or (needs := needs_of(text[start:end])) is None:
        return
    name = Name(text[start:end], start, end, needs)
    if name.text.lower() == "pass" and _is_the_word_pass(text, name):
        return
    for pattern, read in JOINTS:
        joint = compiled(pattern).match(text, end, end + _LONGEST_JOINT)
        if joint and (value := read(text, name, joint.end())):
            yield span_of(text, value)
            return


def _is_the_word_pass(text: str, name: Name) -> bool:
    """A test runner's "PASS: x", "second pass: x" or "pass x"."""
    if text.startswith(":", name.end):
        return name.text == "PASS" or bool(before(text, name.start, "[a-z] "))
    return not compiled(rf"{QUOTE}| ?=|>").match(text, name.end)


def _identified(text: str, start: int, end: int) -> Iterator[Span]:
    """SQL's IDENTIFIED BY 'x'. In lower case, and without a user before it, it may be English."""
    value = value_at(text, end)
    is_sql = text[start] == "I" or before(text, start, r"""(?i:user|to) \S+ """)
    if is_secret(value, Needs.ANYTHING if value.quoted and is_sql else Needs.MIXTURE):
        yield span_of(text, value)


# The first pass stops only at a name that something like a value follows, because code is full of other mentions.
_MIXTURE = r"""[^\s"',(]*(?:\d|[@#$%^&*!]|[a-z][A-Z][a-z]?[A-Z]|[A-Z][a-z][A-Z]|[A-Za-z]{24})"""
_LITERAL = rf"[a-zA-Z@$]?r?{QUOTE}"
_NOT_REDACTED = "|".join(rf"{re.escape(MARK[:place])}[^{re.escape(letter)}]" for place, letter in enumerate(MARK))
"""RE2 cannot look ahead, so this spells out each way to differ from the mark."""
_WORD = r"""[^\s"'`(\[{]+(?:[\s"'`]|$)"""
_TO_A_VALUE_FIELD = (
    rf"""{QUOTE}?(?:,| \{{)?(?:\r?$|\\+[rn]| ?{QUOTE}?(?:--|Parameter)?(?i:value|text|default)["'\\:= ])"""
    "|</key>"
)
_TO_ANY_VALUE = "|".join(
    [
        rf"{SIGN}(?:{_LITERAL}(?:{_NOT_REDACTED})|{_WORD}|{_MIXTURE}|[(|>\\]|Secret|String|Some)",
        rf"(?::[^=\n]*| string ?)= ?{_LITERAL}",  # with a type
        r"(?: [^<>\n]*=[^<>\n]*)?>",  # in an element
        rf"(?:\(|{QUOTE}, ?){_LITERAL}",  # as an argument
        rf"{BLANK}+(?:(?:(?i:is|was|to|\(\w+\):|\|):? +)?(?:{_LITERAL}|{_MIXTURE})|(?i:for|of) )",  # in a sentence
    ]
)
_TO_A_MIXTURE = "|".join(
    [
        rf"(?:{SIGN}(?:\w+ ?= ?)?|>)(?:{_LITERAL})?{_MIXTURE}",
        rf"(?:\(|{QUOTE}, ?| (?:is:? )?){QUOTE}{_MIXTURE}",
        r" (?:is:? )?(?:[\w+/.~-]{12}|[\w-]*\d[\w-]{4})",
    ]
)
_PAST_A_TYPE_OR_A_LINE = rf": [|>]| = \(|{SIGN}(?:Secret|[\w\[\]| ]+=)"

RULES = (
    Rule(SURE_LEAD, _find, ahead=_TO_ANY_VALUE),
    Rule(SURE_LEAD, _find, ahead=BLANK, behind=rf"(?:-|{SETTING_COMMANDS})[\w.-]*"),
    Rule(LIKELY_LEAD, _find, ahead=_TO_A_MIXTURE),
    Rule(r"_KEY(?:_\w+)?", _find, ahead=_PAST_A_TYPE_OR_A_LINE),
    Rule(f"{SURE_LEAD}|{LIKELY_LEAD}", _find, ahead=_TO_A_VALUE_FIELD, behind=NAME_FIELD),
    Rule("|".join(REDIS_SETTINGS), _find, ahead=" "),
    Rule(r"(?i:identified (?:with \w+ )?by) +", _identified),
)
