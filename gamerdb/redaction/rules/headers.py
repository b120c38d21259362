"""HTTP's credentials: Authorization with any scheme, cookies, and a user and password given as a pair."""

from collections.abc import Iterator

from gamerdb.redaction.rules.rule import Rule, value_with
from gamerdb.redaction.syntax import BLANK, QUOTE, Span, compiled, span_of, value_at
from gamerdb.redaction.values import Needs, is_secret, is_stand_in, words

_IS = rf"(?:{QUOTE}\]?{BLANK}*(?:=>|[:=,])|{BLANK}*[:=]){BLANK}*"
_OPENING = rf"(?:\[?[bfr]?{QUOTE})?"
_KNOWN_SCHEMES = words("bearer basic token apikey api-key key bot negotiate ntlm ssws")
_WORDS_ABOUT_SCHEMES = words("token tokens auth authentication header scheme credentials key and or is")
_QUOTED_FIELD = r"""\\*"[^\s"\\,;)}\]][^"\\\n]*+\\*\""""
_FIELD = rf"""[\w-]{{1,40}}=(?:{_QUOTED_FIELD}|[^\s"'`\\,=)][^\s"'`\\,)]*+)"""
_FIELDS = rf"{_FIELD}(?:, ?{_FIELD})*+"
"""Digest, OAuth 1 and AWS give a list of fields."""
_COOKIE = rf"""([\w.%-]{{1,80}})=({_QUOTED_FIELD}|[^\s"'`\\;)]*+)(?:(?<=,) [\w :-]{{1,30}}GMT)?(?:; ?)?"""
_COOKIE_IN_A_MAPPING = rf"\s*{QUOTE}[\w.-]{{1,80}}{QUOTE}: ?"
_LONGEST_MAPPING = 8000
_COOKIE_ATTRIBUTES = words("path domain expires max-age samesite priority version")


def _authorization(text: str, _start: int, end: int) -> Iterator[Span]:
    scheme = compiled(r"([A-Za-z][\w.-]{0,39}) +").match(text, end)
    alone = value_at(text, end)
    is_scheme = scheme is not None and scheme[1].isupper()  # AWS4-HMAC-SHA256 looks like a token too.
    if is_secret(alone, Needs.LONG_MIXTURE) and not is_scheme and not _is_call(alone.text):
        yield span_of(text, alone)
        return
    if not scheme:
        return
    if fields := compiled(_FIELDS).match(text, scheme.end()):
        yield fields.span()
        return
    value = value_at(text, scheme.end())
    needs = Needs.ANYTHING if scheme[1].lower() in _KNOWN_SCHEMES else Needs.MIXTURE
    is_end_of_string = value.quoted and value.text[:1] in " ,)}"
    if is_secret(value, needs) and not is_end_of_string and value.text.lower() not in _WORDS_ABOUT_SCHEMES:
        yield span_of(text, value)


def _is_call(text: str) -> bool:
    return "(" in text or "[" in text


def cookies(text: str, position: int) -> Iterator[Span]:
    """The values in `a=1; b="2"`."""
    while cookie := compiled(_COOKIE).match(text, position):
        if cookie[1].lower().endswith(("cookie", "cookies")) and "=" in cookie[2].rstrip("="):
            return  # This one has a lead of its own.
        position = cookie.end()
        value = cookie[2].strip('\\"')
        if value and cookie[1].lower() not in _COOKIE_ATTRIBUTES and not is_stand_in(value):
            start = text.index(value, cookie.start(2))
            yield start, start + len(value)


def _cookie_header(text: str, start: int, end: int) -> Iterator[Span]:
    # In delete_cookie("cookie", secure=True) another argument follows.
    if "," not in text[start:end] or text[end - 1] in "\"'`":
        yield from cookies(text, end)


def _cookie_mapping(text: str, _start: int, end: int) -> Iterator[Span]:
    latest = end + _LONGEST_MAPPING
    while name := compiled(_COOKIE_IN_A_MAPPING).match(text, end, latest):
        value = value_at(text, name.end())
        if value.quoted and is_secret(value, Needs.MIXTURE):
            yield span_of(text, value)
        if not (comma := compiled(f"{QUOTE},").match(text, value.end)):
            return
        end = comma.end()


def _pair(text: str, _start: int, end: int) -> Iterator[Span]:
    if (value := value_at(text, end)).quoted and is_secret(value, Needs.ANYTHING):
        yield span_of(text, value)


RULES = (
    Rule(f"(?i:authorization)(?:{_IS}{_OPENING}| {QUOTE})", _authorization),
    Rule("(?i:bearer) +", value_with(Needs.LONG_MIXTURE)),
    Rule(f"{QUOTE}Basic ", value_with(Needs.RANDOMNESS)),
    Rule(f"(?i:cookies?)(?:{_IS}| ){_OPENING}", _cookie_header, ahead=r"[\w.%-]+="),
    Rule(rf"(?i:cookies){_IS}\{{", _cookie_mapping),
    # auth=("ann", "secret"), HTTPBasicAuth(user, "secret"), smtp.login("ann", "secret")
    Rule(rf"(?:auth ?= ?|Auth|Credentials?|\.login)\({QUOTE}?[\w.@+-]+{QUOTE}?, ?", _pair),
)
