"""`gamerdb init` and the cold hook. Run it on an idle machine: python benchmarks/coding.py RUNS

RUNS is a folder of logs of real coding runs in any format. Their steps are written out as sessions of Claude Code, in
a temporary home folder.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator
from itertools import chain, cycle, islice
from pathlib import Path

import click
from tabulate import tabulate
from timing import run_python, typical

from gamerdb import Step, Trajectory
from gamerdb.formats import read_logs

# Sizes in a transcript of Claude Code 2.1: its lines about the session, and about each request.
_OPENING_BYTES, _REQUEST_BYTES = 140_000, 2_500
_LENGTHS = (10, 100, 1000, 10_000)
_REPEATS = 7


class Home:
    def __init__(self, folder: Path) -> None:
        self.project = folder / "project"
        (self.project / ".git").mkdir(parents=True)
        self.sessions = folder / ".claude" / "projects" / "project"
        self.sessions.mkdir(parents=True)
        # Nothing else is passed on, so no variable leads to the user's own sessions.
        kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        self._environment = kept | {"HOME": str(folder)}

    def timed(self, *arguments: str, stdin: str = "") -> tuple[float, float, str]:
        """Seconds on the clock and of CPU, and the output."""
        began, used = time.perf_counter(), _cpu_of_children()
        command = [sys.executable, "-m", "gamerdb", *arguments]
        done = subprocess.run(
            command, input=stdin, cwd=self.project, env=self._environment, capture_output=True, text=True
        )
        if done.returncode or done.stderr:
            raise click.ClickException(done.stderr)
        return time.perf_counter() - began, _cpu_of_children() - used, done.stdout


class Transcript:
    def __init__(self, home: Home, goal: str) -> None:
        self._home, self._id, self._last = home, str(uuid.uuid4()), None
        self.path = home.sessions / f"{self._id}.jsonl"
        self._write([("user", {"message": {"content": goal}}), ("attachment", {"text": "x" * _OPENING_BYTES})])

    def add(self, steps: Iterable[Step]) -> None:
        self._write(chain.from_iterable(map(_records, steps)))

    def event(self, name: str) -> tuple[float, float, str]:
        event = {"hook_event_name": name, "session_id": self._id, "transcript_path": str(self.path)}
        call = {"tool_name": "Bash", "tool_input": {"command": "python -m pytest"}}
        return self._home.timed("hook", "--guard", stdin=json.dumps(event | call))

    def _write(self, records: Iterable[tuple[str, dict[str, object]]]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            for kind, fields in records:
                parent, self._last = self._last, str(uuid.uuid4())
                place = {"parentUuid": parent, "uuid": self._last, "isSidechain": False, "sessionId": self._id}
                print(json.dumps(place | {"type": kind, "cwd": str(self._home.project)} | fields), file=file)


def _records(step: Step) -> Iterator[tuple[str, dict[str, object]]]:
    name, seen = f"toolu_{uuid.uuid4().hex}", step.observation or ""
    use = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": step.action}}
    result = {"type": "tool_result", "tool_use_id": name, "content": seen, "is_error": step.error}
    yield "api-request", {"text": "x" * _REQUEST_BYTES}
    yield "assistant", {"message": {"role": "assistant", "content": [use]}}
    yield "user", {"message": {"role": "user", "content": [result]}, "toolUseResult": {"stdout": seen}}


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _time_hook(home: Home, runs: list[Trajectory], length: int) -> dict[str, object]:
    """The session grows by a step between events. The first event of each kind, which catches up, is shown apart."""
    steps = cycle([step for run in runs for step in run.steps])
    transcript = Transcript(home, f"A session of {length} steps")
    transcript.add(islice(steps, length))
    row: dict[str, object] = {"steps": length, "MB": round(transcript.path.stat().st_size / 1e6, 1)}
    row["first event"] = _shown([transcript.event("PostToolBatch")])
    for name in ("PostToolBatch", "PreToolUse", "Stop"):
        times = []
        for _ in range(_REPEATS):
            transcript.add(islice(steps, 1))
            times.append(transcript.event(name))
        row[name] = _shown(times)
    row["SessionEnd"] = _shown([transcript.event("SessionEnd")])
    home.timed("forget", "--task", f"A session of {length} steps", "--yes")
    home.timed("lessons")
    return row


def _shown(times: list[tuple[float, float, str]]) -> str:
    clock, cpu = (statistics.median(each[place] for each in times) for place in (0, 1))
    return f"{clock:.2f} s ({cpu:.2f})"


@click.command(help=__doc__)
@click.argument("logs", metavar="RUNS", nargs=-1, required=True)
@click.option("--sessions", default=250, show_default=True)
@click.option("--runs-each", default=3, show_default=True, help="The runs that make up one session.")
def main(logs: tuple[str, ...], sessions: int, runs_each: int) -> None:
    runs = [run for log in read_logs(logs) for run in log.episodes]
    with tempfile.TemporaryDirectory() as folder:
        home, supply, steps = Home(Path(folder).resolve()), cycle(runs), 0
        for number in range(sessions):
            own = list(islice(supply, runs_each))
            steps += sum(len(run.steps) for run in own)
            Transcript(home, f"{number}: {own[0].goal}").add(step for run in own for step in run.steps)
        size = sum(path.stat().st_size for path in home.sessions.iterdir())
        first = home.timed("init", "--yes")
        click.echo(f"{first[2]}\n{sessions} sessions, {steps:,} steps, {size / 1e6:.0f} MB. CPU time is in brackets.")
        click.echo(f"init: {_shown([first])}, and again: {_shown([home.timed('init', '--yes')])}\n")
        click.echo(tabulate([_time_hook(home, runs, length) for length in _LENGTHS], "keys", "github"))
    click.echo(f"\nThe bare imports: {typical(run_python, '-c', 'import duckdb, kuzu, numpy, click'):.2f} s")


if __name__ == "__main__":
    main()
