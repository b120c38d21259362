"""What happens in a conversation. Every dialect of messages is brought to these."""

from typing import Any, NamedTuple


class Said(NamedTuple):
    role: str
    text: str
    final: bool = True
    """False where a call that belongs to the same turn may follow as an item of its own."""
    id: str | None = None


class Call(NamedTuple):
    name: str
    arguments: Any = None
    id: str | None = None
    hosted: bool = False
    """The provider ran it, so no later message need hold its result."""


class Result(NamedTuple):
    content: Any
    id: str | None = None
    error: bool | None = None
    name: str | None = None
    exit_code: int | None = None
    ran: bool = True
    """False where the log's own fields say that the call was declined, cancelled or paused."""


class Example(NamedTuple):
    """A turn that the agent was shown and did not take."""


class Unread(NamedTuple):
    """Something that seems to be a call, a result or a message, in a shape that is not known."""


Event = Said | Call | Result | Example | Unread
