"""A wrapper for the `openai` client."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from gamerdb.errors import import_extra
from gamerdb.integrations.conversations import (
    Conversations,
    Message,
    Turn,
    in_instructions,
    resends_history,
    with_advice,
)
from gamerdb.integrations.link import MemoryOrPath, failsafe

if not TYPE_CHECKING:
    import_extra("openai", "openai")

import openai
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response

Client = TypeVar("Client", bound=openai.OpenAI | openai.AsyncOpenAI)
Body = dict[str, Any]

_PATHS = ("/chat/completions", "/responses")


class Recorder:
    """Records each conversation of the clients that it wraps as an episode, and adds advice to their requests.

    The task is `task`, or else the conversation's first user message.
    """

    def __init__(
        self,
        memory: MemoryOrPath = "memory.gamerdb",
        *,
        task: str | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> None:
        self._conversations = Conversations(memory, task, tags)
        self.set_outcome = self._conversations.set_outcome
        self._own_turn: ContextVar[Turn | None] = ContextVar("turn", default=None)
        self._last_turn: Turn | None = None

    @property
    def episode_id(self) -> str | None:
        """The episode of the last request of this thread or asyncio task; if it made none, of the last request."""
        turn = self._own_turn.get() or self._last_turn
        return turn.episode_id if turn else None

    def wrap(self, client: Client) -> Client:
        """A copy of a sync or async client that uses the memory. The original stays as it was."""
        wrapped: Client = self._attach(client.copy())
        return wrapped

    def _attach(self, client: Any) -> Any:
        # `create`, `parse`, `stream` and their raw forms all go through `post`.
        post, copy = client.post, client.copy
        advised = self._post_async if isinstance(client, openai.AsyncOpenAI) else self._post
        client.post = lambda path, **given: advised(post, path, **given) if path in _PATHS else post(path, **given)
        client.copy = client.with_options = lambda **options: self._attach(copy(**options))
        return client

    def _post(self, post: Callable[..., Any], path: str, *, body: Body, **options: Any) -> Any:
        turn, body = self._begin(body)
        with self._remember(turn):
            result = post(path, body=body, **options)
        return _watched(result, turn)

    async def _post_async(self, post: Callable[..., Any], path: str, *, body: Body, **options: Any) -> Any:
        turn, body = await asyncio.to_thread(self._begin, body)
        async with self._remember(turn):
            result = await post(path, body=body, **options)
        return await asyncio.to_thread(_watched, result, turn)

    def _remember(self, turn: Turn) -> Turn:
        self._own_turn.set(turn)
        self._last_turn = turn
        return turn

    def _begin(self, body: Body) -> tuple[Turn, Body]:
        key = "messages" if "messages" in body else "input"
        given = body.get(key) or []
        messages = [{"role": "user", "content": given}] if isinstance(given, str) else given
        held = body.get("conversation") or body.get("previous_response_id")
        turn = self._conversations.begin_turn(messages, held.get("id") if isinstance(held, dict) else held)
        if not turn.advice:
            return turn, body
        if key == "messages" or (not held and (body.get("store") is False or resends_history(messages))):
            return turn, body | {key: with_advice(messages, turn.advice)}
        return turn, body | {"instructions": in_instructions(body.get("instructions"), turn.advice)}


def _watched(result: Any, turn: Turn) -> Any:
    """The SDK's own object, set to end the turn when its reply is known."""
    with failsafe("record the reply"):
        if isinstance(result, openai.Stream):
            result._iterator = _tapped(result._iterator, turn)
        elif isinstance(result, openai.AsyncStream):
            result._iterator = _tapped_async(result._iterator, turn)
        elif isinstance(result, openai.APIResponse | openai.AsyncAPIResponse):
            _watch_parsing(result, turn)
        elif hasattr(result, "http_response"):
            _watched(result.parse(), turn)  # Which the response keeps for the caller.
        else:
            _end(turn, result)
    return result


def _watch_parsing(response: Any, turn: Turn) -> None:
    """The body can be read only once, and the caller may want its bytes."""
    parse = response.parse

    async def parse_async(**options: Any) -> Any:
        return await asyncio.to_thread(_watched, await parse(**options), turn)

    is_async = isinstance(response, openai.AsyncAPIResponse)
    response.parse = parse_async if is_async else lambda **options: _watched(parse(**options), turn)


def _tapped(events: Iterator[Any], turn: Turn) -> Iterator[Any]:
    reply = _StreamedReply()
    with turn:
        for event in events:
            if reply.completed_by(event):  # Callers often stop reading at this event.
                _end(turn, reply.so_far)
            yield event
    _end(turn, reply.so_far)


async def _tapped_async(events: AsyncIterator[Any], turn: Turn) -> AsyncIterator[Any]:
    reply = _StreamedReply()
    async with turn:
        async for event in events:
            if reply.completed_by(event):
                await asyncio.to_thread(_end, turn, reply.so_far)
            yield event
    await asyncio.to_thread(_end, turn, reply.so_far)


class _StreamedReply:
    def __init__(self) -> None:
        self.so_far: ChatCompletion | Response | None = None
        self._chat: ChatCompletionStreamState[None] = ChatCompletionStreamState()

    def completed_by(self, event: Any) -> bool:
        with failsafe("read the stream"):
            if isinstance(event, ChatCompletionChunk):
                if event.choices:
                    self._chat.handle_chunk(event)
                    self.so_far = self._chat.current_completion_snapshot
                    return bool(self.so_far.choices[0].finish_reason)
            elif event.type in ("response.completed", "response.incomplete"):
                self.so_far = event.response
                return True
        return False


def _end(turn: Turn, reply: ChatCompletion | Response | None) -> None:
    with failsafe("record the reply"):
        if isinstance(reply, ChatCompletion):
            turn.end([_plain(choice.message) for choice in reply.choices[:1]])
        elif reply:
            conversation = getattr(reply, "conversation", None)
            turn.end([_plain(item) for item in reply.output], conversation.id if conversation else reply.id)
    turn.end()


def _plain(part: openai.BaseModel) -> Message:
    return part.to_dict(mode="json", exclude_none=True, warnings=False)
