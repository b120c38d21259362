"""A scope's usual procedures: the ways through its patterns that good episodes take most."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from gamerdb.learning.scope.knowledge import START

_LONGEST = 12
_WAYS_KEPT = 40
_LEAST_SHARE = 0.1
_LEAST_USES = 2


class Way(NamedTuple):
    share: float
    """The product of each step's share among the ways on."""
    patterns: tuple[str, ...]
    tools: tuple[str, ...]
    uses: int
    """Of its least trodden step."""


def procedures(edges: Iterable[tuple[str, str, str, int, float]], limit: int) -> list[Way]:
    """`edges` are the rows of the query `procedures`. A way ends where every usual way on leads back into it."""
    onward: dict[str, list[tuple[str, str, int, float]]] = defaultdict(list)
    for source, target, tool, uses, merit in edges:
        onward[source].append((target, tool, uses, merit))
    ended, ways = [], [Way(1.0, (str(START),), (), 2**62)]
    for _ in range(_LONGEST):
        longer = []
        for way in ways:
            options = [
                each for each in onward[way.patterns[-1]] if each[0] not in way.patterns and each[1:2] != way.tools[-1:]
            ]
            total = sum(merit for *_, merit in options)
            usual = [each for each in options if each[3] >= _LEAST_SHARE * total and each[2] >= _LEAST_USES]
            longer += [
                Way(way.share * merit / total, (*way.patterns, target), (*way.tools, tool), min(way.uses, uses))
                for target, tool, uses, merit in usual
            ]
            if not usual:
                ended.append(way)
        ways = sorted(longer, reverse=True)[:_WAYS_KEPT]
    distinct: dict[frozenset[str], Way] = {}
    for way in sorted([*ended, *ways], reverse=True):
        distinct.setdefault(frozenset(way.tools), way._replace(patterns=way.patterns[1:]))
    return [way for way in distinct.values() if way.tools][:limit]
