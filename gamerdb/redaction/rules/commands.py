"""Passwords given to common programs by a short flag, by position or through a pipe.

A long flag such as --password is found by its name, whatever the program.
"""

from collections.abc import Iterator
from typing import NamedTuple

from gamerdb.redaction.rules.headers import cookies
from gamerdb.redaction.rules.rule import Rule
from gamerdb.redaction.syntax import CONTINUED, QUOTE, Span, Value, before, compiled, span_of, value_at
from gamerdb.redaction.values import Needs, is_secret

_SPACE = rf"(?:(?:{CONTINUED}|[ \t])++|{QUOTE}, ?)"
"""Between two arguments, of a command line or of a list such as ["redis-cli", "-a", "x"]."""
_THEN = rf"(?:=|{_SPACE})?"
_WORD = r"""[^\s"'\\|;&-][^\s"'\\|;&]*+"""
_COMMAND = rf"""(?:{CONTINUED}|'[^']*+'|"[^"]*+"|\\++(?![n\r\n])|&(?!&)|[^\n\\|;&])*+"""
_LONGEST_COMMAND = 8000


class Flag(NamedTuple):
    programs: str
    flag: str
    """With the flags that can be joined before it, and what parts it from its value."""
    separator: str = ""
    """What comes between a user and the password, where the value has both."""
    only_first: bool = False
    """For a program that runs another, whose flags mean other things."""
    ahead: str = ""
    """For a program whose name is also a common word."""


_FLAGS = (
    Flag("curl", rf"(?:-[a-zA-Z#]{{0,8}}?[uU]|--(?:proxy-)?user(?![\w-])){_THEN}", separator=":"),
    Flag("https?|xh", rf"(?:-a|--auth){_SPACE}", separator=":", ahead=r"\S*(?:[:/-]|GET|POST|PUT|DELETE)"),
    Flag("redis-cli|valkey-cli|redis-benchmark", rf"(?:-a|(?i:auth)){_SPACE}"),
    # With a space after -p, MySQL asks for the password, and the next word is the database.
    Flag("mysql|mysqldump|mysqladmin|mysqlimport|mariadb|mariadb-dump", r"-[ABCNcfnqstv]*p(?!rint)"),
    Flag("mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport|cqlsh|cypher-shell", f"-p{_THEN}"),
    Flag("sshpass", f"-v?p{_THEN}", only_first=True),
    Flag("(?:docker|podman|buildah|skopeo|registry|az|oc|cf) login|twine upload", f"-p{_THEN}"),
    Flag("sqlcmd|bcp|mosquitto_pub|mosquitto_sub|ipmitool", f"-P{_THEN}"),
    Flag("zip|unzip", f"-[a-z]*P{_THEN}", ahead=r"\W*-"),
    Flag("7z|7za|rar|unrar", "-h?p"),
    Flag("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami", f"-[xLZ]*w{_THEN}"),
    Flag("smbclient|rpcclient", f"(?:-U|--user){_THEN}", separator="%"),
    Flag("lftp", f"-u{_THEN}", separator=","),
    Flag("openssl", f"-k{_SPACE}|pass:"),
    Flag("ssh-keygen", f"-q?[NP]{_SPACE}"),
    Flag("htpasswd", rf"-[a-zA-Z]*b[a-zA-Z]*(?: {_WORD}){{1,2}} (?=[^\s-])"),
    Flag("rabbitmqctl", f"(?:add_user|change_password) {_WORD} "),
    Flag("net user", rf"{_WORD} (?!/)", only_first=True, ahead=r"\S+ \S+ /"),
    Flag("sqlplus", r"\w+/"),
    Flag("(?:vault|wandb) login", r"(?![a-z_]+=)(?=\w)", only_first=True),
    Flag("gh secret", f"(?:-b|--body){_THEN}"),
    Flag("create secret", f"--from-literal{_THEN}", separator="="),
    Flag("ConvertTo-SecureString", f"(?:-String )?(?={QUOTE})", only_first=True),
)
_PROGRAM_ENDS = rf"(?:\.exe)?(?: |{QUOTE},)"
_NOT_RUN = r"(?<!\\)[\w-]|name[ =]"
"""The end of a longer word, or a name as in `docker run --name mysql -p3306:3306`."""
_READS_A_PASSWORD = r"sudo -[a-zA-Z]*S|(?:sudo )?chpasswd|[\w ./:$-]*--(?:password-stdin|with-token)"


def _rule(flag: Flag) -> Rule:
    lead = f"(?:{flag.programs}){_PROGRAM_ENDS}"

    def find(text: str, start: int, end: int) -> Iterator[Span]:
        if before(text, start, _NOT_RUN, reach=8):
            return
        # The program's next mention has a lead of its own, so no stretch is read twice.
        again = compiled(rf"\b{lead}").search(text, end, end + _LONGEST_COMMAND)
        command = compiled(_COMMAND).match(text, end, again.end() if again else end + _LONGEST_COMMAND)
        flags = compiled(rf"""(?:(?<=[\s"'])|(?<=\\n))(?:{flag.flag})""")
        for found in flags.finditer(text, end, command.end() if command else end):
            yield from _password(text, value_at(text, found.end()), flag.separator)
            if flag.only_first:
                return

    return Rule(lead, find, flag.ahead)


def _password(text: str, value: Value, separator: str) -> Iterator[Span]:
    if separator:
        user, found, password = value.text.partition(separator)
        if not found:
            return
        if password:
            value = value.part(len(user) + 1)
        elif value.quoted or not is_secret(after := value_at(text, value.end), Needs.MIXTURE):
            # Some services take a key as the user, with no password.
            key = value._replace(text=user)
            if is_secret(key, Needs.RANDOMNESS):
                yield span_of(text, key)
            return
        else:
            value = after
    is_other_syntax = value.text.startswith((" ", ",", ")", "]")) or (value.text[:1] in "-<" and not value.quoted)
    if not is_other_syntax and is_secret(value, Needs.ANYTHING):
        yield span_of(text, value)


def _curl_cookies(text: str, _start: int, end: int) -> Iterator[Span]:
    if "curl " in text[max(end - _LONGEST_COMMAND, 0) : end]:
        yield from cookies(text, end)


def _piped(text: str, start: int, _end: int) -> Iterator[Span]:
    """echo secret | sudo -S, and echo ann:secret | chpasswd."""
    echo = before(text, start, r"""(?:echo(?: -n)?|printf(?: \S*%s\S*)?) ([^|\n]+)""", reach=400)
    if echo:
        separator = ":" if compiled(r"\| *(?:sudo )?chpasswd").match(text, start) else ""
        yield from _password(text, value_at(text, echo.start(1)), separator)


RULES = (
    *map(_rule, _FLAGS),
    Rule(f" -b {QUOTE}?", _curl_cookies, ahead=r"[\w.-]+="),
    Rule(rf"\| *(?:{_READS_A_PASSWORD})", _piped),
)
