"""The task level of a whole memory, a part at a time, so that a large one fits in RAM. No task is split."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO

import numpy as np

from gamerdb.graph import task_level
from gamerdb.graph.engine import Graph
from gamerdb.graph.scope_level import NamedActions
from gamerdb.learning import risk
from gamerdb.learning.arrays import Floats, groups, total
from gamerdb.learning.history import History, history_from
from gamerdb.learning.model import Model
from gamerdb.store import experience
from gamerdb.store.engine import Connection
from gamerdb.store.ranges import task_ranges

_MOST_BYTES = 800 << 20
_STEP_BYTES = 700

_Tool = tuple[str, str]
"""A scope and a tool."""


class Parts:
    """All are read before one is learned, because a tool's risk in its scope takes in every part."""

    def __init__(self, connection: Connection, shelf: IO[bytes]) -> None:
        """The parts wait in `shelf`, a file with no name."""
        self._shelf = shelf
        self._harms: Counter[_Tool] = Counter()
        self._tries: Counter[_Tool] = Counter()
        self.steps = self.characters = 0
        """The characters are those that the graph will hold."""
        self._ranges = task_ranges(connection, "FROM file.steps", _MOST_BYTES, _STEP_BYTES)
        for keys in self._ranges:
            self._shelve(history_from(*experience.columns(connection, within=keys)))

    def learn(self, graph: Graph, model_of: Callable[[History], Model]) -> Iterator[NamedActions]:
        """Fill the task level, and give each part's actions."""
        self._shelf.seek(0)
        first = task_level.Numbers()
        for number in range(len(self._ranges)):
            if number:
                graph.reopen()
            history = pickle.load(self._shelf)
            model, part = model_of(history), task_level.Part(first, self._scope_risk(history))
            task_level.add_landmarks(graph, history, task_level.learn(graph, model, part), first)
            yield NamedActions(history.tasks, history.actions.task, history.actions.name, first.action)
            first = first.after(model)
            del history, model

    def _shelve(self, history: History) -> None:
        actions, tools = history.actions, _tools_of(history)
        for sums, counts in ((self._harms, risk.action_harms(history)), (self._tries, history.count())):
            sums.update(dict(zip(tools, total(actions.scope_tool, counts, 0).tolist(), strict=True)))
        self.steps += len(history.steps.action)
        self.characters += sum(map(len, chain(actions.name, actions.error_text, history.tasks.name[actions.task])))
        pickle.dump(history, self._shelf, pickle.HIGHEST_PROTOCOL)

    def _scope_risk(self, history: History) -> Floats:
        tools = _tools_of(history)
        harms, tries = (np.array([sums[tool] for tool in tools]) for sums in (self._harms, self._tries))
        return risk.risk(harms, tries)[history.actions.scope_tool]


def _tools_of(history: History) -> list[_Tool]:
    """In the order of `scope_tool`."""
    actions = history.actions
    member = groups(actions.scope_tool)[1]
    return list(zip(history.tasks.scope[actions.task[member]], actions.tool[member], strict=True))
