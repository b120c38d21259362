"""The one or two facts under which a kind of call fails."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb
from typing import NamedTuple

from gamerdb.learning import tuning
from gamerdb.learning.scope.circumstances import Circumstances, Clause, Fact

_CLAUSES_PAIRED = 12
_BY_CHANCE = 0.2
_PREFERRED = ("field", "form", "given", "overlap", "uneven", "untold", "has", "word", "used")

Seen = Sequence[tuple[int, Circumstances]]
"""Calls, each with its owner."""


class Condition(NamedTuple):
    clauses: tuple[Clause, ...]
    failed: int
    """The owners whose calls failed under it,"""
    worked: int
    """and those whose calls worked."""

    @property
    def firmness(self) -> float:
        return self.failed / (self.failed + self.worked + 0.5)


def condition_of(failed: Seen, worked: Seen, error: str) -> Condition | None:
    """The simplest condition that covers the most failures, is seldom wrong, and is unlikely to be a coincidence."""
    whole = Condition((), _owners(failed), _owners(worked))
    if whole.failed < tuning.LEAST_OWNERS:
        return None
    if not worked:
        return whole
    covers: dict[tuple[frozenset[int], ...], Clause] = {}
    for clause in _clauses(failed, worked, error):
        cover = tuple(
            frozenset(n for n, (_, call) in enumerate(calls) if clause.holds(call)) for calls in (failed, worked)
        )
        if len(cover[1]) < len(worked):
            covers.setdefault(cover, clause)

    def weighed(*chosen: tuple[frozenset[int], ...]) -> Condition:
        bad, good = (frozenset.intersection(*each) for each in zip(*chosen, strict=True))
        clauses = tuple(covers[cover] for cover in chosen)
        return Condition(clauses, _owners(failed[n] for n in bad), _owners(worked[n] for n in good))

    singles = {cover: weighed(cover) for cover in covers}
    telling = sorted(covers, key=lambda cover: _coincidence(singles[cover], whole))[:_CLAUSES_PAIRED]
    options = [*singles.values(), *(weighed(*pair) for pair in combinations(telling, 2))]
    # A clause has to beat as many coincidences as there were clauses to choose from, unless the error points at it.
    doubts = [
        (
            _coincidence(each, whole) * len(covers) ** sum(not _is_named(one, error) for one in each.clauses),
            each,
        )
        for each in options
    ]
    sound = [
        (doubt, each)
        for doubt, each in doubts
        if doubt <= _BY_CHANCE and each.failed >= tuning.LEAST_OWNERS and each.firmness >= tuning.FIRM
    ]
    if sound:
        return min(sound, key=lambda pair: pair[0])[1]
    return whole if min(whole.firmness, len(failed) / (len(failed) + len(worked))) >= tuning.FIRM else None


def _clauses(failed: Seen, worked: Seen, error: str) -> list[Clause]:
    """What several of the failures had, and what most sound calls had, the easiest to understand first."""
    had, usual = _holders(failed), _holders(worked)
    clauses = [Clause(fact, True) for fact, owners in had.items() if len(owners) >= tuning.LEAST_OWNERS]
    clauses += [Clause(fact, False) for fact, owners in usual.items() if 2 * len(owners) > _owners(worked)]
    order = {kind: number for number, kind in enumerate(_PREFERRED)}
    return sorted(
        clauses,
        key=lambda clause: (
            not _is_named(clause, error),
            order.get(clause.fact[0], len(order)),
            not clause.truth,
            clause.fact,
        ),
    )


def _is_named(clause: Clause, error: str) -> bool:
    """ "Non-delivered order cannot be exchanged" names a value of the order's status."""
    return clause.fact[0] == "field" and any(word in error.lower() for word in re.findall(r"[a-z]{4,}", clause.fact[2]))


def _holders(calls: Seen) -> dict[Fact, set[int]]:
    holders = defaultdict(set)
    for owner, call in calls:
        for fact in call.facts:
            holders[fact].add(owner)
    return holders


def _owners(calls: Iterable[tuple[int, Circumstances]]) -> int:
    return len({owner for owner, _ in calls})


def _coincidence(part: Condition, whole: Condition) -> float:
    """Fisher's test: the chance that a part of this size holds as many of the failures."""
    size = part.failed + part.worked
    ways = sum(
        comb(whole.failed, n) * comb(whole.worked, size - n) for n in range(part.failed, min(size, whole.failed) + 1)
    )
    return ways / comb(whole.failed + whole.worked, size)
