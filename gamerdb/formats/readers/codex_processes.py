"""Codex's long commands. One returns while it still runs, and its end is the result of a later `write_stdin`."""

import re
from dataclasses import dataclass

from gamerdb.formats.actions import result_text
from gamerdb.formats.events import Call, Event, Result
from gamerdb.formats.fields import dig, name_of
from gamerdb.text import from_json

_STATE = re.compile(r"(?:.*\n){0,3}?Process (?:running with session ID (\d+)|exited with code (-?\d+))\n")
_INTERRUPT = "\x03"


@dataclass
class _Process:
    call: str | None
    output: str
    interrupted: bool = False


class Processes:
    """Gives each command its own exit code and whole output. Asking for more output is no step."""

    def __init__(self) -> None:
        self._running: dict[str | None, _Process] = {}
        self._writes: dict[str | None, tuple[str | None, bool]] = {}
        """For each `write_stdin`: its process, and whether it typed anything."""
        self._endings: dict[str | None, Result] = {}

    def follow(self, event: Event) -> list[Event]:
        if isinstance(event, Call) and event.name == "write_stdin":
            return self._write(event)
        if not isinstance(event, Result):
            return [event]
        process, code, output = _state(event)
        if event.id in self._writes:
            return self._polled(event, code, output)
        if process and event.id not in self._endings:
            self._running[process] = _Process(event.id, output)
            return []
        if ending := self._endings.pop(event.id, None):
            return [event._replace(error=ending.error, exit_code=ending.exit_code, ran=ending.ran)]
        return [event]

    def end(self, ending: Result) -> list[Event]:
        """Codex's own notice of how a call ended. It comes before the call's result, or long after."""
        for name, process in self._running.items():
            if process.call == ending.id:
                process.output = result_text(ending.content) or process.output
                return [self._finish(name, ending.exit_code)]
        self._endings[ending.id] = ending
        return []

    def give_up(self) -> list[Event]:
        """What still runs when the turn ends, such as a server, has not failed."""
        return [self._finish(name, None) for name in list(self._running)]

    def _write(self, call: Call) -> list[Event]:
        arguments = from_json(call.arguments)
        name, typed = name_of(dig(arguments, "session_id")), str(dig(arguments, "chars") or "")
        if name in self._running and _INTERRUPT in typed:
            self._running[name].interrupted = True
        self._writes[call.id] = name, bool(typed)
        return [Call(call.name, {"chars": typed}, call.id)] if typed else []

    def _polled(self, result: Result, code: int | None, output: str) -> list[Event]:
        name, typed = self._writes.pop(result.id)
        happened: list[Event] = [Result(output, result.id, False)] if typed else []
        if name in self._running:
            self._running[name].output += output
            if code is not None:
                happened.append(self._finish(name, code))
        return happened

    def _finish(self, name: str | None, code: int | None) -> Result:
        process = self._running.pop(name)
        if code is None or process.interrupted:
            return Result(process.output, process.call, False)
        return Result(f"Process exited with code {code}\nOutput:\n{process.output}", process.call, exit_code=code)


def _state(result: Result) -> tuple[str | None, int | None, str]:
    """The process's name if it still runs, its exit code if it does not, and its output. A script is told in JSON."""
    if isinstance(result.content, dict) and "output" in result.content:
        fields = result.content
        return name_of(fields.get("session_id")), fields.get("exit_code"), str(fields["output"])
    text = result_text(result.content) or ""
    if not (state := _STATE.match(text)):
        return None, None, text
    return state[1], int(state[2]) if state[2] else None, text.partition("Output:\n")[2]
