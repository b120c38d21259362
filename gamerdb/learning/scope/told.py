"""What an episode has been told, and where. A source names a place and a way to pick from it, in any episode."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntFlag, StrEnum
from typing import NamedTuple

from gamerdb.learning.heard import Heard
from gamerdb.learning.scope.goals import Vocabulary
from gamerdb.learning.scope.mentions import Mentions
from gamerdb.learning.scope.places import Entry, Places, result_places, text_places
from gamerdb.learning.scope.templates import Value, spelt, template_of
from gamerdb.learning.things import is_id, is_numbered, kind_of, things_of
from gamerdb.records import RESPOND, Step, Trajectory
from gamerdb.text import as_json, from_json

_BATCHES_KEPT = 30
_NEARLY_AS_PLAIN = 0.6


class Pick(StrEnum):
    FIRST = "first"
    NEXT = "next"
    """The first that this tool has not been given."""
    IN_NEXT = "of the next object"
    NAMED = "just named"
    ASKED_FOR = "asked for"
    ALL = "all"
    ALL_NAMED = "all just named"
    SHOWED = "what showed"
    SEARCH = "where to look for"
    KNOWN = "known"
    """The place is the value itself, which this episode must have been told."""
    FIXED = "fixed"
    """The place is the value itself, which agents come up with untold."""


class Source(NamedTuple):
    place: str
    pick: Pick
    keys: tuple[str, ...] | None = None
    """As in the `Value` that it fills."""

    def __str__(self) -> str:
        if self.pick in (Pick.KNOWN, Pick.FIXED):
            return self.place
        return (
            f"<{self.pick} {self.place}>" if self.pick in (Pick.SHOWED, Pick.SEARCH) else f"<{self.place}, {self.pick}>"
        )


class State(IntFlag):
    """Of what a source gives now."""

    FILLED = 1
    USED = 2
    NEWS = 4
    JUST_USED = 8
    IN_VIEW = 16


_TEXT_PICKS = Pick.FIRST, Pick.NEXT
_FIELD_PICKS = (*_TEXT_PICKS, Pick.IN_NEXT, Pick.NAMED, Pick.ASKED_FOR)
_LIST_PICKS = Pick.ALL, Pick.ALL_NAMED


class Told:
    """Follows one episode, stored or live."""

    def __init__(self, start: Trajectory, vocabulary: Vocabulary) -> None:
        goal, opening = start.goal or "", start.observation or ""
        self._vocabulary = vocabulary
        self.roles = {kind: f"the goal's thing {number}" for number, kind in enumerate(vocabulary.roles(goal), 1)}
        self.heard = Heard(goal, opening)
        self.in_view: Places = {}
        self.seen: set[str] = set()
        """The roles of which a thing has been in view."""
        self._mentions = Mentions(goal)
        self._places: dict[str, list[list[Entry]]] = defaultdict(list)
        self._news: set[str] = set()
        self._used: dict[str, set[str]] = defaultdict(set)
        self._just_used: set[str] = set()
        self._unvisited = [thing for thing in things_of(opening) if is_numbered(thing)] if self.roles else []
        self._moved: set[str] = set()
        self._found: dict[str, dict[str, str]] = defaultdict(dict)
        self._picked: dict[tuple[Source, str], str | None] = {}
        self._scored: dict[str, dict[bool, list[tuple[float, Entry]]]] = defaultdict(dict)
        self._see(opening, "the start", [])
        self._note(text_places("the user's words", goal) | {name: [Entry(kind)] for kind, name in self.roles.items()})
        self._note({place.replace("in view", "the start", 1): each for place, each in self.in_view.items()})

    def advance(self, step: Step) -> None:
        observation, tool = step.observation or "", step.tool or ""
        self._picked.clear()
        self.heard.add(observation, step.message)
        if step.action == RESPOND:
            self._mentions.hear(step.message or "", observation)
            self._scored.clear()
            self._last_text = observation
            self._note(
                text_places("the agent's words", step.message or "") | text_places("the user's words", observation)
            )
            return
        values = template_of(step.action).values
        texts = [value.text for value in values]
        self._used[tool].update(texts)
        self._news.clear()
        if not step.error:
            self._just_used = set(texts)
            self._moved.update(texts[:-1])
            self._unvisited = [thing for thing in self._unvisited if thing not in texts]
            self._note({f"{tool}'s argument {value.name}": [Entry(value.text)] for value in values})
            self._see(observation, tool, texts)

    def pick(self, source: Source, tool: str) -> str | None:
        """The value that a source gives now, for a call of this tool."""
        key = source, tool
        if key not in self._picked:
            self._picked[key] = _spelling(self._entries_picked(source, self._used[tool]), source)
        return self._picked[key]

    def state(self, source: Source, tool: str) -> int:
        """`State`'s flags as a plain number, which is far quicker."""
        text = self.pick(source, tool)
        if text is None:
            return 0
        used, news = text in self._used[tool], source.place in self._news
        return 1 | used << 1 | news << 2 | (text in self._just_used) << 3 | (text in self._last_text) << 4

    def sources_of(self, value: Value, tool: str, ahead: Sequence[Step]) -> list[Source]:
        """The sources that account for a value of the first step `ahead`. A part in the goal comes before all else."""
        text = value.text
        led_there = list(self._ways_to(text, tool, ahead))
        copied = list(self._places_of(value, tool))
        if role := self.roles.get(kind_of(text)):
            return [*led_there, *(each for each in copied if role in each.place or "argument" in each.place)] or copied
        if led_there or is_id(text) or kind_of(text) != text or (value.keys is not None and text != "[]"):
            return led_there or copied
        return [*copied, Source(text, Pick.KNOWN if text in self.heard else Pick.FIXED)]

    def _ways_to(self, thing: str, tool: str, ahead: Sequence[Step]) -> Iterator[Source]:
        """A step was a search if, by itself or with the next steps on the same thing, it found one of the goal's."""
        shown: set[str] = set()
        for step in ahead if thing in self._unvisited else ():
            if [value.text for value in template_of(step.action).values] != [thing]:
                break
            shown |= {kind_of(each) for each in things_of(step.observation or "") if each != thing}
        for kind, role in self.roles.items():
            if self.pick(Source(role, Pick.SHOWED), tool) == thing:
                yield Source(role, Pick.SHOWED)
            if kind in shown:
                yield Source(role, Pick.SEARCH)

    def _places_of(self, value: Value, tool: str) -> Iterator[Source]:
        first = from_json(value.text)[:1] if value.keys == () else None
        wanted = spelt(first[0]) if first else value.text
        for place in (*self._places, *self.in_view):
            entries = self._entries(place)
            if not (isinstance(entries[0].value, list) if value.keys else wanted in [entry.text for entry in entries]):
                continue
            if self.roles and place.endswith((self.roles.get(kind_of(wanted), "\n"), f": a {kind_of(wanted)}")):
                yield Source(place, Pick.FIRST)  # One thing of a kind will do as well as another.
                continue
            picks = _TEXT_PICKS if entries[0].holder is None else _FIELD_PICKS
            for pick in (*picks, *_LIST_PICKS) if value.keys == () else picks:
                if self.pick(source := Source(place, pick, value.keys), tool) == value.text:
                    yield source

    def _entries(self, place: str) -> list[Entry]:
        """The latest first."""
        return self.in_view.get(place) or [entry for batch in reversed(self._places[place]) for entry in batch]

    def _entries_picked(self, source: Source, used: set[str]) -> list[Entry]:
        place, pick, _ = source
        if pick is Pick.FIXED or pick is Pick.KNOWN:
            return [Entry(place)] if pick is Pick.FIXED or place in self.heard else []
        if pick is Pick.SHOWED:
            return [Entry(where) for thing, where in reversed(self._found[place].items()) if thing not in self._moved]
        if pick is Pick.SEARCH:
            return self._likeliest(place)
        if place not in self._places and place not in self.in_view:
            return []
        if pick is Pick.FIRST or pick is Pick.ALL:
            return self.in_view.get(place) or self._places[place][-1]
        if pick is Pick.NEXT:
            return [entry for entry in self._entries(place) if entry.text not in used]
        if pick is Pick.IN_NEXT:
            ids = {text for text in used if text[:1].isalpha() and is_id(text)}
            objects = (entry for entry in self._entries(place) if isinstance(entry.holder, dict))
            return [
                entry
                for entry in objects
                if ids.isdisjoint(each for each in entry.holder.values() if type(each) is str)
            ]
        return self._mentioned(place, pick, used)

    def _mentioned(self, place: str, pick: Pick, used: set[str]) -> list[Entry]:
        lately, known = pick is not Pick.ASKED_FOR, self._scored[place]
        if lately not in known:
            distinct = {entry.text: entry for batch in self._places[place] for entry in batch}
            known[lately] = self._mentions.scored(list(distinct.values()), lately=lately)
        scored = [(score, entry) for score, entry in known[lately] if lately or entry.text not in used]
        least = max([score for score, _ in scored], default=0) * (_NEARLY_AS_PLAIN if pick is Pick.ALL_NAMED else 1)
        best = [entry for score, entry in scored if score >= least]
        return best[::-1] if pick is Pick.NAMED else best

    def _likeliest(self, role: str) -> list[Entry]:
        kind = next((kind for kind, name in self.roles.items() if name == role), None)
        if kind is None or not self._unvisited:
            return []
        return [Entry(max(self._unvisited, key=lambda thing: self._vocabulary.chance_of_finding(kind, thing)))]

    def _see(self, observation: str, tool: str, acted_on: list[str]) -> None:
        self._last_text = observation
        if fields := result_places(tool, observation):
            self.in_view = {}
            self._note(fields)
            return
        self.in_view = dict(text_places("in view", observation))
        for thing in things_of(observation) if self.roles else ():
            if (role := self.roles.get(kind_of(thing))) and thing not in self._moved:
                self.in_view.setdefault(f"in view: {role}", []).append(Entry(thing))
                self.seen.add(role)
                if len(acted_on) == 1 and acted_on != [thing]:
                    self._found[role][thing] = acted_on[0]

    def _note(self, places: Places) -> None:
        self._news.update(places)
        for place, entries in places.items():
            self._places[place] = [*self._places[place][1 - _BATCHES_KEPT :], entries]
            self._scored.pop(place, None)


def _spelling(entries: list[Entry], source: Source) -> str | None:
    if not entries:
        return None
    if source.keys is None:
        return entries[0].text
    if not source.keys:
        chosen = entries if source.pick in _LIST_PICKS else entries[:1]
        return as_json([entry.text if entry.value is None else entry.value for entry in chosen])
    objects = entries[0].value
    if isinstance(objects, list) and all(
        isinstance(each, dict) and each.keys() >= set(source.keys) for each in objects
    ):
        return as_json([{key: each[key] for key in source.keys} for each in objects])
    return None
