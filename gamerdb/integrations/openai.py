"""A wrapper for the `openai` client."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from gamerdb.errors import import_extra
from gamerdb.formats.labels import read_count
from gamerdb.integrations.chat import ChatTurn, Conversations, Dialect, Message
from gamerdb.integrations.link import MemoryOrPath, failsafe
from gamerdb.integrations.openai_streams import StreamedChat
from gamerdb.memory import FilePath

if not TYPE_CHECKING:
    import_extra("openai", "openai")

import openai
from openai.types.chat import ChatCompletionChunk

Client = TypeVar("Client", bound=openai.OpenAI | openai.AsyncOpenAI)
Body = dict[str, Any]

_INPUTS = {"/chat/completions": ("messages", Dialect("text")), "/responses": ("input", Dialect("input_text"))}
_STORED_RESPONSE = re.compile(r"/responses/([^/?]+)")
_UNFINISHED = ("queued", "in_progress")
_LAST_EVENTS = ("response.completed", "response.incomplete")


class Recorder:
    """Records each conversation of the clients that it wraps as an episode, and appends advice to their requests.

    It is cheap to make one for each request.

    Args:
        conversation: The name of the one conversation that it serves, which is the episode's id. Without one,
            conversations are told apart by their messages.
        task: By default the conversation's first user message.
        scope: Whose episodes they are. Advice draws only on those of one scope.
        same_problem: Every attempt at a task is at the very same problem, so advice hides no values.
    """

    def __init__(
        self,
        memory: MemoryOrPath = "memory.gamerdb",
        *,
        conversation: str | None = None,
        task: str | None = None,
        scope: FilePath | None = None,
        tags: Mapping[str, object] | None = None,
        same_problem: bool = False,
    ) -> None:
        self._conversations = Conversations(
            memory, conversation=conversation, task=task, scope=scope, tags=tags, same_problem=same_problem
        )
        self.set_outcome = self._conversations.set_outcome
        self._last_turn: ChatTurn | None = None

    @property
    def episode_id(self) -> str | None:
        """The episode of the last request of this thread or asyncio task; if it made none, of the last request."""
        turn = self._turn
        return turn.episode_id if turn else self._conversations.labels.name

    def held_back(self, tool: str, arguments: object = None) -> str | None:
        """Ask before you run a call of the last reply. Where this gives a text, send it as the call's result instead.

        A call is held back if a lesson speaks against it, and only the first time.
        """
        turn = self._turn
        return turn.held_back(tool, arguments) if turn else None

    def wrap(self, client: Client) -> Client:
        """A copy of a sync or async client that uses the memory. The original stays as it was."""
        wrapped: Client = self._attach(client.copy())
        return wrapped

    @property
    def _turn(self) -> ChatTurn | None:
        return _own_turns.get({}).get(self) or self._last_turn

    def _attach(self, client: Any) -> Any:
        # `create`, `parse`, `stream` and their raw forms all go through `post`, and `retrieve` through `get`.
        post, get, copy = client.post, client.get, client.copy
        is_async = isinstance(client, openai.AsyncOpenAI)
        advised, watched = (self._post_async, self._get_async) if is_async else (self._post, self._get)
        client.post = lambda path, **given: advised(post, path, **given) if path in _INPUTS else post(path, **given)
        client.get = lambda path, **given: watched(get, path, **given)
        client.copy = client.with_options = lambda **options: self._attach(copy(**options))
        return client

    def _post(self, post: Callable[..., Any], path: str, *, body: Body, **options: Any) -> Any:
        turn, body = self._begin(path, body)
        with self._remember(turn):
            result = post(path, body=body, **options)
        return _watched(result, turn)

    async def _post_async(self, post: Callable[..., Any], path: str, *, body: Body, **options: Any) -> Any:
        turn, body = await asyncio.to_thread(self._begin, path, body)
        async with self._remember(turn):
            result = await post(path, body=body, **options)
        return await asyncio.to_thread(_watched, result, turn)

    def _get(self, get: Callable[..., Any], path: str, **options: Any) -> Any:
        result = get(path, **options)
        turn = self._awaiting(path)
        return _watched(result, self._remember(turn)) if turn else result

    async def _get_async(self, get: Callable[..., Any], path: str, **options: Any) -> Any:
        result = await get(path, **options)
        turn = await asyncio.to_thread(self._awaiting, path)
        return await asyncio.to_thread(_watched, result, self._remember(turn)) if turn else result

    def _awaiting(self, path: str) -> ChatTurn | None:
        stored = _STORED_RESPONSE.fullmatch(path)
        return self._conversations.turn_awaiting(stored[1]) if stored else None

    def _remember(self, turn: ChatTurn) -> ChatTurn:
        _own_turns.set(WeakKeyDictionary({**_own_turns.get({}), self: turn}))
        self._last_turn = turn
        return turn

    def _begin(self, path: str, body: Body) -> tuple[ChatTurn, Body]:
        key, dialect = _INPUTS[path]
        given = body.get(key) or []
        messages = [{"role": "user", "content": given}] if isinstance(given, str) else given
        held = body.get("conversation") or body.get("previous_response_id")
        turn = self._conversations.begin_turn(messages, dialect, held.get("id") if isinstance(held, dict) else held)
        if not given:
            return turn, body
        return turn, body | {key: turn.messages[0]["content"] if isinstance(given, str) else turn.messages}


# One for all recorders, because a context never lets go of a variable.
_own_turns: ContextVar[Mapping[Recorder, ChatTurn]] = ContextVar("turns")


def _watched(result: Any, turn: ChatTurn) -> Any:
    """The SDK's own object, set to end the turn when its reply is known."""
    with failsafe("record the reply"):
        if isinstance(result, openai.Stream):
            result._iterator = _tapped(result._iterator, turn)
            _watch_closing(result.response, "close", turn)
        elif isinstance(result, openai.AsyncStream):
            result._iterator = _tapped_async(result._iterator, turn)
            _watch_closing(result.response, "aclose", turn)
        elif isinstance(result, openai.APIResponse | openai.AsyncAPIResponse):
            _watch_parsing(result, turn)
        elif hasattr(result, "http_response"):
            _watched(result.parse(), turn)  # Which the response keeps for the caller.
        else:
            _end(turn, result)
    return result


def _watch_closing(response: Any, method: str, turn: ChatTurn) -> None:
    """After a stream was closed early, the same request is a retry, and not another conversation."""
    close = getattr(response, method)

    def close_and_stop_waiting() -> Any:
        turn.stop_waiting()
        return close()

    setattr(response, method, close_and_stop_waiting)


def _watch_parsing(response: Any, turn: ChatTurn) -> None:
    """The body can be read only once, and the caller may want its bytes."""
    parse = response.parse

    async def parse_async(**options: Any) -> Any:
        return await asyncio.to_thread(_watched, await parse(**options), turn)

    is_async = isinstance(response, openai.AsyncAPIResponse)
    response.parse = parse_async if is_async else lambda **options: _watched(parse(**options), turn)


def _tapped(events: Iterator[Any], turn: ChatTurn) -> Iterator[Any]:
    reply = _StreamedReply(turn)
    with turn:
        for event in events:
            if reply.is_due_after(event):
                reply.record()
            yield event
    reply.end()


async def _tapped_async(events: AsyncIterator[Any], turn: ChatTurn) -> AsyncIterator[Any]:
    reply = _StreamedReply(turn)
    async with turn:
        async for event in events:
            if reply.is_due_after(event):
                await asyncio.to_thread(reply.record)
            yield event
    await asyncio.to_thread(reply.end)


class _StreamedReply:
    """It is recorded before the caller gets its last event, since callers often stop reading there."""

    def __init__(self, turn: ChatTurn) -> None:
        self._turn = turn
        self._chat = StreamedChat()
        self._response: Any = None
        self._usage: Any = None

    def is_due_after(self, event: Any) -> bool:
        with failsafe("read the stream"):
            if isinstance(event, ChatCompletionChunk):
                self._usage = event.usage or self._usage
                return self._chat.add(event)
            is_background = event.type == "response.created" and getattr(event.response, "background", False)
            if is_background or event.type in _LAST_EVENTS:
                self._response = event.response
                return True
        return False

    def record(self) -> None:
        if self._response:
            _end(self._turn, self._response)
        else:
            self._turn.end(self._chat.messages)

    def end(self) -> None:
        if not self._response:
            self._turn.end(self._chat.messages)
        if tokens := _tokens(self._usage):
            self._turn.count(tokens)


def _end(turn: ChatTurn, reply: Any) -> None:
    with failsafe("record the reply"):
        tokens = _tokens(getattr(reply, "usage", None))
        if hasattr(reply, "choices"):
            turn.end([_plain(choice.message) for choice in (reply.choices or ())[:1]], tokens=tokens)
        elif getattr(reply, "status", None) in _UNFINISHED:
            turn.await_reply(reply.id)
            return
        else:
            conversation = getattr(reply, "conversation", None)
            turn.end([_plain(item) for item in reply.output], conversation.id if conversation else reply.id, tokens)
    turn.end()


def _tokens(usage: Any) -> tuple[int, int] | None:
    read = read_count(getattr(usage, "prompt_tokens", None) or getattr(usage, "input_tokens", None))
    written = read_count(getattr(usage, "completion_tokens", None) or getattr(usage, "output_tokens", None))
    return (read or 0, written or 0) if read or written else None


def _plain(part: openai.BaseModel) -> Message:
    return part.to_dict(exclude_none=True, warnings=False)
