"""Following requests to a model as episodes, one for each conversation."""

import os
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gamerdb.episode import required_text
from gamerdb.errors import InputError, NotFoundError
from gamerdb.formats.labels import checked_tags, scope_named
from gamerdb.formats.live import Bookmark, LiveChat
from gamerdb.integrations.chat.conversation import Conversation, Labels, Progress
from gamerdb.integrations.chat.dialects import Dialect
from gamerdb.integrations.chat.locating import Origin, locate
from gamerdb.integrations.chat.recent import recent
from gamerdb.integrations.chat.requests import Request
from gamerdb.integrations.chat.sent import Sent
from gamerdb.integrations.chat.turn import ChatTurn
from gamerdb.integrations.link import MemoryOrPath, failsafe
from gamerdb.memory import FilePath, Memory
from gamerdb.records import DEFAULT_SCOPE, Trajectory
from gamerdb.store import backlog
from gamerdb.store.chats import TurnRow, Turns, hashed_name, mark, turns_of
from gamerdb.store.engine import absolute
from gamerdb.text import as_text, quote

_LONGEST_LAG = 2 * backlog.PAUSE
_LOOK_AGAIN = 0.05


class _Claim(NamedTuple):
    conversation: Conversation
    turn: TurnRow
    origin: Origin | None
    tip: TurnRow | None
    """The turn up to which the episode has come. Only a named conversation can have gone past its `origin`."""
    repeated: TurnRow | None
    """An earlier turn with the very same request."""
    line: list[TurnRow] | None
    """The turns up to its origin, the oldest first, unless this process has them."""


class Conversations:
    """Tells which conversation each request continues. It is cheap: the process and a file hold the state."""

    def __init__(
        self,
        memory: MemoryOrPath,
        *,
        conversation: str | None = None,
        task: str | None = None,
        scope: FilePath | None = None,
        tags: Mapping[str, object] | None = None,
        same_problem: bool = False,
    ) -> None:
        self._open = memory if isinstance(memory, Memory) else None
        self.path = memory.path if isinstance(memory, Memory) else absolute(Path(memory))
        within = scope_named(scope)
        if self._open and self._open.scope:
            if within not in (None, self._open.scope):
                raise InputError(f"This Memory has the scope {quote(self._open.scope)}. Give its path to use others.")
            within = self._open.scope
        name = None if conversation is None else required_text(conversation, "conversation's name")
        self.labels = Labels(name, as_text(task), within, checked_tags(tags), same_problem)
        told_apart_by = [name] if name else [self.labels.task, sorted(self.labels.tags.items())]
        self.speaker = mark(within or DEFAULT_SCOPE, same_problem, told_apart_by)

    @property
    def memory(self) -> Memory:
        return self._open or recent.get().memory(self.path)

    def begin_turn(self, messages: Sequence[Any], dialect: Dialect, handle: str | None = None) -> ChatTurn:
        """Call this before the model, with its input. `handle` names the history that the model's server holds."""
        turn = ChatTurn(self, list(messages))
        with failsafe("follow the conversation"):
            if not os.path.exists(self.path):  # noqa: PTH110 (Path is slow)
                _ = self.memory  # Making it clears the turns of an earlier one.
            request = Request(turn.messages, dialect, self.speaker, handle, recent.get().requests())
            with turns_of(self.path) as turns:
                claim = self._claim(turns, request)
                claim.conversation.waiting[claim.turn.id] = turn
            conversation, row = claim.conversation, claim.turn
            turn.conversation, turn.row = conversation, row
            with conversation.lock:
                sent = conversation.sent = _sent(claim, request)
                # What was told before stays in place, whatever goes wrong from here on.
                with failsafe("give advice"):
                    self._read(claim, request)
                    if not claim.repeated and sent.can_tell():
                        self._advise(conversation, sent, row)
                sent.add(row)
                turn.messages = sent.advised(turn.messages)
        return turn

    def turn_before(self, messages: Sequence[Any], dialect: Dialect) -> ChatTurn:
        """The turn that gave the last reply in these messages, for running that reply's calls."""
        turn = ChatTurn(self, [])
        with failsafe("follow the conversation"):
            request = Request(list(messages), dialect, self.speaker, None, recent.get().requests())
            with turns_of(self.path) as turns:
                origin = locate(turns, request, set(), self._is_own)
            if origin:
                turn.conversation, turn.row = self._taken_up(origin.turn), origin.turn
        return turn

    def turn_awaiting(self, handle: str) -> ChatTurn | None:
        """The turn whose reply was to come later under this handle, unless it has come."""
        with failsafe("follow the conversation"):
            with turns_of(self.path) as turns:
                found = turns.find("linked", link=mark(self.speaker, handle))
            if found and not found[0].reply and found[0].is_open:
                turn = ChatTurn(self, [])
                turn.conversation, turn.row = self._taken_up(found[0]), found[0]
                return turn
        return None

    def set_outcome(
        self, episode_id: str | None, success: bool | None, *, score: float | None = None, scope: FilePath | None = None
    ) -> None:
        """`Memory.set_outcome`, with a fault logged. If the conversation goes on, it keeps the outcome."""
        with failsafe("set the outcome"):
            name, deadline = required_text(episode_id, "episode id"), time.monotonic() + _LONGEST_LAG
            while True:
                try:
                    return self.memory.set_outcome(name, success, score=score, scope=scope or self.labels.scope)
                except NotFoundError:
                    if time.monotonic() > deadline or not self._has_turns(name):
                        raise
                time.sleep(_LOOK_AGAIN)  # Another process may be about to store it.

    def _claim(self, turns: Turns, request: Request) -> _Claim:
        last, name = request.exchanges[-1], self.labels.name
        unanswered = turns.find("same_history", history=last.history, reply=0)
        retried = {each.parent for each in unanswered if each.is_open and not self._is_waiting(each)}
        origin = locate(turns, request, retried, self._is_own)
        parent = origin.turn if origin else None
        repeated = self._repeated(turns, request, parent)
        tip = parent
        if name:
            episode = hashed_name(name)
            known = [*turns.find("latest", episode=episode, speaker=self.speaker), *filter(None, [parent])]
            tip = max(known, key=lambda each: each.id, default=None)
        else:
            episode = origin.turn.episode if origin and origin.is_free else uuid.uuid4().hex[:16]
        goes_on = parent is not None and parent.episode == episode
        turn = TurnRow(
            id=0,
            parent=parent.id if parent else None,
            episode=episode,
            speaker=self.speaker,
            opening=parent.opening if parent else request.exchanges[0].asked,
            history=last.history,
            asked=last.asked,
            is_whole=_is_whole(origin, tip, repeated),
            is_seen=goes_on and parent is not None and parent.is_seen,
            advice=repeated.advice if repeated else "",
            scope=repeated.scope if repeated else 0,
        )
        turns.write("add", turn)
        for closed in (parent, repeated):
            if closed and closed.episode == episode:
                turns.change("set_open", id=closed.id, is_open=False)
        conversation = self._conversation(episode)
        line: list[TurnRow] | None = []
        if parent:
            is_at_hand = _ends_with(conversation.sent, parent)
            line = None if is_at_hand else turns.find("ancestors", id=parent.id, most=-1)[::-1]
        return _Claim(conversation, turn, origin, tip, repeated, line)

    def _repeated(self, turns: Turns, request: Request, parent: TurnRow | None) -> TurnRow | None:
        """Where nothing shows that two requests are of one conversation, they are not."""
        if not (parent or self.labels.name):
            return None
        for turn in turns.find("same_request", history=request.exchanges[-1].history):
            if turn.parent == (parent.id if parent else None) and (parent or not turn.reply):
                return turn
        return None

    def _read(self, claim: _Claim, request: Request) -> None:
        """Bring the conversation's episode up to the request."""
        conversation, turn, origin, tip, repeated, _ = claim
        read_to, conversation.read_to = conversation.read_to, None
        exchange = origin.exchange if origin else None
        is_reworded = bool(origin and exchange and origin.turn.reply not in (0, exchange.reply.mark))
        is_current = tip is not None and read_to is not None and (read_to == tip.id or self._is_ahead(read_to, claim))
        if repeated and read_to == repeated.id:
            pass
        elif turn.is_whole and (is_reworded or not is_current):
            if tip and self.labels.name and read_to is None and (stored := self._stored(tip, steps=0)):
                conversation.take_up(stored)
            conversation.chat, conversation.progress = LiveChat(), Progress.after(tip)
            conversation.chat.add(request.plain())
        elif tip and (is_current or self._resume(conversation, tip)):
            conversation.chat.add(request.plain(_start_of_news(request, origin, tip)))
        else:
            conversation.chat = LiveChat()
            conversation.chat.add(request.plain())
        conversation.read_to = turn.id

    def _is_ahead(self, read_to: int, claim: _Claim) -> bool:
        """A named conversation takes each request as it comes, even while an earlier one is with the model."""
        return bool(self.labels.name and claim.tip and read_to > claim.tip.id and not claim.turn.is_whole)

    def _advise(self, conversation: Conversation, sent: Sent, turn: TurnRow) -> None:
        """Advice is given only once it is on disk."""
        episode = conversation.episode(self.memory)
        if advice := sent.told.news(episode.advice().prompt):
            with turns_of(self.path) as turns:
                turns.change("advise", id=turn.id, advice=advice, scope=mark(episode.scope))
            turn.advice = advice

    def _conversation(self, episode: str) -> Conversation:
        key = self.path, self.speaker, episode
        conversation = recent.get().conversation(key) or Conversation(self.labels.name or episode, self.labels)
        recent.get().keep(key, conversation)
        return conversation

    def _taken_up(self, turn: TurnRow) -> Conversation | None:
        """The conversation as it stood after a turn, which another process may have served."""
        conversation = self._conversation(turn.episode)
        with conversation.lock:
            if conversation.read_to != turn.id:
                if not self._resume(conversation, turn):
                    return None
                conversation.read_to = turn.id
        return conversation

    def _resume(self, conversation: Conversation, turn: TurnRow) -> bool:
        progress = Progress.after(turn)
        stored = self._stored(turn, progress.bookmark.steps if progress.bookmark else 0)
        if stored:
            conversation.take_up(stored)
            conversation.chat = LiveChat.resumed(stored, progress.bookmark or Bookmark(len(stored.steps)))
            conversation.progress = progress
        return stored is not None

    def _stored(self, turn: TurnRow, steps: int) -> Trajectory | None:
        """A turn's episode. The process that served the turn may have yet to write its last steps."""
        name, scope = self.labels.name or turn.episode, self.labels.scope or DEFAULT_SCOPE
        deadline = time.monotonic() + _LONGEST_LAG
        while True:
            found = [each.trajectory for each in self.memory.stored_episodes(None, name) if each.scope == scope]
            run = found[-1] if found else None
            if (len(run.steps) if run else 0) >= steps or time.monotonic() > deadline:
                return run
            time.sleep(_LOOK_AGAIN)

    def _has_turns(self, episode_id: str) -> bool:
        with turns_of(self.path) as turns:
            return bool(turns.find("any_of", episode=episode_id, hashed=hashed_name(episode_id)))

    def _is_waiting(self, turn: TurnRow) -> bool:
        conversation = recent.get().conversation((self.path, self.speaker, turn.episode))
        return conversation is not None and turn.id in conversation.waiting

    def _is_own(self, turn: TurnRow, text: object) -> bool:
        conversation = recent.get().conversation((self.path, self.speaker, turn.episode))
        return bool(text and conversation and conversation.read_to == turn.id and conversation.reply_text is text)


def _ends_with(sent: Sent | None, turn: TurnRow) -> bool:
    return sent is not None and bool(sent.turns) and sent.turns[-1].id == turn.id


def _sent(claim: _Claim, request: Request) -> Sent:
    on_server = claim.origin is not None and claim.origin.exchange is None
    if claim.line is None and (earlier := claim.conversation.sent):
        return earlier.followed_by(request, server_holds_history=on_server)
    return Sent(request, claim.line or [], server_holds_history=on_server)


def _is_whole(origin: Origin | None, tip: TurnRow | None, repeated: TurnRow | None) -> bool:
    """Whether a request holds all that its episode does."""
    if tip is None:
        return True
    if repeated and repeated.id == tip.id and not repeated.reply:
        return repeated.is_whole
    if origin is None or origin.exchange is None or origin.turn.id != tip.id:
        return False
    return tip.is_whole and tip.history == origin.exchange.history


def _start_of_news(request: Request, origin: Origin | None, tip: TurnRow) -> int:
    if origin and origin.turn.id == tip.id:
        if origin.exchange is None:
            return 0
        return origin.exchange.end if tip.reply else origin.exchange.reply_start
    return request.exchanges[-2].end if len(request.exchanges) > 1 else 0
