"""Suites of tasks: the paper's four, each imported on use, or a user's `module:factory`."""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Protocol, cast

from gamerdb.errors import InputError, NotFoundError
from gamerdb.scaling.checks import blamed_on, close, reset
from gamerdb.scaling.factories import call_factory
from gamerdb.scaling.protocols import Environment
from gamerdb.text import nearest

SUITES = ("pddl", "alfworld", "scienceworld", "toolquery")


class Suite(Protocol):
    """Named tasks. Without `data`, they are those that come with gamerdb.

    A suite may also have `notice(data) -> str | None`: a sentence that results must carry. And
    `goal(task, data) -> str` tells which tasks have one goal, where the goals' words do not.
    """

    def tasks(self, data: Path | None) -> list[str]: ...

    def load(self, task: str, data: Path | None) -> Environment: ...


def find_suite(name: str) -> Suite:
    if name in SUITES:
        return cast(Suite, importlib.import_module(f"{__name__}.{name}"))
    if ":" in name:
        return _FactorySuite(name)
    raise InputError(f"There is no suite {name!r}. Choose from {', '.join(SUITES)}, or give module:factory.")


@contextmanager
def open_task(suite: str, task: str, data: Path | None) -> Iterator[Environment]:
    environment = find_suite(suite).load(task, data)
    try:
        yield environment
    finally:
        close(environment)


def goals_of(suite: str, data: Path | None) -> dict[str, str]:
    """For each task of a suite, in order."""
    found, goals = find_suite(suite), {}
    for task in found.tasks(data):
        if hasattr(found, "goal"):
            goals[task] = found.goal(task, data)
        else:
            with open_task(suite, task, data) as environment:
                goals[task] = " ".join(reset(environment).goal.lower().split())
    return goals


def select_tasks(names: list[str], selection: str | None, goals: Mapping[str, str] | None = None) -> list[str]:
    """All tasks; `20` spread evenly; the `even` or `odd` half; `odd:20`; or names and patterns between commas.

    With the tasks' `goals`, the halves are those of the goals.
    """
    half, _, count = (selection or "").partition(":")
    if selection is None:
        chosen = names
    elif selection in names:
        chosen = [selection]
    elif half in ("even", "odd") and (not count or count.isdecimal()):
        groups = [goals[name] for name in names] if goals else names
        kept = set(list(dict.fromkeys(groups))[half == "odd" :: 2])
        chosen = _spread(
            [name for name, group in zip(names, groups, strict=True) if group in kept], int(count or len(names))
        )
    elif selection.isdecimal():
        chosen = _spread(names, int(selection))
    else:
        matched = {name for pattern in selection.split(",") for name in _matching(names, pattern.strip())}
        chosen = [name for name in names if name in matched]
    if not chosen:
        raise NotFoundError(f"That selects none of the suite's {len(names)} tasks.")
    return chosen


def _spread(names: list[str], count: int) -> list[str]:
    count = min(count, len(names))
    return [names[index * len(names) // count] for index in range(count)]


def _matching(names: list[str], pattern: str) -> list[str]:
    matches = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
    if not matches:
        raise NotFoundError(f"No task matches {pattern!r}. Try {', '.join(nearest(pattern, names) or names[:3])}.")
    return matches


@dataclass(frozen=True)
class _FactorySuite:
    """The factory returns one environment, or several in a fixed order."""

    spec: str

    def tasks(self, data: Path | None) -> list[str]:
        if data is not None:
            raise InputError(f"{self.spec} makes its own tasks, so it takes no data folder.")
        return _task_names(self.spec)

    def load(self, task: str, data: Path | None) -> Environment:
        names = _task_names(self.spec)
        for name, environment in zip(names, _environments(self.spec), strict=False):
            if name == task:
                if reset(environment).task == task:
                    return environment
                break
            close(environment)
        raise NotFoundError(f"{self.spec} no longer makes the task {task!r}. It must make the same tasks each time.")


@cache
def _task_names(spec: str) -> list[str]:
    """Kept, because a reset can be slow, and each task would otherwise reset all those before it."""
    names = []
    for environment in _environments(spec):
        names.append(reset(environment).task)
        close(environment)
    if len(set(names)) < len(names) or not all(map(str.strip, names)):
        raise InputError(f"Each environment of {spec} must have a task name of its own.")
    return names


def _environments(spec: str) -> Iterator[Environment]:
    made = call_factory(spec)
    with blamed_on(spec, InputError):
        for environment in made if isinstance(made, Iterable) and not hasattr(made, "step") else [made]:
            if not (hasattr(environment, "reset") and hasattr(environment, "step")):
                raise InputError(f"{spec} must return environments, which have reset() and step(action).")
            yield environment
