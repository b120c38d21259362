"""Replaying sessions against the lessons of others."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gamerdb.advice.lessons import LessonFollower, Lessons
from gamerdb.backtest.results import LessonScore
from gamerdb.graph.scope_level import Scope
from gamerdb.learning.scope.calls import Call, aftermath, calls_of, relative_run
from gamerdb.learning.scope.examples import examples_of
from gamerdb.learning.scope.fixes import tools_that_mended
from gamerdb.learning.scope.headlines import FAILING_CHECKS
from gamerdb.learning.scope.knowledge import learn_lessons
from gamerdb.records import Trajectory

_RELEARNED_AFTER = 0.1


class LessonTally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add_scope(
        self, runs: Sequence[Trajectory], splits: Iterator[tuple[list[int], list[int]]], sample: set[int]
    ) -> None:
        """Each split has the numbers of the runs to learn from, and of those to replay if they are in the sample."""
        runs = [relative_run(run) for run in runs]
        calls = [calls_of(run) for run in runs]
        for known, held_out in splits:
            if not (replayed := sample.intersection(held_out)):
                continue
            knowledge = learn_lessons(examples_of([runs[n] for n in known]), [calls[n] for n in known])
            standing = [failure for failure in knowledge.failures if failure.is_lesson]
            lessons = Lessons(Scope("", knowledge, ()), [failure.id for failure in standing])
            fixes = {failure.id: failure.fix.tool for failure in standing if failure.fix}
            for number in replayed:
                self._add(runs[number], calls[number], LessonFollower(lessons, runs[number]), fixes)

    def _add(self, run: Trajectory, calls: Sequence[Call], follower: LessonFollower, fixes: dict[str, str]) -> None:
        indexes = {call.place: index for index, call in enumerate(calls)}
        for place, step in enumerate(run.steps):
            index = indexes.get(place)
            warned = index is not None and follower.against(step.action, step.tool or "")[0] is not None
            follower.advance(step)
            if index is None:
                continue
            if calls[index].error is None:
                self._counts.update(sound=1, false=warned)
                continue
            told = follower.now()
            self._counts.update(errors=1, checks=calls[index].error == FAILING_CHECKS, warned=warned, met=bool(told))
            mending = {tool for _, tool in tools_that_mended(calls, index)}
            if told and told[0].id in fixes and aftermath(calls, index)[1]:
                self._counts.update(mended=1, fixed=fixes[told[0].id] in mending)

    def score(self, memory: str) -> LessonScore:
        def share(part: str, whole: str) -> float | None:
            return self._counts[part] / self._counts[whole] if self._counts[whole] else None

        errors, checks = self._counts["errors"], self._counts["checks"]
        shares = share("warned", "errors"), share("met", "errors"), share("fixed", "mended"), share("false", "sound")
        return LessonScore(memory, errors, checks, *shares)


def in_time_order(episodes: int) -> Iterator[tuple[list[int], list[int]]]:
    """Each episode is told what came before it, but for at most the last tenth of that."""
    known = 0
    while known < episodes:
        end = min(known + max(int(known * _RELEARNED_AFTER), 1), episodes)
        yield list(range(known)), list(range(known, end))
        known = end


def by_part(parts: Sequence[int]) -> Iterator[tuple[list[int], list[int]]]:
    for part in sorted(set(parts)):
        yield [n for n, own in enumerate(parts) if own != part], [n for n, own in enumerate(parts) if own == part]
