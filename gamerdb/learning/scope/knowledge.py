"""All that is learned of one scope, as plain data that the graph is loaded from."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from gamerdb.learning import tuning
from gamerdb.learning.arrays import Floats, Ints, groups, total
from gamerdb.learning.risk import outdated
from gamerdb.learning.scope.calls import Call, calls_of, relative_run
from gamerdb.learning.scope.examples import Example, examples_of
from gamerdb.learning.scope.failures import Failure, learn_failures
from gamerdb.learning.scope.goals import Vocabulary, vocabulary_of
from gamerdb.learning.scope.patterns import TRAITS, Pattern, Patterns, learn_patterns
from gamerdb.learning.sweep import Edges, sweep
from gamerdb.records import RESPOND, Trajectory

START = Pattern("(start)")
_OPENING = "an episode begins"
"""For a query with no episode behind it. The other facts say nothing of a pattern where it could not be filled."""
_LEAST_WEIGHT = 0.02
_LONGEST_ACTION = 20_000
_CHARACTERS_PER_STEP = 200


class TrackRecord(NamedTuple):
    errors: int = 0
    tries: int = 0


class Then(NamedTuple):
    source: int
    target: int
    times: int
    merit: float
    """The sum over its steps."""


class FailureLink(NamedTuple):
    pattern: int
    failure: int
    times: int


class Knowledge(msgspec.Struct, frozen=True):
    vocabulary: Vocabulary = Vocabulary()
    patterns: list[Pattern] = []
    """The last is `START`."""
    records: list[TrackRecord] = []
    """Of each pattern."""
    danger: list[float] = []
    """For each pattern, the share of its recent steps that errored."""
    then: list[Then] = []
    weights: dict[str, dict[int, float]] = {}
    """For each fact, how much it speaks for each pattern."""
    instances: list[tuple[str, str, int]] = []
    """A task, the `action_key` of an action, and its pattern."""
    confident: float = tuning.CONFIDENT
    tools: dict[str, TrackRecord] = {}
    failures: list[Failure] = []
    fails_with: list[FailureLink] = []
    fixed_by: list[FailureLink] = []
    size: int = 0
    """The steps that it was learned from. A long result counts as several."""


def trait_fact(trait: str, pattern: int) -> str:
    return f"pattern {pattern}: {trait}"


def learn_scope(episodes: Sequence[Trajectory], for_patterns: Sequence[bool]) -> Knowledge:
    """`episodes` are in order of time. Lessons come from all, and patterns, which cost more, from some."""
    runs = [relative_run(run) for run in episodes]
    examples, calls = examples_of(runs), [calls_of(run) for run in runs]
    lessons = learn_lessons(examples, calls)
    size = sum(1 + len(step.observation or "") // _CHARACTERS_PER_STEP for run in runs for step in run.steps)
    chosen = [number for number, is_chosen in enumerate(for_patterns) if is_chosen]
    some = [examples[number] for number in chosen]
    if not some:
        return lessons
    vocabulary = vocabulary_of([example.run for example in some])
    found = learn_patterns(some, vocabulary)
    ends = np.cumsum([len(example.run.steps) for example in some])
    of_steps = dict(zip(chosen, (each.tolist() for each in np.split(found.of_step, ends[:-1])), strict=True))
    records, danger = _records(found, examples, calls, of_steps)
    then = _then(examples, of_steps, start := len(found.patterns))
    openings = {edge.target: math.log(edge.times) for edge in then if edge.source == start}
    return msgspec.structs.replace(
        lessons,
        vocabulary=vocabulary,
        patterns=[*found.patterns, START],
        records=[*records, TrackRecord()],
        danger=[*danger, 0.0],
        then=then,
        weights=_weights(found) | {_OPENING: openings},
        instances=_instances(episodes, of_steps),
        confident=_confident(some, found),
        fails_with=_fails_with(lessons.failures, found.patterns, examples, of_steps),
        fixed_by=_fixed_by(lessons.failures, found.patterns),
        size=size,
    )


def learn_lessons(examples: Sequence[Example], calls: Sequence[Sequence[Call]]) -> Knowledge:
    """The part that tells of errors."""
    every = [(example.age, call) for example, own in zip(examples, calls, strict=True) for call in own]
    names = {tool: number for number, tool in enumerate(dict.fromkeys(call.tool for _, call in every))}
    tool = np.array([names[call.tool] for _, call in every], dtype=np.int64)
    error = np.array([call.error is not None for _, call in every], dtype=np.bool_)
    age = np.array([age for age, _ in every], dtype=np.int64)
    stale = outdated(tool, error, age, np.ones(len(tool), dtype=np.bool_))
    errors, tries = (total(tool, counted, len(names)).astype(int).tolist() for counted in (error & ~stale, ~stale))
    return Knowledge(
        tools=dict(zip(names, map(TrackRecord, errors, tries), strict=True)), failures=learn_failures(examples, calls)
    )


def pattern_values(knowledge: Knowledge, source: Ints, target: Ints) -> tuple[Floats, Floats]:
    """Q+ and Q- of each pattern, given the edges THEN. Each is mostly its own steps' worth, and partly what follows."""
    size, gamma = len(knowledge.patterns), tuning.PATTERN_DISCOUNT
    times = np.array([edge.times for edge in knowledge.then], dtype=np.float64)
    merit = np.array([edge.merit for edge in knowledge.then]) / times
    edges = Edges(source, target, target, times / total(target, times, size)[target], size, size)
    discount = np.where(np.isin(target, source), gamma, 0.0)
    q_pos = sweep(edges, (1 - discount) * merit, discount, sweeps=20)
    return q_pos, sweep(edges, -(1 - discount) * np.array(knowledge.danger)[target], discount, sweeps=20)


def _confident(examples: Sequence[Example], found: Patterns) -> float:
    """A guess is worth telling to agents that mostly wander, if patterns can spell what the good steps were."""
    weight = np.array([weight for example in examples for weight in example.weights])
    error = np.array([step.error for example in examples for step in example.run.steps], dtype=np.bool_)
    is_whole = np.array([bool(pattern.parts) for pattern in found.patterns], dtype=np.bool_)[found.of_step]
    if weight[is_whole].sum() <= tuning.CONFIDENT * weight.sum():
        return tuning.CONFIDENT
    return float(np.clip(np.mean((weight > 0) | error), tuning.LEAST_CONFIDENT, tuning.CONFIDENT))


def _records(
    found: Patterns, examples: Sequence[Example], calls: Sequence[Sequence[Call]], of_steps: dict[int, list[int]]
) -> tuple[list[TrackRecord], list[float]]:
    rows = [
        (own[call.place], call.error is not None, examples[number].age)
        for number, own in of_steps.items()
        for call in calls[number]
    ]
    pattern, failed, age = np.array(rows, dtype=np.int64).reshape(-1, 3).T
    error, size = failed.astype(np.bool_), len(found.patterns)
    # An outage is a tool's, whichever of its patterns met it.
    tool = groups(np.array([each.tool for each in found.patterns]))[0]
    recent = ~outdated(tool[pattern], error, age, np.ones(len(error), dtype=np.bool_))
    of_tool = total(tool[pattern], error & recent, size) / np.maximum(total(tool[pattern], recent, size), 1)
    danger = (total(pattern, error & recent, size) + of_tool[tool]) / (total(pattern, recent, size) + 1)
    errors, uses = total(pattern, error, size).astype(int), np.bincount(found.of_step, minlength=size)
    return list(map(TrackRecord, errors.tolist(), uses.tolist())), danger.tolist()


def _then(examples: Sequence[Example], of_steps: dict[int, list[int]], start: int) -> list[Then]:
    """From call to call. A message to the user hangs off the call before it, so that it joins no two procedures."""
    times: Counter[tuple[int, int]] = Counter()
    merits: dict[tuple[int, int], float] = {}
    for number, own in of_steps.items():
        last = start
        for pattern, step, merit in zip(own, examples[number].run.steps, examples[number].merits, strict=True):
            times[last, pattern] += 1
            merits[last, pattern] = merits.get((last, pattern), 0) + merit
            if step.action != RESPOND:
                last = pattern
    return [Then(*edge, times[edge], merits[edge]) for edge in sorted(times)]


def _weights(found: Patterns) -> dict[str, dict[int, float]]:
    weights: dict[str, dict[int, float]] = {}
    names, first_trait = [*found.facts, *TRAITS], len(found.facts)
    strong = np.abs(found.weights) >= _LEAST_WEIGHT
    strong[0] = True
    for row, pattern in np.argwhere(strong).tolist():
        fact = names[row] if row < first_trait else trait_fact(names[row], pattern)
        weights.setdefault(fact, {})[pattern] = round(found.weights.item(row, pattern), 3)
    return weights


def _instances(episodes: Sequence[Trajectory], of_steps: dict[int, list[int]]) -> list[tuple[str, str, int]]:
    pairs = ((episodes[number], own) for number, own in of_steps.items())
    found = {
        (run.task, step.action, pattern) for run, own in pairs for step, pattern in zip(run.steps, own, strict=True)
    }
    return sorted((task, action_key(action), pattern) for task, action, pattern in found)


def _fails_with(
    failures: Sequence[Failure], patterns: list[Pattern], examples: Sequence[Example], of_steps: dict[int, list[int]]
) -> list[FailureLink]:
    times: Counter[tuple[int, int]] = Counter()
    for index, failure in enumerate(failures):
        for number, place in failure.steps:
            tool = examples[number].run.steps[place].tool or ""
            times[of_steps[number][place] if number in of_steps else _of_tool(patterns, tool), index] += 1
    return [FailureLink(*edge, number) for edge, number in times.items()]


def _fixed_by(failures: Sequence[Failure], patterns: list[Pattern]) -> list[FailureLink]:
    spelt = {str(pattern): number for number, pattern in enumerate(patterns)}
    fixes = [(index, failure.fix) for index, failure in enumerate(failures) if failure.fix]
    return [
        FailureLink(
            next(
                (spelt[name] for name in (fix.action, f"Bash({fix.action})") if name in spelt),
                _of_tool(patterns, fix.tool),
            ),
            index,
            fix.owners,
        )
        for index, fix in fixes
    ]


def _of_tool(patterns: list[Pattern], tool: str) -> int:
    """The last pattern stands for every tool that has none of its own."""
    return patterns.index(Pattern(tool)) if Pattern(tool) in patterns else len(patterns) - 1


def action_key(action: str) -> str:
    """Short, since a script or a patch need not be kept twice."""
    return xxh3_64_hexdigest(action[:_LONGEST_ACTION].encode())
