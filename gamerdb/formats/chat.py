"""The shared reader: from chat messages in any dialect to a goal and steps."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from msgspec.structs import replace

from gamerdb.formats.actions import call_step, result_text
from gamerdb.formats.errors import failed, never_ran
from gamerdb.formats.fields import dig
from gamerdb.formats.messages import Call, Event, Example, Result, Said, events
from gamerdb.formats.shell import command_tool
from gamerdb.formats.text_actions import (
    Written,
    is_refusal,
    react_steps,
    shell_block,
    task_in,
    unlabelled,
    written_actions,
)
from gamerdb.records import RESPOND, Step, Trajectory
from gamerdb.text import as_text, from_json

Speech = Literal["talk", "marked", "shell", "moves"]
"""What the agent's text is: always talk, an action where marked as one or in a shell block, or always an action."""

_ACKNOWLEDGEMENT = re.compile(r"\s*(?:OK|Ok|Okay)\b.{0,100}\s*")
_SHELL_RESULT = ("<returncode>", '{"returncode"')


def read_chat(messages: Iterable[Any], *, prompt: Iterable[Any] = (), speech: Speech | None = None) -> Trajectory:
    """A conversation as an episode. Its goal is the first user message, and its task defaults to that.

    The agent's turns in `prompt` are examples or history, and not steps.
    """
    given = [event for message in prompt for event in events(message)]
    opening = [event if isinstance(event, Said) and event.role == "user" else Example() for event in given]
    return read_events([*opening, *(event for message in messages for event in events(message))], speech)


def read_events(happened: list[Event], speech: Speech | None = None, *, growing: bool = False) -> Trajectory:
    """In a `growing` log, a last call with no result waits for next time, as does a text that may introduce one."""
    said = [event for event in happened if isinstance(event, Said)]
    if any(isinstance(event, Call) for event in happened):
        speech = "talk"
    elif speech is None:
        speech = "shell" if any(event.text.startswith(_SHELL_RESULT) for event in said) else "marked"
    turns = [event for event in said if event.role == "assistant"]
    if speech != "talk" and turns[1:] and _ACKNOWLEDGEMENT.fullmatch(turns[0].text) and written_actions(turns[1].text):
        happened = [Example() if event is turns[0] else event for event in happened]
    conversation = _Conversation(speech)
    for event in happened:
        conversation.add(event)
    return conversation.episode(growing)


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


class _Conversation:
    def __init__(self, speech: Speech) -> None:
        self._speech = speech
        self._opening: list[str] = []
        self._example_ended = False
        self._steps: list[Step] = []
        self._awaited: dict[int, Call | Written] = {}
        """The steps that have no result yet, by position."""
        self._left_out: set[int] = set()
        """The positions of calls that never ran, which neither failed nor worked."""
        self._overtaken = 0
        """The user has spoken since the steps before this position."""
        self._by_id: dict[str | None, int] = {}
        self._turn: list[int] = []
        """The positions of the latest calls made together."""
        self._answered = False
        self._undecided: list[str] = []
        self._last_text = ""

    def add(self, event: Event) -> None:
        if isinstance(event, Call):
            self._undecided.clear()
            self._act(event)
        elif isinstance(event, Example):
            self._example_ended = True
        elif isinstance(event, Result):
            self._decide()
            self._receive(event)
        elif event.role == "user":
            self._decide()
            self._hear(event.text)
        else:
            self._undecided.append(event.text)
            if event.final:
                self._decide()

    def episode(self, growing: bool) -> Trajectory:
        if not growing:
            self._decide()
        if self._awaited and (transcript := react_steps(self._last_text))[:1] and transcript[0][1] is not None:
            # Nobody answered the message, so the observations in it are real and not imagined.
            self._steps[self._turn[0] :] = [self._step(action, Result(seen)) for action, seen in transcript]
        goal, *rest = self._opening or [""]
        left_out = self._left_out | self._unanswered() if growing else self._left_out
        steps = tuple(step for position, step in enumerate(self._steps) if position not in left_out)
        return Trajectory(steps=steps, goal=task_in(goal) or None, observation="\n".join(rest) or None)

    def _unanswered(self) -> set[int]:
        """The calls that will get no result, and the latest ones, which could yet turn out never to have run."""
        calls = {place for place, call in self._awaited.items() if isinstance(call, Call) and not call.hosted}
        end = len(self._steps)
        while end - 1 in calls or end - 1 in self._left_out:
            end -= 1
        return {place for place in calls if not self._overtaken <= place < end}

    def _decide(self) -> None:
        text = "\n".join(filter(None, self._undecided))
        self._undecided.clear()
        if not text.strip():
            return
        self._answered = True
        for action in self._actions_in(text) or [Written(RESPOND, text)]:
            self._act(action)
        self._last_text = "" if self._speech == "talk" else text

    def _actions_in(self, text: str) -> list[Written]:
        if self._speech == "talk":
            return []
        if self._speech == "shell":
            return [Written(command)] if (command := shell_block(text)) else []
        return written_actions(text) or [Written(text.rpartition("Action:")[2].strip() or text)] * (
            self._speech == "moves"
        )

    def _act(self, action: Call | Written) -> None:
        if self._answered or (self._turn and type(self._awaited.get(self._turn[-1])) is not type(action)):
            self._turn, self._answered = [], False
        position = len(self._steps)
        self._steps.append(self._step(action, Result(None)))
        self._awaited[position] = action
        self._turn.append(position)
        if isinstance(action, Call) and action.id and self._by_id.get(action.id) not in self._turn:
            self._by_id[action.id] = position

    def _receive(self, result: Result) -> None:
        """A result belongs to the call with its id. Without one, it goes by name and then by order."""
        position = self._by_id.pop(result.id, None)
        if position not in self._awaited:
            waiting = [(place, call) for place in self._turn if (call := self._awaited.get(place))]
            waiting = [(place, call) for place, call in waiting if _could_answer(result, call)]
            named = [place for place, call in waiting if call[0] == result.name]
            position = next(iter(named or [place for place, _ in waiting]), None)
        if position is not None:
            step = self._steps[position] = self._step(self._awaited.pop(position), result)
            if step.message is None and (not result.ran or never_ran(step.observation)):
                self._left_out.add(position)
        self._answered, self._last_text = True, ""

    def _hear(self, text: str) -> None:
        self._overtaken = len(self._steps)
        if not self._steps:
            self._opening = [text] if self._example_ended else [*self._opening, text]
            self._example_ended = False
        elif any(isinstance(self._awaited.get(place), Written) for place in self._turn):
            self._receive(Result(text))

    def _step(self, action: Call | Written, result: Result) -> Step:
        if isinstance(action, Call):
            return call_step(action.name, action.arguments, result.content, result.error, result.exit_code)
        seen = result_text(result.content)
        if action.action == RESPOND:
            message = dig(from_json(action.arguments), "content") if isinstance(action.arguments, dict) else None
            return Step(RESPOND, RESPOND, seen, message=as_text(message or action.arguments or ""))
        seen = seen and unlabelled(seen)
        if action.arguments is not None:
            return call_step(action.action, action.arguments, seen, result.error)
        step = bare_step(as_text(action.action) or "", seen, shell=self._speech == "shell")
        return step if result.error is None else replace(step, error=failed(step.action, seen, result.error))
