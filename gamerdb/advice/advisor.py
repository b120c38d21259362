"""What an episode asks for advice."""

from collections.abc import Sequence
from typing import Protocol

from gamerdb.records import Advice, Step


class Advisor(Protocol):
    """What a method knows about one task at one moment."""

    def advise(self, steps: Sequence[Step], k: int) -> Advice: ...

    def risk(self, steps: Sequence[Step], action: str, tool: str) -> float: ...
