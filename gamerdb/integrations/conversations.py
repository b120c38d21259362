"""Following chat conversations as episodes, with the reader that ingests their logs."""

import asyncio
import threading
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from msgspec.structs import replace

from gamerdb.episode import required_text
from gamerdb.formats.chat import read_live_chat
from gamerdb.formats.labels import checked_tags
from gamerdb.integrations.link import Link, MemoryOrPath, failsafe
from gamerdb.records import Trajectory
from gamerdb.store.identity import extends

Message = dict[str, Any]
"""A message of OpenAI's chat API, or an item of its Responses API."""

_CONVERSATIONS_KEPT = 256


@dataclass(eq=False)
class _Conversation:
    run: Trajectory
    """As last stored."""
    messages: list[Message] = field(default_factory=list)
    """Up to the model's last reply, including what the agent has since trimmed from its history."""
    calls: list[str] = field(default_factory=list)
    """The ids of that reply's tool calls."""
    early_results: list[Message] = field(default_factory=list)
    handle: str | None = None
    """The name under which the model's server holds the history."""
    waiting_for_model: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class Conversations(Link):
    """Tells which conversation each request to a model continues. Every conversation is one episode."""

    def __init__(self, memory: MemoryOrPath, task: str | None, tags: Mapping[str, object] | None = None) -> None:
        super().__init__(memory)
        self._task = task
        self._tags = checked_tags(tags)
        self._recent: list[_Conversation] = []
        self._lock = threading.Lock()

    def begin_turn(self, messages: Sequence[Message], handle: str | None = None, *, advise: bool = True) -> "Turn":
        """Call this before the model, with its input. `handle` names the history that the server holds."""
        with failsafe("follow the conversation"):
            seen = self._read(messages)
            conversation = self._claim(messages, seen, handle) or self._adopt(seen)
            history = conversation.messages + _news(conversation, messages)
            run = replace(self._read(history), id=conversation.run.id)
            return Turn(self, conversation, history, self.advice(run).prompt if advise else "")
        return Turn(self, None, [], "")

    def add_result(self, episode_id: str | None, call_id: str, result: str, *, error: bool = False) -> None:
        """Store a tool's result at once, because the run may end before any request carries it."""
        message = {"role": "tool", "tool_call_id": call_id, "content": result} | ({"is_error": True} if error else {})
        for conversation in list(self._recent):
            if conversation.run.id == episode_id and call_id in conversation.calls:
                with conversation.lock:
                    conversation.early_results.append(message)
                    self.save(conversation, conversation.messages + conversation.early_results)

    def set_outcome(self, episode_id: str | None, success: bool | None, *, score: float | None = None) -> None:
        """`Memory.set_outcome`, with a fault logged. If the conversation goes on, it keeps the outcome."""
        with failsafe("set the outcome"):
            self.memory.set_outcome(required_text(episode_id, "episode id"), success, score=score)

    def save(self, conversation: _Conversation, messages: list[Message]) -> None:
        with failsafe("store the episode"):
            run = self._read(messages)
            # A run that goes back on what was stored, as after a crash, is another attempt.
            conversation.run = replace(run, id=conversation.run.id if extends(run, conversation.run) else _new_id())
            if run.steps:
                self.store(conversation.run)

    def _read(self, messages: Sequence[Message]) -> Trajectory:
        run = read_live_chat(messages)
        return replace(run, task=self._task or run.task, tags=run.tags | self._tags)

    def _claim(self, messages: Sequence[Message], seen: Trajectory, handle: str | None) -> _Conversation | None:
        call, trail = _last_call(messages), _trail(seen)

        def fits(known: _Conversation) -> bool:
            if handle:
                return known.handle == handle
            if call:
                return call in known.calls and (not trail or trail[-1] in _trail(known.run)[-len(known.calls) :])
            return bool(trail) and known.run.goal == seen.goal and _trail(known.run)[-1:] == trail[-1:]

        with self._lock:
            fitting = [known for known in self._recent if not known.waiting_for_model and fits(known)]
            # Text replies have no ids, and some servers number calls from 0 in each reply.
            best = max(fitting, key=lambda c: (c.run.goal == seen.goal, _trail(c.run) == trail), default=None)
            return best and self._wait_for_model(best)

    def _adopt(self, seen: Trajectory) -> _Conversation:
        """A new conversation, or one that another process has begun."""
        begun = self.earlier_states(seen) if seen.steps else []
        with self._lock:
            taken = {known.run.id for known in self._recent if known.waiting_for_model}
            episode_id = next((each for each in begun if each not in taken), None) or _new_id()
            return self._wait_for_model(_Conversation(Trajectory(id=episode_id)))

    def _wait_for_model(self, conversation: _Conversation) -> _Conversation:
        conversation.waiting_for_model = True
        others = [known for known in self._recent if known.run.id != conversation.run.id]
        self._recent = [conversation, *others][:_CONVERSATIONS_KEPT]
        return conversation


class Turn:
    """One request to the model. As a context manager, it keeps the request's news if the request fails."""

    def __init__(
        self, owner: Conversations, conversation: _Conversation | None, history: list[Message], advice: str
    ) -> None:
        self.advice = advice
        self._owner = owner
        self._conversation = conversation
        self._history = history
        self._ended = False

    @property
    def episode_id(self) -> str | None:
        return self._conversation.run.id if self._conversation else None

    def end(self, reply: Sequence[Message] = (), handle: str | None = None) -> None:
        """Store the episode with the model's reply, if one came."""
        if (conversation := self._conversation) and not self._ended:
            with failsafe("record the reply"), conversation.lock:
                messages = [*self._history, *reply]
                self._owner.save(conversation, messages)
                if reply:
                    conversation.messages, conversation.early_results, conversation.handle = messages, [], handle
                    conversation.calls = [call for message in reply for call in _call_ids(message)]
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # The collector can close a dropped stream at any moment, even while this thread holds the memory's lock.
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

    def _release(self) -> None:
        if self._conversation and not self._ended:
            self._ended, self._conversation.waiting_for_model = True, False


def with_advice(messages: Sequence[Message], advice: str) -> list[Message]:
    """A copy with the advice at its end, where it leaves the model's cache of all that came before valid."""
    if not advice or not messages or _is_from_model(messages[-1]):
        return list(messages)
    *earlier, last = messages
    if last.get("role") == "user" and isinstance(last.get("content"), str):
        # Some chat templates refuse two user messages in a row.
        return [*earlier, last | {"content": f"{last['content']}\n\n{advice}"}]
    return [*messages, {"role": "user", "content": advice}]


def resends_history(messages: Sequence[Message]) -> bool:
    return any(map(_is_from_model, messages))


def in_instructions(instructions: str | None, advice: str) -> str | None:
    """For a server that may keep the input, where advice would pile up. It keeps no instructions."""
    return "\n\n".join(filter(None, [instructions, advice])) if advice else instructions


def _news(conversation: _Conversation, messages: Sequence[Message]) -> list[Message]:
    """What a request adds to a conversation: all that is not the model's, from its last reply on."""
    if not conversation.messages:
        return list(messages)
    replies = [place for place, message in enumerate(messages) if _is_from_model(message)]
    with_first_call = [place for place in replies if set(conversation.calls[:1]) & set(_call_ids(messages[place]))]
    start = (with_first_call or replies or [0])[-1]
    return [message for message in messages[start:] if not _is_from_model(message)]


def _is_from_model(message: Message) -> bool:
    if "role" in message:
        return bool(message["role"] == "assistant")
    return not str(message.get("type")).endswith(("_output", "_response"))


def _call_ids(message: Message) -> list[str]:
    """The ids of the calls that a message makes or answers."""
    ids = [call.get("id") for call in message.get("tool_calls") or ()]
    return list(filter(None, [*ids, message.get("call_id"), message.get("tool_call_id")]))


def _last_call(messages: Sequence[Message]) -> str | None:
    for message in reversed(messages):
        if ids := _call_ids(message):
            return ids[-1]
        if _is_from_model(message):
            break
    return None


def _trail(run: Trajectory) -> list[tuple[str, str | None]]:
    return [(step.action, step.message) for step in run.steps]


def _new_id() -> str:
    return uuid.uuid4().hex[:16]
