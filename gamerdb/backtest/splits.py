"""Which episodes are held out together."""

from collections import Counter
from collections.abc import Sequence

from xxhash import xxh3_64_intdigest

from gamerdb.errors import InputError
from gamerdb.learning.scope.examples import owner_of
from gamerdb.records import Trajectory
from gamerdb.text import quote

PARTS = 5
_MOST_VALUES = 10


def by_tag(runs: Sequence[Trajectory], tag: str) -> list[int]:
    """A part for each value. Where there are many, several share one."""
    values = [run.tags.get(tag, "") for run in runs]
    if len(set(values)) < 2:
        raise InputError(f"Holding out by {quote(tag)} needs episodes with two or more values of that tag.")
    return _dealt(values, _MOST_VALUES)


def by_stranger(runs: Sequence[Trajectory]) -> list[int]:
    """No task and no customer is in two parts. One task name for most of the customers does not count."""
    owners = [repr(owner_of(run)) for run in runs]
    leaders: dict[str, str] = {}

    def leader(name: str) -> str:
        while leaders.setdefault(name, name) != name:
            name = leaders[name] = leaders[leaders[name]]
        return name

    strangers = Counter(task for task, _ in set(zip((run.task for run in runs), owners, strict=True)))
    most = max(PARTS, len(set(owners)) // PARTS)
    for run, owner in zip(runs, owners, strict=True):
        if strangers[run.task] <= most:
            leaders[leader(owner)] = leader(f"task {run.task}")
    return _dealt([leader(owner) for owner in owners], PARTS)


def _dealt(names: Sequence[str], parts: int) -> list[int]:
    order = sorted(set(names), key=lambda name: xxh3_64_intdigest(name.encode()))
    numbers = {name: number % parts for number, name in enumerate(order)}
    return [numbers[name] for name in names]
