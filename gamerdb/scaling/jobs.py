"""The attempts at one task, described by plain data so that any process or machine can make them."""

import sys
import time
from collections.abc import Generator, Mapping
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gamerdb.errors import GamerError
from gamerdb.records import Trajectory
from gamerdb.scaling.environments import open_task
from gamerdb.scaling.methods import open_guide
from gamerdb.scaling.policies import PolicySpec
from gamerdb.scaling.runner import make_attempts
from gamerdb.scaling.settings import Attempt, Settings


@dataclass(frozen=True, slots=True)
class Job:
    suite: str
    task: str
    data: Path | None
    policy: PolicySpec
    method: str
    settings: Settings
    known: tuple[Trajectory, ...] = ()
    """The task's part of the memory, from before this run."""
    memory_settings: Mapping[str, Any] = field(default_factory=dict)
    earlier: tuple[Attempt, ...] = ()
    """The attempts already made out of this budget."""

    @property
    def is_done(self) -> bool:
        return self.settings.is_spent(self.earlier)


@dataclass(frozen=True, slots=True)
class Batch:
    """Finished attempts, and the error that came after them."""

    attempts: tuple[Attempt, ...] = ()
    error: GamerError | None = None


def work(job: Job) -> Generator[Batch]:
    """Each attempt as it ends. It depends on the job alone, so a job can stop and carry on anywhere."""
    try:
        with (
            open_task(job.suite, job.task, job.data) as environment,
            open_guide(job.method, job.settings.n, job.memory_settings) as guide,
        ):
            guide.recall(job.known, job.earlier)
            for attempt in make_attempts(environment, job.policy.load(environment), guide, job.settings, job.earlier):
                yield Batch((attempt,))
    except GamerError as error:
        yield Batch(error=error)


def work_for(seconds: float, job: Job) -> Batch:
    """Work until the job is done or the time is up, so that a worker that dies takes little with it."""
    attempts: list[Attempt] = []
    deadline = None
    with redirect_stdout(sys.stderr), closing(work(job)) as batches:
        for batch in batches:
            attempts += batch.attempts
            deadline = deadline or time.monotonic() + seconds - sum(attempt.seconds for attempt in attempts)
            if batch.error or time.monotonic() >= deadline:
                return Batch(tuple(attempts), batch.error)
    return Batch(tuple(attempts))
