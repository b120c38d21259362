"""Patterns: actions whose slots know where their values come from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import contains
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gamerdb.learning import tuning
from gamerdb.learning.arrays import Flags, Floats, Ints, groups
from gamerdb.learning.scope.examples import Example
from gamerdb.learning.scope.goals import Vocabulary
from gamerdb.learning.scope.moments import ALWAYS, TALK, Moment
from gamerdb.learning.scope.sources import Slots, Source, State
from gamerdb.learning.scope.templates import Template, is_reusable, template_of
from gamerdb.learning.scope.told import Told
from gamerdb.learning.scope.weights import fit
from gamerdb.records import RESPOND

OTHER_TOOL = "(another tool)"
_OTHER_SOURCES = 8
_WORD_OWNERS = 4
_NEARLY_AS_OFTEN = 0.8

TRAITS: dict[str, tuple[Callable[[Any], Any], slice, State]] = {
    "it would repeat an action": (all, slice(None), State.USED),
    "its first value has been used so": (any, slice(1), State.USED),
    "one of its values is news": (any, slice(None), State.NEWS),
    "its values are those of the last call": (all, slice(None), State.JUST_USED),
    "its values are in view": (all, slice(None), State.IN_VIEW),
    "its last value is in view": (any, slice(-1, None), State.IN_VIEW),
}
"""What can be true of one pattern's values: of all or any, of which of them, and what."""


class Pattern(NamedTuple):
    tool: str
    parts: tuple[str, ...] = ()
    """None for the uses of a tool whose values have no usual source."""
    sources: tuple[Source, ...] = ()

    def __str__(self) -> str:
        return self.filled([str(source) for source in self.sources]) if self.parts else self.tool

    def filled(self, values: Sequence[str]) -> str:
        return Template(self.parts, ()).filled(values)


@dataclass(frozen=True)
class Patterns:
    patterns: list[Pattern]
    facts: list[str]
    weights: NDArray[np.float32]
    """A row for each of `facts` and then of `TRAITS`, and a column for each pattern."""
    of_step: Ints
    """The pattern that each step of the examples is counted under."""


class _Use(NamedTuple):
    step: int
    owner: int
    weight: float
    sources: list[list[Source]]


_Uses = dict[tuple[str, tuple[str, ...]], list[_Use]]


@lru_cache(maxsize=4096)
def traits_of(states: tuple[int, ...]) -> tuple[str, ...]:
    """Those that hold of a pattern whose sources are in these states."""
    holding = (trait for trait, (some, which, flag) in TRAITS.items() if some(each & flag for each in states[which]))
    return tuple(holding)


def slots_of(patterns: Sequence[Pattern]) -> tuple[Slots, list[list[int]]]:
    """With the numbers of each pattern's own."""
    slots = Slots((source, pattern.tool) for pattern in patterns for source in pattern.sources)
    return slots, [[slots.numbers[source, pattern.tool] for source in pattern.sources] for pattern in patterns]


def learn_patterns(examples: Sequence[Example], vocabulary: Vocabulary) -> Patterns:
    weight = np.array([each for example in examples for each in example.weights])
    tools = [step.tool or "" for example in examples for step in example.run.steps]
    rows = np.flatnonzero(weight)
    if len({example.owner for example in examples}) < tuning.LEAST_OWNERS or not len(rows):
        bare, of_step = _by_tool(tools, 0)
        return Patterns(bare, [ALWAYS], np.zeros((1 + len(TRAITS), len(bare)), np.float32), of_step)
    uses, moments = _uses(examples, vocabulary)
    # Things are named plainly. Where values come from results, several sources are worth a try.
    whole = _candidates(uses, 1 if vocabulary.kinds else _OTHER_SOURCES)
    states = _states(examples, vocabulary, whole)
    offered = [np.asarray((state & State.FILLED.value).all(axis=1)) for state in states]
    right = [_steps_spelt_by(pattern, uses, len(weight)) for pattern in whole]
    kept = _distinct(whole, offered, right, weight)

    bare, of_step = _by_tool(tools, len(kept))
    for number, index in reversed(list(enumerate(kept))):
        of_step[right[index]] = number

    shape = len(rows), len(kept) + len(bare)
    is_right, is_offered = np.zeros(shape, dtype=np.bool_), np.ones(shape, dtype=np.bool_)
    traits = np.zeros((len(TRAITS), *shape), dtype=np.bool_)
    is_right[np.arange(len(rows)), of_step[rows]] = True
    for number, index in enumerate(kept):
        is_offered[:, number], is_right[:, number] = offered[index], right[index][rows]
        for trait, (some, which, flag) in enumerate(TRAITS.values()):
            traits[trait, :, number] = getattr(states[index][:, which] & flag.value, some.__name__)(axis=1)
    facts, table = _fact_table(moments)
    restraint = [
        0.01 if fact == ALWAYS else tuning.TALK_RESTRAINT if fact.startswith(TALK) else tuning.RESTRAINT
        for fact in facts
    ]
    patterns = [*(whole[index] for index in kept), *bare]
    tool = groups(np.array([pattern.tool for pattern in patterns]))[0]
    weights = fit(table, traits, is_offered, is_right & is_offered, weight[rows], np.array(restraint), tool)
    return Patterns(patterns, facts, weights, of_step)


def _by_tool(tools: list[str], first: int) -> tuple[list[Pattern], Ints]:
    """A pattern for each common tool, numbered from `first`, and that of each step."""
    common = [tool for tool, _ in Counter(tools).most_common(tuning.MOST_TOOLS)]
    numbers = {tool: number for number, tool in enumerate([*common, OTHER_TOOL], first)}
    return list(map(Pattern, numbers)), np.array([numbers.get(tool, numbers[OTHER_TOOL]) for tool in tools], np.int64)


def _uses(examples: Sequence[Example], vocabulary: Vocabulary) -> tuple[_Uses, list[tuple[int, set[str]]]]:
    """Where the values of each call came from, and the owner and the facts of each step that is an example."""
    uses: _Uses = defaultdict(list)
    moments = []
    first = 0
    for example in examples:
        moment, steps = Moment(example.run, vocabulary), example.run.steps
        for place, step in enumerate(steps[: _end_of_examples(example)]):
            tool, weight = step.tool or "", example.weights[place]
            if (weight or step.error) and step.action != RESPOND and is_reusable(step.action):
                parts, values = template_of(step.action)
                sources = [moment.told.sources_of(value, tool, steps[place : place + 3]) for value in values]
                uses[tool, parts].append(_Use(first + place, example.owner, weight, sources))
            if weight:
                moments.append((example.owner, moment.facts()))
            moment.advance(step)
        first += len(steps)
    return uses, moments


def _end_of_examples(example: Example) -> int:
    """What follows an episode's last gain is no example. Without rewards, even its last errors tell of a pattern."""
    idle = [not (weight or step.error) for weight, step in zip(example.weights, example.run.steps, strict=True)]
    last = max((place for place, weight in enumerate(example.weights) if weight), default=-1)
    return last + 1 if any(idle) else len(idle)


def _candidates(uses: _Uses, others: int) -> list[Pattern]:
    """For each use, the commonest source of each of its values, and the same with one of them changed."""
    owners: dict[Pattern, set[int]] = defaultdict(set)
    support: dict[Pattern, float] = defaultdict(float)
    for (tool, parts), each in uses.items():
        merits: list[dict[Source, float]] = [defaultdict(float) for _ in parts[1:]]
        for use in each:
            for merit, sources in zip(merits, use.sources, strict=True):
                for source in sources:
                    merit[source] += use.weight
        for use in each:
            if use.weight and all(use.sources):
                for rank, chosen in enumerate(_combinations(use.sources, merits, others)):
                    pattern = Pattern(tool, parts, chosen)
                    owners[pattern].add(use.owner)
                    support[pattern] += use.weight / 2 if rank else use.weight
    shared = [pattern for pattern in support if len(owners[pattern]) >= tuning.LEAST_OWNERS]
    return sorted(shared, key=lambda pattern: -round(support[pattern], 6))[: tuning.MOST_PATTERNS]


def _combinations(
    slots: list[list[Source]], merits: list[dict[Source, float]], others: int
) -> Iterator[tuple[Source, ...]]:
    ranked = [
        sorted(sources, key=lambda source: (-round(merit[source], 6), source.pick != "next", source[:2]))
        for merit, sources in zip(merits, slots, strict=True)
    ]
    yield (best := tuple(sources[0] for sources in ranked))
    for slot, sources in enumerate(ranked):
        for other in sources[1 : 1 + others // len(ranked)]:
            yield (*best[:slot], other, *best[slot + 1 :])


def _states(examples: Sequence[Example], vocabulary: Vocabulary, patterns: list[Pattern]) -> list[NDArray[np.int8]]:
    """For each pattern, the `State` of each of its sources at each step that is an example."""
    if not patterns:
        return []
    slots, numbers = slots_of(patterns)
    rows = []
    for example in examples:
        told = Told(example.run, vocabulary)
        for step, weight in zip(example.run.steps[: _end_of_examples(example)], example.weights, strict=False):
            if weight:
                rows.append(bytes(told.fill(slots)[1]))
            told.advance(step)
    table = np.frombuffer(b"".join(rows), dtype=np.int8).reshape(len(rows), len(slots.each))
    return [table[:, own] for own in numbers]


def _steps_spelt_by(pattern: Pattern, uses: _Uses, steps: int) -> Flags:
    right = np.zeros(steps, dtype=np.bool_)
    for use in uses[pattern.tool, pattern.parts]:
        right[use.step] = all(map(contains, use.sources, pattern.sources))
    return right


def _distinct(patterns: list[Pattern], offered: list[Flags], right: list[Flags], weight: Floats) -> list[int]:
    """The most used first, without those that spell no step more than a pattern which is hardly more often wrong."""
    kept: list[int] = []
    for index in sorted(
        range(len(patterns)), key=lambda each: (-round(weight[right[each]].sum(), 6), offered[each].sum())
    ):
        if not any(
            patterns[other].parts == patterns[index].parts
            and not (right[index] & ~right[other]).any()
            and offered[index].sum() >= _NEARLY_AS_OFTEN * offered[other].sum()
            for other in kept
        ):
            kept.append(index)
    return kept


def _fact_table(moments: Iterable[tuple[int, set[str]]]) -> tuple[list[str], Flags]:
    """The facts that several owners have met, those about words last, and the moments at which each held."""
    moments = list(moments)
    by_owner: dict[int, set[str]] = defaultdict(set)
    for owner, facts in moments:
        by_owner[owner] |= facts
    owners = Counter(fact for facts in by_owner.values() for fact in facts)
    shared = [fact for fact, number in owners.items() if number >= (_WORD_OWNERS if fact[-1] == "'" else 2)]
    ranked = sorted({ALWAYS, *shared}, key=lambda fact: (fact[-1] == "'", fact != ALWAYS, -owners[fact], fact))
    numbers = {fact: number for number, fact in enumerate(ranked[: tuning.MOST_FACTS])}
    table = np.zeros((len(moments), len(numbers)), dtype=np.bool_)
    for row, (_, facts) in zip(table, moments, strict=True):
        row[[numbers[fact] for fact in facts & numbers.keys()]] = True
    return list(numbers), table
