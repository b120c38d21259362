"""What tracing formats share: from the spans of one trace to an episode.

A call can show twice: in what a model wrote, and as a tool's span. Either may be missing, and each makes up for what
the other lacks.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from gamerdb.formats.actions import call_action, call_step, result_text
from gamerdb.formats.errors import never_ran
from gamerdb.formats.events import Call, Event, Result, Said
from gamerdb.formats.facts import Facts
from gamerdb.formats.fields import first
from gamerdb.formats.log import Log
from gamerdb.formats.prompts import task_in
from gamerdb.formats.spans import Span, arguments_of, events_within, result_of, start_of
from gamerdb.records import RESPOND, Step, Trajectory
from gamerdb.text import as_text, count, from_json

_GOAL_KEYS = ("prompt", "task", "goal", "query", "question", "input", "message")
_SMOLAGENTS_TASK = "New task:\n"
_ADK_SUMMARY = "(merged tools)"


def read_traces(spans: Iterable[Span], log: Log) -> Iterator[Trajectory]:
    """An episode for each trace that shows an agent at work. Traces carry no outcome."""
    traces: dict[str, dict[object, Span]] = defaultdict(dict)
    blank = 0
    for place, span in enumerate(spans):
        if span.tool != _ADK_SUMMARY:
            traces[span.trace][span.id or place] = span  # An exporter that retries writes a span twice.
    ordered = [sorted(each.values(), key=start_of) for each in traces.values()]
    for trace in map(_Trace, _joined(ordered)):
        episode = trace.episode()
        blank += trace.blank
        log.has_calls |= trace.has_calls
        if episode.goal or episode.steps:
            yield episode
    if blank:
        log.note(f"the trace lacks the arguments of {count(blank, 'call')}. Have the tracer record content")


def _joined(traces: list[list[Span]]) -> list[list[Span]]:
    """Where only the model's client is traced, each request is a trace. It goes with the one whose call it answers."""
    makers: dict[tuple[str | None, str], list[Span]] = {}
    requests = [spans for spans in traces if len(spans) == 1 and spans[0].is_model]
    for spans in sorted(requests, key=lambda spans: start_of(spans[0])):
        request = spans[0]
        answered = [event for event in events_within(request.input) if isinstance(event, Call)][-1:]
        conversation = makers.pop(_identity(answered[0]), spans) if answered else spans
        if conversation is not spans:
            conversation.append(spans.pop())
        makers |= {_identity(each): conversation for each in events_within(request.output) if isinstance(each, Call)}
    return [spans for spans in traces if spans]


def _identity(call: Call) -> tuple[str | None, str]:
    """Some servers give every call the same id, and some none."""
    return call.id, call_action(call.name, call.arguments)


class _Asked(NamedTuple):
    place: int
    """That of the model's span."""
    number: int
    call: Call


class _Trace:
    def __init__(self, spans: list[Span]) -> None:
        self._spans = spans
        self.blank = 0
        self.has_calls = False

    def episode(self) -> Trajectory:
        goal, name = self._goal(), self._spans[0].trace
        facts = Facts()
        parents = {span.parent for span in self._spans if span.is_model and span.usage and span.parent}
        for span in self._spans:
            # An agent's span sums up its models' usage, and a framework's model span repeats its client's.
            facts.add(span.start, span.model, span.usage if span.is_model and span.id not in parents else None)
        return facts.onto(Trajectory("" if goal else f"trace/{name}", (*self._calls(), *self._answer()), name, goal))

    def _calls(self) -> list[Step]:
        waiting, runs = self._asked(), self._tool_runs()
        self.has_calls = bool(waiting or runs)
        found: list[tuple[tuple[int, int], Step]] = []
        for place, run in runs.items():
            asked = _claim(waiting, place, run)
            found.append(((asked.place, asked.number) if asked else (place, 0), self._step(run, asked)))
        for asked in waiting:  # Such as one that the framework refused for its arguments.
            result = self._result(asked)
            if result.ran if result else not runs:
                content, error = (result.content, result.error) if result else (None, None)
                found.append(
                    ((asked.place, asked.number), call_step(asked.call.name, asked.call.arguments, content, error))
                )
        return [step for _, step in sorted(found, key=lambda each: each[0]) if not never_ran(step.observation)]

    def _step(self, run: Span, asked: _Asked | None) -> Step:
        """The model's own arguments come first: a tracer may add defaults, or drop their names."""
        arguments, result = asked.call.arguments if asked else arguments_of(run), result_of(run)
        if asked and result.content is None and (told := self._result(asked)):
            result = told._replace(error=result.error or told.error)
        if arguments is None and (result.content is None or result.error):
            self.blank += 1
        return call_step(run.tool or "", arguments, result.content, result.error)

    @cached_property
    def _inputs(self) -> list[list[Event]]:
        return [[] if span.tool else list(events_within(span.input)) for span in self._spans]

    @cached_property
    def _outputs(self) -> list[list[Event]]:
        return [[] if span.tool else list(events_within(span.output)) for span in self._spans]

    def _asked(self) -> list[_Asked]:
        """The calls that models made. Other spans also repeat those of earlier turns, which a model has read."""
        has_models = any(span.is_model and span.output for span in self._spans)
        found: dict[object, _Asked] = {}
        history = {_identity(event) for event in self._inputs[0] if isinstance(event, Call) and event.id}
        for place, span in enumerate(self._spans):
            for call in self._outputs[place] if span.is_model or not has_models else ():
                if isinstance(call, Call) and (key := _identity(call)) not in history:
                    found.setdefault(key, _Asked(place, len(found), call))
        return list(found.values())

    def _tool_runs(self) -> dict[int, Span]:
        """One span for each time that a tool ran, by place. Two tracers, or a client and its server, each write one."""
        runs: dict[int, Span] = {}
        outer: dict[str | None, int] = {}
        """For a span: the tool's run that it lies within."""
        latest: dict[tuple[str, str], int] = {}
        for place, span in enumerate(self._spans):
            around = outer.get(span.parent) if span.parent else None
            if span.is_model:
                latest.clear()
            elif span.tool and around is not None and _is_same_call(runs[around], span):
                runs[around] = _completed(runs[around], span)
            elif span.tool:
                key = span.call or "", call_action(span.tool, arguments_of(span))
                # A call that was tried again, or approved after a pause, keeps its id. The model sees the last try.
                around = latest.setdefault(key, place) if span.call else place
                runs[around] = span
            if around is not None:
                outer[span.id] = around
        return runs

    def _result(self, asked: _Asked) -> Result | None:
        """What a model was told of a call."""
        for place in range(asked.place, len(self._spans)):
            told = self._outputs[place] if place == asked.place else [*self._inputs[place], *self._outputs[place]]
            for result in reversed(told):
                if (
                    isinstance(result, Result)
                    and result.id == asked.call.id
                    and (result.id or result.name == asked.call.name)
                ):
                    return result
        return None

    def _answer(self) -> list[Step]:
        """The agent's last word, where a model ended the trace with one."""
        places = [place for place, span in enumerate(self._spans) if span.is_model or span.tool]
        said = self._outputs[places[-1]] if places else []
        if not said or not all(isinstance(event, Said) for event in said):
            return []
        return [Step(RESPOND, RESPOND, message="\n".join(event.text for event in said if isinstance(event, Said)))]

    def _goal(self) -> str | None:
        asked = []
        for span, heard in zip(self._spans, self._inputs, strict=True):
            said = [event.text for event in heard if isinstance(event, Said) and event.role == "user"]
            given = None if span.parent or span.tool else from_json(span.input)
            given = first(given, *_GOAL_KEYS) if isinstance(given, dict) else given
            asked.append(said or ([result_text(given) or ""] if isinstance(given, str) else []))
        tasks = [text for texts in asked for text in texts if text.startswith(_SMOLAGENTS_TASK)]
        # A trace is one turn of a conversation, so its goal is the last thing that the user said before it.
        goal = next(iter(tasks or [texts[-1] for texts in asked if texts and texts[-1]]), "")
        return task_in(goal.removeprefix(_SMOLAGENTS_TASK)) or None


def _is_same_call(outer: Span, inner: Span) -> bool:
    if outer.call and inner.call:
        return outer.call == inner.call
    return outer.tool == inner.tool and (
        None in (outer.input, inner.input) or arguments_of(outer) == arguments_of(inner)
    )


def _completed(outer: Span, inner: Span) -> Span:
    return outer._replace(
        input=inner.input if outer.input is None else outer.input,
        output=inner.output if outer.output is None else outer.output,
        error=outer.error or inner.error,
        call=outer.call or inner.call,
    )


def _claim(waiting: list[_Asked], place: int, run: Span) -> _Asked | None:
    """Take the call that a tool's span ran: one that fits, or else the latest model's call of that tool."""
    earlier = [asked for asked in waiting if asked.place < place and asked.call.name == run.tool]
    latest = [asked for asked in earlier if asked.place == earlier[-1].place]
    claimed = next((asked for asked in (*latest, *earlier) if _fits(asked.call, run)), None)
    if claimed := claimed or next(iter(latest), None):
        waiting.remove(claimed)
    return claimed


def _fits(call: Call, run: Span) -> bool:
    """Whether a tool's span is the run of a model's call. OpenInference writes LangChain's lone argument bare."""
    name, given, made = result_of(run).id, arguments_of(run), from_json(call.arguments)
    if name and call.id:
        return name == call.id
    if given is None or call_action(call.name, given) == call_action(call.name, made):
        return True
    return isinstance(made, dict) and [as_text(from_json(value)) for value in made.values()] == [as_text(given)]
