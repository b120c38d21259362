"""Best-of-N on many tasks, with one memory file behind them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec

from gamerdb.memory import Memory
from gamerdb.records import Trajectory
from gamerdb.scaling.jobs import Job
from gamerdb.scaling.plan import Plan
from gamerdb.scaling.schedule import Workers, complete
from gamerdb.scaling.settings import Attempt, Result, Settings

_STEPS_LENT = 20_000
_TASKS_LENT = 200


def run_tasks(
    plan: Plan,
    tasks: Sequence[str],
    settings: Settings,
    memory: Memory,
    workers: Workers,
    on_done: Callable[[], object],
) -> list[Result]:
    """Each task is advised by the memory as it was at the start, and by its own attempts since.

    So the results do not depend on the order of the tasks, or on where they run.
    """
    results = {task: Result(task, []) for task in tasks}
    lent, memory_settings = _lent_episodes(memory), msgspec.structs.asdict(memory.settings)

    def job_for(task: str) -> Job:
        known = (*memory.episodes(task), *(episode for episode in lent if episode.task != task))
        return replace(plan.job(task, memory.method, settings), known=known, memory_settings=memory_settings)

    def store(job: Job, attempts: Sequence[Attempt]) -> None:
        memory.ingest([attempt.episode for attempt in attempts])
        results[job.task].attempts.extend(attempts)

    complete(map(job_for, tasks), workers, store, on_done)
    return list(results.values())


def _lent_episodes(memory: Memory) -> list[Trajectory]:
    """What every task learns patterns from: all of a small memory, and a large one's tasks that were solved most."""
    lent, room = [], _STEPS_LENT
    for row in sorted(memory.tasks(), key=lambda row: (-row["successes"], row["task"]))[:_TASKS_LENT]:
        if row["steps"] <= room:
            room -= row["steps"]
            lent += memory.episodes(row["task"])
    return lent
