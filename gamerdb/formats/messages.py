"""The dialects of chat messages, brought to one shape."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from gamerdb.errors import LogError
from gamerdb.formats.actions import result_text
from gamerdb.formats.fields import dig, error_flag, first, name_of
from gamerdb.formats.text_actions import tagged
from gamerdb.text import as_text, from_json

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "model", "agent", "bot"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "environment", "tool-response"), "tool"),
    **dict.fromkeys(("function_call", "tool_call"), "call"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_TEXT_BLOCKS = (None, "text", "input_text", "output_text", "refusal")
_ARGUMENT_KEYS = ("arguments", "args", "input", "action", "operation", "parameters", "queries", "code")


class Said(NamedTuple):
    role: str
    text: str
    final: bool = True
    """False where a call that belongs to the same turn may follow as an item of its own."""


class Call(NamedTuple):
    name: str
    arguments: Any = None
    id: str | None = None
    hosted: bool = False
    """The provider ran it, so no later message need hold its result."""


class Result(NamedTuple):
    content: Any
    id: str | None = None
    error: bool | None = None
    name: str | None = None
    exit_code: int | None = None
    ran: bool = True
    """False where the log's own fields say that the call was declined, cancelled or paused."""


class Example(NamedTuple):
    """A turn that the agent was shown and did not take."""


Event = Said | Call | Result | Example


def is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    value = _unwrapped(value)
    if str(value.get("type")) in ("function_call", "function_call_output"):
        return "call_id" in value
    return _role(value) is not None and any(key in value for key in ("content", "value", "parts", "text", "tool_calls"))


def events(message: Any) -> Iterator[Event]:
    """What one message holds. It is a mapping, its JSON text, or an SDK's object."""
    message = _mapping(message)
    if not isinstance(message, Mapping):
        raise LogError("a message must be an object with a role and content")
    message = _unwrapped(message)
    role = _role(message)
    content = first(message, "content", "value", "parts", "text")
    if role is None or "call_id" in message:
        yield from _item(message)
    elif role == "tool":
        yield from _tool_message(message, content)
    elif message.get("is_demo") or message.get("loss") is False or message.get("weight") == 0:
        yield from [Example()] if role == "assistant" or message.get("is_demo") else _turn(message, role, content)
    elif role == "call":
        calls = from_json(content)
        yield from map(_call, calls if isinstance(calls, list) else [calls])
    elif role != "system":
        yield from _turn(message, role, content)


def _mapping(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else from_json(value)


def _unwrapped(message: Mapping[str, Any]) -> Mapping[str, Any]:
    """LangChain's two ways of saving a message put it one level down."""
    inner = message.get("kwargs") if "lc" in message else message.get("data")
    return {"type": message.get("type"), **inner} if isinstance(inner, dict) and "content" in inner else message


def _role(message: Mapping[str, Any]) -> str | None:
    if role := first(message, "role", "from"):
        return _ROLES.get(str(role).lower())
    return _ROLES.get(kind) if (kind := str(message.get("type"))) in ("human", "ai", "tool", "system") else None


def _turn(message: Mapping[str, Any], role: str, content: Any) -> Iterator[Event]:
    texts: list[str] = []
    actions: list[Event] = []
    for block in map(_block, content if isinstance(content, list | tuple) else [content]):
        if isinstance(block, str):
            texts.append(block)
        elif block is not None:
            actions.append(block)
    listed = from_json(message.get("tool_calls")) or dig(message, "additional_kwargs", "tool_calls") or []
    in_blocks = {action.id for action in actions if isinstance(action, Call)}
    calls = map(_call, filter(None, [*listed, message.get("function_call")]))
    actions += [call for call in calls if call.id not in in_blocks]
    text = result_text("\n".join(texts)) or ""
    if role == "user":
        yield from (action for action in actions if isinstance(action, Result))
        yield from map(Result, responses := tagged("tool_response", text))
    else:
        yield from actions
    if text.strip() and not (responses if role == "user" else actions):
        yield Said(role, text, final=message.get("type") != "message")


def _block(block: Any) -> str | Event | None:
    block = block.model_dump() if hasattr(block, "model_dump") else block
    if not isinstance(block, Mapping):
        return as_text(block)
    kind = str(block.get("type")).replace("-", "_")
    if call := first(block, "function_call", "functionCall", "toolUse"):
        return _call(call)
    if result := first(block, "function_response", "functionResponse", "toolResult"):
        return _result(result)
    if kind.endswith(("tool_use", "tool_call")) or kind in ("function_call", "toolCall"):
        return _call(block)
    if kind.endswith(("tool_result", "tool_call_response")):
        return _result(block)
    is_text = block.get("type") in _TEXT_BLOCKS and not block.get("thought")
    return as_text(first(block, "text", "content", "refusal")) if is_text else None


def _tool_message(message: Mapping[str, Any], content: Any) -> Iterator[Event]:
    if message.get("requestor") == "user":
        return
    if nested := message.get("tool_messages"):
        yield from (event for each in nested for event in events(each))
        return
    inner = [block for block in map(_block, content) if isinstance(block, Result)] if isinstance(content, list) else []
    responses = tagged("tool_response", content) if isinstance(content, str) and content[:6] == "<tool_" else []
    yield from inner or list(map(Result, responses)) or [_result({**message, "content": content})]


def _item(item: Mapping[str, Any]) -> Iterator[Event]:
    """An item of the Responses API."""
    kind = str(item.get("type"))
    if kind.endswith("_output") or _role(item) == "tool":
        yield _result(item)
    elif kind.endswith("_call"):
        call = _call({**item, "name": item.get("name") or kind.removesuffix("_call")})
        yield call._replace(hosted=not item.get("call_id"))
        if first(item, "output", "error") or item.get("status") == "failed":
            yield _result({**item, "output": first(item, "output", "error") or ""})


def _call(call: Any) -> Call:
    call = _mapping(call)
    inner = first(call, "function", "custom")
    details = inner if isinstance(inner, Mapping) else call
    name = name_of(first(details, "name", "function", "function_name", "toolName"))
    if not name:
        raise LogError("a tool call has no name")
    return Call(name, first(details, *_ARGUMENT_KEYS), _call_id(call))


def _result(result: Mapping[str, Any]) -> Result:
    content = first(result, "content", "output", "response", "result")
    error = error_flag(first(result, "is_error", "isError", "error"))
    if result.get("status") in ("error", "failed"):
        error = True
    if error and not content:
        content = dig(result, "error", "message")
    return Result("" if content is None else content, _call_id(result), error, name_of(result.get("name")))


def _call_id(part: Mapping[str, Any]) -> str | None:
    return name_of(first(part, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId", "id"))
