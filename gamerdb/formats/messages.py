"""The dialects of chat messages, brought to one shape."""

from collections.abc import Iterator, Mapping
from typing import Any

from gamerdb.errors import LogError
from gamerdb.formats.actions import result_text
from gamerdb.formats.blocks import as_mapping, invocation, read_block, read_call, read_result
from gamerdb.formats.events import Call, Event, Example, Result, Said, Unread
from gamerdb.formats.fields import dig, first
from gamerdb.formats.prompts import without_surroundings
from gamerdb.formats.text_actions import tagged
from gamerdb.formats.unread import lists_calls, seems_call
from gamerdb.text import from_json

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "model", "agent", "bot"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "environment"), "tool"),
    **dict.fromkeys(("tool-response", "tool_response", "tool_result", "toolresult", "function_response"), "tool"),
    **dict.fromkeys(("function_call", "tool_call"), "call"),
    **dict.fromkeys(("system", "developer", "exit"), "system"),
}
_CONTENT_KEYS = ("content", "value", "parts", "text", "tool_calls")
_AUTOGEN_RESULTS = ("ToolCallExecutionEvent", "FunctionExecutionResultMessage")
_AUTOGEN_TALK = ("TextMessage", "MultiModalMessage", "StructuredMessage", "UserMessage", "AssistantMessage")


def is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    message = _plain(value)
    if str(message.get("type")) in ("function_call", "function_call_output"):
        return "call_id" in message
    return _role(message) is not None and any(key in message for key in _CONTENT_KEYS)


def is_agents(message: object) -> bool:
    """Whether the agent wrote it, and not the user or a tool."""
    return isinstance(message, dict) and _role(_plain(message)) == "assistant"


def events(message: Any) -> Iterator[Event]:
    """What one message holds. It is a mapping, its JSON text, or an SDK's object."""
    message = as_mapping(message)
    if not isinstance(message, Mapping):
        raise LogError("a message must be an object with a role and content")
    message = _plain(message)
    role = _role(message)
    content = first(message, "parts", "content", "value", "text")
    if role is None or message.get("call_id"):
        yield from _item(message)
    elif role == "tool":
        yield from _tool_message(message, content)
    elif message.get("is_demo") or message.get("loss") is False or message.get("weight") == 0:
        yield from [Example()] if role == "assistant" or message.get("is_demo") else _turn(message, role, content)
    elif role == "call":
        calls = from_json(content)
        yield from map(read_call, calls if isinstance(calls, list) else [calls])
    elif role != "system":
        yield from _turn(message, role, content)


def _plain(message: Mapping[str, Any]) -> Mapping[str, Any]:
    """A framework's message as one with a role and content."""
    if "role" in message or "from" in message:
        return message
    inner = message.get("kwargs") if "lc" in message else message.get("data")
    if isinstance(inner, dict) and "content" in inner:  # LangChain has two ways of saving one.
        return {"type": message.get("type"), **inner}
    if "parts" in message:  # pydantic-ai's has a kind, and Gemini lets the user's go without a role.
        is_known = message.get("kind") in ("request", "response") or len(message) == 1
        return (
            {**message, "role": "assistant" if message.get("kind") == "response" else "user"} if is_known else message
        )
    if "author" in message and ("invocation_id" in message or "invocationId" in message):  # An event of Google's ADK.
        parts = [] if message.get("partial") else dig(message, "content", "parts") or []
        return {"role": "user" if message["author"] == "user" else "assistant", "parts": parts}
    kind = str(message.get("type"))
    return _autogen(message, kind) if kind.endswith(("Message", "Event")) and "content" in message else message


def _autogen(message: Mapping[str, Any], kind: str) -> Mapping[str, Any]:
    content = message["content"]
    if kind in _AUTOGEN_RESULTS:
        return {"role": "tool", "content": [{**result, "type": "tool_result"} for result in content]}
    if kind == "ToolCallRequestEvent" or (kind == "AssistantMessage" and isinstance(content, list)):
        return {"role": "assistant", "tool_calls": content}
    if "source" not in message and kind != "SystemMessage":
        return message
    if not kind.startswith(_AUTOGEN_TALK):  # Thoughts, recalled memories, and summaries of results.
        return {"role": "system", "content": ""}
    from_user = kind == "UserMessage" or str(message["source"]).lower().startswith("user")
    return {"role": "user" if from_user else "assistant", "content": content}


def _role(message: Mapping[str, Any]) -> str | None:
    if role := first(message, "role", "from"):
        return _ROLES.get(str(role).strip().lower())
    return _ROLES.get(kind) if (kind := str(message.get("type"))) in ("human", "ai", "tool", "system") else None


def _turn(message: Mapping[str, Any], role: str, content: Any) -> Iterator[Event]:
    parts = [
        part for block in (content if isinstance(content, list | tuple) else [content]) for part in read_block(block)
    ]
    if message.get("toolInvocations") and not message.get("parts"):
        parts += [part for each in message["toolInvocations"] for part in invocation(each)]
    texts: list[str] = []
    actions: list[Event] = []
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        else:
            actions.append(part)
            if role != "user" and isinstance(part, Result):
                texts.clear()
    listed = from_json(message.get("tool_calls")) or dig(message, "additional_kwargs", "tool_calls") or []
    in_blocks = {action.id for action in actions if isinstance(action, Call)}
    calls = map(read_call, filter(None, [*listed, message.get("function_call")]))
    actions += [call for call in calls if call.id not in in_blocks]
    text = result_text("\n".join(texts)) or ""
    if role == "user":
        text = without_surroundings(text)
        yield from (action for action in actions if not isinstance(action, Call))
        yield from map(Result, responses := tagged("tool_response", text))
        is_talk = not responses
    else:
        yield from actions or ([Unread()] if lists_calls(message) else [])
        # Text beside a call only introduces it, but text after the call's result is the answer.
        is_talk = not actions or not isinstance(actions[-1], Call)
    if is_talk and text.strip():
        yield Said(role, text, final=message.get("type") != "message")


def _tool_message(message: Mapping[str, Any], content: Any) -> Iterator[Event]:
    if message.get("requestor") == "user":
        return
    if nested := message.get("tool_messages"):
        yield from (event for each in nested for event in events(each))
        return
    blocks = content if isinstance(content, list) else []
    if blocks and all(dig(block, "type") == "tool-approval-response" for block in blocks):
        return
    inner = [part for block in blocks for part in read_block(block) if isinstance(part, Result)]
    responses = tagged("tool_response", content) if isinstance(content, str) and content[:6] == "<tool_" else []
    yield from inner or list(map(Result, responses)) or [read_result({**message, "content": content})]


def _item(item: Mapping[str, Any]) -> Iterator[Event]:
    """An item of the Responses API."""
    kind = str(item.get("type"))
    if kind.endswith(("_output", "_call_result")) or _role(item) == "tool":
        yield read_result(item)
    elif kind.endswith("_call"):
        call = read_call({**item, "name": item.get("name") or kind.removesuffix("_call")})
        yield call._replace(hosted=not item.get("call_id"))
        if first(item, "output", "error") or item.get("status") == "failed":
            yield read_result({**item, "output": first(item, "output", "error") or ""})
    elif first(item, "role", "from") or ("approval" not in kind and seems_call(item)):
        yield Unread()
