"""Codex's code mode, in which the model calls tools from JavaScript. The steps are those calls, not the script."""

import re
from dataclasses import dataclass, field
from typing import Any

from gamerdb.formats.actions import result_text
from gamerdb.formats.events import Call, Event, Result, Unread
from gamerdb.formats.fields import dig, name_of
from gamerdb.text import from_json

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_TOKEN = re.compile(rf"{_STRING}|//[^\n]*+|[\w$.-]++|\S", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_CONSTANTS = {"true": True, "false": False, "null": None}
_HEADER = re.compile(r"Script (completed|failed|terminated|running with cell ID (\w+))\n(?:Wall time.*\n)?Output:\n?")
_COMMANDS = ("exec_command", "shell_command", "write_stdin")


@dataclass
class _Script:
    call: Call
    outputs: list[str] = field(default_factory=list)
    commands: list[tuple[Call, Result]] = field(default_factory=list)


class Scripts:
    def __init__(self) -> None:
        self.itemised = False
        """The log has a record of each command that a script ran, which is surer than the script's text."""
        self._awaited: dict[str | None, _Script] = {}
        """By the id of the call whose result will tell more of it."""
        self._cells: dict[str | None, _Script] = {}

    def unfold(self, event: Event) -> list[Event]:
        if isinstance(event, Call) and event.name == "exec" and isinstance(from_json(event.arguments), str):
            self._awaited[event.id] = _Script(event)
        elif isinstance(event, Call) and (cell := name_of(dig(from_json(event.arguments), "cell_id"))) in self._cells:
            self._awaited[event.id] = self._cells.pop(cell)
        elif isinstance(event, Result) and event.id in self._awaited:
            return self._continue(self._awaited.pop(event.id), event)
        else:
            return [event]
        return []

    def ran(self, call: Call, result: Result) -> list[Event]:
        """A command has ended. It waits for the end of its script, to take its place among the other calls."""
        self.itemised = True
        for script in reversed(self._awaited.values()):
            script.commands.append((call, result))
            return []
        return [call, result]

    def _continue(self, script: _Script, result: Result) -> list[Event]:
        blocks = result.content if isinstance(result.content, list) else [result.content]
        head, *texts = [result_text(block) or "" for block in blocks] or [""]
        header = _HEADER.match(head)
        script.outputs += filter(None, [head[header.end() :] if header else head, *texts])
        if header and header[2]:
            self._cells[header[2]] = script
            return []
        return self._steps(script, failed=header is None or header[1] == "failed")

    def _steps(self, script: _Script, failed: bool) -> list[Event]:
        source, output = str(script.call.arguments), "\n".join(script.outputs)
        error = output.rpartition("Script error:\n")[2]
        calls = [
            Call(name, given, f"{script.call.id}/{place}") for place, (name, given) in enumerate(_calls_in(source))
        ]
        whole = Call("javascript", {"code": source}, script.call.id)
        blamed = None
        if failed:  # It stopped at the call that the error names, or else in its own code.
            named = [place for place, call in enumerate(calls) if call.name in error]
            blamed = calls[named[-1]] if named else whole
            calls = calls[: named[-1]] if named else []
        reports = [fields for text in script.outputs for fields in _reports(text)]
        happened: list[Event] = []
        for call in calls:
            if call.name in _COMMANDS and self.itemised:
                happened += script.commands.pop(0) if script.commands else ()
            elif call.name in _COMMANDS and isinstance(call.arguments, dict):
                happened += [call, Result(reports.pop(0) if reports else output, call.id)]
            elif call.name in _COMMANDS:
                happened.append(Unread())
            else:
                happened += [call, Result(output if len(calls) == 1 else "", call.id, False)]
        happened += [event for command in script.commands for event in command]
        if blamed:
            return [*happened, blamed, Result(error, blamed.id, True)]
        return happened if calls or happened else [whole, Result(output, whole.id, False)]


def _reports(text: str) -> list[dict[str, Any]]:
    """The results of commands, where the script printed them whole."""
    printed = from_json(text)
    each = printed if isinstance(printed, list) else [printed]
    return [fields for fields in each if isinstance(fields, dict) and fields.keys() & {"exit_code", "session_id"}]


def _calls_in(source: str) -> list[tuple[str, Any]]:
    """Each `tools.NAME(...)`, with its argument. One that is computed is None."""
    tokens = [token for token in _TOKEN.findall(source) if not token.startswith("//")]
    variables: dict[str, Any] = {}
    calls = []
    for place, token in enumerate(tokens[:-1]):
        if tokens[place + 1] == "=":
            variables[token] = _argument(tokens, place + 2, variables)
        elif token.startswith("tools.") and tokens[place + 1] == "(":
            calls.append((token.removeprefix("tools."), _argument(tokens, place + 2, variables)))
    return calls


def _argument(tokens: list[str], place: int, variables: dict[str, Any]) -> Any:
    try:
        value, end = _literal(tokens, place, variables)
    except (LookupError, ValueError, RecursionError):
        return None
    return None if "".join(tokens[end : end + 1])[:1] in ("+", ".") else value


def _literal(tokens: list[str], place: int, variables: dict[str, Any]) -> tuple[Any, int]:
    """The value that begins at a token, and the place after it. JSON's parsers refuse JavaScript's bare keys."""
    token = tokens[place]
    if token in ("{", "["):
        return _collection(tokens, place, variables)
    if token[0] in "\"'`" and not (token[0] == "`" and "${" in token):
        return _ESCAPE.sub(_unescaped, token[1:-1]), place + 1
    if variables.get(token) is not None:
        return variables[token], place + 1
    return _CONSTANTS[token] if token in _CONSTANTS else float(token), place + 1


def _collection(tokens: list[str], place: int, variables: dict[str, Any]) -> tuple[Any, int]:
    is_object, items = tokens[place] == "{", []
    place += 1
    while tokens[place] not in ("}", "]"):
        key = tokens[place].strip("\"'")
        value, place = _literal(tokens, place + 2 if tokens[place + 1] == ":" else place, variables)
        items.append((key, value))
        if tokens[place] == ",":
            place += 1
    return dict(items) if is_object else [value for _, value in items], place + 1


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED.get(escape[1], escape[1])
