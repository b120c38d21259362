"""Would this memory have helped? Each episode is replayed against a memory that lacks it, or lacks its whole task."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace

from gamerdb.advice.advisor import Advisor
from gamerdb.advice.advisors import METHODS, Advisors, Embedder
from gamerdb.backtest.baselines import Baseline, ToolCounts
from gamerdb.backtest.scoring import Backtest, Forecast, Tally
from gamerdb.errors import InputError
from gamerdb.formats.actions import tool_of
from gamerdb.records import RESPOND, StoredEpisode, Trajectory
from gamerdb.settings import Settings
from gamerdb.store import reading
from gamerdb.store.engine import sql
from gamerdb.store.file import MemoryFile

__all__ = ["Backtest", "backtest"]

_TOP = 3
_ALL = 2**62


def backtest(
    file: MemoryFile, settings: Settings, embedder: Embedder | None, *, limit: int | None, progress: bool
) -> Backtest:
    from tqdm import tqdm

    if limit is not None and not (isinstance(limit, int) and limit >= 1):
        raise InputError(f"The limit must be a whole number of at least 1, not {limit!r}.")
    with file.reading() as connection:
        sample = dict(connection.execute(sql("lookup_sample"), {"limit": min(limit or _ALL, _ALL)}).fetchall())
        episodes = reading.episodes(connection, sample)
        counts = ToolCounts(connection.execute(sql("lookup_counts")).fetchall())
    advisors = {method: Advisors(file, method, embedder) for method in METHODS}
    # A log with no success can still tell steps that worked from steps that errored.
    has_outcomes = any(episode.trajectory.success for episode in episodes)
    tallies: dict[tuple[str, str], Tally] = defaultdict(lambda: Tally(has_outcomes))

    shown = tqdm(episodes, desc="Replaying", unit="episode", delay=1, leave=False, disable=None if progress else True)
    for task, held_out in groupby(shown, key=lambda episode: episode.trajectory.task):
        with file.reading() as connection:
            siblings = reading.episodes(connection, reading.find(connection, task))
        for episode in held_out:
            run = episode.trajectory
            for lacks, method, advisor in _advisors(episode, siblings, advisors, counts, settings):
                tallies[lacks, method].add(run, _forecasts(run, advisor, by_tool=lacks == "task"))
    return Backtest.of(len(episodes), tallies)


def _advisors(
    episode: StoredEpisode,
    siblings: list[StoredEpisode],
    advisors: dict[str, Advisors],
    counts: ToolCounts,
    settings: Settings,
) -> Iterator[tuple[str, str, Advisor]]:
    start = replace(episode.trajectory, steps=(), success=None, score=None)
    rest = [sibling.trajectory for sibling in siblings if sibling.key != episode.key]
    for method, source in advisors.items():
        yield "episode", method, source.get(start, settings, held_out=episode.key)
    yield "episode", "baseline", Baseline(counts, start.task, rest)
    for method, source in advisors.items():
        yield "task", method, source.as_new(start)
    yield "task", "baseline", Baseline(counts, start.task, None)


def _forecasts(run: Trajectory, advisor: Advisor, by_tool: bool) -> Iterator[Forecast]:
    """What the advisor said before each tool call, knowing only the steps before it."""
    for number, step in enumerate(run.steps):
        if step.message is not None:
            continue
        before, tool = run.steps[:number], step.tool or ""
        # Messages are not scored, so the suggestion to send one takes none of the top places.
        advice, risk = advisor.advise(before, _TOP + 1), advisor.risk(before, step.action, tool)
        suggested = [item.action for item in advice.suggest if item.action != RESPOND][:_TOP]
        hit = tool in (*suggested, *map(tool_of, suggested)) if by_tool else step.action in suggested
        avoided = any(item.action in (step.action, tool) for item in advice.avoid[:_TOP])
        yield Forecast(step.error, risk, avoided, hit, covered=bool(advice.suggest or advice.avoid))
