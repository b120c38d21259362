"""Codex's session files, and the stream of `codex exec --json`."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PureWindowsPath
from urllib.parse import unquote

from msgspec.structs import replace

from gamerdb.formats.events import Call, Event, Result, Said
from gamerdb.formats.fields import dig, first, name_of
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.messages import events
from gamerdb.formats.prompts import without_recalled
from gamerdb.formats.readers.codex_processes import Processes
from gamerdb.formats.readers.codex_scripts import Scripts
from gamerdb.formats.sessions import END_OF_TURN, Session
from gamerdb.records import Trajectory

_CONTEXT = re.compile(r"\s*(?:<(?!user_message)[a-z]+_[a-z_]+>|<skill>|# AGENTS\.md)")
_REQUEST = "## My request for Codex:"
_FILE_URL = re.compile(r"\Afile://(?:/(?=[A-Za-z]:))?")
_LOGIN_SHELL = re.compile(r"\S*sh -l?c ")


class _Rollout(Session):
    def __init__(self, name: str | None) -> None:
        super().__init__("codex", name)
        self.is_stream = False
        self._scripts = Scripts()
        self._processes = Processes()
        self._calls: set[str | None] = set()
        self._turns: list[int] = []
        """Where each of the user's turns begins among the events."""

    def add(self, record: Json) -> None:
        kind, payload = record.get("type"), record.get("payload", record)
        self.facts.add(record.get("timestamp"))
        if kind in ("session_meta", "turn_context"):
            self.cwd = self.cwd or payload.get("cwd")
            self.facts.add(model=payload.get("model"))
            self._scripts.itemised |= payload.get("history_mode") == "paginated"
        elif kind == "item.completed":
            self.is_stream = True
            self.events += _streamed(record["item"])
        elif kind == "turn.completed":
            self.facts.add(usage=record.get("usage"), reply="so far")
            self.events.append(END_OF_TURN)
        elif kind == "event_msg":
            self._notice(payload)
        elif kind == "response_item" or payload is record:
            for event in events(payload):
                self._item(event, payload)

    def _item(self, event: Event, item: Json) -> None:
        if isinstance(event, Call):
            self._calls.add(event.id)
        if not isinstance(event, Said):
            self._act(self._scripts.unfold(event))
        elif event.role == "assistant":
            self.events.append(event._replace(id=name_of(item.get("id"))))
        elif (text := without_recalled(event.text)) and not _CONTEXT.match(text):
            self._turns.append(len(self.events))
            self.events += [*self._processes.give_up(), Said("user", text.rpartition(_REQUEST)[2].strip())]

    def _act(self, happened: list[Event]) -> None:
        self.events += [followed for event in happened for followed in self._processes.follow(event)]

    def _notice(self, notice: Json) -> None:
        kind, item = notice.get("type"), notice.get("item")
        if kind == "task_complete":
            self.events += [*self._processes.give_up(), END_OF_TURN]
        elif kind == "token_count":  # The same count is sent again with each change of the rate limits.
            usage = dig(notice, "info", "last_token_usage")
            self.facts.add(usage=usage, reply=dig(notice, "info", "total_token_usage", "total_tokens"))
        elif kind == "thread_rolled_back" and (undone := self._turns[len(self._turns) - notice["num_turns"] :]):
            del self.events[undone[0] :], self._turns[-len(undone) :]
        elif kind in ("exec_command_end", "patch_apply_end"):
            self.events += self._processes.end(_ending(notice, name_of(notice.get("call_id"))))
        elif kind == "item_completed" and dig(item, "type") in ("CommandExecution", "FileChange", "McpToolCall"):
            self._completed(notice["item"])

    def _completed(self, item: Json) -> None:
        result = _ending(item, name_of(item.get("id")))
        if result.id in self._calls:
            self.events += self._processes.end(result)
        elif item["type"] == "CommandExecution" and item.get("source") != "user_shell":
            folder = unquote(_FILE_URL.sub("", str(item.get("cwd") or "")))
            is_elsewhere = PureWindowsPath(folder) != PureWindowsPath(str(self.cwd))  # It takes either slash.
            arguments = {"cmd": item["command"], "workdir": folder if is_elsewhere else None}
            self._act(self._scripts.ran(Call("exec_command", arguments, result.id), result))


def _ending(item: Json, call: str | None) -> Result:
    """Codex reports -1 for a process that it stopped itself."""
    code, status = item.get("exit_code"), item.get("status")
    failed = code is None and (status == "failed" or item.get("success") is False)
    output = first(item, "aggregated_output", "result", "error") or ""
    return Result(output, call, failed, exit_code=None if str(code) == "-1" else code, ran=status != "declined")


def _streamed(item: Json) -> list[Event]:
    kind, call = first(item, "type", "item_type"), name_of(item.get("id"))
    if kind in ("agent_message", "assistant_message"):
        return [Said("assistant", item["text"], final=False)]
    calls = {
        "command_execution": ("shell", {"command": _unquoted(str(item.get("command")))}),
        "file_change": ("apply_patch", {"changes": item.get("changes")}),
        "mcp_tool_call": (name_of(item.get("tool")) or "mcp", item.get("arguments")),
        "web_search": ("web_search", {"query": item.get("query")}),
    }
    return [Call(*calls[kind], call), _ending(item, call)] if kind in calls else []


def _unquoted(command: str) -> str | list[str]:
    with suppress(ValueError):
        return shlex.split(command) if _LOGIN_SHELL.match(command) else command
    return command


def _started(record: Json) -> str | None:
    """The id of the session that the record begins."""
    if record.get("type") in ("session_meta", "thread.started"):
        return name_of(dig(record, "payload", "id") or record.get("thread_id"))
    return name_of(record["id"]) if record.keys() - {"git"} == {"id", "timestamp", "instructions"} else None


def _read(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    rollouts = [_Rollout(None)]
    for record in records:
        with log.reading(record):
            # A forked session's file repeats its parent's opening record, so only streams hold several sessions.
            may_begin = rollouts[-1].id is None or log.path is None or "thread_id" in record.value
            if may_begin and (started := _started(record.value)) and started != rollouts[-1].id:
                rollouts.append(_Rollout(started))
            rollouts[-1].add(record.value)
    for rollout in rollouts:
        episode = rollout.episode(log)
        if rollout.is_stream:  # Every stream numbers its items from 0, so they name no step.
            episode = replace(episode, steps=tuple(replace(step, id=None) for step in episode.steps))
        if episode.steps:
            yield episode


CODEX = Format(
    "codex",
    lambda record: _started(record) or record.get("type") in ("response_item", "item.completed"),
    read_all=_read,
)
