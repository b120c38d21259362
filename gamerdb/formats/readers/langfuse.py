"""Langfuse: a downloaded trace, the API's traces, or an export of observations. Its scores are no outcomes."""

from collections.abc import Iterator

from gamerdb.errors import LogError
from gamerdb.formats.fields import dig, first, name_of
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.spans import Span, names_tool, tool_name
from gamerdb.formats.traces import read_traces
from gamerdb.records import Trajectory
from gamerdb.text import count, from_json

_NO_CONTENT = "these observations have no input and no output. Ask Langfuse's API for them, with fields=core,basic,io"


def _traces_and_observations(record: Json) -> Iterator[Json]:
    """A record is one of the two, a download that holds both, or a page of either."""
    if isinstance(page := record.get("data"), list):
        yield from (part for each in page if isinstance(each, dict) for part in _traces_and_observations(each))
        return
    trace = record.get("trace") or record
    listed = record.get("observations") or trace.get("observations") or ()
    yield trace
    yield from (each for each in listed if isinstance(each, dict) and _is_observation(each))


def _is_observation(record: Json) -> bool:
    is_placed = "level" in record or "parentObservationId" in record
    return bool(first(record, "traceId", "trace_id")) and "type" in record and is_placed


def _span(observation: Json) -> Span:
    failed, output = observation.get("level") == "ERROR", observation.get("output")
    name = name_of(observation.get("name")) or ""
    attributes = from_json(dig(from_json(observation.get("metadata")), "attributes"))
    tool = name_of(dig(attributes, "gen_ai.tool.name") or dig(attributes, "tool.name"))
    is_tool = observation["type"] == "TOOL" or (observation["type"] == "SPAN" and (tool or names_tool(name)))
    return Span(
        trace=str(first(observation, "traceId", "trace_id")),
        id=name_of(observation.get("id")),
        parent=name_of(first(observation, "parentObservationId", "parent_observation_id")),
        start=first(observation, "startTime", "start_time"),
        input=observation.get("input"),
        output=observation.get("statusMessage") if failed and output is None else output,
        tool=tool or tool_name(name) if is_tool else None,
        error=failed or None,
        call=name_of(dig(attributes, "gen_ai.tool.call.id")),
        is_model=observation["type"] == "GENERATION",
        model=first(observation, "model", "providedModelName", "provided_model_name"),
        usage=first(observation, "usageDetails", "usage_details", "usage"),
    )


def _has_more(page: Json) -> bool:
    meta = page.get("meta") or {}
    return bool(meta.get("cursor")) or meta.get("page", 0) < meta.get("totalPages", 0)


def _read(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    spans: list[Span] = []
    has_more = has_content = False
    for record in records:
        with log.reading(record):
            has_more = _has_more(record.value)
            for part in _traces_and_observations(record.value):
                if _is_observation(part):
                    has_content |= "input" in part or "output" in part
                    spans.append(_span(part))
                else:
                    spans.append(Span(str(part["id"]), None, None, None, part.get("input"), None))
    if not has_content and any(span.id for span in spans):
        raise LogError(_NO_CONTENT, log.source)
    return read_traces(_whole_traces(spans, log) if has_more else spans, log)


def _whole_traces(spans: list[Span], log: Log) -> list[Span]:
    """Pages run from new to old, so a trace that goes on in the next page lacks its root."""
    whole = {span.trace for span in spans if not span.parent}
    cut = {span.trace for span in spans} - whole
    left_out = f", so {count(len(cut), 'unfinished trace')} stayed out" if cut else ""
    log.note(f"more pages follow this one{left_out}. Put all the pages into one file, one to a line")
    return [span for span in spans if span.trace in whole]


def _recognises(record: Json) -> bool:
    return any(map(_is_observation, _traces_and_observations(record)))


LANGFUSE = Format("langfuse", _recognises, read_all=_read)
