"""What an episode has been told, and where, and so what each source gives it now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gamerdb.learning.heard import Heard
from gamerdb.learning.scope.goals import Vocabulary
from gamerdb.learning.scope.mentions import Mentions
from gamerdb.learning.scope.places import Entry, Places, result_places, text_places
from gamerdb.learning.scope.sources import Change, Event, Pick, Slots, Source, UseOf
from gamerdb.learning.scope.templates import Value, spelt, template_of
from gamerdb.learning.things import is_id, is_numbered, kind_of, things_of
from gamerdb.records import RESPOND, Step, Trajectory
from gamerdb.text import as_json, from_json

_BATCHES_KEPT = 30
_NEARLY_AS_PLAIN = 0.6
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
        self._changes: set[Change] = {Event.START}
        self._filled: dict[int, str] = {}
        self._holding: dict[str, set[str]] = defaultdict(set)
        self._unindexed: list[Places] = []
        self._see(opening, "the start", [])
        self._note(text_places("the user's words", goal) | {name: [Entry(kind)] for kind, name in self.roles.items()})
        self._note({place.replace("in view", "the start", 1): each for place, each in self.in_view.items()})

    def advance(self, step: Step) -> None:
        observation, tool = step.observation or "", step.tool or ""
        self._changes.add(Event.STEP)
        self.heard.add(observation, step.message)
        if step.action == RESPOND:
            self._mentions.hear(step.message or "", observation)
            self._changes.add(Event.TALK)
            self._last_text = observation
            self._note(
                text_places("the agent's words", step.message or "") | text_places("the user's words", observation)
            )
            return
        values = template_of(step.action).values
        texts = [value.text for value in values]
        self._used[tool].update(texts)
        self._changes.add(UseOf(tool))
        self._news.clear()
        if not step.error:
            self._just_used = set(texts)
            self._moved.update(texts[:-1])
            self._unvisited = [thing for thing in self._unvisited if thing not in texts]
            self._note({f"{tool}'s argument {value.name}": [Entry(value.text)] for value in values})
            self._see(observation, tool, texts)

    def pick(self, source: Source, tool: str) -> str | None:
        """The value that a source gives now, for a call of this tool."""
        return _spelling(self._entries_picked(source, self._used[tool]), source)

    def fill(self, slots: Slots) -> tuple[dict[int, str], list[int]]:
        """The values of the slots that have one, and each slot's `State` as a plain number. Give the same each time."""
        for number in slots.touched_by(self._changes):
            if (text := self.pick(*slots.each[number])) is None:
                self._filled.pop(number, None)
            else:
                self._filled[number] = text
        self._changes.clear()
        states = [0] * len(slots.each)
        used, news, just_used, view = self._used, self._news, self._just_used, self._last_text
        for number, text in self._filled.items():
            (place, _, _), tool = slots.each[number]
            states[number] = (
                1 | (text in used[tool]) << 1 | (place in news) << 2 | (text in just_used) << 3 | (text in view) << 4
            )
        return self._filled, states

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
        for place in (*self._places, *self.in_view) if value.keys else self._may_hold(wanted):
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

    def _may_hold(self, text: str) -> list[str]:
        while self._unindexed:
            for place, entries in self._unindexed.pop().items():
                for entry in entries:
                    self._holding[entry.text].add(place)
        return sorted(place for place in self._holding.get(text, ()) if place in self._places or place in self.in_view)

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
        lately = pick is not Pick.ASKED_FOR
        scored = self._mentions.scored(place, self._places.get(place, []), lately=lately)
        scored = [(score, entry) for score, entry in scored if lately or entry.text not in used]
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
        self._changes.update(self.in_view)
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
        self._changes.update(self.in_view)
        self._unindexed.append(self.in_view)

    def _note(self, places: Places) -> None:
        self._news.update(places)
        self._changes.update(places)
        self._unindexed.append(places)
        for place, entries in places.items():
            self._places[place] = [*self._places[place][1 - _BATCHES_KEPT :], entries]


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
