"""Advice as text for a model. Everything from a log is a one-line JSON string, so it cannot pose as the frame."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from gamerdb.records import ADVICE_HEADER, RESPOND, Advice, Item
from gamerdb.settings import Settings
from gamerdb.text import quote, shorten

# Small models repeat what they read last, so what not to do comes first and the suggestions come last.
_TITLES = {
    "avoid": "Actions to avoid:",
    "tried": "Already tried here with no gain, so something else may do better:",
    "reference": "Reference trajectory, the best known route from the start:",
    "suggest": "Suggested actions. Your best next action is the first of these:",
}
_NARROWEST_ACTION = 60
_DEFAULT_BUDGET = Settings().prompt_budget


def render(advice: Advice, budget: int = _DEFAULT_BUDGET) -> str:
    """At most `budget` characters. The parts take turns to add a line, so a long one crowds out no other."""
    width = max(_NARROWEST_ACTION, budget // 8)
    route = [action for before, action in pairwise(["", *advice.reference]) if not before == action == RESPOND]
    waiting = {
        "suggest": _item_lines(advice.suggest, 2 * width),
        "avoid": _item_lines(advice.avoid, width),
        "reference": (f"{number}. {_shown(action, width)}" for number, action in enumerate(route, 1)),
        "tried": _item_lines(advice.tried, width),
    }
    shown: dict[str, list[str]] = {part: [] for part in _TITLES}
    cut_note = f"(the first steps of {len(route)})"
    room = budget - len(ADVICE_HEADER) - (len(cut_note) + 1) * bool(advice.reference)
    while waiting:
        for part, lines in list(waiting.items()):
            line = next(lines, "")
            cost = len(line) + 1 + (0 if shown[part] else len(_TITLES[part]) + 1)
            if line and cost <= room:
                shown[part].append(line)
                room -= cost
            else:
                del waiting[part]
    if 0 < len(shown["reference"]) < len(route):
        shown["reference"].append(cut_note)
    body = [line for part, lines in shown.items() if lines for line in (_TITLES[part], *lines)]
    return "\n".join([ADVICE_HEADER, *body]) if body else ""


def _item_lines(items: Sequence[Item], width: int) -> Iterator[str]:
    return (f"- {_shown(item.action, width)} ({item.reason})" for item in items)


def _shown(action: str, width: int) -> str:
    return quote(shorten(action, width)) + " to the user" * (action == RESPOND)
