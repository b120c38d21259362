"""One scope of a report: its lessons, tools, procedures, comparisons and list of tasks."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, zip_longest

from gamerdb.memory import Memory
from gamerdb.records import Lesson, Sighting
from gamerdb.report.comparisons import describe_comparison
from gamerdb.report.failures import Kind, headlines_by_task, kinds_among
from gamerdb.report.limits import Limits
from gamerdb.report.procedures import describe_procedures
from gamerdb.report.risks import Risks
from gamerdb.report.texts import Row, address, for_page
from gamerdb.store import resources

_TOOLS = 200
_KINDS_OF_A_TOOL = 200
_ERRING_TASKS = 40
_ERRORS_READ = 5000
_ATTEMPTS = 100
_COMPARISONS = 4
_VALUES_OF_A_TAG = 30
_STEPS_COMPARED = 100_000
_ROOM_FOR_GOALS = 4_000_000
_LONGEST_GOAL = 4000
_TOTALS = ("episodes", "steps", "successes", "failures", "unknown")


class ScopeReport:
    """`tasks` are rows of `Memory.tasks`. If they `are_chosen`, the scope's other tasks stay out of the report."""

    def __init__(self, whole: Memory, memory: Memory, tasks: list[Row], are_chosen: bool) -> None:
        self.memory = memory
        self.name: str = tasks[0]["scope"]
        self.risks = Risks()
        self._whole = whole
        self._tasks = {task["task"]: task for task in tasks}
        self._chosen = list(self._tasks) if are_chosen else []
        self._erring = [row["task"] for row in self._sql("erring_tasks", tasks=self._chosen, k=_ERRING_TASKS)]
        lessons = memory.lessons(minor=True)
        errors = self._sql("errors", tasks=self._chosen, k=_ERRORS_READ)
        self._kinds = kinds_among(errors, {lesson.id for lesson in lessons})
        met = {kind.id for kind in self._kinds}
        self._lessons = [lesson for lesson in lessons if lesson.id in met or not are_chosen]

    def sightings(self) -> list[Sighting]:
        """The steps that the page points at: the first of each lesson and kind, then the second, and so on."""
        lists = [*map(self._examples, self._lessons), *(kind.sightings for kind in self._kinds)]
        return [each for each in chain(*zip_longest(*lists)) if each]

    def ranked_tasks(self) -> list[Row]:
        """Those in which an action errored most, then those that the page points at, then those that failed most."""
        by_failures = sorted(self._tasks, key=lambda name: -self._tasks[name]["failures"])
        names = chain(self._erring, (each.task for each in self.sightings()), by_failures)
        return [self._tasks[name] for name in dict.fromkeys(names) if name in self._tasks]

    def describe(self, details: dict[str, Row], limits: Limits) -> Row:
        """`details` are those of the tasks that are shown in full."""
        headlines, major = headlines_by_task(self._kinds), {lesson.id for lesson in self.memory.lessons()}
        width = min(_ROOM_FOR_GOALS // min(len(self._tasks), limits.listed_tasks), _LONGEST_GOAL)
        listed = [
            {total: task[total] for total in _TOTALS}
            | {"id": address(task["task"]), "name": for_page(task["task"]), "goal": for_page(task["goal"] or "", width)}
            | {
                "errors": [for_page(line) for line in sorted(headlines[task["task"]])],
                "detail": details.get(task["task"]),
            }
            for task in self.ranked_tasks()[: limits.listed_tasks]
        ]
        totals = {total: sum(task[total] for task in self._tasks.values()) for total in _TOTALS}
        return {
            "id": address(self.name),
            "name": for_page(self.name),
            "totals": totals | {"tasks": len(self._tasks)},
            "lessons": [self._lesson(lesson) | {"is_minor": lesson.id not in major} for lesson in self._lessons],
            "tools": self._tools(),
            "risky": [
                {"task": address(row["task"]), "action": address(row["action"]), "text": for_page(row["action"])}
                | {"risk": row["risk"], "reason": for_page(row["reason"])}
                for row in self.risks.actions()
            ],
            "procedures": None if self._chosen else describe_procedures(self.memory),
            "comparisons": None if self._chosen else self._comparisons(),
            "attempts": self._sql("attempts", tasks=self._chosen, k=_ATTEMPTS),
            "tasks": listed,
        }

    def _examples(self, lesson: Lesson) -> list[Sighting]:
        if not self._chosen:
            return list(lesson.examples)
        return [each for kind in self._kinds if kind.id == lesson.id for each in kind.sightings]

    def _lesson(self, lesson: Lesson) -> Row:
        return {
            "id": lesson.id,
            "text": for_page(lesson.text),
            "tool": lesson.tool and address(lesson.tool),
            "is_added": lesson.error is None,
            "error": for_page(lesson.error or ""),
            "fix": for_page(lesson.fix or ""),
            "episodes": lesson.episodes,
            "wasted": lesson.wasted,
            "last_seen": lesson.last_seen and f"{lesson.last_seen:%Y-%m-%d}",
            "sightings": _sightings(self._examples(lesson)),
        }

    def _tools(self) -> list[Row]:
        kinds: dict[str, list[Kind]] = defaultdict(list)
        for kind in self._kinds:
            kinds[kind.tool].append(kind)
        totals = self._sql("tools", tasks=self._chosen, harmful=self.risks.harmful_tools(), k=_TOOLS)
        return [
            {column: row[column] for column in ("calls", "errors", "risk", "reason")}
            | {"id": address(row["tool"]), "name": for_page(row["tool"])}
            | {"kinds": [_kind(kind) for kind in kinds[row["tool"]][:_KINDS_OF_A_TOOL]]}
            for row in self.risks.tools(totals)
        ]

    def _comparisons(self) -> list[Row]:
        groupings = self._sql("groupings", most_values=_VALUES_OF_A_TAG, k=_COMPARISONS)
        recent = self._sql("recent", steps=_STEPS_COMPARED) if groupings else []
        since = recent[0]["since"].replace(microsecond=0) if recent else None
        return [
            describe_comparison(self.memory.compare(row["name"], since=since)) | {"since": since and str(since)}
            for row in groupings
        ]

    def _sql(self, name: str, **parameters: object) -> list[Row]:
        """Through the Memory of the whole report, so that one worker serves all its scopes."""
        return self._whole.sql(resources.read(f"queries/report/{name}.sql"), {"scope": self.name, **parameters})


def _kind(kind: Kind) -> Row:
    return {
        "id": kind.id,
        "error": for_page(kind.error),
        "errors": len(kind.steps),
        "episodes": len({(step.task, step.episode) for step in kind.steps}),
        "sightings": _sightings(kind.sightings),
    }


def _sightings(sightings: Iterable[Sighting]) -> list[Row]:
    return [{"task": address(each.task), "episode": for_page(each.episode), "step": each.step} for each in sightings]
