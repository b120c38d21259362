"""The one or two facts under which a kind of call fails."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from gamerdb.learning import tuning
from gamerdb.learning.scope.circumstances import Circumstances, Clause, Fact, Many
from gamerdb.learning.scope.headlines import says_missing

_CLAUSES_PAIRED = 12
_MOST_CAUSES = 2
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

    def holds(self, call: Circumstances) -> bool:
        return all(clause.holds(call) for clause in self.clauses)

    def __str__(self) -> str:
        return " and ".join(map(str, self.clauses)) or "always"


def conditions_of(failed: Seen, worked: Seen, error: str) -> tuple[Condition, ...]:
    """One error can have several causes, so the search goes on among the failures that are not yet explained."""
    whole = Condition((), _owners(failed), _owners(worked))
    if whole.failed < tuning.LEAST_OWNERS:
        return ()
    found: list[Condition] = []
    rest = failed
    while worked and len(found) < _MOST_CAUSES and (condition := _best_condition(rest, worked, error)):
        found.append(condition)
        rest = [(owner, call) for owner, call in rest if not condition.holds(call)]
    always_fails = min(whole.firmness, len(failed) / (len(failed) + len(worked))) >= tuning.FIRM
    return (whole,) if always_fails and not found else tuple(found)


def _best_condition(failed: Seen, worked: Seen, error: str) -> Condition | None:
    """The one that is seldom wrong and least likely to be a coincidence."""
    whole = Condition((), _owners(failed), _owners(worked))
    covers: dict[tuple[frozenset[int], ...], Clause] = {}
    sides = Many(call for _, call in failed), Many(call for _, call in worked)
    for clause in _clauses(failed, worked, error):
        cover = tuple(calls.where(clause) for calls in sides)
        if len(cover[1]) < len(worked):
            covers.setdefault(cover, clause)

    def weighed(*chosen: tuple[frozenset[int], ...]) -> Condition:
        bad, good = (frozenset.intersection(*each) for each in zip(*chosen, strict=True))
        clauses = tuple(covers[cover] for cover in chosen)
        return Condition(clauses, _owners(failed[n] for n in bad), _owners(worked[n] for n in good))

    def doubt(part: Condition, within: Condition) -> float:
        """A clause has to beat as many coincidences as there were clauses, unless the error points at it."""
        added = [clause for clause in part.clauses if clause not in within.clauses]
        return _coincidence(part, within) * math.prod(1 if _is_named(each, error) else len(covers) for each in added)

    singles = {cover: weighed(cover) for cover in covers}
    options = list(singles.values())
    telling = sorted(covers, key=lambda cover: _coincidence(singles[cover], whole))[:_CLAUSES_PAIRED]
    for one, other in combinations(telling, 2):
        pair = weighed(one, other)
        if max(doubt(pair, singles[one]), doubt(pair, singles[other])) <= _BY_CHANCE:
            options.append(pair)
    firm = [each for each in options if each.failed >= tuning.LEAST_OWNERS and each.firmness >= tuning.FIRM]
    best = min(firm, key=lambda each: doubt(each, whole), default=None)
    return best if best and doubt(best, whole) <= _BY_CHANCE else None


def _clauses(failed: Seen, worked: Seen, error: str) -> list[Clause]:
    """What several of the failures had, and what most sound calls had, the easiest to understand first."""
    had, usual = _holders(failed), _holders(worked)
    clauses = [Clause(fact, True) for fact, owners in had.items() if len(owners) >= tuning.LEAST_OWNERS]
    everyone = _owners(worked)
    clauses += [Clause(fact, False) for fact, owners in usual.items() if 2 * len(owners) > everyone]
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
    """ "Non-delivered order cannot be exchanged" names a value of the order's status, and "not found" a guess."""
    kind, *parts = clause.fact
    if kind == "untold":
        return clause.truth and says_missing(error)
    return kind == "field" and any(word in error.lower() for word in re.findall(r"[a-z]{4,}", parts[1]))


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
    size, least = part.failed + part.worked, part.failed
    ways = total = math.comb(whole.failed, least) * math.comb(whole.worked, part.worked)
    # Each term follows from the last, since binomials of thousands are slow.
    for failed in range(least, min(size, whole.failed)):
        ways = ways * (whole.failed - failed) * (size - failed) // ((failed + 1) * (whole.worked - size + failed + 1))
        total += ways
    return total / math.comb(whole.failed + whole.worked, size)
