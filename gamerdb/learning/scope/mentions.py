"""Which objects of a result people are talking about: "the desk lamp" points at the item whose name that is."""

import re
from collections import Counter
from typing import Any

from gamerdb.learning.scope.places import Entry

_MOST_PHRASES = 60
_LONGEST_TALK = 4000
_BY_VALUE = 3
_NOT_A_WORD = re.compile(r"\W+")


class Mentions:
    def __init__(self, goal: str) -> None:
        self._latest = self._requests = _squeezed(goal)
        self._phrases: dict[int, frozenset[str]] = {}

    def hear(self, agent: str, user: str) -> None:
        self._latest = _squeezed(agent) + _squeezed(user)
        self._requests = (self._requests + _squeezed(user))[-_LONGEST_TALK:]

    def scored(self, entries: list[Entry], *, lately: bool) -> list[tuple[float, Entry]]:
        """The entries that the last exchange, or any of the user's requests, points at, and how plainly."""
        talk = self._latest if lately else self._requests
        phrases = [self._phrases_of(entry.holder) for entry in entries]
        holders = Counter([phrase for each in phrases for phrase in each])
        said = {phrase: 1 / number for phrase, number in holders.items() if phrase in talk}
        scored = []
        for entry, each in zip(entries, phrases, strict=True):
            score = sum([said[phrase] for phrase in each & said.keys()])
            if len(value := _squeezed(entry.text)) > 2 and value in talk:
                score += _BY_VALUE
            if score:
                scored.append((round(score, 6), entry))
        return scored

    def _phrases_of(self, holder: Any) -> frozenset[str]:
        if not isinstance(holder, dict):
            return frozenset()
        if id(holder) not in self._phrases:
            values, leaves = [holder], list[str]()
            for value in values:
                if isinstance(value, dict | list):
                    values += value.values() if isinstance(value, dict) else value
                elif not isinstance(value, bool) and len(leaves) < _MOST_PHRASES:
                    leaves.append(_squeezed(str(value)))
            self._phrases[id(holder)] = frozenset(leaf for leaf in leaves if len(leaf) > 2)
        return self._phrases[id(holder)]


def _squeezed(text: str) -> str:
    """People write "smartwatch" for "Smart Watch"."""
    return _NOT_A_WORD.sub("", text[:_LONGEST_TALK].lower())
