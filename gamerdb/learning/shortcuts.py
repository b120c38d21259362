"""The best episode of a task without its idle steps. The graph gets it as one more path, until trying it fails."""

from bisect import bisect_right
from collections import Counter
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from gamerdb.formats.calls import parse_call
from gamerdb.learning.arrays import Flags, Ints, highest, run_starts
from gamerdb.learning.history import History
from gamerdb.learning.scores import Scores
from gamerdb.learning.things import things_acted_on, things_in


class Taken(NamedTuple):
    action: str
    tool: str
    observation: str
    gained: bool


def shortcuts(history: History, scores: Scores, allowed: Flags) -> list[Ints]:
    """For each task whose best episode has idle steps: the others."""
    steps, found = history.steps, []
    for episode in _best_episodes(history, scores, allowed).tolist():
        span = history.span(episode)
        index = span.start + np.flatnonzero(~steps.error[span])
        gained = scores.gain[index] > 0
        if not gained.any():
            continue
        index = index[: np.flatnonzero(gained)[-1] + 1]
        action = steps.action[index]
        columns = history.actions.name[action], history.actions.tool[action], steps.observation[index], gained
        kept = needed(list(map(Taken, *columns)), history.episodes.observation[episode])
        if len(kept) < len(index):
            found.append(index[kept])
    return found


def needed(route: list[Taken], opening: str) -> list[int]:
    """The places of the steps that gained, as the last has, of those that they need, and of the moves to each."""
    # In a world of text actions, the commonest thing to do is to move.
    tools = Counter(step.tool for step in route if not parse_call(step.action))
    moving = next((tool for tool, times in tools.most_common(1) if times > 1), None)
    moves = [place for place, step in enumerate(route) if step.tool == moving]
    # Where the start shows every place, each is taken to be one move from any other.
    is_flat = not opening or all(_names(opening, route[place]) for place in moves)
    kept: list[int] = []
    here = None
    for before, place in pairwise([-1, *_telling(route, moving)]):
        own = moves[bisect_right(moves, before) : bisect_right(moves, place)]
        kept += _without_loops(route, own[-1:] if is_flat else own, here)
        if place not in own:
            kept.append(place)
        here = route[own[-1]].action if own else here
    return kept


def _without_loops(route: list[Taken], moves: list[int], here: str | None) -> list[int]:
    way: list[int] = []
    for place in moves:
        step, visited = route[place], [here, *(route[each].action for each in way)]
        # "go to kitchen" ends in one place wherever it begins, and says so. "go north" does not.
        if step.action in visited and _names(step.observation, step) and not step.gained:
            del way[visited.index(step.action) :]
        else:
            way.append(place)
    return way


def _names(text: str, step: Taken) -> bool:
    things = things_acted_on(step.action)
    return bool(things) and all(map(text.lower().__contains__, things))


def _telling(route: list[Taken], moving: str | None) -> list[int]:
    """The places of the steps that gained, and of each step that

    - is the last to show a thing that is new to a later one of these, or
    - acts mostly on the things of later ones, or
    - takes or puts the thing that a later one takes or puts, or
    - is all that was ever done to a thing, as when a key is taken, and no later use of its tool overrides it, or
    - names no thing, and nor does the next one, as with moves in a maze.
    """
    acted_on = [things_acted_on(step.action) for step in route]
    mentions = Counter(chain(*acted_on))
    first_gain = {
        thing: place for place in reversed(range(len(route))) if route[place].gained for thing in acted_on[place]
    }
    gaining = {step.action for step in route if step.gained}
    kept: list[int] = []
    wanted: set[str] = set()
    unshown: set[str] = set()
    carried: set[str] = set()
    actions: set[str] = set()
    tools = {moving}
    for place in reversed(range(len(route))):
        step, things = route[place], acted_on[place]
        shown = {thing for thing in unshown - things if thing in step.observation.lower()}
        handled = _object_of(step.action)
        if step.gained:
            tools = {moving}
        else:
            is_echo = place > 0 and step.observation != "" and step.observation in route[place - 1].observation
            prepares = len(things & wanted) > len(things - wanted) and step.action not in actions
            carries = bool(handled & carried) and step.action not in gaining
            lasts = any(mentions[thing] == 1 for thing in things - wanted) and step.tool not in tools
            leads_on = not things and not acted_on[kept[-1]]
            if is_echo or not (shown or prepares or carries or lasts or leads_on):
                continue
        kept.append(place)
        wanted |= things
        unshown = (unshown - shown) | {thing for thing in things if first_gain.get(thing, place) >= place}
        carried |= handled
        actions.add(step.action)
        tools.add(step.tool)
    return kept[::-1]


def _object_of(action: str) -> set[str]:
    """`mug 1` in `put mug 1 on shelf 2`. An action on one thing, and a call, have none."""
    things = [] if parse_call(action) else things_in(action)[1:]
    return set(things[:1]) if len(things) > 1 else set()


def _best_episodes(history: History, scores: Scores, allowed: Flags) -> Ints:
    """The quickest to the best score, in each task that has rewards on the way."""
    episodes, steps = history.episodes, history.steps
    position = np.arange(len(steps.action)) - episodes.first[steps.episode]
    last_gain = highest(steps.episode, position * (scores.gain > 0), len(episodes.task))
    on_the_way = history.any_step((scores.gain > 0) & (~steps.is_last | (scores.gain < scores.final[steps.episode])))
    best = np.flatnonzero((scores.final == scores.best[episodes.task]) & (on_the_way & allowed)[episodes.task])
    best = best[np.lexsort((last_gain[best], episodes.task[best]))]
    return best[run_starts(episodes.task[best])]
