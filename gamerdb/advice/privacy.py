"""Keeping from a live episode the values that only other episodes were told. It is shown their slots."""

import json
import re
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gamerdb.advice.error_words import ERROR_WORDS, GRAMMAR
from gamerdb.formats.actions import tool_of
from gamerdb.formats.calls import parse_call
from gamerdb.learning.heard import Heard
from gamerdb.learning.history import History
from gamerdb.learning.lazy import lazy
from gamerdb.learning.observations import LONGEST
from gamerdb.learning.scope.templates import template_of
from gamerdb.learning.things import LINKS, THING, is_id, is_numbered, kind_of
from gamerdb.records import RESPOND, Item, Lesson, Step, Trajectory
from gamerdb.text import quote

_SLOT = "<value>"
_EPISODES_SEARCHED = 50
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_IN_QUOTES = re.compile(r"(?<!\w)'[^']*'|\"[^\"]*\"?|`[^`]*`")
_SIGN_OF_A_VALUE = re.compile(r"[\d@/_]")
_ESCAPE = re.compile(r"\\[nrt]")
_KEY = re.compile(r'"[^"\\]*":')
_NUMBERED_ID = re.compile(r"[^\s'\"`(),]*(?:\d{3}|@)[^\s'\"`(),]*(?<![.:])")
_ID_ARGUMENT = re.compile(r"(?i).*(?:id|ids|email|name|number|user)")


class Secrets:
    """Which words of a task's actions came from what their episodes were told, and are not the agent's own."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._told: dict[str, frozenset[str]] = {}
        self.actions = history.actions.numbers
        self.is_conversation = RESPOND in history.actions.numbers
        # People's words get respelt, and the end of a long result is not at hand, so there any id may have been told.
        self._is_opaque = self.is_conversation or any(
            len(text) > LONGEST for text in history.steps.observation.tolist()
        )

    @lazy
    def plain_words(self) -> frozenset[str]:
        """Words of grammar, and those in the names of tools."""
        return LINKS | GRAMMAR | set(re.findall(r"[a-z]+", " ".join(set(self._history.actions.tool.tolist()))))

    def of_action(self, action: str) -> frozenset[str]:
        if action not in self._told:
            own = _words_of(action)
            told = {word for word in own if self._is_opaque and (is_id(word) or not word.islower())}
            for value in template_of(action).values if parse_call(action) else ():
                if _ID_ARGUMENT.fullmatch(value.name):
                    told.update(THING.findall(value.text))
            for heard in self.told_before(action):
                told.update(word for word in own if word in heard)
            self._told[action] = frozenset(told)
        return self._told[action]

    def told_before(self, action: str) -> list[Heard]:
        """What each of the latest episodes that took an action had been told by then."""
        history = self._history
        episodes, steps = history.episodes, history.steps
        taken = np.flatnonzero(steps.action == history.actions.numbers.get(action, -1))
        owners, first = np.unique(steps.episode[taken], return_index=True)
        pairs = zip(owners[-_EPISODES_SEARCHED:].tolist(), taken[first][-_EPISODES_SEARCHED:].tolist(), strict=True)
        return [
            Heard(
                episodes.goal[episode],
                episodes.observation[episode],
                *steps.observation[episodes.first[episode] : step],
            )
            for episode, step in pairs
        ]


class Privacy:
    """Follows one episode."""

    def __init__(self, start: Trajectory, secrets: Secrets | None) -> None:
        self._secrets = secrets
        self._heard = Heard(start.goal or start.task, start.observation)
        self._open: set[str] = set()
        """Actions with nothing to hide. An episode never forgets what it was told, so they stay so."""

    def advance(self, step: Step) -> None:
        self._heard.add(step.action, step.observation, step.message)

    def action(self, action: str) -> str:
        hidden = self._hidden_in(action)
        if not hidden:
            return action
        if parse_call(action) is None:
            return THING.sub(lambda word: self._slot(word[0]) if word[0] in hidden else word[0], action)
        template = template_of(action)
        texts = [
            value.text if hidden.isdisjoint(_words_in(value.text)) else f"<{value.name}>" for value in template.values
        ]
        return template.filled(texts)

    def item(self, item: Item) -> Item:
        def masked(quoted: re.Match[str]) -> str:
            """An error, or the action that worked in its place, which may be cut short."""
            return quote(self._text(json.loads(quoted[0]), item.action))

        return replace(item, action=self.action(item.action), reason=_QUOTED.sub(masked, item.reason))

    def lesson(self, lesson: Lesson) -> Lesson:
        """Several owners share its words. An id is masked all the same, since one person may pass for two."""
        if lesson.error is None:
            return lesson

        def masked(text: str) -> str:
            return _NUMBERED_ID.sub(lambda word: word[0] if self._is_open(word[0]) else _SLOT, text)

        return replace(
            lesson, text=masked(lesson.text), error=masked(lesson.error), fix=lesson.fix and masked(lesson.fix)
        )

    def _is_open(self, word: str) -> bool:
        """A count and the form of an argument are nobody's."""
        return word in self._heard or bool(re.fullmatch(r"\d{1,3}|[aA9\W_]+", word))

    def _hidden_in(self, action: str) -> set[str]:
        if self._secrets is None or action in self._open:
            return set()
        unheard = {word for word in _words_of(action) if word not in self._heard}
        if not (hidden := unheard and unheard & self._secrets.of_action(action)):
            self._open.add(action)
        return hidden

    def _text(self, text: str, action: str) -> str:
        """Hides the action's hidden values, what its episodes were told, and what is quoted or looks like a value."""
        if self._secrets is None:
            return text
        if text in self._secrets.actions:
            return self.action(text)
        hidden = {word.lower() for word in self._hidden_in(action)}
        quoted = {word for part in _IN_QUOTES.findall(text) for word in THING.findall(part)}
        earlier, nobodys = self._secrets.told_before(action), self._secrets.plain_words
        is_wary = self._secrets.is_conversation

        def is_value(word: str, before: str, after: str) -> bool:
            if word.lower() in hidden or word in quoted or _SIGN_OF_A_VALUE.search(word):
                return True
            opens_sentence = not before or before.endswith((".", ":"))
            if word.endswith(("Error", "Exception")) or word in nobodys:
                return False
            if is_wary and not {*word.lower().split("-")} <= ERROR_WORDS | nobodys:
                return True
            is_name = not word.islower() and (not opens_sentence or after[:1].isupper())
            return is_name or any(word in heard for heard in earlier)

        def masked(match: re.Match[str]) -> str:
            word, before, after = match[0], text[: match.start()].strip(), text[match.end() :].lstrip(" ")
            return self._slot(word) if word not in self._heard and is_value(word, before, after) else word

        return THING.sub(masked, text)

    def _slot(self, word: str) -> str:
        return f"<{kind_of(word)}>" if is_numbered(word) and " " in word else _SLOT


def _words_in(text: str) -> list[str]:
    return THING.findall(_ESCAPE.sub(" ", _KEY.sub(" ", text)))


@lru_cache(maxsize=4096)
def _words_of(action: str) -> set[str]:
    """All but the names of its tool, its arguments and its options."""
    if parse_call(action):
        return {word for value in template_of(action).values for word in _words_in(value.text)} - {
            "true",
            "false",
            "null",
        }
    own = (
        set(THING.findall(tool_of(action)))
        | set(THING.findall(action)[:1])
        | set(re.findall(r" --?(\w[\w-]*)", action))
    )
    return {word for word in THING.findall(action) if word not in own and word.lower() not in LINKS}
