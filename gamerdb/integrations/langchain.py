"""Middleware for LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, NotRequired

from gamerdb.errors import import_extra
from gamerdb.integrations.conversations import Conversations, Message, Turn, with_advice
from gamerdb.integrations.link import MemoryOrPath, failsafe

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
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_openai_messages
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

ToolResult = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    episode_id: NotRequired[Annotated[str | None, OmitFromInput]]


class MemoryMiddleware(AgentMiddleware[_State, Any, Any]):
    """Records each conversation as an episode, and adds advice to the model's input but never to the agent's state.

    The task is `task`, or else the first user message. The agent's result holds the `episode_id`.
    """

    state_schema = _State

    def __init__(
        self,
        memory: MemoryOrPath = "memory.gamerdb",
        *,
        task: str | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> None:
        self._conversations = Conversations(memory, task, tags)
        self.set_outcome = self._conversations.set_outcome

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        turn, advised = self._begin(request)
        with turn:
            return _end(turn, handler(advised))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        turn, advised = await asyncio.to_thread(self._begin, request)
        async with turn:
            return await asyncio.to_thread(_end, turn, await handler(advised))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        try:
            return handler(request)
        except Exception as error:
            self._record_crash(request, error)
            raise

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        try:
            return await handler(request)
        except Exception as error:
            await asyncio.to_thread(self._record_crash, request, error)
            raise

    def after_agent(self, state: _State, runtime: object) -> dict[str, Any] | None:
        """A run that ends on a tool's result has no further model call to record it."""
        if not state["messages"] or not isinstance(state["messages"][-1], ToolMessage):
            return None
        turn = self._conversations.begin_turn(_plain(state["messages"]), advise=False)
        turn.end()
        return {"episode_id": turn.episode_id}

    async def aafter_agent(self, state: _State, runtime: object) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _begin(self, request: ModelRequest[Any]) -> tuple[Turn, ModelRequest[Any]]:
        turn = self._conversations.begin_turn(_plain(request.messages))
        if not turn.advice or not request.messages:
            return turn, request
        *earlier, last = request.messages
        if isinstance(last, HumanMessage) and isinstance(last.content, str):
            (merged,) = with_advice(_plain([last]), turn.advice)
            return turn, request.override(messages=[*earlier, last.model_copy(update={"content": merged["content"]})])
        return turn, request.override(messages=[*request.messages, HumanMessage(turn.advice)])

    def _record_crash(self, request: ToolCallRequest, error: Exception) -> None:
        """By default a tool's exception ends the run. An interrupt only pauses it."""
        if not isinstance(error, GraphBubbleUp):
            episode_id, call_id = request.state.get("episode_id"), request.tool_call["id"] or ""
            self._conversations.add_result(episode_id, call_id, f"{type(error).__name__}: {error}", error=True)


def _end(turn: Turn, response: ModelResponse[Any]) -> ExtendedModelResponse[Any]:
    turn.end(_plain([message for message in response.result if isinstance(message, AIMessage)]))
    return ExtendedModelResponse(response, Command(update={"episode_id": turn.episode_id}))


def _plain(messages: Sequence[BaseMessage]) -> list[Message]:
    plain = []
    with failsafe("read the messages"):
        for message in messages:
            failed = {"is_error": True} if getattr(message, "status", None) == "error" else {}
            plain += [each | failed for each in convert_to_openai_messages([message])]
    return plain
