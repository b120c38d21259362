"""Advice as text for a model. Everything from a log is quoted on one line, so it cannot pose as the frame."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from gamerdb.records import ADVICE_HEADER, NEXT_ACTION, NOT_AGAIN, RESPOND, Advice, Item
from gamerdb.settings import Settings
from gamerdb.text import printable, quote, shorten

# Small models repeat what they read last, so what not to do comes first and the suggestion comes last.
_TITLES = {
    "lessons": "Lessons from earlier work here:",
    "avoid": "Actions to avoid:",
    "tried": "",  # Under a title, these would read as suggestions.
    "reference": "Reference trajectory, the best known route from the start:",
    "others": "Other suggested actions:",
    "next": "",
}
_NARROWEST_ACTION = 60
_TRIES_TO_RULE_OUT = 2
"""A model obeys the line, and one lost episode does not show that a step was needless."""
_DEFAULT_BUDGET = Settings().prompt_budget


def render(advice: Advice, budget: int = _DEFAULT_BUDGET) -> str:
    """At most `budget` characters. The parts take turns to add a line, so a long one crowds out no other."""
    width = max(_NARROWEST_ACTION, budget // 8)
    route = [action for before, action in pairwise(["", *advice.reference]) if not before == action == RESPOND]
    suggested = [item for item in advice.suggest if item.confident]
    if suggested and suggested[0].action == RESPOND:
        suggested = []  # The model knows best what to say, and any call would come too early.
    spent = [item for item in advice.tried if item.tries >= _TRIES_TO_RULE_OUT]
    waiting = {
        "next": (f"{NEXT_ACTION} {_shown(item.action, 4 * width)}" for item in suggested[:1]),
        "lessons": (f"- {printable(shorten(lesson.text, 2 * width))}" for lesson in advice.lessons),
        "avoid": _item_lines(advice.avoid, width),
        "reference": (f"{number}. {_shown(action, width)}" for number, action in enumerate(route, 1)),
        "others": _item_lines([item for item in suggested[1:] if item.action != RESPOND], width),
        "tried": (f"{NOT_AGAIN} {_shown(item.action, width)} ({item.reason})." for item in spent),
    }
    shown: dict[str, list[str]] = {part: [] for part in _TITLES}
    cut_note = f"(the first steps of {len(route)})"
    room = budget - len(ADVICE_HEADER) - (len(cut_note) + 1 if route else 0)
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
    return _joined((_TITLES[part], lines) for part, lines in shown.items())


def untold(prompt: str, told: Iterable[str], *, insist: bool = False) -> str:
    """What a prompt adds to the advice in the texts that a conversation holds, oldest first.

    A next action is news if another was suggested in between or, with `insist`, always.
    """
    if not prompt.startswith(ADVICE_HEADER):
        return "" if any(prompt in text for text in told) else prompt
    said = [(title, line) for text in told for title, lines in _parts(text) for line in lines]
    next_actions = [each for each in said if each[1].startswith(NEXT_ACTION)]
    known = set(said).difference(next_actions).union([] if insist else next_actions[-1:])
    has_route = any(title == _TITLES["reference"] for title, _ in known)
    return _joined(
        (title, [line for line in lines if (title, line) not in known])
        for title, lines in _parts(prompt)
        if not (has_route and title == _TITLES["reference"])
    )


def _parts(text: str) -> list[tuple[str, list[str]]]:
    parts: list[tuple[str, list[str]]] = []
    for line in text.partition(ADVICE_HEADER)[2].splitlines():
        if line in _TITLES.values() and line:
            parts.append((line, []))
        elif line.startswith((NEXT_ACTION, NOT_AGAIN)):
            parts.append(("", [line]))
        elif parts and line:
            parts[-1][1].append(line)
    return parts


def _joined(parts: Iterable[tuple[str, list[str]]]) -> str:
    body = [line for title, lines in parts if lines for line in (title, *lines) if line]
    return "\n".join([ADVICE_HEADER, *body]) if body else ""


def _item_lines(items: Sequence[Item], width: int) -> Iterator[str]:
    return (f"- {_shown(item.action, width)} ({item.reason})" for item in items)


def _shown(action: str, width: int) -> str:
    return f"{quote(action)} to the user" if action == RESPOND else quote(shorten(action, width))
