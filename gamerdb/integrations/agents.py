"""Hooks for the OpenAI Agents SDK."""

import asyncio
import inspect
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from gamerdb.errors import InputError, import_extra
from gamerdb.integrations.chat import ChatTurn, Conversations, Dialect, Message
from gamerdb.integrations.link import MemoryOrPath, failsafe
from gamerdb.memory import FilePath

if not TYPE_CHECKING:
    import_extra("agents", "agents")

from agents import (
    FunctionTool,
    ModelResponse,
    RunConfig,
    RunHooks,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)
from agents.run_config import CallModelData, ModelInputData

_DIALECT = Dialect("input_text")
_current: ContextVar[tuple["MemoryHooks", ChatTurn] | None] = ContextVar("turn", default=None)


class MemoryHooks(RunHooks[Any]):
    """Records each conversation as an episode. Pass it to the runner as `hooks`, along with its `run_config()`.

    It is cheap to make one for each run.

    Args:
        conversation: The name of the one conversation that it serves, which is the episode's id. Without one,
            conversations are told apart by their messages.
        task: By default the conversation's first user message.
        scope: Whose episodes they are. Advice draws only on those of one scope.
        same_problem: Every attempt at a task is at the very same problem, so advice hides no values.
        guard: A call of a function tool that a lesson speaks against is held back once, with the lesson as its result.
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
        guard: bool = False,
    ) -> None:
        self._conversations = Conversations(
            memory, conversation=conversation, task=task, scope=scope, tags=tags, same_problem=same_problem
        )
        self.set_outcome = self._conversations.set_outcome
        self.guard = guard
        self._last_turn: ChatTurn | None = None

    @property
    def episode_id(self) -> str | None:
        """The episode of the last run. Give runs that overlap their own hooks to tell their ids apart."""
        return self._last_turn.episode_id if self._last_turn else self._conversations.labels.name

    def run_config(self, base: RunConfig | None = None) -> RunConfig:
        """`base`, with advice appended to the model's input after any filter of its own."""
        base = base or RunConfig()
        own_filter = base.call_model_input_filter

        async def advise(call: CallModelData[Any]) -> ModelInputData:
            _current.set(None)  # No hook tells of a request that failed. Its turn waits until it is dropped.
            runners = list(call.model_data.input)
            filtered = own_filter(call) if own_filter else call.model_data
            data = await filtered if inspect.isawaitable(filtered) else filtered
            turn = await asyncio.to_thread(self._conversations.begin_turn, data.input, _DIALECT)
            _current.set((self, turn))
            return replace(data, input=_in_place(data.input, turn.messages, set(map(id, runners))))

        return replace(base, call_model_input_filter=advise)

    async def on_agent_start(self, context: object, agent: Any) -> None:
        """The SDK can hold a call back only through its tool's guardrails. Ours does nothing in other runs."""
        for tool in agent.tools if self.guard else ():
            if isinstance(tool, FunctionTool) and _GUARDRAIL not in (tool.tool_input_guardrails or ()):
                tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), _GUARDRAIL]

    async def on_llm_end(self, context: object, agent: object, response: ModelResponse) -> None:
        with failsafe("record the reply"):
            turn = self._turn
            if not turn:
                raise InputError("Pass run_config=hooks.run_config() to the runner, as well as hooks=hooks.")
            usage = response.usage
            tokens = (usage.input_tokens, usage.output_tokens) if usage.input_tokens or usage.output_tokens else None
            await asyncio.to_thread(turn.end, cast(list[Message], response.to_input_items()), None, tokens)
            self._last_turn = turn

    async def on_tool_end(self, context: object, agent: object, tool: object, result: object) -> None:
        """Other results than text are recorded from the next request, in the form that the model gets."""
        turn, call_id = self._turn, getattr(context, "tool_call_id", None)
        if turn and call_id and isinstance(result, str):
            await asyncio.to_thread(turn.add_result, call_id, result)

    @property
    def _turn(self) -> ChatTurn | None:
        current = _current.get()
        return current[1] if current and current[0] is self else None


async def _hold_back(call: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    if (current := _current.get()) and current[0].guard:
        context = call.context
        if reason := await asyncio.to_thread(current[1].held_back, context.tool_name, context.tool_arguments):
            await asyncio.to_thread(current[1].add_result, context.tool_call_id, reason)
            return ToolGuardrailFunctionOutput.reject_content(reason)
    return ToolGuardrailFunctionOutput.allow()


_GUARDRAIL: ToolInputGuardrail[Any] = ToolInputGuardrail(_hold_back, "gamerdb")


def _in_place(items: list[Any], advised: list[Any], runners: set[int]) -> list[Any]:
    """The runner makes its items anew for each request, and would send one again if it got another back."""
    for place, (item, new) in enumerate(zip(items, advised, strict=True)):
        if new is not item and id(item) in runners:
            item.update(new)
            advised[place] = item
    return advised
