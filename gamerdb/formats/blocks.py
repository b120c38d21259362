"""The parts of a message's content: text, calls and results, as each provider and framework writes them."""

from collections.abc import Mapping
from typing import Any

from gamerdb.errors import LogError
from gamerdb.formats.events import Call, Event, Result, Unread
from gamerdb.formats.fields import dig, error_flag, first, name_of
from gamerdb.formats.unread import seems_call
from gamerdb.text import as_text, from_json, storable

_TEXT_BLOCKS = ("text", "input_text", "output_text", "refusal")
_ARGUMENT_KEYS = ("arguments", "args", "input", "action", "actions", "operation", "parameters", "queries", "code")
_ASIDES = ("approval", "reasoning", "summary", "think", "thought")
_FAILED = ("error", "failed", "retried")
_NOT_RUN = ("denied", "interrupted", "skipped", "cancelled", "declined")
_APPROVALS = ("adk_request_confirmation", "adk_request_credential")
_VERCEL_OUTPUTS = ("text", "json", "content", "error-text", "error-json")


def read_block(block: Any) -> list[str | Event]:
    """A block's text, or what happened in it. Reasoning, pictures and the like give nothing."""
    if block is None or isinstance(block, str):
        return [] if block is None else [storable(block)]
    block = block.model_dump() if hasattr(block, "model_dump") else block
    if not isinstance(block, Mapping):
        return [as_text(block) or ""]
    if "part_kind" in block:
        return _pydantic_part(block)
    kind = str(block.get("type") or "text").strip().lower().replace("-", "_")
    if call := first(block, "function_call", "functionCall", "toolUse"):
        return [] if dig(call, "name") in _APPROVALS else [read_call(call)]
    if result := first(block, "function_response", "functionResponse"):
        return [] if result.get("name") in _APPROVALS else [_gemini_result(result)]
    if result := block.get("toolResult"):
        return [read_result({**result, "content": _bedrock_content(result.get("content"))})]
    if kind == "tool_invocation" or (block.get("state") and block.get("toolCallId")):
        return invocation(block.get("toolInvocation") or block)
    if kind.endswith(("tool_use", "tool_call")) or kind in ("function_call", "toolcall"):
        return [read_call(block)]
    if kind.endswith(("tool_result", "tool_call_response")):
        return [read_result(block)]
    if kind in _TEXT_BLOCKS and (text := first(block, "text", "content", "refusal")) is not None:
        return [] if block.get("thought") else [as_text(text) or ""]
    is_aside = any(word in kind for word in _ASIDES)
    return [Unread()] if not is_aside and (block.get("text") or seems_call(block)) else []


def read_call(call: Any) -> Call:
    call = as_mapping(call)
    inner = first(call, "function", "custom")
    details = inner if isinstance(inner, Mapping) else call
    name = name_of(first(details, "name", "function", "function_name", "toolName", "tool_name"))
    if not name:
        raise LogError("a tool call has no name")
    arguments = first(details, *_ARGUMENT_KEYS)
    if isinstance(arguments, list) and arguments == details.get("actions"):
        arguments = arguments[0] if len(arguments) == 1 else {"actions": arguments}
    return Call(name, arguments, _call_id(call))


def read_result(result: Mapping[str, Any]) -> Result:
    content = first(result, "content", "output", "response", "result")
    error = error_flag(first(result, "is_error", "isError", "error"))
    status = first(result, "status", "outcome")
    if isinstance(content, dict) and "toolCallId" in result:
        if content.get("type") == "execution-denied":
            status = "denied"
        elif content.get("type") in _VERCEL_OUTPUTS and "value" in content:
            content, error = content["value"], content["type"].startswith("error") or error
    if status in _FAILED:
        error = True
    if error and not content:
        cause = result.get("error")
        content = cause if isinstance(cause, str) else dig(cause, "message")
    name = name_of(first(result, "name", "toolName", "tool_name"))
    return Result("" if content is None else content, _call_id(result), error, name, ran=status not in _NOT_RUN)


def invocation(part: Mapping[str, Any]) -> list[str | Event]:
    """The Vercel AI SDK's UI messages keep a call and its result in one part."""
    call = read_call(
        {"toolName": str(part.get("type")).removeprefix("tool-"), "parameters": part.get("rawInput"), **part}
    )
    state = part.get("state")
    if state == "output-error":
        return [call, Result(part.get("errorText") or "", call.id, True)]
    if state in ("output-available", "result"):
        output = first(part, "output", "result")
        return [call, Result("" if output is None else output, call.id)]
    return [call, Result("", call.id, ran=False)] if state in ("output-denied", "approval-requested") else [call]


def as_mapping(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else from_json(value)


def _pydantic_part(part: Mapping[str, Any]) -> list[str | Event]:
    kind, content = str(part["part_kind"]), part.get("content")
    if kind.endswith("tool-call"):
        return [read_call(part)]
    if kind.endswith("tool-return"):
        return [read_result(part)]
    if kind == "retry-prompt" and part.get("tool_name"):
        return [read_result(part)._replace(error=True)]
    if kind in ("text", "user-prompt"):
        return [text for text in (content if isinstance(content, list) else [content]) if isinstance(text, str)]
    return []


def _gemini_result(result: Mapping[str, Any]) -> Result:
    """A response must be an object, so anything else comes wrapped in one."""
    read = read_result(result)
    if isinstance(read.content, dict) and len(read.content) == 1:
        [(key, value)] = read.content.items()
        if key in ("output", "result") or (key == "error" and value):
            return read._replace(content="" if value is None else value, error=True if key == "error" else None)
    return read


def _bedrock_content(content: Any) -> Any:
    """Its blocks have no type: each is `{"text": ...}`, `{"json": ...}` or `{"image": ...}`."""
    if not isinstance(content, list):
        return content
    return "\n".join(as_text(first(block, "text", "json")) or f"[{next(iter(block), 'empty')}]" for block in content)


def _call_id(part: Mapping[str, Any]) -> str | None:
    return name_of(first(part, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId", "id"))
