"""A scope's errors by tool and by kind, each kind with its lesson and some steps to look at."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from gamerdb.learning.scope.calls import error_of, relative, working_tool
from gamerdb.learning.scope.failures import failure_id, kinds_of
from gamerdb.learning.scope.headlines import headline, shared_wording
from gamerdb.records import Sighting, Step
from gamerdb.report.texts import Row

_SIGHTINGS = 5


@dataclass
class Kind:
    """One tool's errors of one kind, the latest first. It has the id of its lesson, if there is one."""

    id: str
    tool: str
    headlines: list[str] = field(default_factory=list)
    steps: list[Sighting] = field(default_factory=list)

    @property
    def error(self) -> str:
        return shared_wording(sorted(self.headlines))

    @property
    def sightings(self) -> list[Sighting]:
        """One in each of a few episodes, of different tasks where possible."""
        by_task: dict[str, Sighting] = {}
        by_episode: dict[tuple[str, str], Sighting] = {}
        for step in self.steps:
            by_task.setdefault(step.task, step)
            by_episode.setdefault((step.task, step.episode), step)
        return list(dict.fromkeys([*by_task.values(), *by_episode.values()]))[:_SIGHTINGS]


def kinds_among(errors: Iterable[Row], lesson_ids: Container[str]) -> list[Kind]:
    """`errors` are the rows of errors.sql. The commonest kind comes first."""
    kinds: dict[tuple[str, str], Kind] = {}
    for row in errors:
        step = relative(Step(row["action"], row["tool"], row["observation"], error=True), row["project"])
        line = error_of(step) or headline(step.observation or "")
        narrow, wide = map(failure_id, kinds_of(working_tool(step.action, row["tool"], line), step.action, line))
        key = narrow if narrow in lesson_ids else wide, row["tool"]
        kind = kinds.setdefault(key, Kind(*key))
        kind.headlines.append(line)
        kind.steps.append(Sighting(row["task"], row["episode"], row["step"]))
    return sorted(kinds.values(), key=lambda kind: (-len(kind.steps), kind.tool, kind.id))


def headlines_by_task(kinds: Iterable[Kind]) -> dict[str, set[str]]:
    """By these a search finds a task whose steps are not in the page."""
    found = defaultdict(set)
    for kind in kinds:
        for line, step in zip(kind.headlines, kind.steps, strict=True):
            found[step.task].add(line)
    return found
