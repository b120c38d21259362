"""One task of a report: its route, what to avoid, its graph and its episodes."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import chain, pairwise, zip_longest

from gamerdb.advice.outlines import ActionRecord, Outline
from gamerdb.learning.scope.calls import working_tool
from gamerdb.records import Item, StoredEpisode
from gamerdb.report.limits import Limits
from gamerdb.report.texts import Row, Texts, address, for_page

MOST_DRAWN = 60
_MOST_EDGES = 150
_START = ""


class TaskReport:
    """Actions are known by their place, and the start is -1. Those that are drawn come first."""

    def __init__(self, outline: Outline, episodes: list[StoredEpisode], texts: Texts, limits: Limits) -> None:
        self._outline = outline
        self._episodes = sorted(episodes, key=_order_of_attempts)
        self._texts = texts
        self._limits = limits
        self._drawn = self._actions_to_draw()
        self._places = {action: place for place, action in enumerate([_START, *self._drawn], -1)}

    def describe(self, pointed_at: Collection[str], room: int) -> Row:
        """The episodes whose ids are `pointed_at` come first. None is added once the texts have taken the `room`."""
        episodes, full = {}, self._texts.size + room
        for attempt in self._episodes_to_show(pointed_at):
            episodes[attempt] = self._episode(attempt)
            if self._texts.size > full:
                break
        moves = Counter(
            pair
            for episode in self._episodes
            for pair in pairwise([_START, *(step.action for step in episode.trajectory.steps)])
        )
        route = self._outline.route
        drawn = {_START, *self._drawn}
        ranked = dict.fromkeys([*pairwise([_START, *route]), *(pair for pair, _ in moves.most_common())])
        edges = [(a, b) for a, b in ranked if a in drawn and b in drawn][:_MOST_EDGES]
        described = {
            "route": [self._place(action) for action in route],
            "avoid": self._avoid_along(),
            "after": [self._advice_after(action) for action in self._drawn],
            "edges": [[self._places[a], self._places[b], moves[a, b]] for a, b in edges],
            "episodes": [episodes[attempt] for attempt in sorted(episodes)],
            "risk": max(values.risk for values in self._outline.actions.values()),
            "all_actions": len(self._outline.actions),
            "all_edges": len(ranked),
        }
        return described | {"actions": [self._action(action) for action in self._places if action != _START]}

    def _actions_to_draw(self) -> list[str]:
        """The best route, then the riskiest and the most tried by turns."""
        values = self._outline.actions
        riskiest = sorted(values, key=lambda action: (-values[action].risk, values[action].q_neg))
        most_tried = sorted(values, key=lambda action: -values[action].tries)
        ranked = chain(self._outline.route[: 2 * MOST_DRAWN // 3], *zip(riskiest, most_tried, strict=True))
        return list(dict.fromkeys(ranked))[:MOST_DRAWN]

    def _episodes_to_show(self, pointed_at: Collection[str]) -> list[int]:
        """Those pointed at, one of each outcome, one for each drawn action and its error, then outcomes by turns."""
        runs = list(enumerate(episode.trajectory for episode in self._episodes))
        if len(runs) <= self._limits.episodes:
            witnesses = {}
        else:
            drawn, seen = set(self._drawn), self._limits.episode_steps
            witnesses = {(s.action, s.error): n for n, run in runs for s in run.steps[:seen] if s.action in drawn}
        outcomes = [[n for n, run in runs if run.success is outcome] for outcome in (True, False, None)]
        ranked = chain(
            (n for n, run in runs if run.id in pointed_at),
            (each[-1] for each in outcomes if each),
            (witnesses[key] for key in sorted(witnesses, key=lambda key: not key[1])),
            *zip_longest(*map(reversed, outcomes)),
        )
        return [n for n in dict.fromkeys(ranked) if n is not None][: self._limits.episodes]

    def _episode(self, attempt: int) -> Row:
        episode, add = self._episodes[attempt], self._texts.add
        run = episode.trajectory
        return {
            "id": f"{episode.key:016x}",
            "name": for_page(run.id or ""),
            "attempt": attempt + 1,
            "success": run.success,
            "score": run.score,
            "time": run.time and f"{episode.ran_at:%Y-%m-%d %H:%M} UTC",
            "tags": [for_page(f"{name}: {value}") for name, value in run.tags.items()],
            "goal": add(run.goal),
            "opening": add(run.observation),
            "inherited": episode.inherited,
            "length": len(run.steps),
            "steps": [
                [self._place(step.action), add(step.observation), int(step.error), add(step.message)]
                for step in run.steps[: self._limits.episode_steps]
            ],
        }

    def _avoid_along(self) -> list[Row]:
        """Each action once, with its firmest evidence and the steps of the route in whose place it is warned of."""
        found: dict[str, dict[int, Item]] = defaultdict(dict)
        for number, items in enumerate(self._outline.avoid_along(), 1):
            for item in items:
                found[item.action][number] = item
        return [
            self._warning(max(by_step.values(), key=lambda item: item.tries)) | {"steps": list(by_step)}
            for by_step in found.values()
        ]

    def _advice_after(self, action: str) -> Row:
        return {
            "suggest": [self._place(each) for each in self._outline.suggest_after(action)],
            "avoid": [self._warning(item) for item in self._outline.avoid_after(action)],
        }

    def _warning(self, item: Item) -> Row:
        return {"action": self._place(item.action), "reason": self._texts.add(item.reason)}

    def _action(self, action: str) -> Row:
        # A writer can add an action after the task was learned.
        record = self._outline.actions.get(action, ActionRecord())
        return {
            "id": address(action),
            "text": self._texts.add(action),
            "tool": address(record.tool),
            "program": for_page(working_tool(action, record.tool)),
            "q_pos": round(record.q_pos, 3),
            "q_neg": round(record.q_neg, 3),
            "risk": round(record.risk, 3),
            "tries": record.tries,
            "errors": record.errors,
        }

    def _place(self, action: str) -> int:
        return self._places.setdefault(action, len(self._places) - 1)


def _order_of_attempts(episode: StoredEpisode) -> tuple[object, ...]:
    """As in attempts.sql."""
    name = episode.trajectory.id or ""
    return episode.ran_at, len(name), name, episode.key
