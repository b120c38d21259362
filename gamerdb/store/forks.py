"""Sessions that share their beginning, as a fork, a resumed session or a sub-agent's file does. It is stored once.

Which episode holds it follows from the episodes alone, and not from the order in which they came.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from gamerdb.records import Step
from gamerdb.store.entries import Entry, Fork
from gamerdb.store.likeness import alike
from gamerdb.store.rows import step_marks

Link = tuple[int, int, int, int]
"""The keys of an episode and its task, and of another and its task."""


def families(links: Iterable[Link], keys: Iterable[int]) -> Iterator[dict[int, int]]:
    """The groups of linked episodes that hold one of the keys."""
    neighbours: dict[int, dict[int, int]] = defaultdict(dict)
    for one, its_task, other, other_task in links:
        neighbours[one][other], neighbours[other][one] = other_task, its_task
    for key in keys:
        family: dict[int, int] = {}
        waiting = [key]
        while waiting:
            found = neighbours.pop(waiting.pop(), {})
            family |= found
            waiting += found
        if family:
            yield family


def descendants(links: Iterable[Link], keys: Iterable[int]) -> dict[int, int]:
    """The other episodes whose beginnings are kept in these. Each link is from a fork to its parent."""
    children: dict[int, dict[int, int]] = defaultdict(dict)
    for child, its_task, parent, _ in links:
        children[parent][child] = its_task
    found: dict[int, int] = {}
    waiting = list(given := set(keys))
    while waiting:
        more = children.pop(waiting.pop(), {})
        found |= more
        waiting += more
    return {key: task for key, task in found.items() if key not in given}


def forks_in(family: Sequence[Entry]) -> dict[int | None, Fork]:
    """By key: each episode takes the longest beginning that an elder has, or that any other has further on."""
    marks = {entry.key: step_marks(entry.run, [step.id for step in entry.run.steps]) for entry in family}
    elders = sorted(family, key=lambda entry: (_start(entry), marks[entry.key], entry.run.id, entry.key))
    places: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for rank, entry in enumerate(elders):
        for place, mark in enumerate(marks[entry.key]):
            places[mark].append((rank, place))
    forks: dict[int | None, Fork] = {}
    for rank, entry in enumerate(elders):
        first, mark = next(((place, mark) for place, mark in enumerate(marks[entry.key]) if mark), (0, 0))
        for other_rank, place in places[mark] if mark else ():
            other, start = elders[other_rank], place - first
            if (start > 0 or (start == 0 and other_rank < rank)) and not _descends(other.key, entry.key, forks):
                fork = _shared(entry.run.steps, other, start)
                if fork.steps > max(first, forks[entry.key].steps if entry.key in forks else 0):
                    forks[entry.key] = fork
    return forks


def _start(entry: Entry) -> float:
    return math.inf if entry.run.time is None else entry.run.time


def _descends(key: int | None, ancestor: int | None, forks: dict[int | None, Fork]) -> bool:
    while key != ancestor and key in forks:
        key = forks[key].parent
    return key == ancestor


def _shared(steps: Sequence[Step], parent: Entry, start: int) -> Fork:
    own, length = {}, 0
    for step, theirs in zip(steps, parent.run.steps[start:], strict=False):
        if not _is_copy(step, theirs):
            break
        if step != theirs:
            own[length] = step
        length += 1
    return Fork(parent.key or 0, start, length, own)


def _is_copy(one: Step, other: Step) -> bool:
    if one.id != other.id or not (alike(one.action, other.action) and alike(one.message, other.message)):
        return False
    # Sessions part where one message gets two answers.
    unanswered = one.observation is None or other.observation is None
    return one.message is not None or unanswered or alike(one.observation, other.observation)
