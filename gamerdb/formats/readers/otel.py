"""OpenTelemetry's GenAI conventions and OpenInference, as OTLP, Jaeger, Tempo, the SDKs and MLflow write them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gamerdb.formats.fields import dig, first, name_of, plain_name
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.spans import Span, tool_name
from gamerdb.formats.traces import read_traces
from gamerdb.records import Trajectory
from gamerdb.text import from_json

_ENVELOPES = (
    "resourceSpans",
    "resource_spans",
    "trace",
    "data",
    "batches",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "spans",
    "child_spans",
)
_KINDS = (
    "gen_ai.operation.name",
    "openinference.span.kind",
    "traceloop.span.kind",
    "ai.operationId",
    "mlflow.spanType",
)
_TOOL_KINDS = ("execute_tool", "tool", "ai.toolcall")
_MODEL_KINDS = {"chat", "chat_model", "generate_content", "llm", "text_completion"}
_MODEL_KINDS |= {"ai.generatetext.dogenerate", "ai.streamtext.dostream"}
_CALL_IDS = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id", "tool_call_id")
_MODELS = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "mlflow.llm.model", "ai.model.id")
_READ = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_WRITTEN = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_NAMES = ("gen_ai.tool.name", "tool.name", "traceloop.entity.name", "ai.toolCall.name")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.arguments",
    "gen_ai.tool.args",
    "gen_ai.tool.input",
    "gcp.vertex.agent.tool_call_args",
    "ai.toolCall.args",
    "tool_arguments",
)
_RESULTS = (
    "gen_ai.tool.call.result",
    "gen_ai.tool.result",
    "gen_ai.tool.output",
    "gcp.vertex.agent.tool_response",
    "ai.toolCall.result",
    "tool_response",
)
_INPUTS = (
    "gen_ai.input.messages",
    "input.value",
    "traceloop.entity.input",
    "gcp.vertex.agent.llm_request",
    "ai.prompt.messages",
    "gen_ai.prompt",
    "mlflow.spanInputs",
)
_OUTPUTS = (
    "gen_ai.output.messages",
    "output.value",
    "traceloop.entity.output",
    "gen_ai.output",
    "gen_ai.completion",
    "gcp.vertex.agent.llm_response",
    "mlflow.spanOutputs",
)
_FLATTENED = re.compile(r"(?:llm\.(input|output)_messages|gen_ai\.(prompt|completion))\.(\d+)\.(?:message\.)?(.+)")
_FLATTENED_CALL = re.compile(r"tool_calls\.(\d+)\..*?(\w+)")


def _spans(value: Any) -> Iterator[Json]:
    if isinstance(value, list):
        yield from (span for item in value for span in _spans(item))
    elif isinstance(value, dict):
        if _trace_id(value) and value.keys() & {"name", "operationName"} and "spans" not in value:
            yield value
        # A row of MLflow's `search_traces` has its spans twice: in the trace's JSON text, and as a list.
        inner = [from_json(value["trace"])] if isinstance(value.get("trace"), str) else map(value.get, _ENVELOPES)
        yield from (span for each in inner for span in _spans(each))


def _trace_id(span: Json) -> str | None:
    found = first(span, "traceId", "traceID", "trace_id", "context.trace_id") or dig(span, "context", "trace_id")
    return f"{found:032x}" if isinstance(found, int) else name_of(found)


def _attributes(part: Json) -> Json:
    """OTLP and Jaeger list keys and values, and Phoenix nests them or makes them columns."""
    given = first(part, "attributes", "tags", "span_attributes")
    if isinstance(given, list):
        return {each["key"]: _value(each.get("value")) for each in given}
    if dig(given, "mlflow.spanType"):  # MLflow writes every value as JSON.
        return {key: from_json(value) for key, value in given.items() if value != "null"}
    return dict(_flat(given or {key.removeprefix("attributes."): value for key, value in part.items()}))


def _flat(nested: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        yield prefix + key, value
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else ()


def _value(typed: Any) -> Any:
    if not isinstance(typed, dict):
        return typed
    kind, value = next(((plain_name(kind), value) for kind, value in typed.items()), ("", None))
    if kind == "array_value":
        return [_value(each) for each in dig(value, "values") or ()]
    if kind == "kvlist_value":
        return _attributes({"attributes": dig(value, "values") or []})
    return int(value) if kind == "int_value" and value else value


def _flattened_messages(attributes: Json, sides: tuple[str, str]) -> list[Json]:
    """Messages that were written as one attribute for each of their fields."""
    messages: dict[int, Json] = defaultdict(lambda: {"content": "", "tool_calls": []})
    calls: dict[tuple[int, str], Json] = defaultdict(dict)
    for key, value in attributes.items():
        if (match := _FLATTENED.match(key)) and (match[1] or match[2]) in sides:
            message, field = messages[int(match[3])], match[4]
            if call := _FLATTENED_CALL.fullmatch(field):
                calls[int(match[3]), call[1]][call[2]] = value
            elif field.endswith(".text"):
                message["content"] += value
            else:
                message[field] = value
    for (number, _), call_fields in calls.items():
        messages[number]["tool_calls"].append(call_fields)
    return [messages[number] for number in sorted(messages)]


def _span(span: Json) -> Span:
    """Spans that are not an agent's are kept without their content, since they link those that are."""
    attributes = _attributes(span)
    start = first(span, "startTimeUnixNano", "start_time_unix_nano", "startTime", "start_time", "timestamp")
    bare = Span(_trace_id(span) or "", _span_id(span), _parent_id(span), start, None, None)
    kinds = {str(kind).lower() for kind in (*map(attributes.get, _KINDS), span.get("span_kind")) if kind}
    if not kinds and not any(key.startswith(("gen_ai.", "llm.")) for key in attributes):
        return bare
    happened = {event.get("name"): _attributes(event) for event in span.get("events") or ()}
    attributes = {key: value for each in happened.values() for key, value in each.items()} | attributes
    given, made = first(attributes, *_INPUTS), first(attributes, *_OUTPUTS)
    if kinds.intersection(_TOOL_KINDS) or (not kinds and "gen_ai.tool.name" in attributes):
        failed = _failed(span, attributes)
        results = [first(attributes, *_RESULTS), made, dig(happened, "gen_ai.choice", "message")]
        results += [_cause(span, attributes)] if failed else []
        return bare._replace(
            tool=str(first(attributes, *_NAMES) or tool_name(str(first(span, "name", "operationName")))),
            call=name_of(first(attributes, *_CALL_IDS)),
            input=first(attributes, *_ARGUMENTS) or given or dig(happened, "gen_ai.tool.message", "content"),
            output=next((result for result in results if result is not None), None),
            error=failed or None,
        )
    asked, model = dig(happened, "gen_ai.user.message", "content"), first(attributes, *_MODELS)
    usage = {"input": first(attributes, *_READ), "output": first(attributes, *_WRITTEN)}
    return bare._replace(
        input=_flattened_messages(attributes, ("input", "prompt"))
        or given
        or (asked and {"role": "user", "content": asked}),
        output=_flattened_messages(attributes, ("output", "completion")) or made,
        is_model=not kinds or bool(kinds & _MODEL_KINDS),
        model=model,
        usage=attributes.get("mlflow.chat.tokenUsage") or (usage if any(usage.values()) else None),
    )


def _span_id(span: Json) -> str | None:
    return name_of(first(span, "spanId", "spanID", "span_id", "context.span_id") or dig(span, "context", "span_id"))


def _parent_id(span: Json) -> str | None:
    parent = first(span, "parentSpanId", "parent_span_id", "parent_id") or dig(span, "parent", "span_id")
    return name_of(parent or next((dig(each, "spanID") for each in span.get("references") or ()), None))


def _failed(span: Json, attributes: Json) -> bool:
    status = span.get("status")
    codes = [
        dig(status, "code"),
        dig(status, "status_code"),
        span.get("status_code"),
        attributes.get("otel.status_code"),
    ]
    if any(code == 2 or "error" in str(code).lower() for code in [*codes, status if isinstance(status, str) else None]):
        return True
    return attributes.get("error") in (True, "true") or "error.type" in attributes


def _cause(span: Json, attributes: Json) -> object:
    """An exception's type belongs to its text: that is how a pause for approval is told from a failure."""
    kind, message = first(attributes, "exception.type", "error.type"), attributes.get("exception.message")
    message = message or dig(span, "status", "message") or dig(span, "status", "description")
    message = message or span.get("status_message") or attributes.get("otel.status_description")
    kind = kind and str(kind).rpartition(".")[2]
    return f"{kind}: {message}" if kind and message and not str(message).startswith(kind) else message or kind


def _read(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    spans: list[Span] = []
    for record in records:
        with log.reading(record):
            spans += map(_span, _spans(record.value))
    return read_traces(spans, log)


def _recognises(record: Json) -> bool:
    span = next(_spans(record), {})
    return bool(span.keys() & {"spanId", "spanID", "span_id", "context", "context.span_id"})


OTEL = Format("otel", _recognises, read_all=_read)
