"""A scope's episodes as examples to learn from: whose each is, and how good each of its steps was."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gamerdb.formats.calls import parse_call
from gamerdb.learning import tuning
from gamerdb.learning.scope.templates import template_of
from gamerdb.learning.shortcuts import Taken, needed
from gamerdb.learning.things import is_id
from gamerdb.records import RESPOND, Trajectory

_MERITS = {True: 1.0, None: 0.75, False: 0.0}


@dataclass(frozen=True)
class Example:
    run: Trajectory
    owner: int
    """Episodes of one customer, or at one problem, are not independent evidence."""
    age: int
    """How many episodes came after it."""
    merits: list[float]
    """For each step, from 0 to 1."""
    weights: list[float]
    """How much each step is worth imitating."""


def examples_of(episodes: Sequence[Trajectory]) -> list[Example]:
    """`episodes` are in order of time. Where steps have rewards, only those that a gain needed are examples."""
    names = [owner_of(run) for run in episodes]
    owners = {name: number for number, name in enumerate(dict.fromkeys(names))}
    rewarded = {run.task for run in episodes if any((step.reward or 0) > 0 for step in run.steps[:-1])}
    merits = [_by_need(run) if run.task in rewarded else _by_outcome(run) for run in episodes]
    copies = Counter(name for name, each in zip(names, merits, strict=True) if any(each))
    examples = []
    for number, (run, name, merit) in enumerate(zip(episodes, names, merits, strict=True), 1):
        share = max(copies[name], 1) ** -0.5
        weights = merit if run.task in rewarded else _imitation(run, merit)
        examples.append(Example(run, owners[name], len(episodes) - number, merit, [share * each for each in weights]))
    return examples


def owner_of(run: Trajectory) -> object:
    """The `user` tag, or a coding session itself. In a conversation, the id that it uses and is shown most."""
    if user := run.tags.get("user"):
        return user
    if run.project:
        return run.id, run.time
    if is_conversation(run):
        ids = {value.text for step in run.steps for value in template_of(step.action).values if is_id(value.text)}
        shown = [step.observation or "" for step in run.steps]
        if ids:
            return max(sorted(ids), key=lambda each: (sum(each in text for text in shown), len(each)))
    return run.task, run.goal


def is_conversation(run: Trajectory) -> bool:
    """Whether a person takes part. A harness that runs bare commands answers a stray message too."""
    calls = [step.action for step in run.steps if step.action != RESPOND]
    return any(step.action == RESPOND and step.observation for step in run.steps) and all(map(parse_call, calls[:1]))


def _by_outcome(run: Trajectory) -> list[float]:
    return [0.0 if step.error else _MERITS[run.success] for step in run.steps]


def _imitation(run: Trajectory, merits: list[float]) -> list[float]:
    """An agent that is stuck on one action does not make it usual."""
    times = Counter((step.action, step.message) for step in run.steps)
    return [
        0.0 if step.error else max(merit, tuning.LOST_WEIGHT) / times[step.action, step.message]
        for step, merit in zip(run.steps, merits, strict=True)
    ]


def _by_need(run: Trajectory) -> list[float]:
    worked = [place for place, step in enumerate(run.steps) if not step.error]
    route, score, best = [], 0.0, 0.0
    for place in worked:
        step = run.steps[place]
        score += step.reward or 0
        gained = score > best + 1e-9 or bool(run.success and place == worked[-1])
        best = max(best, score)
        route.append(Taken(step.action, step.tool or "", step.observation or "", gained))
    while route and not route[-1].gained:
        route.pop()
    kept = {worked[place] for place in needed(route, run.observation or "")}
    return [float(place in kept) for place in range(len(run.steps))]
