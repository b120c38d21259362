"""One conversation, as this process follows it from turn to turn."""

import threading
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakValueDictionary

import msgspec
from msgspec.structs import replace

from gamerdb.episode import Episode
from gamerdb.formats.live import Bookmark, LiveChat
from gamerdb.integrations.chat.sent import Sent
from gamerdb.memory import Memory
from gamerdb.records import DEFAULT_SCOPE, Lesson, Step, Trajectory
from gamerdb.store.chats import TurnRow, mark
from gamerdb.store.growing import Recording

Tokens = tuple[int, int]
"""Read and written."""


class Labels(NamedTuple):
    """What the caller says of a conversation."""

    name: str | None
    task: str | None
    scope: str | None
    tags: dict[str, str]
    same_problem: bool


class Progress(msgspec.Struct, omit_defaults=True):
    """What another process needs, besides the stored episode, to go on after a turn."""

    bookmark: Bookmark | None = None
    tokens: Tokens | None = None
    held: set[int] = set()
    """The marks of the calls that were held back once."""

    @classmethod
    def after(cls, turn: TurnRow | None) -> "Progress":
        return msgspec.json.decode(turn.progress, type=cls) if turn and turn.progress else cls()


class Conversation:
    """Whoever uses it holds its `lock`."""

    def __init__(self, episode_id: str, labels: Labels) -> None:
        self.id = episode_id
        self.labels = labels
        self.lock = threading.RLock()
        self.chat = LiveChat()
        self.progress = Progress()
        self.read_to: int | None = None
        """The id of the last turn that `chat` has read."""
        self.sent: Sent | None = None
        self.waiting: WeakValueDictionary[int, object] = WeakValueDictionary()
        """The turns that are with the model, by their ids. One that its caller has dropped waits no more."""
        self.reply_text: object = None
        self.is_seen = False
        self._following: _Following | None = None
        self._recording: tuple[Memory, Recording] | None = None

    @property
    def run(self) -> Trajectory:
        run, labels = self.chat.run, self.labels
        read, written = self.progress.tokens or (None, None)
        return replace(
            run, task=labels.task or "", scope=labels.scope, tags=labels.tags, input_tokens=read, output_tokens=written
        )

    def take_up(self, stored: Trajectory) -> None:
        """Keep the names under which another process stored the episode."""
        self.labels = self.labels._replace(task=stored.task, tags=self.labels.tags | stored.tags)

    def episode(self, memory: Memory) -> Episode:
        """It has followed the conversation up to the calls that await their results."""
        run, awaited = self.run, self.chat.bookmark.awaited
        steps = run.steps[: min(awaited)] if awaited else run.steps
        following = self._following
        if not (following and following.leads_to(memory, run, steps)):
            following = self._following = _Following(memory, self.id, run, self.labels.same_problem)
        following.advance(steps)
        return following.episode

    def objection(self, memory: Memory, action: str) -> Lesson | None:
        """The lesson that speaks against a call, but only the first time that it is made."""
        held = self.progress.held
        if mark(action) in held or action in self.chat.not_run:
            return None
        if lesson := self.episode(memory).check(action):
            held.add(mark(action))
        return lesson

    def count(self, tokens: Tokens | None) -> None:
        if tokens:
            before = self.progress.tokens or (0, 0)
            self.progress.tokens = before[0] + tokens[0], before[1] + tokens[1]

    def noted_progress(self) -> str:
        self.progress.bookmark = self.chat.bookmark
        return msgspec.json.encode(self.progress).decode()

    def store(self, memory: Memory, *, even_empty: bool = False) -> None:
        run = self.run
        if run.steps or even_empty or self._recording:
            if not self._recording or self._recording[0] is not memory:
                self._recording = memory, memory.recording(self.id)
            self._recording[1].update(run)

    def rest(self) -> None:
        """Let go of what was learned for its advice, which is learned again if it goes on."""
        self._following = None


class _Following:
    def __init__(self, memory: Memory, episode_id: str, run: Trajectory, same_problem: bool) -> None:
        self._start = memory, run.task or run.goal, run.goal, run.observation
        self._steps: tuple[Step, ...] = ()
        scope = run.scope or DEFAULT_SCOPE
        self.episode = memory.episode(
            *self._start[1:], id=episode_id, tags=run.tags, scope=scope, same_problem=same_problem
        )
        self.episode.detach()

    def leads_to(self, memory: Memory, run: Trajectory, steps: Sequence[Step]) -> bool:
        is_same_start = self._start == (memory, run.task or run.goal, run.goal, run.observation)
        return is_same_start and steps[: len(self._steps)] == self._steps

    def advance(self, steps: tuple[Step, ...]) -> None:
        for step in steps[len(self._steps) :]:
            self.episode.step(step.action, step.observation, error=step.error, tool=step.tool, message=step.message)
        self._steps = steps
