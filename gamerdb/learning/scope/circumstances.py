"""What can be known of a call before it is made, in terms that mean the same in every episode."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from gamerdb.formats.calls import parse_call
from gamerdb.formats.shell import commands_in
from gamerdb.learning.heard import Heard
from gamerdb.learning.scope.places import result_places
from gamerdb.learning.scope.templates import spelt
from gamerdb.learning.things import form_of, is_id
from gamerdb.records import RESPOND, Step, Trajectory
from gamerdb.text import as_json

_MOST_ITEMS = 20
_MOST_WORDS = 30
_LONGEST_FORM = 60
_VALUED = ("field", "form")
_ANY = ()
_PLAIN = re.compile(r"[a-z][a-z _()-]{0,30}")
_PHRASES = {
    "field": ("{} is {}", "{} is not {}"),
    "form": ("{} looks like {} (a: letters, 9: digits)", "{} does not look like {} (a: letters, 9: digits)"),
    "used": ("`{}` has been called", "`{}` has not been called first"),
    "given": ("`{}` has already been called with that {}", "`{}` has not been called with that {} first"),
    "untold": ("its `{}` is a guess that nothing earlier gave", "its `{}` was given earlier"),
    "has": ("it has the argument `{}`", "it lacks the argument `{}`"),
    "overlap": ("`{}` and `{}` have a value in common", "`{}` and `{}` have no value in common"),
    "uneven": ("`{}` and `{}` differ in length", "`{}` and `{}` are of one length"),
    "word": ("the command has `{}`", "the command lacks `{}`"),
}

Fact = tuple[str, ...]
"""A key of `_PHRASES`, and what goes into the phrase."""


class Circumstances(NamedTuple):
    facts: frozenset[Fact]
    fields: frozenset[Fact]
    """Those whose value is known. Of the others nothing is said, either way."""


class Clause(NamedTuple):
    fact: Fact
    truth: bool

    def holds(self, call: Circumstances) -> bool:
        if self.fact[0] in _VALUED and self.fact[:2] not in call.fields:
            return False
        return (self.fact in call.facts) == self.truth

    def __str__(self) -> str:
        return _PHRASES[self.fact[0]][not self.truth].format(*self.fact[1:])


class Many:
    """Many calls, by their facts, since asking each call about each clause is slow."""

    def __init__(self, calls: Iterable[Circumstances]) -> None:
        self._holding: dict[Fact, list[int]] = defaultdict(list)
        for number, call in enumerate(calls):
            for fact in (_ANY, *call.facts, *call.fields):
                self._holding[fact].append(number)

    def where(self, clause: Clause) -> frozenset[int]:
        known = frozenset(self._holding[clause.fact[:2] if clause.fact[0] in _VALUED else _ANY])
        having = self._holding[clause.fact]
        return known.intersection(having) if clause.truth else known.difference(having)


class Surroundings:
    """Follows one episode, stored or live."""

    def __init__(self, start: Trajectory) -> None:
        self._heard = Heard(start.goal, start.observation)
        self._objects: dict[str, dict[str, Any]] = {}
        self._used: set[Fact] = set()
        self._given: dict[str, set[str]] = defaultdict(set)

    def advance(self, step: Step) -> None:
        self._heard.add(step.observation)
        if step.action == RESPOND or step.error:
            return
        tool = step.tool or ""
        self._used.add(("used", tool))
        call = parse_call(step.action)
        for name, value in call[1].items() if call else ():
            for item in _items(name, value):
                self._given[spelt(item[1])].add(tool)
        for place, entries in result_places(tool, step.observation or "").items() if call else ():
            if place.lower().endswith(("id", "number", " keys")):
                self._objects.update({entry.text: entry.holder for entry in entries if isinstance(entry.holder, dict)})

    def of(self, action: str) -> Circumstances:
        facts = set(self._used)
        if call := parse_call(action):
            facts.update(self._of_arguments(call[1]))
        else:
            facts.update(_word_facts(action))
        fields = frozenset(fact[:2] for fact in facts if fact[0] in _VALUED)
        return Circumstances(frozenset(fact for fact in facts if fact[0] not in _VALUED or fact[2]), fields)

    def _of_arguments(self, arguments: dict[str, Any]) -> Iterator[Fact]:
        for argument, value in arguments.items():
            yield "has", argument
            for name, item in _items(argument, value):
                text = spelt(item)
                yield "field", f"`{name}`", _plain(item)
                if isinstance(item, str) and (is_id(text) or name.endswith(("path", "file"))):
                    yield from (("given", tool, name) for tool in self._given.get(text, ()))
                if isinstance(item, str) and is_id(text):
                    # A plain code mixes letters and digits at random, so its form says nothing.
                    yield "form", f"`{name}`", "" if item.isalnum() else form_of(item[:_LONGEST_FORM])
                    if text not in self._heard:
                        yield "untold", name
                owner = re.sub(r"_?(?:ids?|number)$", "", name, flags=re.IGNORECASE).replace("_", " ") or "object"
                for field, known in self._objects.get(text, {}).items():
                    if not isinstance(known, dict | list):
                        label = f"`{field}`" if isinstance(known, bool) else field
                        yield "field", f"the {owner}'s {label}", _plain(known)
        lists = {
            name: set(map(as_json, value[:_MOST_ITEMS])) for name, value in arguments.items() if isinstance(value, list)
        }
        for one, other in combinations(lists, 2):
            if lists[one] & lists[other]:
                yield "overlap", one, other
            if len(arguments[one]) != len(arguments[other]):
                yield "uneven", one, other


@lru_cache(maxsize=4096)
def _word_facts(action: str) -> list[Fact]:
    words = [word for command in commands_in(action) for word in command][:_MOST_WORDS]
    return [("word", word) for word in words if len(word) <= 60 and word.split() == [word]]


def _items(name: str, value: Any, depth: int = 3) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list) and value:
        inner = value.items() if isinstance(value, dict) else ((name, item) for item in value[:_MOST_ITEMS])
        for key, item in inner if depth else ():
            yield from _items(key, item, depth - 1)
    else:
        yield name, value


def _plain(value: Any) -> str:
    """A value that can be one of a few, such as a status. Names, ids and amounts are somebody's own, and give ""."""
    is_plain = (
        value in (None, "", [], {}) or isinstance(value, bool) or (isinstance(value, str) and _PLAIN.fullmatch(value))
    )
    return as_json(value) if is_plain else ""
