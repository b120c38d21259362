"""Claude Code's hooks. The session's transcript is the only state, so a hook's process keeps nothing."""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gamerdb.advice.prompt import render, untold
from gamerdb.errors import InputError
from gamerdb.formats.claude_code import read_session
from gamerdb.formats.fields import dig
from gamerdb.formats.projects import project_of
from gamerdb.integrations.link import Link
from gamerdb.records import Advice

Record = dict[str, Any]

_ADVISING_EVENTS = ("UserPromptSubmit", "PostToolBatch")
_STORING_EVENTS = ("Stop", "SessionEnd")
_LONGEST_CONTEXT = 10_000
_TIMEOUT = 15


def settings(db: Path, method: str, scope: str | None = None) -> Record:
    # -P keeps the project's own modules from taking the place of gamerdb's imports.
    words = [sys.executable, "-P", "-m", "gamerdb", "hook", "--db", str(db.expanduser().resolve()), "--method", method]
    if scope is not None:
        words += ["--scope", scope]
    hook = {"type": "command", "command": shlex.join(words), "timeout": _TIMEOUT}
    return {"hooks": {event: [{"hooks": [hook]}] for event in (*_ADVISING_EVENTS, *_STORING_EVENTS)}}


def answer(event: Any, link: Link) -> Record | None:
    """Handle one event, and give what Claude Code is to be told."""
    if not isinstance(event, dict) or not {"hook_event_name", "session_id", "transcript_path"} <= event.keys():
        raise InputError("A hook event is a JSON object with hook_event_name, session_id and transcript_path.")
    name = event["hook_event_name"]
    if name not in (*_ADVISING_EVENTS, *_STORING_EVENTS) or event.get("agent_id"):
        return None
    records = list(_transcript(Path(event["transcript_path"]).expanduser()))
    run = read_session([*records, *_unwritten(event, records)])
    if run.project is None and isinstance(folder := event.get("cwd"), str) and folder:
        project = project_of(folder)
        run = replace(run, scope=project.scope, project=project.folder)
    if name in _STORING_EVENTS and run.steps:
        link.store(run)
    if name in _ADVISING_EVENTS and run.goal and (context := _untold(link, link.advice(run), _told(records))):
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}
    return None


def _transcript(path: Path) -> Iterator[Record]:
    """A new session has no transcript yet, and the last line of a live one may be half written."""
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):
                yield json.loads(line)


def _unwritten(event: Record, records: list[Record]) -> Iterator[Record]:
    """The records that the event tells of and the transcript, which lags, does not hold yet."""

    def record(role: str, content: object) -> Record:
        return {"type": role, "sessionId": event["session_id"], "message": {"role": role, "content": content}}

    if "prompt" in event:
        yield record("user", event["prompt"])
    contents = [dig(each, "message", "content") for each in records if each.get("type") in ("user", "assistant")]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    called, answered = ({block.get(key) for block in blocks} for key in ("id", "tool_use_id"))
    for call in event.get("tool_calls", ()):
        call_id = call["tool_use_id"]
        if call_id not in called:
            use = {"type": "tool_use", "id": call_id, "name": call["tool_name"], "input": call["tool_input"]}
            yield record("assistant", [use])
        if call_id not in answered:
            yield record(
                "user", [{"type": "tool_result", "tool_use_id": call_id, "content": call.get("tool_response")}]
            )


def _told(records: list[Record]) -> list[str]:
    """What hooks have added to the model's context since it was last compacted."""
    texts: list[str] = []
    for record in records:
        attachment = record.get("attachment") or {}
        if record.get("subtype") == "compact_boundary":
            texts.clear()
        elif attachment.get("type") == "hook_additional_context":
            texts += attachment["content"]
    return texts


def _untold(link: Link, advice: Advice, told: list[str]) -> str:
    """Claude Code keeps what a hook adds, so each line is said once."""
    if not advice.prompt:
        return ""
    return untold(render(advice, min(link.memory.settings.prompt_budget, _LONGEST_CONTEXT)), told)
