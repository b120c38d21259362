"""Splitting a shell script into its simple commands. Logs hold cut and broken scripts, which `shlex` refuses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Whatever is left open runs to the end of the script, so that no text is scanned twice.
_SINGLE = r"'[^']*+'?"
_PLAIN_DOUBLE = r'"(?:[^"\\]++|\\.)*+"?'
_QUOTED_DOCUMENT = r"\$\(cat[ ]<<-?[ ]?['\"]?(?P<mark>\w+).*?(?:\n\s*+(?P=mark)\s*+\)|\Z)"
_SUBSTITUTION = rf"[$<>]\((?:[^()'\"]++|{_SINGLE}|{_PLAIN_DOUBLE}|\([^()]*+\)?)*+\)?"
_DOUBLE = rf'"(?:{_QUOTED_DOCUMENT})?(?:[^"\\$]++|\\.|(?=\$){_SUBSTITUTION}|\$)*+"?'
_TOKEN = re.compile(
    rf"""(?P<nothing>[ \t\r]++|\\\r?\n|\#[^\n]*+|```[^\n]*+)
      | (?P<document>\d?<<(?!<)-?)
      | (?P<redirection>(?:\d?>[>|&]?|&>>?|\d?<<<|\d?<[&>]?)(?!\())
      | (?P<operator>&&|\|[|&]?|;;?|[&\n]|\(\)|\(\([^()]*+\)\)|[()])
      | (?P<word>(?:{_SUBSTITUTION}|[^\s;&|()<>"'`\\$=]++|=\([^()]*+\)|[$=]|\\[^\n]|{_SINGLE}|{_DOUBLE}|`[^`]*+`?)+)
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\([^\w.])""", re.DOTALL)
_KEYWORDS = frozenset(("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!", "{", "}"))
_HEADINGS = ("for", "case", "select", "function")


class Command(NamedTuple):
    words: list[str]
    after: str
    """The operator that joins it to the command before: `&&`, `||`, `|` or `;`."""
    writes: bool
    """Its output goes to a file."""


def split_commands(script: str) -> Iterator[Command]:
    """The simple commands, without quotes, redirections, here-documents and the keywords that lead them."""
    words: list[str] = []
    after, writes, depth = ";", False, 0
    for kind, text in _tokens(script):
        if kind == "word":
            if words or text not in _KEYWORDS:
                words.append(_unquoted(text))
        elif kind == "target":
            writes = True
        elif words[:1] == ["[["] and words[-1] != "]]" and text != "\n":
            words.append(text)
        else:
            is_label = text == "()" or (text == ")" and not depth)  # A function's name, or a pattern of `case`.
            depth = max(depth + {"(": 1, ")": -1}.get(text, 0), 0)
            if words and words[0] not in _HEADINGS and not is_label:
                yield Command(words, after, writes)
                after = ";"
            if text in ("&&", "||", "|", "|&"):
                after = "|" if text == "|&" else text
            words, writes = [], False


def _tokens(script: str) -> Iterator[tuple[str, str]]:
    """Words, operators, and the targets of standard output. The last is a line's end."""
    position, redirection = 0, ""
    marks: list[str] = []
    while token := _TOKEN.search(script, position):
        kind, text, position = token.lastgroup, token[0], token.end()
        if kind in ("document", "redirection"):
            redirection = "document" if kind == "document" else text
        elif kind == "word":
            if redirection == "document":
                marks.append(_unquoted(text))
            elif redirection in (">", ">>", ">|", "1>", "&>"):
                yield "target", text
            elif not redirection:
                yield "word", text
            redirection = ""
        elif kind == "operator":
            redirection = ""
            yield "operator", text
            while text == "\n" and marks:
                position = _after_document(script, position, marks.pop(0))
    yield "operator", "\n"


def _after_document(script: str, position: int, mark: str) -> int:
    while position < len(script):
        end = script.find("\n", position) + 1 or len(script)
        line, position = script[position:end], end
        if line.strip() == mark:
            break
    return position


def _unquoted(word: str) -> str:
    return _QUOTING.sub(lambda match: match[1] or match[2] or match[3] or "", word)
