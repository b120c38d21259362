"""How a framework's messages are read, and how advice is appended to one."""

from typing import Any

Message = dict[str, Any]
"""A message of OpenAI's chat API, or an item of its Responses API."""

_RESULTS_OF_TEXT = ("function_call_output", "custom_tool_call_output")
_TEXT_BLOCKS = ("text", "input_text")


class Dialect:
    """That of OpenAI's two APIs. A framework with its own type of message overrides it."""

    def __init__(self, text_block: str = "text") -> None:
        self.text_block = text_block

    def plain(self, message: Any) -> Message:
        return dict(message)

    def kept(self, message: Any) -> Any:
        """For comparing with later requests, which the caller may have edited in place."""
        return dict(message)

    def advised(self, message: Any, advice: str) -> Any:
        """A copy that ends with the advice, or None if it holds no text, as a screenshot does not."""
        if "role" not in message and message.get("type") not in _RESULTS_OF_TEXT:
            return None
        key = "content" if "role" in message else "output"
        content = with_text(message.get(key), advice, self.text_block)
        return None if content is None else message | {key: content}


def with_text(content: object, text: str, text_block: str) -> str | list[Any] | None:
    """Content that ends with the text. One block of text gets the bytes of a string, as callers go between the two."""
    if isinstance(content, str):
        return content if content.endswith(text) else content + text
    if not isinstance(content, list):
        return None
    *earlier, last = content or [None]
    if isinstance(last, str):
        return [*earlier, with_text(last, text, text_block)]
    if isinstance(last, dict) and last.get("type") in _TEXT_BLOCKS and isinstance(last.get("text"), str):
        return [*earlier, last | {"text": with_text(last["text"], text, text_block)}]
    return [*content, {"type": text_block, "text": text.lstrip()}]


def is_from_model(message: Message) -> bool:
    if "role" in message:
        return bool(message["role"] == "assistant")
    return not str(message.get("type")).endswith(("_output", "_response"))


def is_instruction(message: Message) -> bool:
    return message.get("role") in ("system", "developer")
