"""Which objects of a result people are talking about: "the desk lamp" points at the item whose name that is."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

from gamerdb.learning.scope.places import Entry

_MOST_PHRASES = 60
_LONGEST_TALK = 4000
_BY_VALUE = 3
_NOT_A_WORD = re.compile(r"\W+")

Batches = list[list[Entry]]
Scored = list[tuple[float, Entry]]


class _Clues(NamedTuple):
    batches: Batches
    entries: list[Entry]
    scores: dict[str, list[tuple[int, float]]]
    """For each phrase, the entries that it points at, and how plainly."""


class Mentions:
    def __init__(self, goal: str) -> None:
        self._latest = self._requests = _squeezed(goal)
        self._phrases: dict[int, frozenset[str]] = {}
        self._clues: dict[str, _Clues] = {}
        self._scored: dict[tuple[str, bool], Scored] = {}

    def hear(self, agent: str, user: str) -> None:
        self._latest = _squeezed(agent) + _squeezed(user)
        self._requests = (self._requests + _squeezed(user))[-_LONGEST_TALK:]
        self._scored.clear()

    def scored(self, place: str, batches: Batches, *, lately: bool) -> Scored:
        """The entries that the last exchange, or any of the user's requests, points at, and how plainly."""
        if place not in self._clues or self._clues[place].batches is not batches:
            self._clues[place] = self._clues_to(batches)
            self._scored = {key: scored for key, scored in self._scored.items() if key[0] != place}
        if (place, lately) not in self._scored:
            talk, clues = self._latest if lately else self._requests, self._clues[place]
            totals: dict[int, float] = defaultdict(float)
            for phrase in filter(talk.__contains__, clues.scores):
                for number, score in clues.scores[phrase]:
                    totals[number] += score
            self._scored[place, lately] = [(round(totals[n], 6), clues.entries[n]) for n in sorted(totals)]
        return self._scored[place, lately]

    def _clues_to(self, batches: Batches) -> _Clues:
        entries = list({entry.text: entry for batch in batches for entry in batch}.values())
        holders = defaultdict(list)
        for number, entry in enumerate(entries):
            for phrase in self._phrases_of(entry.holder):
                holders[phrase].append(number)
        scores = {phrase: [(number, 1 / len(each)) for number in each] for phrase, each in holders.items()}
        for number, entry in enumerate(entries):
            if len(value := _squeezed_value(entry.text)) > 2:
                scores.setdefault(value, []).append((number, _BY_VALUE))
        return _Clues(batches, entries, scores)

    def _phrases_of(self, holder: Any) -> frozenset[str]:
        if not isinstance(holder, dict):
            return frozenset()
        if id(holder) not in self._phrases:
            values, leaves = [holder], list[str]()
            for value in values:
                if isinstance(value, dict | list):
                    values += value.values() if isinstance(value, dict) else value
                elif not isinstance(value, bool) and len(leaves) < _MOST_PHRASES:
                    leaves.append(_squeezed_value(str(value)))
            self._phrases[id(holder)] = frozenset(leaf for leaf in leaves if len(leaf) > 2)
        return self._phrases[id(holder)]


def _squeezed(text: str) -> str:
    """People write "smartwatch" for "Smart Watch"."""
    return _NOT_A_WORD.sub("", text[:_LONGEST_TALK].lower())


_squeezed_value = lru_cache(maxsize=4096)(_squeezed)
