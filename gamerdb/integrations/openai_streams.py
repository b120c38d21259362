"""Putting a streamed reply together. The SDK's own way fails on the streams of Ollama and Gemini."""

from typing import Any

from gamerdb.integrations.chat import Message
from gamerdb.text import as_text, from_json


class StreamedChat:
    """The first choice of a chat completion."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._calls: list[Message] = []
        self._by_index: dict[int | None, Message] = {}

    @property
    def messages(self) -> list[Message]:
        message = {"role": "assistant", "content": "".join(self._text), "tool_calls": self._calls}
        return [message] if message["content"] or self._calls else []

    def add(self, chunk: Any) -> bool:
        """Whether this chunk ends the reply."""
        choice = next((each for each in chunk.choices or () if not each.index), None)
        if choice and (delta := choice.delta):
            self._text += filter(None, [delta.content, delta.refusal])
            for part in delta.tool_calls or ():
                self._add_call(part.index, part.id, part.function)
            if delta.function_call:
                self._add_call(0, None, delta.function_call)
        return bool(choice and choice.finish_reason)

    def _add_call(self, index: int | None, call_id: str | None, part: Any) -> None:
        """Some servers give no index, or 0 for every call, and some no id."""
        name, arguments = getattr(part, "name", None), getattr(part, "arguments", None)
        call = self._by_index.get(index)
        if call is None or _begins_another(call, call_id, name, arguments):
            call = self._by_index[index] = {"id": None, "type": "function", "function": {"name": "", "arguments": ""}}
            self._calls.append(call)
        call["id"] = call["id"] or call_id or None
        function = call["function"]
        if name and name != function["name"]:
            function["name"] += name
        function["arguments"] += arguments if isinstance(arguments, str) else as_text(arguments) or ""


def _begins_another(call: Message, call_id: str | None, name: str | None, arguments: object) -> bool:
    if call_id and call["id"] and call_id != call["id"]:
        return bool(name)
    return bool(name and arguments) and isinstance(from_json(call["function"]["arguments"]), dict)
