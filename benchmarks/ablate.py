"""Switch off each rule of `situated` in turn, and print what that costs. The stand-in's runs resume.

python benchmarks/ablate.py suites DATA OUT
python benchmarks/ablate.py log LOG
python benchmarks/ablate.py tests
"""

import io
import json
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
import pytest

from gamerdb import Memory
from gamerdb.commands import main as gamerdb

_NEVER = 10**9
_TUNING = "gamerdb.learning.tuning"
_MODEL = "gamerdb.learning.situated"
_FOLLOWER = "gamerdb.advice.situated.SituatedFollower"
RULES: dict[str, tuple[str, object] | None] = {
    "nothing": None,
    "shortcuts": (f"{_MODEL}.shortcuts", lambda *_: []),
    "giving up a shortcut": (f"{_TUNING}.SHORTCUT_MISSES", _NEVER),
    "milestones": (f"{_MODEL}.milestones", lambda paths, _: np.zeros(len(paths.step), bool)),
    "observations as state": (f"{_MODEL}.shows_state", lambda history: np.zeros(len(history.tasks.name), bool)),
    "seeing through noise": (f"{_TUNING}.NOISY_REPEATS", _NEVER),
    "placing a final score": (f"{_TUNING}.EPISODES_TO_COMPARE", _NEVER),
    "blame for lost episodes": (f"{_TUNING}.LOSSES_TO_BLAME", _NEVER),
    "danger ahead": (f"{_TUNING}.DANGER_DISCOUNT", 0.0),
    "tried": (f"{_FOLLOWER}.fruitless", lambda _: iter(())),
    "leading back": ("gamerdb.advice.route.Route.next", lambda _: None),
    "this episode's errors": ("gamerdb.advice.recent.Recent.advance", lambda *_: None),
}
SUITES = {
    "ALFWorld": ("alfworld", "--tasks", "even:20"),
    "ALFWorld, final score only": ("alfworld", "--tasks", "even:20", "--feedback", "final"),
    "PDDL": ("pddl", "--tasks", "even"),
    "PDDL, noisy": ("pddl", "--tasks", "even", "--noisy"),
    "ScienceWorld": ("scienceworld", "--tasks", "even:20"),
}

Row = dict[str, object]


@click.group()
def ablate() -> None:
    """Each prints a row of a Markdown table for each rule."""


@ablate.command()
@click.argument("data")
@click.argument("out", type=Path)
def suites(data: str, out: Path) -> None:
    """Success at N=64 with the stand-in, on the tuning half and three seeds."""
    _print_table(partial(_successes, data, out))


@ablate.command()
@click.argument("log")
def log(log: str) -> None:
    """The backtest on a log with repeated tasks."""
    _print_table(partial(_backtest, log))


@ablate.command()
def tests() -> None:
    """Whether a test misses the rule."""
    _print_table(_test)


def _successes(data: str, out: Path, rule: str) -> Row:
    row: Row = {}
    for name, suite in SUITES.items():
        options = "--methods", "situated", "-n", "64", "--steps", "20", "--seeds", "0,1,2", "--json"
        with redirect_stdout(io.StringIO()) as printed:
            gamerdb(["bench", *suite, *options, "--data", data, "--out", str(out / rule / name)], standalone_mode=False)
        row[name] = f"{json.loads(printed.getvalue())['methods'][0]['success_at'][-1]:.0%}"
    return row


def _backtest(log: str, rule: str) -> Row:
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.gamerdb")) as memory:
        memory.ingest(log)
        score = next(each for each in memory.backtest().scores if (each.lacks, each.method) == ("episode", "situated"))
    names = "top3_hits", "errors_warned", "true_warnings", "false_warnings", "error_auc"
    return {name: f"{getattr(score, name) or 0:.1%}" for name in names}


def _test(rule: str) -> Row:
    with redirect_stdout(io.StringIO()):
        outcome = pytest.main(
            ["-x", "-k", "not real", str(Path(__file__).parents[1] / "tests/advice/test_situated.py")]
        )
    return {"tests": pytest.ExitCode(outcome).name}


def _without(rule: str, measure: Callable[[str], Row]) -> Row:
    if change := RULES[rule]:
        patch(*change).start()
    return {"Without": rule} | measure(rule)


def _print_table(measure: Callable[[str], Row]) -> None:
    # A process for each rule, so that nothing learned with it is remembered.
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for number, row in enumerate(pool.imap(partial(_without, measure=measure), RULES)):
            for cells in (row, ["---"] * len(row), row.values())[2 if number else 0 :]:
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    ablate()
