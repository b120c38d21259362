"""The things that a goal is about, and where things of their kind have been found."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from gamerdb.formats.calls import parse_call
from gamerdb.learning import tuning
from gamerdb.learning.scope.templates import template_of
from gamerdb.learning.things import is_numbered, kind_of, things_of
from gamerdb.records import Trajectory

_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 40
_MOST_ROLES = 4
_ROLE = "*"


class Vocabulary(msgspec.Struct, frozen=True):
    """What a scope's text actions are about. It is empty where agents make tool calls."""

    kinds: frozenset[str] = frozenset()
    frames: frozenset[tuple[str, ...]] = frozenset()
    """The stored goals without their things."""
    visits: dict[str, int] = {}
    """The steps spent on each thing, and on each kind of thing."""
    sightings: dict[str, dict[str, int]] = {}
    """For each kind, how many of those steps showed one. Under "" is the sum over all kinds."""

    def roles(self, goal: str | None) -> list[str]:
        """`mug` and `desk` for "put a mug in desk". A goal worded like a stored one may name things never met."""
        words = _words(goal)
        for frame in sorted(frame for frame in self.frames if len(frame) == len(words)):
            if all(fixed in (_ROLE, word) for fixed, word in zip(frame, words, strict=True)):
                named = [word for fixed, word in zip(frame, words, strict=True) if fixed == _ROLE]
                return list(dict.fromkeys(named))[:_MOST_ROLES]
        return list(dict.fromkeys(word for word in words if word in self.kinds))[:_MOST_ROLES]

    def chance_of_finding(self, kind: str, place: str) -> float:
        """By the place's own record, shrunk toward that of its kind, and that toward how much it holds at all."""
        found, anything = self.sightings.get(kind, {}), self.sightings.get("", {})
        chance = (anything.get(place, 0) + 1) / (self.visits.get(place, 0) + 1) / max(len(self.sightings), 1)
        for name, strength in zip((kind_of(place), place), tuning.PLACE_PRIORS, strict=True):
            chance = (found.get(name, 0) + strength * chance) / (self.visits.get(name, 0) + strength)
        return chance


def vocabulary_of(episodes: Sequence[Trajectory]) -> Vocabulary:
    kinds: set[str] = set()
    visits: Counter[str] = Counter()
    sightings: dict[str, Counter[str]] = defaultdict(Counter)
    for place, shown in _visits(episodes):
        names = {place, kind_of(place)}
        kinds |= {kind_of(place), *shown}
        visits.update(names)
        for kind in shown:
            sightings[kind].update(names)
            sightings[""].update(names)
    frames = {tuple(_ROLE if word in kinds else word for word in _words(episode.goal)) for episode in episodes}
    return Vocabulary(
        frozenset(kinds),
        frozenset(frame for frame in frames if _ROLE in frame),
        dict(visits),
        {kind: dict(counts) for kind, counts in sightings.items()},
    )


def _visits(episodes: Sequence[Trajectory]) -> Iterable[tuple[str, set[str]]]:
    """Each action on one numbered thing, once for each task, with the other kinds of numbered thing that it showed."""
    seen = set()
    for episode in episodes:
        for step in episode.steps:
            if step.error or (episode.task, step.action) in seen or parse_call(step.action):
                continue
            seen.add((episode.task, step.action))
            values = template_of(step.action).values
            if len(values) == 1 and is_numbered(place := values[0].text):
                shown = {kind_of(thing) for thing in things_of(step.observation or "") if is_numbered(thing)}
                yield place, shown - {kind_of(place)}


def _words(goal: str | None) -> list[str]:
    return _WORD.findall((goal or "")[:1000].lower())[:_MOST_WORDS]
