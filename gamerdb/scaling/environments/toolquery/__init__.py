"""Questions answered by calling tools. The tasks here are gamerdb's own: the paper's need live services."""

from collections.abc import Sequence
from pathlib import Path

from gamerdb.errors import NotFoundError
from gamerdb.formats.actions import call_action
from gamerdb.scaling.environments.toolquery import railway
from gamerdb.scaling.environments.toolquery.environment import FINISH, ToolQuery

__all__ = ["ToolQuery", "load", "notice", "tasks"]


class RailwayQuery(ToolQuery):
    """Lists its actions, for policies that choose: calls on what the question or a result has named."""

    def valid_actions(self) -> Sequence[str]:
        return self._calls_on([*self._named_in_question(), *self._results])

    def useful_actions(self) -> Sequence[str]:
        """Those that carry on from the latest result."""
        return self._calls_on(self._results[-1:] or self._named_in_question())

    def close(self) -> None:
        """A question holds nothing that must be released."""

    def _named_in_question(self) -> list[object]:
        return [name for names in railway.NAMES.values() for name in names if name in self._start.goal]

    def _calls_on(self, results: list[object]) -> list[str]:
        values = [value for result in results for value in (result if isinstance(result, list) else [result])]
        calls = {
            call_action(tool.name, {parameter: value})
            for tool in self._tools.values()
            for parameter in tool.parameters
            for value in values
            if (self._results if tool.name == FINISH else value in railway.NAMES[parameter])
        }
        return sorted(calls)


def tasks(data: Path | None) -> list[str]:
    return list(railway.QUESTIONS)


def load(task: str, data: Path | None) -> RailwayQuery:
    if task not in railway.QUESTIONS:
        raise NotFoundError(f"There is no Tool-Query task {task!r}.")
    question = railway.QUESTIONS[task]
    return RailwayQuery(task, question.text, railway.TOOLS, question.answer, question.evidence)


def notice(data: Path | None) -> str:
    """What results on this suite must say about themselves."""
    return "These Tool-Query tasks are gamerdb's own, not the paper's."
