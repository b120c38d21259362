"""Credentials in URLs and connection strings. Query fields with a secret's name are ordinary assignments."""

from collections.abc import Iterator

from gamerdb.redaction.rules.rule import Rule, value_with
from gamerdb.redaction.syntax import Span, Value, before, compiled
from gamerdb.redaction.values import Needs, is_secret, is_stand_in

_SLASH = r"\\*/"
_IN_URL = r"""[^\s"'`]"""
_LONGEST_LOGIN = 2000
# A user can be an e-mail address or DOMAIN/name, but host.com/path is no user, and nor is git@host.
_USER = r"""(?!git@|localhost/)(?:[\w-]++\\*/)?[^\s"'`:/?#\[]*"""
_PORT = r"\d{1,5}(?:[/?#,\\]|$)"
# The password ends at the first @ that a dotted host or a port follows, or else at the last one.
_HOST = r"""[\w-]++(?:(?:\.[\w-]++)++|:\d++)(?![^\s"'`/?,\\]*?@)|(?![^\s"'`?,\\]*?@)"""
_PASSWORD = rf"(?!{_PORT})(?:(?!://|\\n){_IN_URL})*?"
_LOGIN = rf"({_USER})(?::({_PASSWORD}))?@(?!sha256:)(?={_HOST})"
_IN_A_QUERY = "(?:[?&]|&amp;)"
_WEBHOOKS = r"hooks\.slack\.com/[a-z]+/|discord(?:app)?\.com/api/webhooks/|\.office\.com/webhookb2/|zapier\.com/hooks/"


def _login(text: str, _start: int, end: int) -> Iterator[Span]:
    next_url = text.find("://", end, end + _LONGEST_LOGIN)
    login = compiled(_LOGIN).match(text, end, next_url if next_url >= 0 else end + _LONGEST_LOGIN)
    if not login:
        return
    user, password = login.groups()
    if password and not is_stand_in(password):
        yield login.span(2)
    # A token can stand in the user's place, alone or with a dummy password.
    if not compiled("[@/]").search(user) and is_secret(Value(user, end, quoted=True), Needs.RANDOMNESS):
        yield login.span(1)


def _go_login(text: str, start: int, _end: int) -> Iterator[Span]:
    login = before(text, start, r"""\w:([^\s"'`]+)""", reach=100)
    if login and not login[1].startswith("//") and not is_stand_in(login[1]):
        yield login.span(1)


def _up_to_the_host(text: str, _start: int, end: int) -> Iterator[Span]:
    password = compiled(r"\S+(?=@)").match(text, end, end + 100)
    if password and not is_stand_in(password[0]):
        yield password.span()


def _in_an_encoded_query(text: str, _start: int, end: int) -> Iterator[Span]:
    """A URL that is a field of another, as after a login's redirect."""
    value = compiled(r"(?:(?!%26)[\w.%~+-])+").match(text, end, end + _LONGEST_LOGIN)
    if value and is_secret(Value(value[0], end, quoted=True), Needs.MIXTURE):
        yield value.span()


def _webhook(text: str, _start: int, end: int) -> Iterator[Span]:
    if path := compiled(r"[\w/@-]{20,}").match(text, end):
        yield path.span()


RULES = (
    Rule(f":{_SLASH}{_SLASH}", _login, ahead=f"{_IN_URL}*@"),
    Rule(r"@(?:tcp|unix)\(", _go_login),  # ann:secret@tcp(db:3306)/shop
    Rule(rf"{_IN_A_QUERY}(?i:key|code)=", value_with(Needs.RANDOMNESS)),
    Rule(rf"{_IN_A_QUERY}(?i:sig|(?:x-[a-z]+-)?signature)=", value_with(Needs.LONG_MIXTURE)),
    Rule(r"jdbc:oracle:\w+:\w+/", _up_to_the_host),
    Rule(r"(?i:password|passwd|secret|api_?key|_token)%3[dD]", _in_an_encoded_query),
    Rule(_WEBHOOKS, _webhook),
    Rule(r":(?:5432|\*):[\w*-]+:[\w*-]+:", value_with(Needs.ANYTHING)),  # a line of .pgpass
)
