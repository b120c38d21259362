"""What goes into a report: each scope, and as many tasks in full as its limits allow."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import accumulate, chain, groupby, zip_longest
from operator import itemgetter

import msgspec

from gamerdb.advice.outlines import Outline
from gamerdb.errors import NotFoundError
from gamerdb.memory import Memory
from gamerdb.records import StoredEpisode
from gamerdb.report import limits as report_limits
from gamerdb.report.limits import Limits
from gamerdb.report.scope import ScopeReport
from gamerdb.report.task import TaskReport
from gamerdb.report.texts import Row, Texts, for_page
from gamerdb.text import quote

_STEPS_AT_ONCE = 20_000


def contents(memory: Memory, names: Sequence[str], progress: bool) -> Row:
    limits = report_limits.CHOSEN_TASKS if names else report_limits.WHOLE_MEMORY
    by_scope = _tasks_by_scope(memory, names)
    texts = Texts(limits.characters)
    with ExitStack() as stack:
        scopes = [
            ScopeReport(memory, stack.enter_context(_within(memory, tasks[0]["scope"])), tasks, bool(names))
            for tasks in by_scope[: limits.scopes]
        ]
        details = _details(scopes, texts, limits, progress)
        described = [scope.describe(details[scope.name], limits) for scope in scopes]
    return {
        "name": for_page(memory.path.name),
        "method": memory.method,
        "made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "is_of_chosen_tasks": bool(names),
        "all_scopes": len(by_scope),
        "scopes": described,
        "texts": texts.all,
    }


def _tasks_by_scope(memory: Memory, names: Sequence[str]) -> list[list[Row]]:
    """The scope with the most episodes first."""
    for name in names:
        memory.task(name)
    wanted, found = set(names), defaultdict(list)
    for task in memory.tasks():
        if not wanted or task["task"] in wanted:
            found[task["scope"]].append(task)
    if memory.scope and not found:
        raise NotFoundError(f"The memory has no scope {quote(memory.scope)}. `gamerdb stats` lists them.")
    return sorted(found.values(), key=lambda tasks: -sum(task["episodes"] for task in tasks))


def _within(memory: Memory, scope: str) -> Memory:
    """The same file under the same settings."""
    scoped = copy.copy(memory)
    scoped.scope = scope
    return scoped


def _details(scopes: list[ScopeReport], texts: Texts, limits: Limits, progress: bool) -> dict[str, dict[str, Row]]:
    """By scope and task. The scopes take turns, so that a large one leaves room for the others."""
    from tqdm import tqdm

    chosen = _tasks_that_fit(scopes, limits)
    pointed_at = defaultdict(set)
    for scope in scopes:
        for sighting in scope.sightings():
            pointed_at[scope.name, sighting.task].add(sighting.episode)
    turns = zip_longest(*(_evidence(scope.memory, chosen[scope.name]) for scope in scopes))
    found = ((scope, each) for turn in turns for scope, each in zip(scopes, turn, strict=True) if each)
    details: dict[str, dict[str, Row]] = defaultdict(dict)
    size, total = 0, sum(map(len, chosen.values()))
    bar = tqdm(found, "Drawing", total, leave=False, unit=" tasks", delay=1, disable=None if progress else True)
    for scope, (outline, episodes) in bar:
        room = limits.size - size - texts.size
        if room <= 0:
            break
        detail = TaskReport(outline, episodes, texts, limits).describe(pointed_at[scope.name, outline.task], room)
        details[scope.name][outline.task] = detail
        scope.risks.add(outline, episodes)
        size += len(msgspec.json.encode(detail))
    return details


def _tasks_that_fit(scopes: list[ScopeReport], limits: Limits) -> dict[str, list[Row]]:
    """If none does, the first is shown all the same."""
    turns = zip_longest(*(scope.ranked_tasks()[: limits.listed_tasks] for scope in scopes))
    ranked = [task for task in chain(*turns) if task and task["steps"]]
    fitting, steps = [], 0
    for task in ranked:
        if steps + task["steps"] <= limits.steps:
            fitting.append(task)
            steps += task["steps"]
    chosen = defaultdict(list)
    for task in fitting or ranked[:1]:
        chosen[task["scope"]].append(task)
    return chosen


def _evidence(memory: Memory, tasks: list[Row]) -> Iterator[tuple[Outline, list[StoredEpisode]]]:
    """Small tasks are read many at a time."""
    batches = (steps // _STEPS_AT_ONCE for steps in accumulate(task["steps"] for task in tasks))
    for _, together in groupby(zip(batches, tasks, strict=True), key=itemgetter(0)):
        episodes: dict[str, list[StoredEpisode]] = {task["task"]: [] for _, task in together}
        for episode in memory.stored_episodes(list(episodes)):
            episodes[episode.trajectory.task].append(episode)
        for outline in memory.outlines(episodes):
            yield outline, episodes[outline.task]
