"""The ways to give a name a value: in code, settings, markup, SQL, flags and prose."""

from collections.abc import Callable
from typing import NamedTuple

from gamerdb.redaction.names import is_password, names_a_secret
from gamerdb.redaction.plain_uses import is_code, is_prose, is_small_number
from gamerdb.redaction.syntax import (
    BLANK,
    BREAK,
    CONTINUED,
    MARGIN,
    QUOTE,
    Value,
    before,
    compiled,
    value_at,
)
from gamerdb.redaction.values import Needs, is_secret

_CLOSED = rf"(?:{QUOTE}\]?|\[\d*\]|\*\*)?"
"""What can end a name: a quote, an index or Markdown's bold."""
SIGN = rf"{_CLOSED}{BLANK}*(?:[=!]==?|=>|[:?]?=|:-?|<-)(?:\*\* )?{BLANK}*"
_TYPE = r"(?:: ?(?:&(?:'static )?)?[\w.]{1,40}(?:\[[^=\n]{0,80}\])?(?: ?\| ?\w{1,40}){0,4}| string) ?= ?"
"""An annotation, in Python, TypeScript, Rust or Go."""
_WRAPPER = rf"(?:Secret(?:Str|Bytes)?|String::from|Some)\(|\((?:{BREAK}{MARGIN})?"
_ON_THE_NEXT_LINE = rf"(?:[|>][+-]?{BREAK}|{CONTINUED}){MARGIN}"
NAME_FIELD = rf"(?i:name|key|id|type|selector|field|variable){QUOTE}?(?: ?[:=] ?|[> ]){QUOTE}?[\w#/.-]*"
_VALUE_FIELD = (
    rf"{QUOTE}?(?:,| \{{)?(?:{BREAK}{MARGIN}|{BLANK})*"
    rf"{QUOTE}?(?:--|Parameter)?(?i:value|text|default){QUOTE}?(?: ?[:=] ?| )"
    rf"|</key>(?:{BREAK}{MARGIN})?<string>"
)
"""What leads from a field that holds the name to the field that holds the value."""
_TAKES_A_SECRET = r"(?i)(?:^|\.)(?:set|with|check|make)[^.]*$|\.(?:password|apikey)$"
_SETTERS = r"(?i:(?:set|put|get|add|define|fill|type)\w*|env)\(\\*[\"'`]#?"
SETTING_COMMANDS = r"(?:ENV|ARG|setx|setenv|set -\w+|config|configure set|login \S+) +(?:\S*:)?"
"""These take a name, a space and a value. The last is a line of .netrc."""
_LINK = r"(?i:(?:(?:for|of) [^\n=]{1,40}?(?: is| was| to| =|:)|is|was|to|\(\w+\):|\|):? +)"
_NOT_A_WORD = r"[\w.-]+(?:=[^=]|[:\]])|[a-z.]{2,}/|[^\w+]|[\w.+-]+@[\w-]+\."
"""In a sentence: a setting, a path, a link or an e-mail address."""
REDIS_SETTINGS = ("requirepass", "masterauth")


class Name(NamedTuple):
    text: str
    start: int
    end: int
    needs: Needs


Reader = Callable[[str, Name, int], Value | None]
"""Given the text, a name and the end of what joins them, the value if it is a secret."""


def _assigned(text: str, name: Name, position: int) -> Value | None:
    """PASSWORD=x, "password": "x", password := "x", password: str = "x", password == "x"."""
    sign = text[name.end : position]
    if typed := compiled(_TYPE).match(text, name.end):
        annotated = value_at(text, typed.end())
        if annotated.quoted:
            return _checked(annotated, name.needs)
    if wrapper := compiled(_WRAPPER).match(text, position):
        wrapped = value_at(text, wrapper.end())
        return _checked(wrapped, name.needs) if wrapped.quoted else None
    if below := compiled(_ON_THE_NEXT_LINE).match(text, position):
        position = below.end()
    value = value_at(text, position)
    if is_code(text, name.start, sign, value) or is_prose(text, name.start, sign, value):
        return None
    if _is_count(name, value):
        return None
    if sign == ":" and not value.quoted:
        # grep's /etc/passwd:root, or an id such as password:reset.
        return None if before(text, name.start, "[/:]") else _checked(value, max(name.needs, Needs.MIXTURE))
    return _checked(_with_further_words(text, name, value), name.needs)


def _with_further_words(text: str, name: Name, value: Value) -> Value:
    """A passphrase, or an app password in four groups, goes on past a space even without quotes."""
    pattern = r"[a-z]+(?: [a-z]+){1,24}" if "phrase" in name.text.lower() else r"[a-z]{4}(?: [a-z]{4}){3}"
    longer = compiled(rf"{pattern}(?=[\n\r\\\")]|$)").match(text, value.start, value.start + 256)
    return Value(longer[0], value.start, quoted=True) if longer and not value.quoted else value


def _after_a_space(text: str, name: Name, position: int) -> Value | None:
    """--password x, ENV PASSWORD x, aws configure set aws_secret_access_key x."""
    if below := compiled(_ON_THE_NEXT_LINE).match(text, position):
        position = below.end()
    value = value_at(text, position)
    if value.quoted and compiled(r"[\s,;:)}\]]").match(value.text):
        return None
    if name.text.startswith("-") or name.text in REDIS_SETTINGS or before(text, name.start, SETTING_COMMANDS):
        is_plain = _is_help(value) or _is_count(name, value) or is_prose(text, name.start, " ", value)
        return None if is_plain else _checked(value, name.needs)
    return _in_a_sentence(text, name, position)


def _in_a_sentence(text: str, name: Name, position: int) -> Value | None:
    """The password is x, with password x, and SQL's PASSWORD 'x'."""
    link = compiled(_LINK).match(text, position)
    value = value_at(text, link.end() if link else position)
    if value.quoted:
        is_given = name.text.isupper() or link or before(text, name.start, "(?i:with|encrypted|and) ")
        return _checked(value, name.needs if is_given else max(name.needs, Needs.MIXTURE))
    value = value._replace(text=value.text.rstrip(".?"))
    if is_code(text, name.start, " ", value) or compiled(_NOT_A_WORD).match(value.text):
        return None
    if link and value.text.isdigit() and len(value.text) >= 4 and is_password(name.text):
        return value
    return _checked(value, Needs.MIXTURE if name.needs == Needs.ANYTHING else Needs.RANDOMNESS)


def _is_help(value: Value) -> bool:
    """The next flag, or the PASSWORD in `--password PASSWORD`."""
    if value.quoted:
        return False
    is_label = bool(compiled(r"[A-Z_]+").fullmatch(value.text))
    return value.text.startswith("-") or (is_label and (names_a_secret(value.text) or value.text in ("TEXT", "VALUE")))


def _is_count(name: Name, value: Value) -> bool:
    return is_small_number(value) and not is_password(name.text)


def _in_an_element(text: str, name: Name, position: int) -> Value | None:
    """<Password>x</Password>."""
    content = compiled(r"\s*(?:<!\[CDATA\[)?([^<\s][^<\n]*?)(?:\]\]>)?\s*<\\*/").match(text, position, position + 2000)
    if not content or not before(text, name.start, r"<(?:\w+:)?"):
        return None
    return _checked(Value(content[1], content.start(1), quoted=True), name.needs)


def _in_a_value_field(text: str, name: Name, position: int) -> Value | None:
    """The name is one field and the value the next, as in Kubernetes, CloudFormation, web.config and forms."""
    if not before(text, name.start, NAME_FIELD):
        return None
    return _checked(value_at(text, position), name.needs)


def _as_an_argument(text: str, name: Name, position: int) -> Value | None:
    """set_password("x"), PASSWORD('x'), getenv("PASSWORD", "x"), ["--password", "x"]."""
    if text[position - 1] == "(":
        is_given = name.text == "PASSWORD" or compiled(_TAKES_A_SECRET).search(name.text)
    else:
        is_given = name.text.startswith("--") or before(text, name.start, _SETTERS)
    value = value_at(text, position)
    return _checked(value, name.needs) if is_given and value.quoted and not value.text.startswith("-") else None


def _checked(value: Value, needs: Needs) -> Value | None:
    return value if is_secret(value, needs) else None


JOINTS: tuple[tuple[str, Reader], ...] = (
    (_VALUE_FIELD, _in_a_value_field),
    (rf"{SIGN}| string ?= ?", _assigned),
    (r"(?: [^<>\n]*)?>", _in_an_element),
    (rf"\(|{QUOTE}, ?", _as_an_argument),
    (f"{BLANK}+", _after_a_space),
)
"""What can come between a name and its value."""
