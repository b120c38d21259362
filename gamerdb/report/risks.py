"""The riskiest actions and tools, by the tasks that a report holds in full.

Where it holds them all, these are the rows of `Memory.risky`. That builds the graph of the whole memory, which in a
large one takes longer than all the rest of a report.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from gamerdb.advice.outlines import Outline
from gamerdb.advice.risky import explain
from gamerdb.learning.risk import risk
from gamerdb.records import RESPOND, StoredEpisode
from gamerdb.report.texts import Row

MOST_ACTIONS = 20
_SUMMED = ("tries", "errors", "falls", "harms", "successes", "failures")


class Risks:
    def __init__(self) -> None:
        self._actions: list[tuple[Row, list[StoredEpisode]]] = []
        self._tools: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, outline: Outline, episodes: list[StoredEpisode]) -> None:
        for action, record in outline.actions.items():
            if action == RESPOND:
                continue
            row = record._asdict()
            self._tools[record.tool].update({name: row[name] for name in _SUMMED})
            if record.risk > 0:
                self._actions.append((row | {"scope": "", "task": outline.task, "action": action}, episodes))
        self._actions.sort(key=lambda each: (-each[0]["risk"], -each[0]["tries"], each[0]["task"], each[0]["action"]))
        del self._actions[MOST_ACTIONS:]

    def actions(self) -> list[Row]:
        """The riskiest first, each with its `reason`."""
        errors = (
            row | {"observation": step.observation or "", "errors": 1}
            for row, episodes in self._actions
            for episode in episodes
            for step in episode.trajectory.steps
            if step.error and step.action == row["action"]
        )
        rows = [row for row, _ in self._actions]
        explain(rows, errors)
        return rows

    def harmful_tools(self) -> list[str]:
        return [tool for tool, sums in self._tools.items() if sums["harms"]]

    def tools(self, totals: Iterable[Row]) -> list[Row]:
        """The rows of tools.sql with their `risk`, and a `reason` where that is not mainly errors.

        In the tasks that were not added, only errors count as harm.
        """
        rows = []
        for total in totals:
            sums = self._tools[total["tool"]]
            harms = total["errors"] + sums["harms"] - sums["errors"]
            reason = ""
            if harms > 2 * total["errors"]:
                evidence = {**sums, **total, "scope": "", "harms": harms, "tries": total["calls"]}
                explain([evidence], ())
                reason = evidence["reason"]
            rows.append(total | {"risk": float(risk(np.array(harms), np.array(total["calls"]))), "reason": reason})
        return sorted(rows, key=lambda row: (-row["risk"], -row["errors"], row["tool"]))
