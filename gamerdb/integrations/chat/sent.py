"""Keeping each piece of advice where it was put, although the caller's own history lacks it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from gamerdb.advice.telling import Said
from gamerdb.integrations.chat.requests import Exchange, Request
from gamerdb.store.chats import TurnRow


class Sent:
    """A conversation's latest request, and the advice that the model gets with it."""

    def __init__(self, request: Request, line: list[TurnRow], *, server_holds_history: bool) -> None:
        """`line` has the turns that led to the request, the oldest first."""
        self.request = request
        self._advised: dict[int, Any] = {}
        self.turns = line
        """Those that the model still sees."""
        if not server_holds_history:
            pairs = list(_aligned(request.exchanges[:-1], line))[::-1]
            self.turns = [turn for _, turn in pairs]
            for exchange, turn in pairs:
                self._append(exchange, turn.advice)
        self.told = Said(turn.advice for turn in self.turns)

    def followed_by(self, request: Request, *, server_holds_history: bool) -> "Sent":
        if server_holds_history:
            self._advised = {}
        elif not request.extends(self.request):
            return Sent(request, self.turns, server_holds_history=False)
        self.request = request
        return self

    def can_tell(self) -> bool:
        place = self.request.exchanges[-1].place
        return place is not None and self.request.dialect.advised(self.request.messages[place], "") is not None

    def add(self, turn: TurnRow) -> None:
        """The request's own turn."""
        self.turns.append(turn)
        self.told.add(turn.advice)
        self._append(self.request.exchanges[-1], turn.advice)

    def advised(self, messages: list[Any]) -> list[Any]:
        """A copy of the request's messages, with all the advice."""
        copy = messages.copy()
        for place, message in self._advised.items():
            copy[place] = message
        return copy

    def _append(self, exchange: Exchange, advice: str) -> None:
        if advice and exchange.place is not None:
            message = self.request.dialect.advised(self.request.messages[exchange.place], advice)
            if message is not None:
                self._advised[exchange.place] = message


def _aligned(exchanges: Sequence[Exchange], line: Sequence[TurnRow]) -> Iterator[tuple[Exchange, TurnRow]]:
    """Each exchange with its turn, the latest first. The caller may have left some out, or have added others."""
    by_history = {turn.history: number for number, turn in enumerate(line)}
    by_asked = defaultdict(list)
    for number, turn in enumerate(line):
        by_asked[turn.asked].append(number)
    end = len(line)
    for exchange in reversed(exchanges):
        alike = by_asked[exchange.asked]
        while alike and alike[-1] >= end:
            alike.pop()
        if not alike:
            continue
        follows_on = alike[-1] == end - 1 and line[end - 1].reply == exchange.reply.mark
        exact = by_history.get(exchange.history, end)
        end = exact if exact < end and not follows_on else alike[-1]
        yield exchange, line[end]
