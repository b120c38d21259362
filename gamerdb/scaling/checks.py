"""Calling a user's environment or policy, and saying whose fault it is when that goes wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, TypeVar

from gamerdb.errors import GamerError
from gamerdb.scaling.protocols import Environment, Feedback, ModelError, Reply, Start, TaskError
from gamerdb.text import as_text

_Answer = TypeVar("_Answer", Start, Feedback, Reply)


@contextmanager
def blamed_on(who: str, failure: type[GamerError]) -> Iterator[None]:
    try:
        yield
    except GamerError:
        raise
    except Exception as error:
        raise failure(f"{who} failed: {type(error).__name__}: {error}") from error


def reset(environment: Environment) -> Start:
    start = _answer("The environment's reset", TaskError, Start, environment.reset)
    return replace(
        start,
        task=_text(start.task),
        goal=_text(start.goal),
        observation=_text(start.observation),
        progress=_progress(start.progress),
    )


def step(environment: Environment, action: str) -> Feedback:
    feedback = _answer("The environment's step", TaskError, Feedback, environment.step, action)
    return Feedback(
        _text(feedback.observation),
        _progress(feedback.progress),
        error=bool(feedback.error),
        success=bool(feedback.success),
        done=bool(feedback.done),
        action=_text(feedback.action).strip() or action,
        tool=_text(feedback.tool) or None,
    )


def close(environment: Environment) -> None:
    if hasattr(environment, "close"):
        with blamed_on("The environment's close", TaskError):
            environment.close()


def ask(call: Callable[..., object], *arguments: object) -> Reply:
    reply = _answer("The policy", ModelError, Reply, call, *arguments)
    if not (isinstance(reply.text, str) and isinstance(reply.tokens, Integral)):
        raise ModelError(f"The policy must reply with text and a whole number of tokens, not {reply!r}.")
    return replace(reply, text=_text(reply.text).strip(), tokens=int(reply.tokens))


def _answer(
    who: str, failure: type[GamerError], kind: type[_Answer], call: Callable[..., object], *arguments: object
) -> _Answer:
    with blamed_on(who, failure):
        answer = call(*arguments)
    if not isinstance(answer, kind):
        raise failure(f"{who} must return a gamerdb.scaling.{kind.__name__}, not {type(answer).__name__}.")
    return answer


def _text(value: object) -> str:
    return as_text(value) or ""


def _progress(value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1 + 1e-9):
        raise TaskError(f"The environment's progress must be from 0 to 1, not {value!r}.")
    return min(float(value), 1.0)
