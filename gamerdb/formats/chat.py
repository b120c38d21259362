"""The shared reader: from chat messages in any dialect to a goal and steps."""

import re
from collections.abc import Iterable
from typing import Any, Literal, Self

from msgspec.structs import replace

from gamerdb.formats.actions import call_step, result_text
from gamerdb.formats.errors import failed, never_ran
from gamerdb.formats.events import Call, Event, Example, Result, Said, Unread
from gamerdb.formats.fields import dig, digest
from gamerdb.formats.log import Log
from gamerdb.formats.messages import events
from gamerdb.formats.prompts import task_in, without_recalled
from gamerdb.formats.shell import command_tool
from gamerdb.formats.text_actions import (
    Written,
    fenced_block,
    is_refusal,
    react_steps,
    shell_block,
    unlabelled,
    without_heading,
    written_actions,
)
from gamerdb.formats.unread import seems_written_call
from gamerdb.records import RESPOND, Step, Trajectory
from gamerdb.text import as_text, from_json

Speech = Literal["talk", "marked", "shell", "fenced", "moves"]
"""What the agent's text is: talk, an action where marked as one, in a shell block or in any block, or always one."""

_ACKNOWLEDGEMENT = re.compile(r"\s*(?:OK|Ok|Okay)\b.{0,100}\s*")
_AWAITED = Step("")
"""Holds a step's place until its result comes, since spelling an action takes time."""
_SHELL_RESULT = ("<returncode>", '{"returncode"')
_SWE_AGENT_PROMPT = "\nbash-$"


def read_chat(
    messages: Iterable[Any], *, prompt: Iterable[Any] = (), speech: Speech | None = None, log: Log | None = None
) -> Trajectory:
    """A conversation as an episode. Its goal is the first user message, and its task defaults to that.

    The agent's turns in `prompt` are examples or history, and not steps. `log` is told what was not understood.
    """
    given = [event for message in prompt for event in events(message)]
    opening = [event if isinstance(event, Said) and event.role == "user" else Example() for event in given]
    return read_events([*opening, *(event for message in messages for event in events(message))], speech, log=log)


def read_events(
    happened: list[Event], speech: Speech | None = None, *, session: bool = False, log: Log | None = None
) -> Trajectory:
    """In a `session`, steps have ids. It may yet grow, so a last call with no result waits for next time, as does a
    text that may introduce one.
    """
    conversation = ChatReader.of(happened, speech)
    episode = conversation.episode(session=session)
    if log:
        log.unread += conversation.unread
        log.has_calls = log.has_calls or any(isinstance(event, Call) for event in happened)
    return episode


def speech_of(happened: list[Event]) -> Speech:
    if any(isinstance(event, Call) for event in happened):
        return "talk"
    said = [event for event in happened if isinstance(event, Said)]
    if any(event.text.startswith(_SHELL_RESULT) for event in said):
        return "shell"
    return "fenced" if any(event.text.endswith(_SWE_AGENT_PROMPT) for event in said) else "marked"


def bare_step(action: str, observation: str | None, *, shell: bool = False) -> Step:
    """A step in an environment that answers in text alone."""
    return Step(
        action,
        command_tool(action) if shell else None,
        observation,
        error=failed(action, observation, is_refusal(observation)),
    )


def _could_answer(result: Result, action: Call | Written) -> bool:
    if isinstance(action, Written):
        return True
    return not action.hosted and (result.id is None or action.id in (None, result.id))


class ChatReader:
    """Reads the events of one conversation, in order."""

    def __init__(self, speech: Speech) -> None:
        self.speech = speech
        self.unread = 0
        self._opening: list[str] = []
        self._example_ended = False
        self._steps: list[Step] = []
        self._awaited: dict[int, Call | Written] = {}
        """The steps that have no result yet, by position."""
        self._left_out: dict[int, Call | Written] = {}
        """The calls that never ran, which neither failed nor worked."""
        self._ids: list[str | None] = []
        self._overtaken = 0
        """The user has spoken since the steps before this position."""
        self._by_id: dict[str | None, int] = {}
        self._turn: list[int] = []
        """The positions of the latest calls made together."""
        self._answered = False
        self._undecided: list[Said] = []
        self._last_text = ""

    @classmethod
    def of(cls, happened: list[Event], speech: Speech | None = None) -> Self:
        has_calls = any(isinstance(event, Call) for event in happened)
        speech = "talk" if has_calls else speech or speech_of(happened)
        turns = [event for event in happened if isinstance(event, Said) and event.role == "assistant"]
        is_acknowledged = speech != "talk" and turns[1:] and _ACKNOWLEDGEMENT.fullmatch(turns[0].text)
        if is_acknowledged and written_actions(turns[1].text):
            happened = [Example() if event is turns[0] else event for event in happened]
        reader = cls(speech)
        for event in happened:
            reader.add(event)
        return reader

    def add(self, event: Event) -> None:
        if isinstance(event, Call):
            self._undecided.clear()
            self._act(event, event.id)
        elif isinstance(event, Unread):
            self.unread += 1
        elif isinstance(event, Example):
            self._example_ended = True
        elif isinstance(event, Result):
            self._decide()
            self._receive(event)
        elif event.role == "user":
            self._decide()
            self._hear(event.text)
        else:
            self._undecided.append(event)
            if event.final:
                self._decide()

    def episode(self, *, session: bool = False) -> Trajectory:
        if not session:
            self._decide()
        for position, action in self._awaited.items():
            self._steps[position] = self._step(action, Result(None))
        if self._awaited and (transcript := react_steps(self._last_text))[:1] and transcript[0][1] is not None:
            # Nobody answered the message, so the observations in it are real and not imagined.
            self._steps[self._turn[0] :] = [self._step(action, Result(seen)) for action, seen in transcript]
        left_out = self._left_out.keys() | self._unanswered() if session else self._left_out
        every = self._named_steps() if session else self._steps
        steps = tuple(step for position, step in enumerate(every) if position not in left_out)
        return self._opened(steps)

    def _opened(self, steps: tuple[Step, ...]) -> Trajectory:
        goal, *rest = self._opening or [""]
        return Trajectory(steps=steps, goal=task_in(goal) or None, observation="\n".join(rest) or None)

    def _named_steps(self) -> list[Step]:
        """A step that the log does not name is named after the one before it, so that a fork still repeats the name."""
        steps, name = [], None
        for step, own in zip(self._steps, self._ids, strict=True):
            name = own or (name and digest(name))
            steps.append(replace(step, id=name))
        return steps

    def _unanswered(self) -> set[int]:
        """The calls that will get no result, and the latest ones, which could yet turn out never to have run."""
        calls = {place for place, call in self._awaited.items() if isinstance(call, Call) and not call.hosted}
        end = len(self._steps)
        while end - 1 in calls or end - 1 in self._left_out:
            end -= 1
        return {place for place in calls if not self._overtaken <= place < end}

    def _decide(self) -> None:
        if not self._undecided:
            return
        text, name = "\n".join(said.text for said in self._undecided if said.text), self._undecided[0].id
        self._undecided.clear()
        if not text.strip():
            return
        self._answered = True
        actions = self._actions_in(text)
        if not actions and seems_written_call(text):
            self.unread += 1
        for action in actions or [Written(RESPOND, text)]:
            self._act(action, name)
        self._last_text = "" if self.speech == "talk" else text

    def _actions_in(self, text: str) -> list[Written]:
        if self.speech == "talk":
            return []
        if self.speech == "shell":
            return [Written(command)] if (command := shell_block(text)) else []
        if actions := written_actions(text):
            return actions
        if self.speech == "fenced":
            return [Written(command)] if (command := fenced_block(text)) else []
        return [Written(text.rpartition("Action:")[2].strip() or text)] if self.speech == "moves" else []

    def _act(self, action: Call | Written, name: str | None) -> None:
        if self._answered or (self._turn and type(self._awaited.get(self._turn[-1])) is not type(action)):
            self._turn, self._answered = [], False
        position = len(self._steps)
        self._steps.append(_AWAITED)
        self._ids.append(name)
        self._awaited[position] = action
        self._turn.append(position)
        if isinstance(action, Call) and action.id and self._by_id.get(action.id) not in self._turn:
            self._by_id[action.id] = position

    def _receive(self, result: Result) -> None:
        """A result belongs to the call with its id. Without one, it goes by name and then by order."""
        position = self._by_id.pop(result.id, None)
        if position is not None and position in self._left_out:  # It was paused, and has now been approved.
            self._awaited[position] = self._left_out.pop(position)
        if position not in self._awaited:
            waiting = [(place, call) for place in self._turn if (call := self._awaited.get(place))]
            waiting = [(place, call) for place, call in waiting if _could_answer(result, call)]
            named = [place for place, call in waiting if call[0] == result.name]
            position = next(iter(named or [place for place, _ in waiting]), None)
        if position is not None:
            self._answer(position, result)
        elif result.id is None or result.id not in self._ids:
            self.unread += 1
        self._answered, self._last_text = True, ""

    def _answer(self, position: int, result: Result) -> None:
        action = self._awaited.pop(position)
        step = self._steps[position] = self._step(action, result)
        if step.message is None and (not result.ran or never_ran(step.observation)):
            self._left_out[position] = action
            if result.id:
                self._by_id[result.id] = position

    def _hear(self, text: str) -> None:
        self._overtaken = len(self._steps)
        if not self._steps:
            if text := without_recalled(text):
                self._opening = [text] if self._example_ended else [*self._opening, text]
                self._example_ended = False
        elif any(isinstance(self._awaited.get(place), Written) for place in self._turn):
            self._receive(Result(text))

    def _step(self, action: Call | Written, result: Result) -> Step:
        seen = result_text(result.content)
        if isinstance(action, Call):
            return call_step(
                action.name, action.arguments, seen and without_heading(seen), result.error, result.exit_code
            )
        if action.action == RESPOND:
            message = dig(from_json(action.arguments), "content") if isinstance(action.arguments, dict) else None
            return Step(RESPOND, RESPOND, seen, message=as_text(message or action.arguments or ""))
        seen = seen and unlabelled(seen)
        if action.arguments is not None:
            return call_step(action.action, action.arguments, seen, result.error)
        step = bare_step(as_text(action.action) or "", seen, shell=self.speech in ("shell", "fenced"))
        return step if result.error is None else replace(step, error=failed(step.action, seen, result.error))
