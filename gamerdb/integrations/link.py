"""An agent's link to a memory, through which no fault of the memory passes."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from gamerdb.episode import Episode
from gamerdb.errors import GamerError
from gamerdb.memory import Memory
from gamerdb.records import Advice, Trajectory
from gamerdb.store.identity import extends
from gamerdb.text import printable

MemoryOrPath = Memory | str | os.PathLike[str]

_logger = logging.getLogger("gamerdb")
_LONGEST_WAIT = 5.0
_UNFINISHED = """
    SELECT id FROM episodes
    WHERE task = $task AND scope = $scope AND steps + inherited = $steps AND source = 'live'
        AND (success IS NULL OR judged IS NOT NULL)
    ORDER BY judged IS NULL DESC, stored_at DESC LIMIT 8
"""


@contextmanager
def failsafe(job: str) -> Iterator[None]:
    """Log whatever goes wrong in the block, and carry on after it."""
    try:
        yield
    except Exception as error:
        unforeseen = not isinstance(error, GamerError | OSError)
        _logger.warning("gamerdb could not %s: %s", job, printable(str(error)), exc_info=unforeseen)


class Link:
    """Opens the memory on first use, and tries again on the next if that fails."""

    def __init__(self, memory: MemoryOrPath, method: str = "situated", scope: str | None = None) -> None:
        self._given = memory
        self._method = method
        self._scope = scope

    @cached_property
    def memory(self) -> Memory:
        if isinstance(self._given, Memory):
            return self._given
        return Memory(self._given, self._method, scope=self._scope, timeout=_LONGEST_WAIT)

    def advice(self, run: Trajectory) -> Advice:
        """Advice for the next step of a run."""
        with failsafe("give advice"), self._replayed(run) as episode:
            return episode.advice()
        return Advice()

    def store(self, run: Trajectory) -> None:
        """Store a run as far as it has come, in place of its earlier state."""
        with failsafe("store the episode"):
            self.memory.record(run)

    def earlier_states(self, run: Trajectory) -> list[str]:
        """The ids of unfinished live episodes that are this run without its last results, newest first."""
        with failsafe("look for the episode"), self._replayed(run) as episode:
            redacted = episode.trajectory
            rows = self.memory.sql(
                _UNFINISHED, {"task": redacted.task, "scope": episode.scope, "steps": len(run.steps)}
            )
            found = (each for row in rows for each in self.memory.stored_episodes(redacted.task, row["id"]))
            earlier = (each.trajectory for each in found if each.scope == episode.scope)
            return [each.id or "" for each in earlier if each.tags == redacted.tags and extends(redacted, each)]
        return []

    @contextmanager
    def _replayed(self, run: Trajectory) -> Iterator[Episode]:
        scope = self.memory.scope or run.scope
        episode = self.memory.episode(
            run.task or None, run.goal, run.observation, id=run.id, scope=scope, project=run.project, tags=run.tags
        )
        try:
            for step in run.steps:
                episode.step(step.action, step.observation, error=step.error, tool=step.tool, message=step.message)
            yield episode
        finally:
            episode.discard()


def advice_for(episode: Episode | None) -> Advice:
    with failsafe("give advice"):
        if episode:
            return episode.advice()
    return Advice()
