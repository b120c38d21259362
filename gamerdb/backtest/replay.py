"""Replaying each scope's episodes against what the rest of it teaches."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing

from gamerdb.backtest import lessons, splits
from gamerdb.backtest.parts import Names, Part
from gamerdb.backtest.results import Backtest, verdict
from gamerdb.backtest.scoring import Tally
from gamerdb.errors import InputError
from gamerdb.learning import tuning
from gamerdb.records import Trajectory
from gamerdb.settings import Settings
from gamerdb.store import experience, listing
from gamerdb.store.file import MemoryFile
from gamerdb.store.pool import Pool

EPISODES_REPLAYED_ALONE = 100
"""Fewer do not repay the start of a worker."""


def backtest(
    file: MemoryFile,
    scope: str | None,
    settings: Settings,
    *,
    limit: int | None = None,
    hold_out: str | None = None,
    progress: bool = False,
    is_scored: Callable[[Trajectory], bool] = lambda run: True,
) -> Backtest:
    """Episodes that are not scored still teach."""
    from tqdm import tqdm

    if limit is not None and not (isinstance(limit, int) and limit >= 1):
        raise InputError(f"The limit must be a whole number of at least 1, not {limit!r}.")
    windows = {}
    for name in [row["scope"] for row in listing.scopes(file, scope)]:
        with file.reading() as connection:
            windows[name] = experience.window(connection, name, tuning.LESSON_WINDOW, tuning.PATTERN_WINDOW)
    keyed = (pair for window in windows.values() for pair in zip(window.keys, window.episodes, strict=True))
    # A key is a hash, so the lowest are a fair sample, and the same on every run.
    sample = set(sorted(key for key, run in keyed if is_scored(run))[:limit])
    # A log with no success can still tell steps that worked from steps that errored.
    has_outcomes = any(run.success for window in windows.values() for run in window.episodes)
    tallies: dict[Names, Tally] = defaultdict(Tally)
    in_time, apart = lessons.LessonTally(), lessons.LessonTally()
    dealt = {
        name: splits.by_tag(window.episodes, hold_out) if hold_out else splits.by_stranger(window.episodes)
        for name, window in windows.items()
    }
    sampled = {name: {n for n, key in enumerate(window.keys) if key in sample} for name, window in windows.items()}
    parts = [
        Part(name, window, known, replayed, settings, is_by_tag=bool(hold_out), has_outcomes=has_outcomes)
        for name, window in windows.items()
        for known, held_out in lessons.by_part(dealt[name])
        if (replayed := sorted(sampled[name].intersection(held_out)))
    ]
    hidden = None if progress else True
    bar = tqdm(total=len(sample), desc="Replaying", unit="episode", delay=1, leave=False, disable=hidden)
    with bar, closing(Pool()) as pool:
        is_shared = len(sample) > EPISODES_REPLAYED_ALONE and pool.size > 1
        jobs = [pool.submit(part.replay_apart, file.path, file.timeout) if is_shared else None for part in parts]
        for name, window in windows.items():
            apart.add_scope(window.episodes, lessons.by_part(dealt[name]), sampled[name])
            in_time.add_scope(window.episodes, lessons.in_time_order(len(window.episodes)), sampled[name])
        for part, job in zip(parts, jobs, strict=True):
            for names, tally in ((job and job.result()) or part.replay(file)).items():
                tallies[names].extend(tally)
            bar.update(len(part.replayed))
    scores = [tally.score(*names) for names, tally in tallies.items()]
    steps = max((len(tally.calls) for tally in tallies.values()), default=0)
    return Backtest(
        len(sample), steps, scores, verdict(steps, scores), [in_time.score("earlier"), apart.score("other tasks")]
    )
