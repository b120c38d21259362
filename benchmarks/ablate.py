"""Switch off each rule of `situated` in turn, and print what that costs. The stand-in's runs resume.

python benchmarks/ablate.py suites DATA OUT
python benchmarks/ablate.py log LOG
python benchmarks/ablate.py tests
"""

import io
import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple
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
_ALF, _FINAL, _PDDL, _NOISY, _SCIENCE = "ALFWorld", "ALFWorld, final score only", "PDDL", "PDDL, noisy", "ScienceWorld"
_KNOWN = "ALFWorld, one known success"
SUITES = {
    _ALF: ("alfworld", "--tasks", "even:20"),
    _FINAL: ("alfworld", "--tasks", "even:20", "--feedback", "final"),
    _KNOWN: ("alfworld", "--tasks", "even:20", "--feedback", "final", "--learn-from", "same", "-n", "1"),
    _PDDL: ("pddl", "--tasks", "even:15"),
    _NOISY: ("pddl", "--tasks", "even:15", "--noisy"),
    _SCIENCE: ("scienceworld", "--tasks", "even:10"),
}


class Rule(NamedTuple):
    target: str | None
    off: object
    suites: tuple[str, ...]
    """Those that the rule was made for."""


RULES = {
    "nothing": Rule(None, None, tuple(SUITES)),
    "shortcuts": Rule(f"{_MODEL}.shortcuts", lambda *_: [], (_ALF, _NOISY)),
    "milestones": Rule(
        f"{_MODEL}.milestones",
        lambda paths, _: np.zeros(len(paths.step), bool),
        (_ALF, _FINAL, _KNOWN, _NOISY, _SCIENCE),
    ),
    "observations as state": Rule(
        f"{_MODEL}.shows_state", lambda history: np.zeros(len(history.tasks.name), bool), (_PDDL,)
    ),
    "seeing through noise": Rule(f"{_TUNING}.NOISY_REPEATS", _NEVER, (_NOISY,)),
    "placing a final score": Rule(f"{_TUNING}.EPISODES_TO_COMPARE", _NEVER, (_FINAL,)),
    "blame for lost episodes": Rule(f"{_TUNING}.LOSSES_TO_BLAME", _NEVER, (_FINAL,)),
    "danger ahead": Rule(f"{_TUNING}.DANGER_DISCOUNT", 0.0, (_PDDL,)),
    "tried": Rule(f"{_FOLLOWER}.fruitless", lambda _: iter(()), (_ALF, _PDDL)),
    "leading back": Rule("gamerdb.advice.route.Route.next", lambda _: None, (_ALF, _KNOWN)),
    "this episode's errors": Rule("gamerdb.advice.recent.Recent.advance", lambda *_: None, (_ALF,)),
}

Row = dict[str, object]
_rules_option = click.option("--rule", "rules", type=click.Choice(list(RULES)), multiple=True, default=list(RULES))


@click.group()
def ablate() -> None:
    """Each prints a row of a Markdown table for each rule."""


@ablate.command()
@click.argument("data")
@click.argument("out", type=Path)
@click.option("--suite", "names", type=click.Choice(list(SUITES)), multiple=True, default=list(SUITES))
@_rules_option
def suites(data: str, out: Path, names: Sequence[str], rules: Sequence[str]) -> None:
    """Success (and progress) at N=32 with the stand-in, on the tuning half and three seeds."""
    _print_table(partial(_successes, data, out, names), rules)


@ablate.command()
@click.argument("log")
@_rules_option
def log(log: str, rules: Sequence[str]) -> None:
    """The backtest on a log with repeated tasks."""
    _print_table(partial(_backtest, log), rules)


@ablate.command()
def tests() -> None:
    """Whether a test misses the rule."""
    _print_table(_test)


def _successes(data: str, out: Path, names: Sequence[str], rule: str) -> Row:
    row: Row = dict.fromkeys(names, "")
    for name in (name for name in names if name in RULES[rule].suites):
        options = "--methods", "situated", "-n", "32", "--steps", "20", "--seeds", "0,1,2", "--json"
        with redirect_stdout(io.StringIO()) as printed:
            places = "--data", data, "--out", str(out / rule / name)
            gamerdb(["bench", *options, *SUITES[name], *places], standalone_mode=False)
        (result,) = json.loads(printed.getvalue())["methods"]
        row[name] = f"{100 * result['success_at'][-1]:.0f} ({100 * result['progress_at'][-1]:.0f})"
    return row


def _backtest(log: str, rule: str) -> Row:
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.gamerdb")) as memory:
        memory.ingest(log)
        # A worker would have every rule switched on.
        with patch("gamerdb.backtest.replay.EPISODES_REPLAYED_ALONE", float("inf")):
            scores = memory.backtest().scores
        score = next(each for each in scores if (each.lacks, each.method) == ("episode", "situated"))
    names = "first_choice", "top3_hits", "errors_warned", "true_warnings", "false_warnings", "error_auc"
    return {name: f"{getattr(score, name) or 0:.1%}" for name in names}


def _test(rule: str) -> Row:
    with redirect_stdout(io.StringIO()):
        outcome = pytest.main(
            ["-x", "-k", "not real", str(Path(__file__).parents[1] / "tests/advice/test_situated.py")]
        )
    return {"tests": pytest.ExitCode(outcome).name}


def _without(rule: str, measure: Callable[[str], Row]) -> Row:
    if target := RULES[rule].target:
        patch(target, RULES[rule].off).start()
    return {"Without": rule} | measure(rule)


def _print_table(measure: Callable[[str], Row], rules: Iterable[str] = RULES) -> None:
    # A process for each rule, so that nothing learned with it is remembered.
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for number, row in enumerate(pool.imap(partial(_without, measure=measure), rules)):
            for cells in (row, ["---"] * len(row), row.values())[2 if number else 0 :]:
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    ablate()
