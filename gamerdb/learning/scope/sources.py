"""Where a slot's value comes from: a place, and a way to pick from it, which mean the same in every episode."""

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, IntFlag, StrEnum, auto
from typing import NamedTuple


class Pick(StrEnum):
    FIRST = "first"
    NEXT = "next"
    """The first that this tool has not been given."""
    IN_NEXT = "of the next object"
    NAMED = "just named"
    ASKED_FOR = "asked for"
    ALL = "all"
    ALL_NAMED = "all just named"
    SHOWED = "what showed"
    SEARCH = "where to look for"
    KNOWN = "known"
    """The place is the value itself, which this episode must have been told."""
    FIXED = "fixed"
    """The place is the value itself, which agents come up with untold."""


class Source(NamedTuple):
    place: str
    pick: Pick
    keys: tuple[str, ...] | None = None
    """As in the `Value` that it fills."""

    def __str__(self) -> str:
        if self.pick in (Pick.KNOWN, Pick.FIXED):
            return self.place
        return (
            f"<{self.pick} {self.place}>" if self.pick in (Pick.SHOWED, Pick.SEARCH) else f"<{self.place}, {self.pick}>"
        )


class State(IntFlag):
    """Of what a source gives now."""

    FILLED = 1
    USED = 2
    NEWS = 4
    JUST_USED = 8
    IN_VIEW = 16


class Event(Enum):
    START = auto()
    STEP = auto()
    TALK = auto()


class UseOf(NamedTuple):
    tool: str


Change = str | Event | UseOf
"""What can make a source give another value. A text is a place that holds something new."""


class Slots:
    """The distinct sources of some patterns, each with its pattern's tool, and the changes that bear on each."""

    def __init__(self, slots: Iterable[tuple[Source, str]]) -> None:
        self.numbers = {slot: number for number, slot in enumerate(dict.fromkeys(slots))}
        self.each = list(self.numbers)
        self._touched: dict[Change, list[int]] = defaultdict(list)
        for slot, number in self.numbers.items():
            for change in _changes(*slot):
                self._touched[change].append(number)

    def touched_by(self, changes: set[Change]) -> set[int]:
        return {number for change in changes for number in self._touched.get(change, ())}


def _changes(source: Source, tool: str) -> list[Change]:
    match source.pick:
        case Pick.FIXED:
            return [Event.START]
        case Pick.KNOWN | Pick.SHOWED | Pick.SEARCH:
            return [Event.START, Event.STEP]
        case Pick.FIRST | Pick.ALL:
            return [source.place]
        case Pick.NEXT | Pick.IN_NEXT:
            return [source.place, UseOf(tool)]
        case Pick.NAMED | Pick.ALL_NAMED:
            return [source.place, Event.TALK]
        case Pick.ASKED_FOR:
            return [source.place, Event.TALK, UseOf(tool)]
