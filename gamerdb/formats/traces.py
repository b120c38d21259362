"""What tracing formats share: from the spans of one trace to an episode."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from gamerdb.formats.actions import call_step, result_text
from gamerdb.formats.chat import read_events
from gamerdb.formats.errors import never_ran
from gamerdb.formats.fields import first
from gamerdb.formats.messages import Call, Event, Result, Said, events, is_message
from gamerdb.formats.text_actions import task_in
from gamerdb.records import Step, Trajectory
from gamerdb.text import from_json

_MESSAGE_HOLDERS = ("messages", "contents", "choices", "message", "input", "output", "content", "generations")
_GOAL_KEYS = ("prompt", "task", "goal", "query", "question", "input", "message")
_RESULT_MARKS = {"isError", "tool_call_id"}
_SMOLAGENTS_TASK = "New task:\n"
_LONGEST_LITERAL = 10_000


class Span(NamedTuple):
    trace: str
    start: Any
    input: Any
    output: Any
    tool: str | None = None
    error: bool | None = None
    is_root: bool = False


def read_traces(spans: Iterable[Span]) -> Iterator[Trajectory]:
    """An episode for each trace that shows an agent at work. Traces carry no outcome."""
    traces = defaultdict(list)
    for span in spans:
        traces[span.trace].append(span)
    for trace, unordered in traces.items():
        ordered = sorted(unordered, key=lambda span: (span.start, not span.is_root))
        steps = tuple(_step(span) for span in ordered if span.tool) or _calls_of_models(ordered)
        steps = tuple(step for step in steps if not never_ran(step.observation))
        if (goal := _goal([span for span in ordered if not span.tool])) or steps:
            yield Trajectory("" if goal else f"trace/{trace}", steps, trace, goal)


def _step(span: Span) -> Step:
    arguments, output = _literal(from_json(span.input)), from_json(span.output)
    if isinstance(arguments, dict) and arguments.keys() == {"input"} and isinstance(arguments["input"], dict):
        arguments = arguments["input"]
    elif isinstance(arguments, dict) and isinstance(arguments.get("kwargs"), dict) and not arguments.get("args"):
        arguments = arguments["kwargs"]
    step = call_step(span.tool or "", arguments, output if isinstance(output, str) else span.output, span.error)
    if isinstance(output, dict) and "content" in output and (len(output) == 1 or output.keys() & _RESULT_MARKS):
        inner = call_step(span.tool or "", arguments, output["content"])
        return replace(inner, error=inner.error or step.error)
    return step


def _literal(value: Any) -> Any:
    """LangChain traces a tool's arguments in Python's notation."""
    if isinstance(value, str) and value.startswith("{'") and len(value) < _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, MemoryError):
            return ast.literal_eval(value)
    return value


def _calls_of_models(spans: list[Span]) -> tuple[Step, ...]:
    """Where tools have no spans of their own, the calls are in what models wrote, and the results in what they read."""
    found: dict[tuple[type, object], Event] = {}
    history = {event.id for event in _events(spans[0].input) if isinstance(event, Call)}
    for span in spans:
        for event in _events(span.output):
            if isinstance(event, Call) and event.id not in history:
                found.setdefault((Call, event.id or repr(event)), event)
    results = [event for span in spans for event in _events([span.input, span.output]) if isinstance(event, Result)]
    return read_events([*found.values(), *(result for result in results if result.id)]).steps


def _goal(spans: list[Span]) -> str | None:
    asked = []
    for span in spans:
        said = [event.text for event in _events(span.input) if isinstance(event, Said) and event.role == "user"]
        given = from_json(span.input) if span.is_root else None
        given = first(given, *_GOAL_KEYS) if isinstance(given, dict) else given
        asked.append(said or [result_text(given) or ""] * isinstance(given, str))
    tasks = [text for texts in asked for text in texts if text.startswith(_SMOLAGENTS_TASK)]
    # A trace is one turn of a conversation, so its goal is the last thing that the user said before it.
    goal = next(iter(tasks or [texts[-1] for texts in asked if texts and texts[-1]]), "")
    return task_in(goal.removeprefix(_SMOLAGENTS_TASK)) or None


def _events(value: Any) -> Iterator[Event]:
    """Those of every message inside a request or a response."""
    value = from_json(value)
    if is_message(value):
        yield from events(value)
    elif isinstance(value, list | dict):
        for part in value if isinstance(value, list) else map(value.get, _MESSAGE_HOLDERS):
            yield from _events(part)
