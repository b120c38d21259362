"""Methods side by side on a suite. Every task starts with an empty memory, or with what a `Transfer` gives it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from gamerdb.scaling.bench.journal import open_journal
from gamerdb.scaling.bench.report import write_report
from gamerdb.scaling.bench.summary import Comparison, summarise
from gamerdb.scaling.bench.transfer import Transfer
from gamerdb.scaling.jobs import Job
from gamerdb.scaling.methods import AUTOPILOT, check_method
from gamerdb.scaling.plan import Plan
from gamerdb.scaling.schedule import Workers, complete
from gamerdb.scaling.settings import Result, Settings


def compare(
    plan: Plan,
    tasks: Sequence[str],
    settings: Settings,
    *,
    methods: Sequence[str],
    seeds: Sequence[int],
    out: Path,
    workers: Workers,
    on_done: Callable[[], object],
    transfer: Transfer | None = None,
) -> Comparison:
    """Make the attempts that `out` does not hold yet, and write the table and the plot there."""
    conditions, notices = _conditions(plan, settings), plan.notices()
    known = transfer.episodes(plan, settings, out / "learned", workers, on_done) if transfer else lambda task: ()
    conditions["learned"] = (
        transfer and f"{transfer.notice()} {xxh3_64_hexdigest(ascii((transfer.n, transfer.learned)).encode())}"
    )
    notices += [transfer.notice()] if transfer else []

    def job_for(task: str, seed: int, method: str) -> Job:
        job = plan.job(task, check_method(method), replace(settings, seed=seed, autopilot=method == AUTOPILOT))
        return replace(job, known=known(task))

    # Methods take turns, so that a model that drifts over a long run favours none.
    jobs = {key: job_for(*key) for key in product(tasks, seeds, methods)}
    with open_journal(out, conditions) as journal:
        resumed = (replace(job, earlier=journal.read(job)) for job in jobs.values())
        complete(resumed, workers, journal.append, on_done)

        def results(task: str, method: str) -> list[Result]:
            return [Result(task, journal.outcomes(jobs[task, seed, method])) for seed in seeds]

        summaries = [summarise(method, [results(task, method) for task in tasks], settings.n) for method in methods]
        comparison = Comparison(summaries, conditions, list(seeds), notices)
        write_report(comparison, out)
    return comparison


def _conditions(plan: Plan, settings: Settings) -> dict[str, Any]:
    """All that must be alike for two runs to share a table. A model's address may change, and may hold a secret."""
    policy = plan.policy
    manner = (
        {"follow": policy.follow}
        if policy.is_stand_in
        else {"choose": policy.choose, "temperature": policy.temperature}
    )
    shared = {name: value for name, value in asdict(settings).items() if name not in ("seed", "autopilot")}
    shared["off_menu"] = list(settings.off_menu)
    if policy.options:
        # They may hold a secret too.
        shared["options"] = xxh3_64_hexdigest(ascii(sorted(policy.options)).encode())
    place = {"suite": plan.suite, "data": str(plan.data) if plan.data else None}
    return {**place, "policy": policy.name, **manner, **shared, "version": version("gamerdb")}
