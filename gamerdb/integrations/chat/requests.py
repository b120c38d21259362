"""A request to a model, as exchanges whose marks survive the ways in which callers rewrite their history."""

import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gamerdb.errors import LogError
from gamerdb.formats.actions import call_action, result_text
from gamerdb.formats.events import Call, Event, Result, Said
from gamerdb.formats.messages import events
from gamerdb.formats.text_actions import written_actions
from gamerdb.integrations.chat.dialects import Dialect, Message, is_from_model, is_instruction
from gamerdb.store.chats import mark
from gamerdb.store.likeness import is_unique
from gamerdb.text import as_text


class KnownReply(NamedTuple):
    """Known by its last call or text, since callers drop reasoning and other items."""

    mark: int = 0
    id: int = 0
    """The mark of its message's id."""
    call: str | None = None
    """The id of its last call."""


class Exchange(NamedTuple):
    """What the model was asked, and its reply. Places are those of messages in the request."""

    history: int
    """The mark of the request up to the reply."""
    asked: int = 0
    """The mark of the last message before the reply, which is the one that advice is appended to."""
    place: int | None = None
    reply: KnownReply = KnownReply()
    reply_start: int = 0
    end: int = 0


class Request:
    """Its last exchange has no reply yet. Only the messages that it adds to a recent request are read."""

    def __init__(
        self, messages: list[Any], dialect: Dialect, speaker: int, handle: str | None, recent: Iterable["Request"]
    ) -> None:
        self.dialect = dialect
        self.speaker = speaker
        self.handle = handle
        self._given = messages
        alike = [each for each in recent if (each.speaker, each.handle) == (speaker, handle)]
        alike.sort(key=lambda each: -len(each.messages))
        base = next((each for each in alike if each.begins(messages)), None)
        known: list[Any] = base.messages if base else []
        self._base = weakref.ref(base) if base else None
        self.messages: list[Any] = known + [dialect.kept(message) for message in messages[len(known) :]]
        self.exchanges: list[Exchange] = base.exchanges.copy() if base else [Exchange(mark(speaker, handle))]
        self._read(len(known))

    def begins(self, messages: list[Any]) -> bool:
        size = len(self.messages)
        return (
            0 < size <= len(messages) and messages[size - 1] == self.messages[-1] and messages[:size] == self.messages
        )

    def extends(self, earlier: "Request") -> bool:
        return (self._base is not None and self._base() is earlier) or earlier.begins(self.messages)

    def plain(self, start: int = 0) -> list[Message]:
        return [self.dialect.plain(message) for message in self.messages[start:]]

    def reply_text(self, exchange: Exchange) -> object:
        """The very object that the caller gave, which tells whose reply it is if the caller got it from the model."""
        return self.dialect.plain(self._given[exchange.end - 1]).get("content")

    def links(self) -> list[int]:
        """What can name the turn before a request that holds no history: its handle, or the calls that it answers."""
        if self.handle:
            return [mark(self.speaker, self.handle)]
        results = (event for message in self.plain() for event in _events(message) if isinstance(event, Result))
        return [mark(self.speaker, result.id) for result in results if result.id]

    def _read(self, start: int) -> None:
        exchanges = self.exchanges
        for place, message in enumerate(self.plain(start), start):
            last = exchanges[-1]
            if is_from_model(message):
                if len(exchanges) > 1 and exchanges[-2].end == place:  # The reply goes on.
                    exchanges.pop()
                    last = exchanges[-1]
                else:
                    last = last._replace(reply_start=place)
                reply = reply_of([message], self.speaker)
                exchanges[-1] = last = last._replace(reply=reply if reply.mark else last.reply, end=place + 1)
                exchanges.append(Exchange(mark(last.history, last.reply.mark)))
            elif not is_instruction(message):
                asked = mark(*map(_essence, _events(message)))
                exchanges[-1] = Exchange(mark(last.history, asked), asked, place)


def reply_of(messages: Sequence[Message], speaker: int) -> KnownReply:
    for message in reversed(messages):
        if acts := [event for event in _events(message) if isinstance(event, Call | Said)]:
            call = acts[-1].id if isinstance(acts[-1], Call) else None
            name = mark(as_text(message["id"])) if message.get("id") else 0
            return KnownReply(mark(speaker, _essence(acts[-1])), name, call)
    return KnownReply()


def _events(message: Message) -> list[Event]:
    with suppress(LogError):  # It is reported when the episode is read.
        return list(events(message))
    return []


def _essence(event: Event) -> object:
    """A random id is enough, so a result that the caller has since shortened is still known."""
    if isinstance(event, Call | Result) and is_unique(event.id):
        return event.id
    if isinstance(event, Call):
        return event.id, call_action(event.name, event.arguments)
    if isinstance(event, Result):
        return event.id, result_text(event.content)
    if isinstance(event, Said):
        actions = written_actions(event.text) if event.role == "assistant" else []
        return as_text(actions[0]) if actions else event.text.rpartition("</think>")[2].strip()
    return None
