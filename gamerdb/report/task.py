"""One task of a report: its graph, its episodes, and the advice at each action."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise, zip_longest
from typing import Any

from gamerdb.memory import Memory
from gamerdb.records import Advice, Trajectory
from gamerdb.text import printable_lines

MOST_ACTIONS = 60
_MOST_EDGES = 150
_MOST_EPISODES = 40
_MOST_STEPS = 60
_MOST_OUTCOMES = 200
_RESULT_WIDTH = 240
_START = ""

Row = dict[str, Any]


@dataclass
class Evidence:
    episodes: list[Trajectory] = field(default_factory=list)
    values: dict[str, Row] = field(default_factory=dict)
    """By action, the most tried first."""
    best_episode: list[str] = field(default_factory=list)


def shown(text: str, width: int = 500) -> str:
    """Text with no control characters. A long one keeps both its ends, where actions tend to differ."""
    if len(text) > width:
        end = width // 4
        text = f"{text[: width - end]} … [{len(text) - width:,} more characters] … {text[-end:]}"
    return printable_lines(text.replace("\r\n", "\n").replace("\t", "    "))


def describe(evidence: Evidence, adviser: Memory | None) -> Row:
    """Nodes are known by their place. The first is the start of the task."""
    runs, values = evidence.episodes, evidence.values
    opening = _advice_along(adviser, runs[0], 0, set())[_START] if adviser and runs else None
    has_gained = any(run.success or (run.score or 0) > 0 or any((s.reward or 0) > 0 for s in run.steps) for run in runs)
    route = (opening.reference if opening else evidence.best_episode) if has_gained else []
    places = {action: place for place, action in enumerate([_START, *_chosen_actions(values, route)])}
    episodes = _chosen_episodes(runs, places)
    advice = {_START: opening} if opening else {}
    for _, run in sorted(episodes, key=lambda episode: not episode[1].success) if adviser else ():
        wanted = {step.action for step in run.steps[:_MOST_STEPS] if step.action in places} - advice.keys()
        if adviser and wanted:
            advice = _advice_along(adviser, run, _MOST_STEPS, wanted) | advice

    moves = Counter(pair for run in runs for pair in pairwise([_START, *(step.action for step in run.steps)]))
    on_route = dict.fromkeys(pairwise([_START, *route]))
    edges = [pair for pair in on_route | dict(moves.most_common()) if pair[0] in places and pair[1] in places]
    return {
        "nodes": [
            {"key": action, "name": shown(action), "advice": _advice_shown(advice.get(action), places)}
            | {name: round(value, 4) for name, value in values.get(action, {}).items()}
            for action in places
        ],
        "edges": [[places[a], places[b], moves[a, b], (a, b) in on_route] for a, b in edges[:_MOST_EDGES]],
        "route": [places[action] for action in route[:_MOST_STEPS] if action in places],
        "outcomes": [run.success for run in runs[:_MOST_OUTCOMES]],
        "episodes": [_episode_shown(attempt, run, places) for attempt, run in episodes],
        "all_actions": len({target for _, target in moves}),
        "all_edges": len(moves.keys() | on_route),
    }


def _chosen_actions(values: dict[str, Row], route: list[str]) -> list[str]:
    """The best route, then the most tried and the riskiest by turns."""
    riskiest = sorted(values, key=lambda action: values[action]["q_neg"])
    ordered = dict.fromkeys([*route[: MOST_ACTIONS // 2], *chain(*zip(values, riskiest, strict=True))])
    return [action for action in ordered if action in values and action != _START][:MOST_ACTIONS]


def _chosen_episodes(runs: list[Trajectory], places: dict[str, int]) -> list[tuple[int, Trajectory]]:
    """First one for each action that is drawn, then each kind of outcome by turns."""
    first: dict[str, int] = {}
    for attempt, run in enumerate(runs):
        for step in run.steps[:_MOST_STEPS]:
            if step.action in places:
                first.setdefault(step.action, attempt)
    kinds = ([n for n, run in enumerate(runs) if run.success is outcome] for outcome in (True, False, None))
    ordered = dict.fromkeys(n for n in chain(first.values(), *zip_longest(*kinds)) if n is not None)
    return [(attempt, runs[attempt]) for attempt in sorted(islice(ordered, _MOST_EPISODES))]


def _advice_along(memory: Memory, run: Trajectory, steps: int, wanted: set[str]) -> dict[str, Advice]:
    """The advice after the first of each wanted action, or at the start, as the episode is played again."""
    episode = memory.episode(run.task, run.goal, run.observation, same_problem=True, always_advised=True)
    try:
        found = {} if wanted else {_START: episode.advice()}
        for step in run.steps[:steps]:
            episode.step(step.action, step.observation, reward=step.reward, error=step.error, tool=step.tool)
            if step.action in wanted and step.action not in found:
                found[step.action] = episode.advice()
        return found
    finally:
        episode.discard()


def _advice_shown(advice: Advice | None, places: dict[str, int]) -> Row | None:
    if advice is None:
        return None
    lists = {"suggest": advice.suggest, "avoid": advice.avoid, "tried": advice.tried}
    return {
        name: [[places.get(item.action) or shown(item.action), shown(item.reason)] for item in items]
        for name, items in lists.items()
    }


def _episode_shown(attempt: int, run: Trajectory, places: dict[str, int]) -> Row:
    steps = [
        [
            places.get(step.action) or shown(step.action, _RESULT_WIDTH),
            shown((step.observation or "").strip(), _RESULT_WIDTH),
            step.error,
            shown(step.message or "", _RESULT_WIDTH),
        ]
        for step in run.steps[:_MOST_STEPS]
    ]
    name = shown(run.id or "", 100)
    return {"attempt": attempt + 1, "id": name, "success": run.success, "length": len(run.steps), "steps": steps}
