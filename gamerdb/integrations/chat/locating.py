"""Which earlier turn a request goes on from, whichever process served that one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gamerdb.integrations.chat.requests import Exchange, Request
from gamerdb.store.chats import TurnRow, Turns
from gamerdb.store.likeness import is_unique

_LATEST_EXCHANGES = 4
"""Where the history is trimmed, so many are looked up."""
_MOST_COMPARED = 32
_ENOUGH_ALIKE = 3

IsOwn = Callable[[TurnRow, object], bool]
"""Whether the text of a reply is the very object that a turn gave."""


class Origin(NamedTuple):
    turn: TurnRow
    exchange: Exchange | None
    """Where the request holds that turn. None if the model's server holds the history."""
    is_free: bool
    """The request may take the turn's episode on. Otherwise another has, or it is not known whose the turn is."""


def locate(turns: Turns, request: Request, retried: set[int | None], is_own: IsOwn) -> Origin | None:
    """`retried` has the turns from which this same request went on before, and got no reply."""

    def is_free(turn: TurnRow) -> bool:
        return bool(turn.is_open) or turn.id in retried

    earlier = request.exchanges[:-1]
    if request.handle or not earlier:
        linked = next((turn for link in request.links() for turn in turns.find("linked", link=link)), None)
        return Origin(linked, None, is_free(linked)) if linked else None
    for count in range(len(earlier), 0, -1):
        exchange = earlier[count - 1]
        found = turns.find("same_history", history=exchange.history, reply=exchange.reply.mark)
        if not any(map(is_free, found)) and len(earlier) - count < _LATEST_EXCHANGES:
            trimmed = _with_more_history(turns, earlier[:count])
            found = trimmed if any(map(is_free, trimmed)) else found or trimmed
        if found:
            return _chosen(turns, _proven(found, request, exchange, is_own), exchange, is_free)
        if found := turns.find("same_request", history=exchange.history):
            # The caller left the stream early, or keeps the reply in other words.
            turn = found[0]
            is_sure = len(found) == 1 or not turn.reply
            return Origin(turn, exchange, is_sure and is_free(turn) and not (turn.reply and turn.is_seen))
    return None


def _with_more_history(turns: Turns, exchanges: Sequence[Exchange]) -> list[TurnRow]:
    """The turns that end as these exchanges do, for a caller who trims or edits the history."""
    last = exchanges[-1]
    found = turns.find("same_exchange", reply=last.reply.mark, asked=last.asked)
    if is_unique(last.reply.call):
        return found or turns.find("same_reply", reply=last.reply.mark)
    if not found and (len(exchanges) == 1 or not last.asked):
        found = turns.find("same_reply", reply=last.reply.mark)
    fits = {turn.id: _fit(turns.find("ancestors", id=turn.id, most=_MOST_COMPARED), exchanges) for turn in found}
    best = max(fits.values(), default=0)
    return [turn for turn in found if best and fits[turn.id] == best]


def _fit(line: list[TurnRow], exchanges: Sequence[Exchange]) -> int:
    """How many of the last exchanges agree with a line of turns, or 0 if that is too few to go by."""
    alike = 0
    for turn, exchange in zip(line, reversed(exchanges), strict=False):
        # A window may begin with a reply, or keep the opening before its first one.
        is_cut = not exchange.asked or (exchange is exchanges[0] and turn.parent is not None)
        if turn.reply != exchange.reply.mark or not (is_cut or turn.asked == exchange.asked):
            break
        alike += 1
    if alike < min(len(exchanges), _ENOUGH_ALIKE):
        return 0
    return 2 * alike + int(line[0].opening == exchanges[0].asked)


def _proven(found: list[TurnRow], request: Request, exchange: Exchange, is_own: IsOwn) -> list[TurnRow]:
    """Of turns that are alike word for word, those that the reply's id or its very text points to."""
    found = [turn for turn in found if exchange.reply.id and turn.reply_id == exchange.reply.id] or found
    return [turn for turn in found if is_own(turn, request.reply_text(exchange))] or found


def _chosen(turns: Turns, found: list[TurnRow], exchange: Exchange, is_free: Callable[[TurnRow], bool]) -> Origin:
    """Twins can stand in for each other until a caller has seen the id of one, and may give it a verdict."""
    free = list(filter(is_free, found))
    if len(free) > 1:
        for turn in free:
            if turn.is_seen:
                turns.change("set_open", id=turn.id, is_open=False)
        free = [turn for turn in free if not turn.is_seen]
    return Origin(free[0] if free else found[0], exchange, bool(free))
