"""Seeing many jobs through, here or on workers. Only this process stores what they hand back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from itertools import islice

from gamerdb.errors import GamerError
from gamerdb.scaling.jobs import Batch, Job, work
from gamerdb.scaling.pools import Pool, process_pool, ray_pool
from gamerdb.scaling.protocols import ModelError, TaskError
from gamerdb.scaling.settings import Attempt

_FAILURES_IN_A_ROW = 3

Store = Callable[[Job, Sequence[Attempt]], None]


@dataclass(frozen=True, slots=True)
class Workers:
    jobs: int | None = None
    """How many tasks at a time. By default one, or one for each CPU of a Ray cluster."""
    ray: str | None = None
    """The address of a Ray cluster."""


def complete(jobs: Iterable[Job], workers: Workers, store: Store, on_done: Callable[[], object]) -> None:
    """Make every job's attempts. A task that fails does not hold up the others, and its error is raised at the end."""
    ledger = _Ledger(store, on_done)
    waiting = ledger.unfinished(jobs)
    if workers.ray or (workers.jobs or 1) > 1:
        with ray_pool(workers.ray, workers.jobs) if workers.ray else process_pool(workers.jobs or 1) as pool:
            _spread(waiting, pool, ledger)
    else:
        for job in waiting:
            for batch in work(job):
                job = ledger.enter(job, batch)
    ledger.raise_failure()


def _spread(waiting: Iterator[Job], pool: Pool, ledger: "_Ledger") -> None:
    running: dict[Future[Batch], Job] = {}
    while True:
        running |= {pool.submit(job): job for job in islice(waiting, pool.size - len(running))}
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            batch = future.result()
            job = ledger.enter(running.pop(future), batch)
            if not (job.is_done or batch.error or ledger.gave_up):
                running[pool.submit(job)] = job


class _Ledger:
    def __init__(self, store: Store, on_done: Callable[[], object]) -> None:
        self._store = store
        self._on_done = on_done
        self._failures: list[tuple[str, GamerError]] = []
        self._in_a_row = 0
        self.gave_up = False

    def unfinished(self, jobs: Iterable[Job]) -> Iterator[Job]:
        for job in jobs:
            if self.gave_up:
                return
            if job.is_done:
                self._on_done()
            else:
                yield job

    def enter(self, job: Job, batch: Batch) -> Job:
        """Store the batch, and return what is left of the job."""
        if batch.attempts:
            self._store(job, batch.attempts)
            self._in_a_row = 0
            job = replace(job, earlier=job.earlier + batch.attempts)
            if job.is_done:
                self._on_done()
        if batch.error:
            self._failures.append((job.task, batch.error))
            self._in_a_row += 1
            # Any other error is one of setup, which the next task would meet too.
            may_pass = isinstance(batch.error, ModelError | TaskError)
            self.gave_up |= not may_pass or self._in_a_row >= _FAILURES_IN_A_ROW
        return job

    def raise_failure(self) -> None:
        for _, error in self._failures:
            if not isinstance(error, ModelError | TaskError):
                raise error
        if self._failures:
            task, error = self._failures[0]
            more = f" It is the first of {len(self._failures)} failures." if len(self._failures) > 1 else ""
            kind = ModelError if isinstance(error, ModelError) else TaskError
            raise kind(f"{task}: {error}\nEvery finished attempt is kept: run again to carry on.{more}")
