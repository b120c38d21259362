"""What either method makes of one task, as an episode sees it."""

from collections.abc import Iterator
from typing import Protocol

from gamerdb.learning.history import History
from gamerdb.records import Item, Step


class TaskFollower(Protocol):
    """Follows one episode. Its lists are the answers of the named queries, in their order."""

    reference: list[str]

    def advance(self, step: Step) -> None: ...

    def suggestions(self) -> Iterator[Item]: ...

    def warnings(self) -> Iterator[Item]: ...

    def fruitless(self) -> Iterator[Item]: ...

    def proven(self) -> str | None: ...

    def risk(self, action: str, tool: str, prior: float) -> float:
        """`prior` is the chance of an error by the tool's record in the scope."""
        ...


class LearnedTask(Protocol):
    """Episodes share it."""

    history: History

    def follow(self, observation: str | None) -> TaskFollower: ...
