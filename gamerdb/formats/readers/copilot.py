"""GitHub Copilot CLI's `events.jsonl`."""

from collections.abc import Iterator

from gamerdb.formats.blocks import read_call
from gamerdb.formats.events import Call, Result, Said
from gamerdb.formats.fields import dig, name_of
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.sessions import Session, episodes_of
from gamerdb.formats.shell import SHELLS
from gamerdb.records import Trajectory

_NOT_RUN = ("denied", "rejected")
_KINDS = ("session.start", "user.message", "assistant.message", "tool.execution_start")


class _Session(Session):
    def __init__(self, name: str | None) -> None:
        super().__init__("copilot-cli", name)
        self._counts_replies = False
        """Earlier versions count tokens only when they shut down."""
        self._calls: dict[str | None, Call] = {}

    def add(self, event: Json) -> None:
        kind, data = event.get("type"), event.get("data") or {}
        is_main = not (event.get("agentId") or data.get("parentToolCallId"))
        self.cwd = self.cwd or dig(data, "context", "cwd")
        self.facts.add(event.get("timestamp"), data.get("model") or data.get("selectedModel") or data.get("newModel"))
        if kind == "session.usage_record":
            self._counts_replies = True
            self.facts.add(usage=data.get("usage"))
        elif kind == "session.shutdown" and not self._counts_replies:
            for model, metrics in (data.get("modelMetrics") or {}).items():
                self.facts.add(usage=dig(metrics, "usage"), reply=model)
        elif (
            kind == "user.message" and is_main and not str(data.get("source")).startswith(("skill", "agent", "system"))
        ):
            self.events.append(Said("user", str(data["content"])))
        elif kind == "assistant.message":
            requests = data.get("toolRequests") or ()
            if data.get("content") and is_main and not requests:
                self.events.append(Said("assistant", str(data["content"]), id=name_of(data.get("messageId"))))
            for request in requests:
                self._call(read_call(request))
        elif kind == "tool.execution_start":
            self._call(read_call(data))
        elif kind == "tool.execution_complete":
            self.events.append(self._result(data))

    def _call(self, call: Call) -> None:
        if call.id not in self._calls:
            self._calls[call.id] = call
            self.events.append(call)

    def _result(self, data: Json) -> Result:
        """A command that exits with an error still has `success`."""
        name = name_of(data.get("toolCallId"))
        is_command = name in self._calls and self._calls[name].name in SHELLS
        error = data.get("success") is False or (None if is_command else False)
        content = dig(data, "result", "content") or dig(data, "error", "message") or ""
        code, ran = dig(data, "shellExecution", "exitCode"), dig(data, "error", "code") not in _NOT_RUN
        return Result(content, name, error, exit_code=code, ran=ran)


def _read(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    sessions = [_Session(None)]
    for record in records:
        with log.reading(record):
            if record.value.get("type") == "session.start":
                sessions.append(_Session(name_of(dig(record.value, "data", "sessionId"))))
            sessions[-1].add(record.value)
    return episodes_of(sessions, log)


COPILOT_CLI = Format("copilot-cli", lambda record: record.get("type") in _KINDS and "data" in record, read_all=_read)
