"""Middleware for LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated, Any, NotRequired

from gamerdb.errors import InputError, import_extra
from gamerdb.formats.fields import dig
from gamerdb.formats.labels import checked_tags
from gamerdb.integrations.chat import ChatTurn, Conversations, Dialect, Message, with_text
from gamerdb.integrations.link import MemoryOrPath
from gamerdb.memory import FilePath, Memory

if not TYPE_CHECKING:
    import_extra("langchain", "langchain")

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    OmitFromInput,
    ToolCallRequest,
)
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import ensure_config
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

ToolResult = ToolMessage | Command[Any]

_PER_RUN = ("conversation", "task", "scope", "tags", "same_problem")
_ROLES = ((AIMessage, "assistant"), (ToolMessage, "tool"), (HumanMessage, "user"), (SystemMessage, "system"))


class _State(AgentState[Any]):
    episode_id: NotRequired[Annotated[str | None, OmitFromInput]]


class MemoryMiddleware(AgentMiddleware[_State, Any, Any]):
    """Records each conversation as an episode, and appends advice to the model's input but never to the agent's state.

    The agent's result holds the `episode_id`. A run's config can set all but `guard` for that run, and adds its tags:
    `{"configurable": {"gamerdb": {"conversation": "chat-7", "tags": {"user": "u17"}}}}`.

    Args:
        conversation: The name of the one conversation that it serves, which is the episode's id. Without one,
            conversations are told apart by their messages.
        task: By default the conversation's first user message.
        scope: Whose episodes they are. Advice draws only on those of one scope.
        same_problem: Every attempt at a task is at the very same problem, so advice hides no values.
        guard: A call that a lesson speaks against is held back once, with the lesson as its result.
    """

    state_schema = _State

    def __init__(
        self,
        memory: MemoryOrPath = "memory.gamerdb",
        *,
        conversation: str | None = None,
        task: str | None = None,
        scope: FilePath | None = None,
        tags: Mapping[str, object] | None = None,
        same_problem: bool = False,
        guard: bool = False,
    ) -> None:
        self._given: dict[str, Any] = dict(zip(_PER_RUN, (conversation, task, scope, tags, same_problem), strict=True))
        self._usual = Conversations(memory, **self._given)
        self._memory = memory if isinstance(memory, Memory) else self._usual.path
        self._guard = guard
        self.set_outcome = self._usual.set_outcome

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        with self._begin(request) as turn:
            return _end(turn, handler(request.override(messages=turn.messages)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        async with await asyncio.to_thread(self._begin, request) as turn:
            return await asyncio.to_thread(_end, turn, await handler(request.override(messages=turn.messages)))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        if self._guard and (refusal := self._held_back(request)):
            return refusal
        try:
            return handler(request)
        except Exception as error:
            self._record_crash(request, error)
            raise

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        if self._guard and (refusal := await asyncio.to_thread(self._held_back, request)):
            return refusal
        try:
            return await handler(request)
        except Exception as error:
            await asyncio.to_thread(self._record_crash, request, error)
            raise

    def after_agent(self, state: _State, runtime: object) -> dict[str, Any] | None:
        """A run that ends on a tool's result has no further model call to record it."""
        results = list(takewhile(lambda message: isinstance(message, ToolMessage), reversed(state["messages"])))
        if results:
            turn = self._conversations().turn_before(state["messages"], _DIALECT)
            for result in map(_DIALECT.plain, results):
                turn.add_result(result["tool_call_id"], result["content"], error=result.get("is_error"))
        return None

    async def aafter_agent(self, state: _State, runtime: object) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _conversations(self) -> Conversations:
        own = ensure_config().get("configurable", {}).get("gamerdb")
        if own is None:
            return self._usual
        if not isinstance(own, Mapping) or not own.keys() <= set(_PER_RUN):
            raise InputError(f"The config's 'gamerdb' is a dict with any of: {', '.join(_PER_RUN)}. It is {own!r}.")
        tags = self._usual.labels.tags | checked_tags(own.get("tags"))
        return Conversations(self._memory, **{**self._given, **own, "tags": tags})

    def _begin(self, request: ModelRequest[Any]) -> ChatTurn:
        return self._conversations().begin_turn(request.messages, _DIALECT)

    def _held_back(self, request: ToolCallRequest) -> ToolMessage | None:
        call = request.tool_call
        turn = self._conversations().turn_before(request.state["messages"], _DIALECT)
        reason = turn.held_back(call["name"], call["args"])
        return ToolMessage(reason, tool_call_id=call["id"], name=call["name"], status="error") if reason else None

    def _record_crash(self, request: ToolCallRequest, error: Exception) -> None:
        """By default a tool's exception ends the run. An interrupt only pauses it."""
        if not isinstance(error, GraphBubbleUp):
            turn = self._conversations().turn_before(request.state["messages"], _DIALECT)
            turn.add_result(request.tool_call["id"] or "", f"{type(error).__name__}: {error}", error=True)


class _LangChain(Dialect):
    def plain(self, message: BaseMessage) -> Message:
        role = next((role for kind, role in _ROLES if isinstance(message, kind)), None)
        plain = {"role": role or getattr(message, "role", message.type), "content": message.content, "id": message.id}
        if isinstance(message, ToolMessage):
            failed = {"is_error": True} if message.status == "error" else {}
            return plain | {"tool_call_id": message.tool_call_id} | failed
        if isinstance(message, AIMessage):
            plain["tool_calls"] = calls = [*message.tool_calls, *message.invalid_tool_calls]
            if calls and isinstance(message.content, list):
                # The blocks of a streamed call lack its arguments.
                ids = {call["id"] for call in calls}
                blocks = message.content
                plain["content"] = [each for each in blocks if ids.isdisjoint([dig(each, "id"), dig(each, "call_id")])]
        return plain

    def kept(self, message: BaseMessage) -> BaseMessage:
        """Comparing copies would take long, and middleware edits copies of its own."""
        return message

    def advised(self, message: BaseMessage, advice: str) -> BaseMessage:
        return message.model_copy(update={"content": with_text(message.content, advice, self.text_block)})


_DIALECT = _LangChain()


def _end(turn: ChatTurn, response: ModelResponse[Any]) -> ExtendedModelResponse[Any]:
    replies = [message for message in response.result if isinstance(message, AIMessage)]
    usage = next((message.usage_metadata for message in replies if message.usage_metadata), None)
    tokens = (usage["input_tokens"], usage["output_tokens"]) if usage else None
    turn.end(list(map(_DIALECT.plain, replies)), tokens=tokens)
    return ExtendedModelResponse(response, Command(update={"episode_id": turn.episode_id}))
