"""A question to answer by calling Python functions, scored as AgentBoard scores Tool-Query."""

import inspect
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec

from gamerdb.errors import InputError
from gamerdb.formats.actions import call_action
from gamerdb.formats.calls import parse_call
from gamerdb.scaling.protocols import Feedback, Start
from gamerdb.text import as_text

FINISH = "finish"

_INSTRUCTIONS = f"Look up what you need with the tools. Then call {FINISH} with the answer alone."


class Tool:
    """A function, described by its docstring, whose arguments are checked against its annotations."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.name = getattr(function, "__name__", repr(function))
        if not callable(function) or inspect.iscoroutinefunction(function):
            raise InputError(f"The tool {self.name} must be a function, and not an async one.")
        self._function = function
        try:
            self._arguments = _arguments_type(function)
            parameters = msgspec.json.schema(self._arguments)
        except (TypeError, ValueError, NameError) as error:
            raise InputError(f"The parameters of the tool {self.name} cannot be given as JSON: {error}") from error
        parameters = parameters["$defs"].pop(self._arguments.__name__) | parameters
        del parameters["$ref"], parameters["title"]
        self.parameters = self._arguments.__struct_fields__
        example = dict.fromkeys(self.parameters, "x")
        if parse_call(call_action(self.name, example)) != (self.name, example):
            raise InputError(f"A call to {self.name} would be recorded without some of its arguments. Rename it.")
        described = {"name": self.name, "description": inspect.getdoc(function) or ""}
        used = {key: value for key, value in parameters.items() if value or key != "$defs"}
        self.schema = {"type": "function", "function": described | {"parameters": used}}

    def call(self, arguments: dict[str, Any]) -> object:
        checked = msgspec.convert(arguments, self._arguments, strict=False)
        return self._function(**{name: getattr(checked, name) for name in arguments})


class ToolQuery:
    """Progress is the share of gold values that some call returned, and success is finishing with all of them.

    The gold values are the `answer`, which must be given to `finish`, and the results in `evidence`.
    """

    def __init__(
        self,
        task: str,
        question: str,
        tools: Iterable[Callable[..., object]],
        answer: object,
        evidence: Sequence[object] = (),
    ) -> None:
        made = [*map(Tool, tools), Tool(finish)]
        self._tools = {tool.name: tool for tool in made}
        if len(self._tools) < len(made):
            raise InputError(f"The tools of {task} need different names, and none may be called {FINISH}.")
        self._start = Start(task, question, instructions=_INSTRUCTIONS, tools=[tool.schema for tool in made])
        self._answer = _comparable(answer)
        self._evidence = [_comparable(value) for value in evidence]
        self.reset()

    def reset(self) -> Start:
        self._results: list[object] = []
        return self._start

    def step(self, action: str) -> Feedback:
        name, arguments = parse_call(action) or ("", {})
        if name not in self._tools:
            forms = (f"{tool.name}({', '.join(f'{p}=...' for p in tool.parameters)})" for tool in self._tools.values())
            return self._failure(action, f"write one of these calls, with JSON values: {', '.join(forms)}")
        action = call_action(name, arguments)
        try:
            result = self._tools[name].call(arguments)
        except Exception as error:  # A tool's refusal is the action's failure, and the agent may try again.
            return self._failure(action, f"{type(error).__name__}: {error}")
        observation = "null" if result is None else as_text(result) or ""
        if name != FINISH:
            self._results.append(_comparable(result))
            return Feedback(observation, self._progress(), action=action)
        progress = self._progress(answered=_comparable(result) == self._answer)
        return Feedback(observation, progress, success=progress == 1, done=progress < 1, action=action)

    def _failure(self, action: str, cause: str) -> Feedback:
        return Feedback(f"Error: {cause}", self._progress(), error=True, action=action)

    def _progress(self, answered: bool = False) -> float:
        return (answered + sum(value in self._results for value in self._evidence)) / (len(self._evidence) + 1)


def finish(answer: Any) -> Any:
    """Give the final answer, which ends the task."""
    return answer


def _arguments_type(function: Callable[..., object]) -> type[msgspec.Struct]:
    fields: list[Any] = []
    for parameter in inspect.signature(function, eval_str=True).parameters.values():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"{parameter.name} cannot be given by name.")
        kind = Any if parameter.annotation is parameter.empty else parameter.annotation
        default = () if parameter.default is parameter.empty else (msgspec.field(default_factory=type(None)),)
        fields.append((parameter.name, kind, *default))
    return msgspec.defstruct("ToolArguments", fields, kw_only=True, forbid_unknown_fields=True)


def _comparable(value: object) -> object:
    """The value as JSON has it, so that 3, 3.0 and "3" are the same answer, as are a tuple and a list."""
    text = as_text(value) or ""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text.strip()
