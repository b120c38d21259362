"""One request to a model, its reply, and the calls in that."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from gamerdb.advice.telling import framed
from gamerdb.formats.actions import call_action
from gamerdb.formats.events import Result
from gamerdb.integrations.chat.conversation import Conversation, Tokens
from gamerdb.integrations.chat.dialects import Message
from gamerdb.integrations.chat.requests import reply_of
from gamerdb.integrations.link import failsafe
from gamerdb.store.chats import TurnRow, mark, turns_of
from gamerdb.text import printable

if TYPE_CHECKING:
    from gamerdb.integrations.chat.conversations import Conversations

HELD_BACK = "Tool was not executed: the agent's memory held this call back once. If it is right, make it again."
"""`never_ran` knows its first words, so the call becomes no step."""


class ChatTurn:
    """As a context manager, it keeps the request's news if the request fails."""

    def __init__(self, owner: "Conversations", messages: list[Any]) -> None:
        self.messages = messages
        """What to send: the caller's messages, with all the advice so far."""
        self.conversation: Conversation | None = None
        """None, as is the row, if the conversation could not be followed."""
        self.row: TurnRow | None = None
        self._owner = owner
        self._ended = False

    @property
    def episode_id(self) -> str | None:
        """From now on a verdict may come, so the episode no longer stands in for its twin."""
        if not (self.conversation and self.row):
            return None
        if not (self.conversation.is_seen or self._owner.labels.name):
            with failsafe("follow the conversation"), turns_of(self._owner.path) as turns:
                turns.change("see", episode=self.row.episode)
                self.conversation.is_seen = True
        return self.conversation.id

    def end(self, reply: Sequence[Message] = (), handle: str | None = None, tokens: Tokens | None = None) -> None:
        """Store the episode with the model's reply, if one came. `handle` is the server's name for the history."""
        conversation, row = self.conversation, self.row
        if conversation and row and not self._ended:
            with failsafe("record the reply"), conversation.lock:
                known = reply_of(reply, self._owner.speaker)
                row.reply, row.reply_id = known.mark, known.id
                conversation.reply_text = reply[-1].get("content") if reply else None
                if name := handle or known.call:
                    row.link = mark(self._owner.speaker, name)
                try:
                    self._read(conversation, reply, tokens)
                finally:
                    self._note(conversation, row, has_failed=not (reply or row.link))
        self._release()

    def await_reply(self, handle: str) -> None:
        """The reply is to be fetched later, perhaps by another process."""
        conversation, row, link = self.conversation, self.row, mark(self._owner.speaker, handle)
        if conversation and row and row.link != link:
            with failsafe("record the request"), conversation.lock:
                row.link = link
                self._read(conversation, (), None, even_empty=True)
                self._note(conversation, row)

    def count(self, tokens: Tokens) -> None:
        """For a stream, which tells them after its reply has ended."""
        if (conversation := self.conversation) and (row := self.row):
            with failsafe("record the reply"), conversation.lock:
                self._read(conversation, (), tokens)
                self._note(conversation, row)

    def add_result(self, call_id: str, result: object, *, error: bool | None = None) -> None:
        """Store a tool's result at once, because the run may end before any request carries it."""
        if conversation := self.conversation:
            with failsafe("record the result"), conversation.lock:
                conversation.chat.preview(Result(result, call_id, error))
                self._read(conversation, (), None)

    def held_back(self, tool: str, arguments: object) -> str | None:
        """What to give the model in the place of a call's result, the first time that a lesson speaks against it."""
        if conversation := self.conversation:
            with failsafe("check the call"), conversation.lock:
                if lesson := conversation.objection(self._owner.memory, call_action(tool, arguments)):
                    return HELD_BACK + framed(printable(lesson.text))
        return None

    def stop_waiting(self) -> None:
        """The model sends no more."""
        if self.conversation and self.row:
            self.conversation.waiting.pop(self.row.id, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # The collector can close a dropped stream at any moment, even while this thread holds a lock.
        if isinstance(error, Exception):
            self.end()
        elif error:
            self._release()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception):
            await asyncio.to_thread(self.end)
        elif error:
            self._release()

    def _read(
        self, conversation: Conversation, reply: Sequence[Message], tokens: Tokens | None, *, even_empty: bool = False
    ) -> None:
        if conversation.read_to is None:  # The request could not be read, which has been logged.
            return
        if reply:
            conversation.chat.add(reply)
        conversation.count(tokens)
        with failsafe("store the episode"):
            conversation.store(self._owner.memory, even_empty=even_empty)

    def _note(self, conversation: Conversation, row: TurnRow, *, has_failed: bool = False) -> None:
        row.progress = conversation.noted_progress()
        with turns_of(self._owner.path) as turns:
            turns.write("end", row)
            if has_failed:
                turns.change("reopen", id=row.parent, episode=row.episode)

    def _release(self) -> None:
        self._ended = True
        self.stop_waiting()
