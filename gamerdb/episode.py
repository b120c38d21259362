"""An attempt in progress."""

import atexit
import math
import os
from collections.abc import Callable
from dataclasses import replace
from types import TracebackType
from typing import Any, Self

from msgspec.structs import replace as replace_fields

from gamerdb.advice.advisor import Advisor
from gamerdb.advice.prompt import render
from gamerdb.advice.telling import Said
from gamerdb.errors import InputError, StoreError
from gamerdb.formats.actions import tool_of
from gamerdb.formats.labels import read_count
from gamerdb.records import LARGEST_NUMBER, Advice, Lesson, Step, Trajectory
from gamerdb.redaction import Redactor
from gamerdb.settings import Settings, settings_from
from gamerdb.store.forking import PerProcess
from gamerdb.text import as_text


class Episode:
    """Made by `Memory.episode`. Its advice comes from the memory as it was when advice was first asked for.

    Leaving its `with` block before `finish` stores it with an unknown outcome.

    Example:
        >>> with Memory() as memory, memory.episode(goal="Refund order W1", tags={"user": "u17"}) as episode:
        ...     episode.step('refund(order_id="W1")', "Error: it has no open return.", error=True)
        ...     episode.advice().avoid[0].action
        ...     episode.finish(success=False)
        'refund(order_id="W1")'
    """

    def __init__(
        self,
        start: Trajectory,
        settings: Settings,
        redactor: Redactor,
        *,
        owner: object,
        advised: bool,
        advisor: Callable[[], Advisor],
        store: Callable[[Trajectory], None],
    ) -> None:
        self.id = start.id
        self.task = start.task
        self.scope = start.scope
        self.advised = advised
        """False if the setting `holdout` chose it: its advice is empty, no call is risky, and none is checked."""
        self._start = start
        self._settings = settings
        self._redactor = redactor
        self._advisor = PerProcess(advisor if advised else _silent_advisor)
        self._store = store
        self._steps: list[Step] = []
        self._verdict: dict[str, Any] = {}
        self._said = Said()
        self._open = True
        _unfinished[self] = owner, os.getpid()

    @property
    def trajectory(self) -> Trajectory:
        """The episode so far. After a failed `finish` it can be kept, and ingested later."""
        return replace_fields(self._start, steps=tuple(self._steps), **self._verdict)

    def advice(
        self,
        k: int | None = None,
        *,
        reference: bool = True,
        suggest: bool = True,
        avoid: bool = True,
        budget: int | None = None,
    ) -> Advice:
        """Advice for the next step. A part that is switched off is left out of the lists and of the prompt.

        Args:
            k: The length of each list. By default it is the setting's.
            reference: Give the best known route.
            suggest: Give next actions.
            avoid: Give warnings, what was tried in vain, and lessons.
            budget: The most characters in the prompt. By default it is the setting `prompt_budget`.
        """
        k = self._settings.k if k is None else settings_from({"k": k}).k
        known = self._advisor.get().advise(self._steps, k)
        advice = Advice(
            suggest=known.suggest if suggest else [],
            avoid=known.avoid if avoid else [],
            tried=known.tried if avoid else [],
            reference=known.reference if reference else [],
            proven=known.proven,
            lessons=known.lessons if avoid else [],
        )
        return replace(advice, prompt=render(advice, self._settings.prompt_budget if budget is None else budget))

    def news(self) -> str:
        """The advice that earlier calls of this have not given, marked as the memory's, or "".

        Append it to the user's message or the tool's result that the model is about to get, and keep it there.
        """
        news = self._said.news(self.advice().prompt)
        self._said.add(news)
        return news

    def risk(self, action: str, tool: str | None = None) -> float:
        """From 0 to 1: how risky it is to take any action now."""
        action = self._redactor.text(required_text(action, "action"))
        return self._advisor.get().risk(self._steps, action, tool or tool_of(action))

    def check(self, action: str, tool: str | None = None) -> Lesson | None:
        """The lesson that speaks against making this call now, if there is one.

        Example:
            >>> memory = Memory()
            >>> lesson_id = memory.add_lesson("Ask before any exchange.", tool="exchange")
            >>> with memory.episode(goal="Swap my lamp") as episode:
            ...     episode.check('exchange(order_id="W1")').text
            'Ask before any exchange.'
        """
        action = self._redactor.text(required_text(action, "action"))
        return self._advisor.get().check(self._steps, action, tool or tool_of(action))

    def step(
        self,
        action: str,
        observation: object = None,
        *,
        reward: float | None = None,
        error: bool = False,
        tool: str | None = None,
        progress: float | None = None,
        message: str | None = None,
    ) -> None:
        """Record an action and its result.

        Args:
            action: A command, or a call such as `get_order(order_id="W1")`.
            observation: Its result: text, or anything that JSON can hold.
            reward: The step's gain.
            error: The action failed.
            tool: By default it is read from the action.
            progress: The score so far, in the place of `reward`.
            message: What the agent said, where the action is "respond".
        """
        self._require_open()
        redact = self._redactor.text
        action = redact(required_text(action, "action"))
        self._steps.append(
            Step(
                action,
                redact(as_text(tool)) or tool_of(action),
                redact(as_text(observation)),
                finite(reward, "reward"),
                finite(progress, "progress"),
                bool(error),
                redact(as_text(message)),
            )
        )

    def finish(
        self,
        success: bool | None = None,
        *,
        score: float | None = None,
        truncated: bool = False,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
    ) -> None:
        """Store the episode durably. If that fails, the episode stays open and `finish` can be called again.

        Args:
            success: None if it is unknown. `Memory.set_outcome` can give it later.
            score: The final score, where there is one.
            truncated: A limit on steps or time ended it, so its last step was no dead end.
            input_tokens: What the model read, for `Memory.compare`,
            output_tokens: and what it wrote.
        """
        self._require_open()
        self._verdict = {
            "success": outcome(success),
            "score": finite(score, "score"),
            "truncated": bool(truncated),
            "input_tokens": _tokens(input_tokens, "input_tokens"),
            "output_tokens": _tokens(output_tokens, "output_tokens"),
        }
        self._close()

    def discard(self) -> None:
        """End the episode and store nothing."""
        self._open = False
        self.detach()

    def detach(self) -> None:
        """Keep the episode open, but leave it unstored when its Memory or Python ends, as the caller records it."""
        _unfinished.pop(self, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        # A failed `finish` that is on its way to the caller is theirs to repeat.
        if self._open and not (isinstance(error, StoreError) and error.episode is self):
            self._close()

    def _close(self) -> None:
        try:
            self._store(self.trajectory)
        except StoreError as error:
            error.episode = self
            raise
        self.discard()

    def _require_open(self) -> None:
        if not self._open:
            raise InputError("This episode has ended. Start another with Memory.episode.")


_unfinished: dict[Episode, tuple[object, int]] = {}


@atexit.register
def store_unfinished(memory: object = None, leaving_by: BaseException | None = None) -> None:
    """Store the open episodes of one memory, or of all. Those inherited through a fork are the parent's to store."""
    failures: dict[object, StoreError] = {}
    for episode, (owner, process) in _unfinished.copy().items():
        if memory in (None, owner) and process == os.getpid() and owner not in failures:
            try:
                episode.__exit__(None, leaving_by, None)
            except StoreError as error:
                failures[owner] = error
    if failures:
        raise next(iter(failures.values()))


def _silent_advisor() -> Advisor:
    return Advisor(task=None, privacy=None)


def required_text(value: object, name: str) -> str:
    text = as_text(value)
    if text is None or not text.strip():
        raise InputError(f"The {name} is empty.")
    return text


def finite(value: float | None, name: str) -> float | None:
    try:
        if value is None or (math.isfinite(value) and abs(float(value)) <= LARGEST_NUMBER):
            return None if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"The {name} must be a finite number within ±{LARGEST_NUMBER:g}, not {value!r}.")


def _tokens(value: int | None, name: str) -> int | None:
    if (number := read_count(value)) is None and value is not None:
        raise InputError(f"{name} must be a whole number of at least 0, not {value!r}.")
    return number


def outcome(success: bool | None) -> bool | None:
    if success not in (None, True, False):
        raise InputError(f"success must be True, False or None, not {success!r}. A number goes in score=.")
    return None if success is None else bool(success)
