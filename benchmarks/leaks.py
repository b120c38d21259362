"""Count the conversations whose advice shows an id or an address that they have not been told.

python benchmarks/leaks.py LOG...
"""

import re
import tempfile
from itertools import product
from pathlib import Path

import click

from gamerdb import Memory
from gamerdb.records import Advice, Trajectory

# Nothing of gamerdb's own masking is used: an address, or a word of five signs or more with a digit in it.
_VALUE = re.compile(r"[\w.]+@[\w.]+\w|\b(?=\w*\d)\w{5,}\b")
_ARGUMENT = re.compile(r"(?:\(|, )(\w+)=")  # Its name, such as address1, is no value.
_FORM = re.compile(r"[aA9\W_]+")


@click.command()
@click.argument("logs", nargs=-1, required=True)
def leaks(logs: tuple[str, ...]) -> None:
    """The memory holds every conversation, so even the replayed one's own later values would count."""
    for task, method in product((None, "support"), ("situated", "paper")):
        with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.gamerdb"), method) as memory:
            memory.ingest(logs, task=task)
            runs = memory.episodes()
            shown = [values for run in runs if (values := _untold_values(memory, run))]
            unguarded = sum(bool(_untold_values(memory, run, same_problem=True)) for run in runs[::10])
        names = "one task name" if task else "own task names"
        print(f"{method}, {names}: {len(shown)} of {len(runs)} (with same_problem, {unguarded} of {len(runs[::10])})")
        print(*sorted(set().union(*shown))[:20], flush=True)


def _untold_values(memory: Memory, run: Trajectory, same_problem: bool = False) -> set[str]:
    episode = memory.episode(run.task, run.goal, run.observation, same_problem=same_problem)
    told, found = f"{run.goal} {run.observation}".lower(), set()
    for step in run.steps:
        text = _text_of(episode.advice())
        values = set(_VALUE.findall(text)).difference(_ARGUMENT.findall(text))
        found |= {value for value in values if value.lower() not in told and not _FORM.fullmatch(value)}
        episode.step(step.action, step.observation, error=step.error, message=step.message)
        told += f" {step.action} {step.observation} {step.message}".lower()
    episode.discard()
    return found


def _text_of(advice: Advice) -> str:
    items = (f"{item.action} {item.reason}" for item in (*advice.suggest, *advice.avoid, *advice.tried))
    lessons = (f"{lesson.text} {lesson.error} {lesson.fix}" for lesson in advice.lessons)
    return " ".join([advice.prompt, advice.proven or "", *advice.reference, *items, *lessons])


if __name__ == "__main__":
    leaks()
