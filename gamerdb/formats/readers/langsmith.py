"""LangSmith's runs, one to a record or nested under their root. Its feedback is no outcome."""

from collections.abc import Iterator
from typing import Any

from gamerdb.formats.fields import dig, name_of
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.spans import Span
from gamerdb.formats.traces import read_traces
from gamerdb.records import Trajectory


def _spans(run: Json, parent: Span | None = None) -> Iterator[Span]:
    error, outputs = run.get("error"), run.get("outputs")
    is_tool = run["run_type"] == "tool"
    if is_tool and isinstance(outputs, dict) and outputs.keys() == {"output"}:
        outputs = outputs["output"]
    span = Span(
        trace=str(run.get("trace_id") or (parent.trace if parent else run["id"])),
        id=name_of(run.get("id")),
        parent=name_of(run.get("parent_run_id")) or (parent.id if parent else None),
        start=run.get("start_time"),
        input=run.get("inputs"),
        # The error is the exception's `repr`, with its traceback straight after.
        output=(str(error).partition("Traceback (most")[0].strip() or error) if error else outputs,
        tool=name_of(run["name"]) if is_tool else None,
        error=bool(error) or None,
        call=name_of(dig(run, "extra", "tool_call_id")),
        is_model=run["run_type"] == "llm",
        model=dig(run, "extra", "metadata", "ls_model_name") or dig(run, "extra", "invocation_params", "model"),
        usage=_usage(run),
    )
    yield span
    for child in run.get("child_runs") or ():
        yield from _spans(child, span)


def _usage(run: Json) -> Any:
    """The service adds the counts. A run that was saved before it got there has them in its outputs."""
    if run.get("prompt_tokens"):
        return {"input": run["prompt_tokens"], "output": run.get("completion_tokens")}
    return dig(run, "outputs", "llm_output", "token_usage") or dig(run, "outputs", "usage_metadata")


def _read(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    spans: list[Span] = []
    for record in records:
        with log.reading(record):
            spans += _spans(record.value)
    return read_traces(spans, log)


LANGSMITH = Format("langsmith", lambda record: {"run_type", "name", "inputs"} <= record.keys(), read_all=_read)
