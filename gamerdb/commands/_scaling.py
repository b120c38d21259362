"""The options that `run` and `bench` share."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from gamerdb.commands._options import assignments
from gamerdb.scaling.plan import Plan
from gamerdb.scaling.policies import PolicySpec
from gamerdb.scaling.schedule import Workers
from gamerdb.scaling.settings import Settings


def _request_options(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    return tuple((name, json.dumps(value)) for name, value in assignments(context, option, values).items())


_SETTINGS, _POLICY = Settings(), PolicySpec()
_POSITIVE = click.IntRange(min=1)
_OPTIONS = (
    click.option(
        "--data",
        type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
        help="A folder that holds a folder for each suite. Without it, the tasks that come with gamerdb.",
    ),
    click.option(
        "--tasks",
        "--task",
        "selection",
        metavar="WHICH",
        help="Names or patterns between commas; a number, spread evenly; even; odd; or odd:20.  [default: all]",
    ),
    click.option(
        "--policy", default=_POLICY.name, help="scripted, openai:MODEL, transformers:MODEL or module:factory."
    ),
    click.option("-n", type=_POSITIVE, default=_SETTINGS.n, help="The most attempts at a task."),
    click.option("--steps", type=_POSITIVE, default=_SETTINGS.steps, help="The most steps in an attempt."),
    click.option(
        "--follow", type=click.FloatRange(0, 1), default=_POLICY.follow, help="How often `scripted` heeds advice."
    ),
    click.option("--choose", is_flag=True, help="Let the model choose among the valid actions."),
    click.option("--off-menu", multiple=True, metavar="ACTION", help="Do not offer this valid action."),
    click.option("--temperature", default=_POLICY.temperature, help="The model's sampling temperature."),
    click.option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint."),
    click.option(
        "--option",
        "options",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_request_options,
        help="Add this to every request to an endpoint. NAME=null leaves one out, such as seed.",
    ),
    click.option("--penalty", default=0.0, help="Take this off the log-probability of an action warned against."),
    click.option("--redraws", default=0, help="Call the model again, up to this often, when it picks such an action."),
    click.option("--jobs", "-j", type=_POSITIVE, help="How many tasks at a time.  [default: 1, or Ray's CPUs]"),
    click.option("--ray", metavar="ADDRESS", help="Spread the tasks over this Ray cluster."),
)


def scaling_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them on as a plan, settings and workers."""

    @wraps(function)
    def bundled(suite: str, data: Path | None, selection: str | None, policy: str, **options: Any) -> None:
        def take(kind: type) -> dict[str, Any]:
            return {field.name: options.pop(field.name) for field in fields(kind) if field.name in options}

        plan = Plan(suite, data, selection, PolicySpec(policy, **take(PolicySpec)))
        function(plan, Settings(**take(Settings)), Workers(**take(Workers)), **options)

    command: Callable[..., None] = bundled
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def results_only() -> redirect_stdout[Any]:
    """Send what an environment or a policy prints to stderr, so that stdout holds only results."""
    return redirect_stdout(sys.stderr)


@contextmanager
def task_counter(total: int) -> Iterator[Callable[[], object]]:
    from tqdm import tqdm

    with tqdm(total=total, unit="task", delay=1, leave=False, disable=None) as bar:
        yield bar.update
