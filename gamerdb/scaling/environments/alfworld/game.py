"""Reading an ALFWorld game file: what is in the room, and what must be done."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import msgspec

from gamerdb.errors import InputError

TREATMENTS = {"clean": "isclean", "heat": "ishot", "cool": "iscool"}
"""Each verb, and the property that it gives a thing."""


@dataclass(frozen=True, slots=True)
class Goal:
    sentence: str
    thing: str
    """The type of what must be fetched."""
    target: str
    """The type of the receptacle that it goes in, or of the lamp that it is held under."""
    treatment: str | None
    count: int
    under_lamp: bool


@dataclass(frozen=True, slots=True)
class Game:
    facts: dict[str, list[tuple[str, ...]]]
    """The arguments of each predicate that is true at the start, under the names that a player sees."""
    order: dict[str, int]
    """The order in which things are listed."""
    goal: Goal


class _GameFile(msgspec.Struct):
    pddl_problem: str
    grammar: str
    solvable: bool = True


def is_played(file: Path) -> bool:
    """ALFWorld's download also holds games that its benchmark leaves out."""
    return not re.search("movable|Sliced", file.parts[-3]) and _decode(file).solvable


def read_game(file: Path) -> Game:
    content = _decode(file)
    parts = re.search(r"\(:domain alfred\).*\(:init(.*)\(:goal(.*)", content.pddl_problem.lower(), re.DOTALL)
    sentence = re.search(r'Your task is to: ([^"]*)', content.grammar)
    goal = _goal(parts[2], sentence[1]) if parts and sentence else None
    if not (parts and goal):
        raise InputError(f"{file} is not a game of one of ALFWorld's six kinds.")
    initial = sorted({tuple(fact.split()) for fact in re.findall(r"\((\w[^()]*)\)", parts[1])})
    names = _names({argument for fact in initial for argument in fact[1:]})
    facts = defaultdict(list)
    for predicate, *arguments in initial:
        facts[predicate].append(tuple(names[argument] for argument in arguments))
    return Game(facts, {name: place for place, name in enumerate(names.values())}, goal)


def _decode(file: Path) -> _GameFile:
    try:
        return msgspec.json.decode(file.read_bytes(), type=_GameFile)
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is not an ALFWorld game: {error}.") from error


def _goal(formula: str, sentence: str) -> Goal | None:
    types = dict(re.findall(r"\((?:object|receptacle)type \?(\w+) (\w+)\)", formula))
    thing, target = types.get("o") or types.get("o1"), types.get("r") or types.get("ot")
    if not (thing and target) or "issliced" in formula or "inreceptacleobject" in formula:
        return None
    treatment = next((verb for verb, result in TREATMENTS.items() if result in formula), None)
    return Goal(sentence, thing, target, treatment, count=1 + ("o2" in types), under_lamp="ot" in types)


def _names(identifiers: set[str]) -> dict[str, str]:
    """An identifier holds a kind and coordinates. Things of a kind are numbered downward, in their sorted order."""
    kinds = {
        name: name.partition("_bar_")[0] + ("basin" if "basin" in name else "")
        for name in identifiers
        if "_bar_" in name
    }
    left = Counter(kinds.values())
    names = {}
    for identifier in sorted(identifiers):
        if kind := kinds.get(identifier):
            names[identifier] = f"{kind} {left[kind]}"
            left[kind] -= 1
        else:
            names[identifier] = identifier
    return names
