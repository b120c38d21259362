"""Aider's `.aider.chat.history.md`: `#### ` opens the user's lines, `> ` Aider's own, and the rest is the model's."""

import re
from collections.abc import Iterator
from itertools import groupby

from gamerdb.formats.events import Call, Event, Result, Said
from gamerdb.formats.fields import digest
from gamerdb.formats.log import Format, Json, Log
from gamerdb.formats.sessions import END_OF_TURN, Session, episodes_of
from gamerdb.records import Trajectory

HISTORY_FILE = ".aider.chat.history.md"
OPENING = "# aider chat started at "

_START = re.compile(rf"^{OPENING}(.*)\n", re.MULTILINE)
_MODEL = re.compile(r"^(?:Main model|Model): (\S+)", re.MULTILINE)
_TOKENS = re.compile(r"^Tokens: ([\d.,]+k?) sent.*? ([\d.,]+k?) received", re.MULTILINE)
_APPLIED = re.compile(r"^Applied edit to (.+)", re.MULTILINE)
_MISMATCHED = re.compile(r"failed to exactly match lines in (.+)|^Unified\w+: hunk failed to apply!\s+(\S+) ", re.M)
_MALFORMED = "The LLM did not conform to the edit format."
_RAN = re.compile(r"^Running (.+)", re.MULTILINE)
_REQUESTS = re.compile(r"/(?:ask|code|architect) ")


def _passages(chat: str) -> Iterator[tuple[str, str]]:
    """Who wrote each run of lines. The model writes Markdown too, but Aider ends its and the user's with two spaces."""
    lines = chat.split("\n")
    padded = any(line.startswith("#### ") and line.endswith("  ") for line in lines)  # An editor may have trimmed them.
    spoken: list[tuple[str, str]] = []
    who, in_code, goes_on = "", False, False
    for line in lines:
        is_marked = line.endswith("  ") if padded else not in_code or line.startswith("> Tokens: ")
        if goes_on or (line.startswith("> ") and (is_marked or who == "aider")):
            who, in_code = "aider", False
            goes_on = padded and not line.endswith("  ")  # Of a long report, only the first line is quoted.
            spoken.append((who, line.removeprefix("> ").rstrip()))
        elif line.startswith("#### ") and is_marked:
            spoken.append((who := "user", line[5:].rstrip()))
        elif line.strip() or who == "model":
            in_code ^= line.startswith("```")
            spoken.append((who := "model", line))
        else:
            who = ""
    for who, passage in groupby(spoken, lambda each: each[0]):
        yield who, "\n".join(line for _, line in passage).strip()


def _outcomes(report: str) -> Iterator[Event]:
    """The edits and commands that Aider reports on. It keeps neither a command's output nor its exit code."""
    failed = dict.fromkeys(whole or hunk for whole, hunk in _MISMATCHED.findall(report))
    cause = report.partition(_MALFORMED)[2].strip()
    for path in failed or ([None] if _MALFORMED in report else []):
        yield Call("edit", {"path": path} if path else {})
        yield Result(cause, error=True)
    for applied in _APPLIED.finditer(report):
        yield Call("edit", {"path": applied[1]})
        yield Result(applied[0], error=False)
    for command in _RAN.findall(report):
        yield Call("shell", {"command": command})
        yield Result("", error=False)


def _amount(text: str) -> int:
    return round(float(text.replace(",", "").removesuffix("k")) * (1000 if text.endswith("k") else 1))


def _session(started: str, chat: str, log: Log) -> Session:
    session = Session("aider")
    session.cwd = str(log.path.absolute().parent) if log.path and log.path.name == HISTORY_FILE else None
    session.facts.add(started)
    for who, text in _passages(chat):
        if who == "model":
            session.events += [Said("assistant", text, final=False)] if session.id else []
        elif who == "aider":
            session.facts.add(model=next(iter(_MODEL.findall(text)), None))
            for sent, received in _TOKENS.findall(text):
                session.facts.add(usage={"input": _amount(sent), "output": _amount(received)})
            session.events += list(_outcomes(text)) or [END_OF_TURN]
        elif _REQUESTS.match(text) or not text.startswith(("/", "!", "<blank>")):
            session.events.append(Said("user", _REQUESTS.sub("", text, count=1)))
            session.id = session.id or digest(started, text)
    return session


def _read(record: Json, log: Log) -> Iterator[Trajectory]:
    _, *parts = _START.split(record["aider_history"])
    return episodes_of((_session(*each, log) for each in zip(parts[::2], parts[1::2], strict=True)), log)


AIDER = Format("aider", lambda record: "aider_history" in record, _read)
