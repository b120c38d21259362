"""The best episode of a task without its idle steps. The graph gets it as one more path, until trying it fails."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np

from gamerdb.learning.arrays import Flags, Ints, highest, run_starts
from gamerdb.learning.history import History
from gamerdb.learning.scores import Scores
from gamerdb.learning.things import things_acted_on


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
        kept = needed(list(map(Taken, *columns)))
        if len(kept) < len(index):
            found.append(index[kept])
    return found


def needed(route: list[Taken]) -> list[int]:
    """The places of the steps that gained, as the last has, and of those that they need. A step is needed if it

    - is the last to show a thing that is new to a later needed step, or
    - acts mostly on the things of later needed steps, or
    - is all that was ever done to a thing, as when a key is taken, and no later use of its tool overrides it, or
    - names no thing, and nor does the next needed step, as with moves in a maze.
    """
    acted_on = [things_acted_on(step.action) for step in route]
    mentions = Counter(chain(*acted_on))
    first_gain = {
        thing: place for place in reversed(range(len(route))) if route[place].gained for thing in acted_on[place]
    }
    kept: list[int] = []
    wanted: set[str] = set()
    unshown: set[str] = set()
    actions: set[str] = set()
    tools: set[str] = set()
    for place in reversed(range(len(route))):
        step, things = route[place], acted_on[place]
        shown = {thing for thing in unshown - things if thing in step.observation.lower()}
        if step.gained:
            tools.clear()
        else:
            is_echo = place > 0 and step.observation != "" and step.observation in route[place - 1].observation
            prepares = len(things & wanted) > len(things - wanted) and step.action not in actions
            lasts = any(mentions[thing] == 1 for thing in things - wanted) and step.tool not in tools
            leads_on = not things and not acted_on[kept[-1]]
            if is_echo or not (shown or prepares or lasts or leads_on):
                continue
        kept.append(place)
        wanted |= things
        unshown = (unshown - shown) | {thing for thing in things if first_gain.get(thing, place) >= place}
        actions.add(step.action)
        tools.add(step.tool)
    return kept[::-1]


def _best_episodes(history: History, scores: Scores, allowed: Flags) -> Ints:
    """The quickest to the best score, in each task that has rewards on the way."""
    episodes, steps = history.episodes, history.steps
    position = np.arange(len(steps.action)) - episodes.first[steps.episode]
    last_gain = highest(steps.episode, position * (scores.gain > 0), len(episodes.task))
    on_the_way = history.any_step((scores.gain > 0) & (~steps.is_last | (scores.gain < scores.final[steps.episode])))
    best = np.flatnonzero((scores.final == scores.best[episodes.task]) & (on_the_way & allowed)[episodes.task])
    best = best[np.lexsort((last_gain[best], episodes.task[best]))]
    return best[run_starts(episodes.task[best])]
