"""Gemini CLI's sessions, as one document or as lines, and those of Qwen Code, which began as a fork of it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from gamerdb.formats.events import Call, Event, Result, Said
from gamerdb.formats.fields import dig, name_of
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.messages import events
from gamerdb.formats.sessions import END_OF_TURN, Node, Session, Tree, episodes_of
from gamerdb.formats.shell import SHELLS
from gamerdb.records import Trajectory

_WRAPPING = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z|\nProcess Group PGID: \d+")
_CONTEXT = ("<session_context>", "<hook_context>", "<state_snapshot>")
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\s+- (.+)")
_ATTACHED = "--- Content from referenced files ---"


def _judged(result: Result, status: object) -> Result:
    """A command that exits with an error still has the status "success", so there its text decides."""
    content = _WRAPPING.sub("", result.content) if isinstance(result.content, str) else result.content
    error = status == "error" or result.error or (None if result.name in SHELLS else False)
    return result._replace(content=content, error=error, ran=status != "cancelled")


def _talk(role: str, content: object, name: str | None) -> Iterator[Event]:
    for event in events({"role": role, "content": content}):
        if isinstance(event, Said) and not event.text.startswith(_CONTEXT):
            yield Said(role, event.text.partition(_ATTACHED)[0].strip(), final=False, id=name)


def _message_events(message: Json) -> Iterator[Event]:
    """Results are taken from the calls that they belong to. The user's next message only repeats them."""
    if message["type"] in ("user", "gemini") or message.get("model"):
        yield from _talk(
            "user" if message["type"] == "user" else "assistant", message.get("content"), name_of(message.get("id"))
        )
    for call in message.get("toolCalls") or ():
        name, status = name_of(call.get("id")), call.get("status")
        yield Call(str(call["name"]), call.get("args"), name)
        if status in ("success", "error", "cancelled"):
            results = [
                each for each in events({"role": "user", "content": call.get("result")}) if isinstance(each, Result)
            ]
            own = [result for result in results if result.id == name] or results or [Result(call.get("result") or "")]
            yield _judged(own[0]._replace(id=name, name=call["name"]), status)


def _opening(message: Json) -> str:
    content = message.get("content")
    text = dig(content[0], "text") if isinstance(content, list) and content else content
    return text if isinstance(text, str) and text.startswith(_CONTEXT) else ""


class _Chat(Session):
    """`$patch` is passed over: it rewrites what the model is sent from then on, and not what happened."""

    def __init__(self, name: str | None, cwd: str | None) -> None:
        super().__init__("gemini-cli", name)
        self.cwd = cwd
        self._messages: dict[object, list[Event]] = {}

    def add(self, record: Json) -> None:
        self.facts.add(record.get("startTime"))
        if record.get("$rewindTo") in self._messages and "$rewindTo" in record:
            while self._messages.popitem()[0] != record["$rewindTo"]:
                pass
        restored = [each for each in dig(record, "$set", "messages") or () if each.get("id") not in self._messages]
        for message in [record] if "type" in record else record.get("messages") or restored:
            self._messages[message.get("id") or len(self._messages)] = list(_message_events(message))
            self.facts.add_from(message, message.get("id"))
            if not self.cwd and (folder := _WORKSPACE.search(_opening(message))):
                self.cwd = folder[1]

    def episode(self, log: Log | None = None) -> Trajectory:
        self.events = [event for each in self._messages.values() for event in each]
        self.events.append(END_OF_TURN)
        return super().episode(log)


def _project_root(log: Log) -> str | None:
    """Gemini CLI keeps a project's chats in `NAME/chats/`, and its path in `NAME/.project_root`."""
    for folder in log.path.absolute().parents[1:3] if log.path else ():
        with suppress(OSError, ValueError):
            return log.depends_on(folder / ".project_root").read_text(encoding="utf-8").strip()
    return None


def _is_header(record: Json) -> bool:
    return {"sessionId", "projectHash"} <= record.keys()


def _read_gemini(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    root = _project_root(log)
    chats = [_Chat(None, root)]
    for record in records:
        with log.reading(record):
            if _is_header(record.value) and (name := name_of(record.value["sessionId"])) != chats[-1].id:
                chats.append(_Chat(name, root))
            chats[-1].add(record.value)
    return episodes_of(chats, log)


def _qwen_events(record: Json) -> Iterator[Event]:
    for event in events(record["message"]) if record.get("message") and record.get("type") != "system" else ():
        if isinstance(event, Result):
            yield _judged(event, dig(record, "toolCallResult", "status"))
        elif not isinstance(event, Said):
            yield event
        elif record.get("type") != "tool_result":
            yield event._replace(text=event.text.partition(_ATTACHED)[0].strip(), id=name_of(record.get("uuid")))


def _read_qwen(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    trees: dict[str | None, Tree] = {}
    for record in records:
        with log.reading(record):
            entry = record.value
            name, kind = name_of(entry["sessionId"]), entry.get("type")
            tree = trees.get(name) or trees.setdefault(name, Tree("qwen-code", name))
            tree.cwd = tree.cwd or entry.get("cwd")
            tree.facts.add_from(entry)
            node = Node(name_of(entry.get("uuid")), name_of(entry.get("parentUuid")), kind != "system", kind == "user")
            tree.grow(node, _qwen_events(entry))
    return episodes_of(trees.values(), log)


GEMINI_CLI = Format("gemini-cli", _is_header, read_all=_read_gemini)
QWEN_CODE = Format(
    "qwen-code",
    lambda record: {"uuid", "sessionId"} <= record.keys() and dig(record, "message", "parts"),
    read_all=_read_qwen,
)
