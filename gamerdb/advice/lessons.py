"""A scope's lessons, and the three moments at which an episode is told one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from gamerdb.graph.scope_level import Scope
from gamerdb.learning import tuning
from gamerdb.learning.scope.calls import error_of, programs_in, working_tool
from gamerdb.learning.scope.circumstances import Surroundings
from gamerdb.learning.scope.failures import Failure, kinds_of
from gamerdb.records import RESPOND, Lesson, Note, Step, Trajectory


class Lessons:
    """`order` has the ids of those that stand, as the query `lessons` gives them."""

    def __init__(self, scope: Scope, order: Sequence[str]) -> None:
        failures = {failure.id: failure for failure in scope.knowledge.failures}
        notes = {note.id: note for note in scope.notes if note.text}
        self.listed: list[Lesson] = []
        """Without slips, which are told only after they have happened."""
        self.minor: list[Lesson] = []
        self.by_kind: dict[str, Lesson] = {}
        self.by_tool: dict[str, list[tuple[Lesson, Failure | None]]] = defaultdict(list)
        for name in order:
            failure = failures.get(name)
            lesson = _learned(failure, scope.name) if failure else _added(notes[name])
            (self.minor if failure and failure.is_minor else self.listed).append(lesson)
            if failure:
                self.by_kind[failure.kind] = lesson
            if lesson.tool and (failure is None or (failure.conditions and not failure.is_minor)):
                self.by_tool[lesson.tool].append((lesson, failure))


class LessonFollower:
    """Follows one episode. It reads the steps only when a lesson's condition is to be checked."""

    def __init__(self, lessons: Lessons, start: Trajectory) -> None:
        self._lessons = lessons
        self._surroundings = Surroundings(start)
        self._unread: list[Step] = []
        self._last: Step | None = None

    def advance(self, step: Step) -> None:
        self._unread.append(step)
        self._last = step

    def now(self) -> list[Lesson]:
        """At the start, those that would have saved the most. After an error, that of its kind. Otherwise none."""
        last, lessons = self._last, self._lessons
        if last is None:
            return [replace(lesson, examples=()) for lesson in lessons.listed[: tuning.OPENING_LESSONS]]
        if (error := error_of(last)) is None or last.action == RESPOND:
            return []
        tool = working_tool(last.action, last.tool or "", error)
        learned = [lessons.by_kind[kind] for kind in kinds_of(tool, last.action, error) if kind in lessons.by_kind]
        added = [lesson for lesson, failure in lessons.by_tool.get(tool, ()) if failure is None]
        return [replace(lesson, examples=()) for lesson in (*added, *learned[:1])]

    def against(self, action: str, tool: str) -> tuple[Lesson | None, float]:
        """The firmest lesson whose condition this call meets, and how often such calls failed."""
        programs = dict.fromkeys(programs_in(action, tool))
        candidates = [each for program in programs for each in self._lessons.by_tool.get(program, ())]
        if not candidates:
            return None, 0.0
        for step in self._unread:
            self._surroundings.advance(step)
        self._unread.clear()
        call = self._surroundings.of(action)
        met = [(lesson, 0.0) for lesson, failure in candidates if failure is None]
        for lesson, failure in candidates:
            met += [(lesson, each.firmness) for each in (failure.conditions if failure else ()) if each.holds(call)]
        firmest, firmness = max(met, key=lambda each: each[1], default=(None, 0.0))
        return firmest and replace(firmest, examples=()), firmness


def _learned(failure: Failure, scope: str) -> Lesson:
    fix = failure.fix.action if failure.fix else None
    evidence = failure.episodes, failure.wasted, _moment(failure.last_seen), tuple(failure.sightings)
    return Lesson(failure.id, failure.text, failure.tool, failure.error, fix, *evidence, scope)


def _added(note: Note) -> Lesson:
    return Lesson(note.id, note.text or "", note.tool, last_seen=_moment(note.written_at or 0), scope=note.scope)


def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC).replace(tzinfo=None)
