"""The episodes to compare, as columns."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gamerdb.compare.holdout import ADVISED
from gamerdb.compare.intervals import Numbers, Sample
from gamerdb.compare.results import Measure
from gamerdb.errors import NotFoundError
from gamerdb.learning.scope.calls import error_of, working_tool
from gamerdb.learning.scope.failures import kinds_of
from gamerdb.learning.scope.headlines import shared_wording
from gamerdb.records import RESPOND, Step
from gamerdb.store import reading, resources
from gamerdb.store.engine import Connection
from gamerdb.store.file import MemoryFile
from gamerdb.text import quote, shorten

WEEK = "week"
_MOST_KINDS = 50


class Kind(NamedTuple):
    """A kind of error."""

    tool: str
    error: str
    met: Numbers
    """1 for each episode that met it, and 0 for the others."""


class Episodes(NamedTuple):
    members: dict[str, NDArray[np.intp]]
    """The places of each group's episodes in the columns. The oldest group is first."""
    untagged: int
    task_numbers: NDArray[np.intp]
    measures: dict[Measure, Numbers]
    """NaN where an episode lacks the measure."""
    kinds: list[Kind]
    """The commonest."""
    are_weeks: bool

    def sample(self, group: str, values: Numbers) -> Sample:
        places = self.members[group]
        return Sample.of(values[places], self.task_numbers[places], int(self.task_numbers.max()) + 1)


def read_episodes(
    file: MemoryFile, scope: str | None, by: str, tags: Mapping[str, str], since: datetime | None
) -> Episodes:
    with file.reading() as connection:
        are_weeks = _means_weeks(connection, scope, by)
        chosen = {
            "by": None if are_weeks else by,
            "scope": scope,
            "since": since.astimezone(UTC).replace(tzinfo=None) if since and since.tzinfo else since,
            "tags": [list(tag) for tag in tags.items()],
        }
        columns = connection.execute(_sql("episodes"), chosen).fetchnumpy()
        labels, keys = columns["label"].tolist(), columns["key"].tolist()
        places = zip(keys, columns["task_key"].tolist(), labels, strict=True)
        with reading.choosing(connection, {key: task for key, task, label in places if label is not None}):
            errors = connection.execute(_sql("errors")).fetchall()
    members = defaultdict(list)
    for place, label in enumerate(labels):
        members[label].append(place)
    untagged = len(members.pop(None, ()))
    place_of = {key: place for place, key in enumerate(keys)}
    failed = [
        (Step(action, tool, said, error=True), [place_of[key] for key in owners])
        for action, tool, said, owners in errors
    ]
    error_counts = np.bincount([place for _, owners in failed for place in owners], minlength=len(keys))
    measures: dict[Measure, Numbers] = {
        "success": np.asarray(columns["success"]),
        "errors": error_counts.astype(np.float64),
        "steps": np.asarray(columns["steps"]),
        "tokens": np.asarray(columns["tokens"]),
    }
    return Episodes(
        {name: np.array(own) for name, own in members.items()},
        untagged,
        np.unique(np.asarray(columns["task"]), return_inverse=True)[1],
        measures,
        _kinds(failed, len(keys)),
        are_weeks,
    )


def _means_weeks(connection: Connection, scope: str | None, by: str) -> bool:
    names = [name for (name,) in connection.execute(_sql("tag_names"), {"scope": scope}).fetchall()]
    if by in names or by == WEEK:
        return by not in names
    choices = shorten(", ".join(map(quote, [*names, WEEK])), 500)
    hint = " `gamerdb settings holdout=0.1` tags live episodes from now on." if by == ADVISED else ""
    raise NotFoundError(f"No episode has the tag {quote(by)}.{hint} You can compare by {choices}.")


def _kinds(failed: list[tuple[Step, list[int]]], episodes: int) -> list[Kind]:
    """Errors are of one kind here if they are for lessons."""
    met: dict[str, dict[int, tuple[str, str]]] = defaultdict(dict)
    for step, owners in failed:
        if step.action != RESPOND and (error := error_of(step)) is not None:
            tool = working_tool(step.action, step.tool or "", error)
            met[kinds_of(tool, step.action, error)[-1]].update(dict.fromkeys(owners, (tool, error)))
    kinds = []
    for found in sorted(met.values(), key=len, reverse=True)[:_MOST_KINDS]:
        tools, errors = zip(*found.values(), strict=True)
        flags = np.bincount(list(found), minlength=episodes).astype(np.float64)
        kinds.append(Kind(Counter(tools).most_common(1)[0][0], shared_wording(errors), flags))
    return kinds


def _sql(name: str) -> str:
    return resources.read(f"queries/compare/{name}.sql")
