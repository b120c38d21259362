"""The backtest on one half of a log's customers or tasks, as docs/results.md reports it. The whole log teaches.

python benchmarks/logs.py LOG... [--half odd] [--hold-out TAG]
"""

import hashlib
import re
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from tabulate import tabulate

from gamerdb import Memory, Trajectory
from gamerdb.backtest import backtest
from gamerdb.store.file import MemoryFile

_CUSTOMER = re.compile(r"\b[a-z]+_[a-z]+_\d{3,4}\b")


@click.command(help=__doc__)
@click.argument("logs", nargs=-1, required=True)
@click.option("--half", type=click.Choice(["even", "odd", "both"]), default="odd", show_default=True)
@click.option("--hold-out", metavar="TAG")
def main(logs: tuple[str, ...], half: str, hold_out: str | None) -> None:
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.gamerdb")) as memory:
        memory.ingest(logs)
        with closing(MemoryFile.open(memory.path, create=False, timeout=60)) as file:
            result = backtest(
                file, None, memory.settings, hold_out=hold_out, is_scored=lambda run: half in ("both", half_of(run))
            )
    click.echo(f"{result.episodes:,} episodes, {result.steps:,} calls\n\n{_table(result.scores)}\n")
    click.echo(_table(result.lessons))


def half_of(run: Trajectory) -> str:
    """By the first id that is spelt like a customer of tau-bench, or else by the task."""
    text = " ".join([run.goal or "", *(f"{step.action} {step.observation or ''}" for step in run.steps)])
    name = found[0] if (found := _CUSTOMER.search(text)) else run.task
    return "odd" if hashlib.md5(name.encode()).digest()[-1] % 2 else "even"


def _table(scores: Sequence[Any]) -> str:
    rows = [
        {name: 100 * value if isinstance(value, float) else value for name, value in asdict(score).items()}
        for score in scores
    ]
    return tabulate(rows, "keys", "github", floatfmt=".1f")


if __name__ == "__main__":
    main()
