"""What an error says, in one line, and the same without its values: its kind."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from gamerdb.text import as_text, from_json, shorten

GAP = "…"
FAILING_CHECKS = "checks fail"
"""The headline of every run of tests or of a linter that found faults. That is the work itself, and no mistake."""

_LOOKED_AT = 6000
_WIDTH = 200
_WRAPPING = re.compile(r"<returncode>-?\d+</returncode>|</?(?:output\w*|error|tool_use_error|warning)>|\x1b\[[0-9;]*m")
_ASIDE = re.compile(
    r"(?i)(?:exit code:? |process exited |chunk id:|wall time:|original token|output:$|error:?$|> |try .*--help).*"
)
_CHECKS = re.compile(
    r"^(?:FAILED \((?:fail|err)|FAIL[: \t]|--- FAIL|AssertionError|(?:=+ |\s*Tests?:? +|\s*Test Files +)?"
    r"\d+ fail(?:ed|ing)\b|test result: FAILED|Found \d+ errors?|. \d+ problems?|.*: error TS\d|Would reformat)",
    re.MULTILINE,
)
_EXCEPTION = re.compile(
    r"^(?:E +)?(?:\w+\.)*(\w*(?:Error|Exception|Exist|Configured|Ready|Found)(?:: .*)?)$", re.MULTILINE
)
_PYTHON_EXCEPTION = re.compile(r"^(?:\w+\.)*([A-Z]\w+: .*)", re.MULTILINE)
_READS_AS_ERROR = re.compile(
    r"(?i)\b(?:error|fatal|err!|exception|failed|cannot|can't|unable|denied|refused|invalid|missing|unknown|"
    r"unrecognized|not found|no such|no module|no rule)(?!\w)"
)
_LABEL = re.compile(
    r"(?i)^(?:(?:tool )?error: +|\S*sh: (?:(?:-c: )?(?:line )?\d+: )?|npm (?:err!|error) +|\S*/(?=python))+"
)
_VALUE = re.compile(
    r"""(?:'[^']*'|"[^"]*"|`[^`]*`|^\S+(?=: (?:command )?not found)"""
    r"""|[^\s'"(),:]*(?:[\d/@]|[a-z][._]\w|[A-Z]_[A-Z])[^\s'"(),]*)(?<![:.])"""
)
_MISSING = re.compile(
    r"(?i)not found|no (?:such|module|rule)|missing|(?:cannot|can't|could not) (?:find|open)"
    r"|unknown|unrecognized|not set"
)
_INVALID_FIELD = re.compile(r"\d+ validation errors? for .*\n(\S+)\n +([^\[\n]+)")
_TOKEN = re.compile(rf"{_VALUE.pattern}|\w+|\s+|.")


def headline(observation: str) -> str:
    """The `telling_line` without its label, so that `Error: full` and `full` are one."""
    line = telling_line(observation)
    return FAILING_CHECKS if _CHECKS.match(line) else _LABEL.sub("", line)


@lru_cache(maxsize=4096)
def telling_line(observation: str) -> str:
    """The last exception of a traceback, or else the first line that reads as an error, or else the last line."""
    fields = from_json(observation) if observation[:1] == "{" else None
    for key in ("error", "message", "stderr", "output", "detail") * 2:
        if isinstance(fields, dict) and fields.get(key):
            fields = fields[key]
    text = as_text(fields) or observation
    text = _WRAPPING.sub("", text if len(text) <= 2 * _LOOKED_AT else f"{text[:_LOOKED_AT]}\n{text[-_LOOKED_AT:]}")
    if checks := _CHECKS.search(text):
        return shorten(text[checks.start() :].lstrip().partition("\n")[0].strip(), _WIDTH)
    if field := _INVALID_FIELD.search(text):  # Pydantic's first line only counts the faults.
        return shorten(f"{field[1]}: {field[2].strip()}", _WIDTH)
    lines = [line for line in map(str.strip, text.splitlines()) if line and not _ASIDE.fullmatch(line)]
    traceback = text.rpartition("Traceback (most recent call last)")[2] if "Traceback (most" in text else ""
    exceptions = _PYTHON_EXCEPTION.findall(traceback)[:1] or _EXCEPTION.findall(text)[-1:]
    errors = (line for line in lines if _READS_AS_ERROR.search(line[:_WIDTH]))
    line = exceptions[0] if exceptions else next(errors, lines[-1] if lines else "")
    if line.endswith(":") and line in lines[:-1]:
        line = f"{line} {lines[lines.index(line) + 1]}"
    return shorten(" ".join(line.split()), _WIDTH)


@lru_cache(maxsize=4096)
def kind_of_error(line: str) -> str:
    """`no such table: app_book` and `No such table: shop_item` are of one kind."""
    return re.sub(r"…(?:[\s,]*…)+", GAP, _VALUE.sub(GAP, line)).lower().rstrip(". ")


def says_missing(error: str) -> bool:
    return bool(_MISSING.search(error))


def shared_wording(lines: Sequence[str]) -> str:
    """The commonest of headlines of one kind, with gaps for the words that most of the others lack."""
    counts = Counter(token.lower() for line in lines for token in set(_TOKEN.findall(line)))
    least = max(len(lines) / 2, min(2, len(lines)))
    tokens = _TOKEN.findall(Counter(lines).most_common(1)[0][0])
    kept = "".join(token if counts[token.lower()] >= least or token.isspace() else GAP for token in tokens)
    return re.sub(r"…(?:[\s,]*…)+", GAP, kept)
