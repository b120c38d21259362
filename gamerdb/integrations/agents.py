"""Hooks for the OpenAI Agents SDK."""

import asyncio
import inspect
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from gamerdb.errors import InputError, import_extra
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
    import_extra("agents", "agents")

from agents import ModelResponse, RunConfig, RunHooks, TResponseInputItem
from agents.run_config import CallModelData, ModelInputData


class MemoryHooks(RunHooks[Any]):
    """Records each conversation as an episode. Pass it to the runner as `hooks`, along with its `run_config()`.

    The task is `task`, or else the first user message.
    """

    def __init__(
        self,
        memory: MemoryOrPath = "memory.gamerdb",
        *,
        task: str | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> None:
        self.episode_id: str | None = None
        """The episode of the last run. Give runs that overlap their own hooks to tell their ids apart."""
        self._conversations = Conversations(memory, task, tags)
        self.set_outcome = self._conversations.set_outcome
        self._turn: ContextVar[Turn | None] = ContextVar("turn", default=None)

    def run_config(self, base: RunConfig | None = None) -> RunConfig:
        """`base`, with advice added to the model's input after any filter of its own."""
        base = base or RunConfig()
        own_filter = base.call_model_input_filter

        async def advise(call: CallModelData[Any]) -> ModelInputData:
            turn = await asyncio.to_thread(self._conversations.begin_turn, _plain(call.model_data.input))
            self._turn.set(turn)
            filtered = own_filter(call) if own_filter else call.model_data
            data = await filtered if inspect.isawaitable(filtered) else filtered
            if not resends_history(_plain(data.input)):
                return replace(data, instructions=in_instructions(data.instructions, turn.advice))
            return replace(data, input=cast(list[TResponseInputItem], with_advice(_plain(data.input), turn.advice)))

        return replace(base, call_model_input_filter=advise)

    async def on_llm_end(self, context: object, agent: object, response: ModelResponse) -> None:
        with failsafe("record the reply"):
            turn = self._turn.get()
            if not turn:
                raise InputError("Pass run_config=hooks.run_config() to the runner, as well as hooks=hooks.")
            await asyncio.to_thread(turn.end, _plain(response.to_input_items()))
            self.episode_id = turn.episode_id

    async def on_tool_end(self, context: object, agent: object, tool: object, result: object) -> None:
        """Other results than text are recorded from the next request, in the form that the model gets."""
        turn, call_id = self._turn.get(), getattr(context, "tool_call_id", None)
        if turn and call_id and isinstance(result, str):
            await asyncio.to_thread(self._conversations.add_result, turn.episode_id, call_id, result)


def _plain(items: list[TResponseInputItem]) -> list[Message]:
    return cast(list[Message], items)
