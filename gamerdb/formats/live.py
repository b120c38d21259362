"""Reading a conversation as it goes on, each message once. It gives the steps that its log would."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from gamerdb.formats.actions import result_text
from gamerdb.formats.chat import ChatReader, Speech, speech_of
from gamerdb.formats.errors import failed, never_ran
from gamerdb.formats.events import Call, Event, Result, Said
from gamerdb.formats.messages import events
from gamerdb.formats.text_actions import Written
from gamerdb.records import RESPOND, Step, Trajectory

_SURENESS: tuple[Speech, ...] = ("marked", "fenced", "shell", "talk")


class Bookmark(msgspec.Struct, frozen=True, omit_defaults=True):
    """What it takes, besides the stored episode, to read on without the earlier messages."""

    steps: int = 0
    awaited: dict[int, str | None] = {}
    """The places of the last steps that have no result, with their calls' ids."""
    speech: Speech = "talk"


class LiveChat:
    def __init__(self) -> None:
        self._reader = _Reader("marked")
        self._events: list[Event] | None = []
        """Kept while later ones can change how they are read."""
        self._replies = 0

    @classmethod
    def resumed(cls, stored: Trajectory, bookmark: Bookmark) -> "LiveChat":
        chat = cls()
        chat._events = None
        chat._reader.resume(stored, bookmark)
        return chat

    def add(self, messages: Iterable[Any]) -> None:
        new = [event for message in messages for event in events(message)]
        speech = max(self._reader.speech, speech_of(new), key=_SURENESS.index)
        # The second reply can show that the first only acknowledged a prompt.
        is_early = self._replies < 2
        self._replies += sum(isinstance(event, Said) and event.role == "assistant" for event in new)
        if self._events is not None and (is_early or speech != self._reader.speech):
            self._reader = _Reader.of(self._events + new, speech)
        else:
            self._reader.speech = speech
            for event in new:
                self._reader.add(event)
        if self._events is None or speech == "talk":
            self._events = None
        else:
            self._events += new

    def preview(self, result: Result) -> None:
        """Show a call's result until a message brings it, perhaps in another form."""
        self._reader.preview(result)

    @property
    def run(self) -> Trajectory:
        return self._reader.so_far()

    @property
    def bookmark(self) -> Bookmark:
        return self._reader.bookmark()

    @property
    def not_run(self) -> list[str]:
        """The actions that were declined or held back, and so are no steps."""
        return self._reader.not_run()


class _Reader(ChatReader):
    def __init__(self, speech: Speech) -> None:
        super().__init__(speech)
        self._head: Trajectory | None = None

    def resume(self, stored: Trajectory, bookmark: Bookmark) -> None:
        self.speech, self._head = bookmark.speech, Trajectory(goal=stored.goal, observation=stored.observation)
        self._steps = list(stored.steps[: bookmark.steps])
        self._ids = [None] * len(self._steps)
        for position, call_id in bookmark.awaited.items():
            if position < len(self._steps):
                step = self._steps[position] = replace(self._steps[position], observation=None, error=False)
                written = Written(RESPOND, step.message) if step.message else Written(step.action)
                self._awaited[position] = Call("", step, call_id) if call_id else written
                self._by_id[call_id] = position
                self._turn.append(position)
        self._by_id.pop(None, None)

    def preview(self, result: Result) -> None:
        position = self._by_id.get(result.id)
        if position is not None and position in self._awaited:
            step = self._step(self._awaited[position], result)
            if never_ran(step.observation):
                self._receive(result)
            else:
                self._steps[position] = step

    def so_far(self) -> Trajectory:
        self._decide()
        steps = self._steps.copy()
        for position in sorted(self._left_out, reverse=True):
            del steps[position]
        return replace(self._head, steps=tuple(steps)) if self._head else self._opened(tuple(steps))

    def bookmark(self) -> Bookmark:
        self._decide()
        awaited = {
            position - sum(other < position for other in self._left_out): getattr(self._awaited[position], "id", None)
            for position in self._turn
            if position in self._awaited
        }
        return Bookmark(len(self._steps) - len(self._left_out), awaited, self.speech)

    def not_run(self) -> list[str]:
        return [self._steps[position].action for position in self._left_out]

    def _act(self, action: Call | Written, name: str | None) -> None:
        super()._act(action, name)
        self._steps[-1] = self._step(action, Result(None))

    def _step(self, action: Call | Written, result: Result) -> Step:
        """A call that was resumed has its stored step in the place of its arguments."""
        if not isinstance(stored := action.arguments, Step):
            return super()._step(action, result)
        seen = result_text(result.content)
        return replace(stored, observation=seen, error=failed(stored.action, seen, result.error, result.exit_code))
