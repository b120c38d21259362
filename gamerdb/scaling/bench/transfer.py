"""Filling the memory beforehand, so that a benchmark measures what carries over to other tasks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from gamerdb.errors import InputError
from gamerdb.records import Trajectory
from gamerdb.scaling.bench.journal import open_journal
from gamerdb.scaling.environments import goals_of, select_tasks
from gamerdb.scaling.plan import Plan
from gamerdb.scaling.policies import PolicySpec
from gamerdb.scaling.schedule import Workers, complete
from gamerdb.scaling.settings import Settings
from gamerdb.text import count

SAME = "same"


@dataclass(frozen=True)
class Transfer:
    selection: str
    """Of the tasks to learn from, or `SAME` for one success of each tested task."""
    policy: PolicySpec
    n: int
    tested: list[str]
    learned: list[str]

    @classmethod
    def of(cls, plan: Plan, selection: str, policy: PolicySpec, n: int) -> "Transfer":
        """No goal is on both sides: halves go by goal, and a task with a tested goal is not learned from."""
        goals = goals_of(plan.suite, plan.data)
        tested = select_tasks(list(goals), plan.selection, goals)
        if selection == SAME:
            return cls(selection, policy, n, tested, tested)
        taken = {goals[task] for task in tested}
        offered = select_tasks(list(goals), None if selection == "rest" else selection, goals)
        if learned := [task for task in offered if goals[task] not in taken]:
            return cls(selection, policy, n, tested, learned)
        raise InputError("Every task to learn from has the goal of a tested one. Try --tasks odd --learn-from even.")

    def notice(self) -> str:
        player = "the scripted stand-in" if self.policy.is_stand_in else self.policy.name
        if self.selection == SAME:
            return f"The memory held one success of each task, where {player} found one in {count(self.n, 'attempt')}."
        return f"The memory held the attempts of {player} at {count(len(self.learned), 'task')} with other goals."

    def episodes(
        self, plan: Plan, settings: Settings, out: Path, workers: Workers, on_done: Callable[[], object]
    ) -> Callable[[str], tuple[Trajectory, ...]]:
        """Make the attempts that `out` does not hold yet, and tell what each tested task starts with."""
        # Its own seed, so that no tested attempt repeats the draws of one that was learned from.
        own = Settings(self.n, settings.steps, seed=-1, feedback=settings.feedback, noisy=settings.noisy)
        jobs = [replace(plan, policy=self.policy).job(task, "situated", own) for task in self.learned]
        with open_journal(out, {"suite": plan.suite, "policy": self.policy.name, "settings": repr(own)}) as journal:
            complete((replace(job, earlier=journal.read(job)) for job in jobs), workers, journal.append, on_done)
            runs = tuple(attempt.episode for job in jobs for attempt in journal.read(job))
        if self.selection == SAME:
            return lambda task: tuple(run for run in runs if run.task == task and run.success)
        return lambda task: runs
