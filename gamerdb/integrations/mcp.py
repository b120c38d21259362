"""A Model Context Protocol server. The docstrings of its tools are what the model reads."""

import functools
import inspect
import os
import signal
import threading
from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from gamerdb.advice.privacy import Privacy
from gamerdb.episode import Episode
from gamerdb.errors import GamerError, InputError, import_extra
from gamerdb.formats.actions import call_step
from gamerdb.integrations.link import advice_for, failsafe
from gamerdb.memory import Memory
from gamerdb.records import Step, Trajectory
from gamerdb.store import resources
from gamerdb.text import quote

if not TYPE_CHECKING:
    import_extra("mcp", "mcp")

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

Result = dict[str, Any]

_LONGEST_ANSWER = 30_000
_ENDINGS = [ending for ending in signal.Signals if ending.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_OF_NOBODY = "tool", "risk", "tries", "errors"
_QUERY_REFUSED = (
    "This memory holds people's conversations, and a query could show their data. Use lessons or risky_actions. "
    "Its owner can allow queries with `gamerdb mcp --show-values`."
)
_ABOUT = "A memory of earlier attempts at tasks: what worked, and what went wrong."
_HOW_TO_RECORD = "Call start_episode before a task, record_step after each action, and finish_episode at the end."


class _Tools:
    def __init__(self, memory: Memory, show_values: bool) -> None:
        self._memory = memory
        self._show_values = show_values
        self._open: dict[str | None, Episode] = {}
        self._turn = threading.Lock()  # The SDK runs tools in threads.

    def start_episode(self, task: str, goal: str | None = None, observation: str | None = None) -> Result:
        """Begin an attempt, and get its episode_id and advice for the first action.

        `task` is a short name: use the same one for every attempt at the same job. `goal` says the job in full, and
        `observation` is what you see before acting.
        """
        with self._turn:
            episode = self._memory.episode(task, goal, observation, same_problem=self._show_values)
            self._open[episode.id] = episode
            return {"episode_id": episode.id, "advice": advice_for(episode).prompt}

    def record_step(
        self,
        action: str,
        arguments: dict[str, Any] | None = None,
        observation: Any = None,
        error: bool = False,
        reward: float | None = None,
        episode_id: str | None = None,
    ) -> Result:
        """Record an action that you took, and get advice for the next one.

        For a tool call, `action` is the tool's name and `arguments` its arguments. `observation` is the result,
        `error` tells whether the action failed, and `reward` is any score that it gained. `episode_id` is needed when
        several episodes are open.
        """
        step = Step(action) if arguments is None else call_step(action, arguments, None)
        with self._turn:
            episode = self._episode(episode_id)
            episode.step(step.action, observation, tool=step.tool, error=error, reward=reward)
            return {"episode_id": episode.id, "advice": advice_for(episode).prompt}

    def finish_episode(
        self, success: bool | None = None, score: float | None = None, episode_id: str | None = None
    ) -> Result:
        """End an attempt and store it. Leave `success` out unless you know whether the task was achieved."""
        with self._turn:
            episode = self._episode(episode_id)
            episode.finish(success, score=score)
            del self._open[episode.id]
            return {"episode_id": episode.id, "steps": len(episode.trajectory.steps)}

    def advise(self, task: str, after: list[str] | None = None, goal: str | None = None) -> Result:
        """Get advice for the next action of a task, after the actions taken so far. A new task needs its `goal`."""
        memory = self._memory
        if self._show_values or (goal is None and not self._keeps_secrets(memory.scope)):
            return {"advice": memory.advise(task, after or (), goal=goal).prompt}
        episode = memory.episode(task, goal, scope=memory.scope_of(task))
        try:
            for action in after or ():
                episode.step(action)
            return {"advice": episode.advice().prompt}
        finally:
            episode.discard()

    def risky_actions(
        self, task: str | None = None, by: Literal["action", "tool"] = "action", limit: int = 10
    ) -> Result:
        """List the actions or tools that most often went wrong, with the evidence, in one task or in all."""
        if not self._keeps_secrets(self._memory.scope):
            return _rows_that_fit(self._memory.risky(task, by=by, limit=limit))
        rows = self._memory.risky(task, by="tool", limit=limit)
        return _rows_that_fit([{name: row[name] for name in _OF_NOBODY} for row in rows])

    def lessons(self, tool: str | None = None) -> Result:
        """List what goes wrong here and what puts it right, for every tool or for one."""
        lessons = self._memory.lessons(tool)
        if self._keeps_secrets(self._memory.scope):
            lessons = list(map(Privacy(Trajectory(""), None).lesson, lessons))
        return _rows_that_fit(
            [{"id": each.id, "text": each.text, "tool": each.tool, "fix": each.fix} for each in lessons]
        )

    def query(self, cypher: str, parameters: dict[str, Any] | None = None) -> Result:
        """Run a read-only Cypher query on the graph of all recorded actions.

        q_pos is how promising an action is, and q_neg (zero or below) how risky. For example:
        MATCH (a:Action) RETURN a.task, a.name, a.q_neg ORDER BY a.q_neg LIMIT 5
        """
        if self._keeps_secrets(None):
            raise InputError(_QUERY_REFUSED)
        return _rows_that_fit(self._memory.cypher(cypher, parameters))

    def close(self) -> None:
        with self._turn, failsafe("store the open episodes"):
            self._memory.close()

    def _keeps_secrets(self, scope: str | None) -> bool:
        return not self._show_values and bool(self._memory.run_query("people", {"scope": scope or ""}))

    def _episode(self, episode_id: str | None) -> Episode:
        if episode_id in self._open:
            return self._open[episode_id]
        if episode_id is None and len(self._open) == 1:
            return next(iter(self._open.values()))
        if not self._open:
            raise InputError("No episode is open. Call start_episode first.")
        choices = ", ".join(f"{episode.id} (task {quote(episode.task)})" for episode in self._open.values())
        raise InputError(f"Give the episode_id of an open episode: {choices}.")


def serve(memory: Memory, *, read_only: bool = False, show_values: bool = False) -> None:
    """Serve on standard input and output until the client goes away, then store open episodes and close the memory."""
    tools = _Tools(memory, show_values)
    instructions = _ABOUT if read_only else f"{_ABOUT} {_HOW_TO_RECORD}"
    server = MCPServer("gamerdb", instructions=instructions, version=version("gamerdb"), log_level="WARNING")
    if read_only:
        _add(server, tools.advise)
    else:
        for tool in (tools.start_episode, tools.record_step, tools.finish_episode):
            _add(server, tool, reads_only=False)
    _add(server, tools.risky_actions)
    _add(server, tools.lessons)
    _add(server, tools.query, more=f"\n\nThe schema:\n{resources.read('schema/graph.cypher')}")

    def store_open_episodes() -> None:
        for ending in _ENDINGS:
            signal.signal(ending, signal.SIG_IGN)  # Clients soon follow up with a signal.
        tools.close()

    def stop(number: int, frame: object) -> None:
        store_open_episodes()
        os._exit(128 + number)  # An exception would wait for the thread that reads standard input.

    for ending in _ENDINGS:
        signal.signal(ending, stop)
    try:
        server.run()
    finally:
        store_open_episodes()


def _add(server: MCPServer[Any], tool: Callable[..., Result], *, reads_only: bool = True, more: str = "") -> None:
    @functools.wraps(tool)
    def explained(**arguments: Any) -> Result:
        try:
            return tool(**arguments)
        except GamerError as error:
            raise ToolError(str(error)) from error  # The text of any other error is kept from the model.

    hints = ToolAnnotations(read_only_hint=reads_only, destructive_hint=False, open_world_hint=False)
    server.add_tool(explained, description=f"{inspect.getdoc(tool)}{more}", annotations=hints)


def _rows_that_fit(rows: list[Result]) -> Result:
    """A long answer would fill the model's context."""
    shown: list[Result] = []
    room = _LONGEST_ANSWER
    for row in rows:
        encoded = msgspec.json.encode(row, enc_hook=str)
        room -= len(encoded)
        if room < 0:
            break
        shown.append(msgspec.json.decode(encoded))
    return {"rows": shown, "rows_left_out": len(rows) - len(shown)}
