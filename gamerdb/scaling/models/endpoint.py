"""A model behind any OpenAI-compatible endpoint."""

import os
from collections.abc import Sequence
from typing import Any

from gamerdb.errors import InputError, import_extra
from gamerdb.formats.actions import call_action
from gamerdb.records import Step
from gamerdb.scaling.models.chat import REFLECT, Message, action_in, conversation, new_advice
from gamerdb.scaling.protocols import ModelError, Reply, Start, Turn
from gamerdb.text import printable, shorten

_LONGEST_CAUSE = 500


class OpenAIPolicy:
    """Calls tools where the task has them, and otherwise writes actions.

    `options` go into every request. One that is None is left out, such as `seed=None` for a server that refuses it.
    """

    def __init__(
        self, model: str, *, choose: bool = False, temperature: float = 1.0, base_url: str | None = None, **options: Any
    ) -> None:
        self._sdk = import_extra("openai", "openai")
        key, base_url = os.environ.get("OPENAI_API_KEY"), base_url or os.environ.get("OPENAI_BASE_URL")
        if not (key or base_url):
            raise InputError(f"openai:{model} needs a key in OPENAI_API_KEY, or the base URL of your own server.")
        if base_url and not base_url.lower().startswith(("http://", "https://")):
            raise InputError(f"The base URL must begin with http:// or https://, not {base_url!r}.")
        self._client = self._sdk.OpenAI(base_url=base_url, api_key=key or "none")
        self._choose = choose
        self._options = {"model": model, "temperature": temperature, **options}

    def act(self, turn: Turn) -> Reply:
        tools, valid = turn.start.tools, turn.valid_actions() if self._choose else ()
        choices = "\n".join(["Choose one of these actions:", *valid, ""]) if valid else ""
        closing = f"{choices}\n{new_advice(turn)}".strip()
        messages = conversation(turn.start, turn.steps, closing, turn.replies, native_calls=bool(tools))
        answer, tokens = self._complete(messages, turn.seed, **({"tools": list(tools)} if tools else {}))
        if answer.tool_calls:
            call = answer.tool_calls[0].function
            action = call_action(call.name, call.arguments)
        else:
            action = action_in(answer.content or "")
        # Whatever a provider adds, such as reasoning or a signature, it may need back. Empty fields it may refuse.
        message = {name: value for name, value in answer.model_dump(exclude_none=True).items() if value != []}
        return Reply(action, tokens, closing, {"role": "assistant", "content": "", **message})

    def reflect(self, start: Start, steps: Sequence[Step], seed: int) -> Reply:
        answer, tokens = self._complete(conversation(start, steps, REFLECT), seed)
        return Reply(answer.content or "", tokens)

    def _complete(self, messages: list[Message], seed: int, **request: Any) -> tuple[Any, int]:
        who = f"{self._options['model']} at {self._client.base_url.copy_with(userinfo=b'', query=None)}"
        given = {name: value for name, value in {"seed": seed, **request, **self._options}.items() if value is not None}
        try:
            completion = self._client.chat.completions.create(messages=messages, **given)
        except (self._sdk.OpenAIError, ValueError) as error:
            raise ModelError(f"{who} failed: {shorten(printable(str(error)), _LONGEST_CAUSE)}") from error
        if not getattr(completion, "choices", None):
            raise ModelError(f"{who} answered with something that is not a chat completion.")
        choice = completion.choices[0]
        answer = choice.message
        if not (answer.content or answer.tool_calls) and choice.finish_reason in ("length", "content_filter"):
            raise ModelError(f"{who} was stopped before it answered: {choice.finish_reason}.")
        return answer, getattr(completion.usage, "total_tokens", None) or 0
