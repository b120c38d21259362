"""Claude Code's session files, and the stream of `claude -p --output-format stream-json`."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from gamerdb.formats.events import Call, Event, Result, Said, Unread
from gamerdb.formats.fields import dig, first, name_of
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.messages import events
from gamerdb.formats.sessions import END_OF_TURN, Node, Tree, episodes_of
from gamerdb.formats.text_actions import tagged
from gamerdb.records import Trajectory

HELD_BACK = "gamerdb held this call back, once."
"""How the guard's reason opens."""
_HELD_BACK = re.compile(rf"(?:Error: )?(?:PreToolUse:.*?: )?{re.escape(HELD_BACK)}")
_INSERTED = re.compile(r"<(system-reminder|ide_\w+)>.*?(?:</\1>|\Z)", re.DOTALL)
_NOT_THE_USER = ("<local-command-", "<bash-", "<task-notification>", "[Request interrupted")
_SYNTHETIC = "<synthetic>"


def read_session(records: Iterable[Json]) -> Trajectory:
    """A session as an episode, with its sub-agents' calls. More records only extend its steps, unless they rewind."""
    transcript = _Transcript()
    for record in records:
        transcript.add(record)
    return transcript.episode()


class _Transcript(Tree):
    def __init__(self) -> None:
        super().__init__("claude-code")
        self.session_id: str | None = None
        self._delegated = False
        self._summary: str | None = None
        self._seen: set[str | None] = set()

    def add(self, record: Json) -> None:
        self.cwd = self.cwd or record.get("cwd")
        if record.get("type") == "result":  # It ends a stream's turn. The lines before it have only a first count.
            self.facts.settle(record.get("usage"))
            self.grow(Node(None, None, False, False), [END_OF_TURN])
        name, is_message = name_of(record.get("uuid")), is_turn(record)
        if name in self._seen or not (name or is_message):
            return
        if name:
            self._seen.add(name)
        aside = bool(record.get("isSidechain") or record.get("parent_tool_use_id"))
        if is_message and self.session_id is None:
            self.session_id, self._delegated = _session_id(record), aside
            agent = name_of(record.get("agentId")) if aside else None
            self.id = "/".join(filter(None, [self.session_id, agent])) or None
        is_main = is_message and aside == self._delegated
        happened = list(self._read(record, is_main)) if is_message else []
        typed = "parentUuid" in record and any(map(_is_prompt, happened))
        self.grow(Node(name, name_of(first(record, "parentUuid", "logicalParentUuid")), is_main, typed), happened)

    def route(self) -> list[Event]:
        kept: list[Event] = []
        for event in super().route():
            if not isinstance(event, Said):
                kept.append(event)
            elif event.role == "user":
                _hear(event.text, kept)
            elif kept or self._summary is None:  # A fork after compaction opens with the last words before it.
                kept.append(event)
        return kept

    def episode(self, log: Log | None = None) -> Trajectory:
        episode = super().episode(log)
        return replace(episode, goal=episode.goal or self._summary)

    def _read(self, record: Json, is_main: bool) -> Iterator[Event]:
        message = record["message"]
        model = message.get("model")
        # Each block of a reply has a line of its own, which repeats the reply's usage.
        reply = None if model == _SYNTHETIC else message
        self.facts.add(record.get("timestamp"), dig(reply, "model"), dig(reply, "usage"), message.get("id"))
        for event in events({"role": record["type"], "content": message.get("content")}):
            if isinstance(event, Result):
                # Claude Code flags every failure, so what it wrote without a flag went well.
                error = bool(event.error) if "uuid" in record else event.error
                is_held = isinstance(event.content, str) and _HELD_BACK.match(event.content)
                yield event._replace(error=error, ran=not is_held and record.get("toolDenialKind") != "user-rejected")
            elif isinstance(event, Unread) or (isinstance(event, Call) and event.id not in self._seen):
                if isinstance(event, Call) and event.id:
                    self._seen.add(event.id)
                yield event
            elif isinstance(event, Said) and record.get("isCompactSummary"):
                self._summary = self._summary or _INSERTED.sub("", event.text)
            elif isinstance(event, Said) and is_main and not record.get("isMeta") and model != _SYNTHETIC:
                text = event.text if event.role == "assistant" else _INSERTED.sub("", event.text).strip()
                yield Said(event.role, text, message.get("stop_reason") == "end_turn", name_of(record.get("uuid")))


def _is_prompt(event: Event) -> bool:
    if not isinstance(event, Said) or event.role != "user" or not event.text:
        return False
    return not event.text.startswith((*_NOT_THE_USER, "<command-name>/clear"))


def _hear(text: str, happened: list[Event]) -> None:
    last = happened[-1] if happened else None
    if text.startswith("<local-command-std") and isinstance(last, Said) and last.text.startswith("/"):
        happened.pop()  # A command such as /clear, which the model never answered.
    elif text.startswith("<command-"):
        words = tagged("command-name", text) + tagged("command-args", text)
        happened.append(Said("user", " ".join(words).strip()))
    elif text and not text.startswith(_NOT_THE_USER):
        happened.append(Said("user", text))


def _session_id(record: Json) -> str | None:
    return name_of(first(record, "sessionId", "session_id"))


def is_turn(record: Json) -> bool:
    return record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict)


def _read(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    transcripts = [_Transcript()]
    for record in records:
        with log.reading(record):
            value = record.value
            # A resumed session changes its id too, but stays linked to what came before.
            begins = (is_turn(value) or value.get("subtype") == "init") and not value.get("parentUuid")
            if begins and transcripts[-1].session_id not in (None, _session_id(value)):
                transcripts.append(_Transcript())
            transcripts[-1].add(value)
    return episodes_of(transcripts, log)


def _recognises(record: Json) -> bool:
    if is_turn(record):
        return bool(_session_id(record))
    return {"isSidechain", "parentUuid"} <= record.keys() or "leafUuid" in record or "isSnapshotUpdate" in record


CLAUDE_CODE = Format("claude-code", _recognises, read_all=_read)
