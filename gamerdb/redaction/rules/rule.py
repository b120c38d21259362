"""What a rule is."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from gamerdb.redaction.syntax import Span, span_of, value_at
from gamerdb.redaction.values import Needs, is_secret

Finder = Callable[[str, int, int], Iterable[Span]]


class Rule(NamedTuple):
    lead: str
    """For RE2, which looks for the leads of all rules in one pass. A lead lies within one line."""
    find: Finder
    """The secrets, given the text and a lead's start and end. It reads a bounded stretch beyond what it returns."""
    ahead: str = ""
    behind: str = ""
    """What must follow and precede a common lead for its line to be worth a look. These only save time."""


def value_with(needs: Needs) -> Finder:
    """For a lead that the secret follows at once."""

    def find(text: str, _start: int, end: int) -> Iterator[Span]:
        if is_secret(value := value_at(text, end), needs):
            yield span_of(text, value)

    return find
