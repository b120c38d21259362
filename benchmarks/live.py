"""What the memory adds to a model call, beside mem0. Run it on an idle machine: python benchmarks/live.py

Chats go through the `openai` wrapper. The client's own sending is replaced by a script that waits 10 ms, and that time
is taken off, so a figure is all that the wrapper does before and after. It includes any wait for background writes.
"""

import json
import shutil
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import click
import msgspec
import openai
import psutil
from openai.types.chat import ChatCompletion
from shapes import write_log
from tabulate import tabulate

from gamerdb import Memory
from gamerdb.formats.actions import call_action
from gamerdb.integrations.openai import Recorder
from gamerdb.records import ADVICE_HEADER, Trajectory

_MODEL_SECONDS = 0.01
_PADDING = 1000
_FLAT = 1.5


class Case(NamedTuple):
    name: str
    episodes: int = 1000
    chats: int = 16
    at_once: int = 1
    steps: int = 20
    timed_from: int = 2
    new_recorders: bool = False


CASES = (
    Case("Steps 2 to 20"),
    Case("Steps 901 to 1,000", chats=1, steps=1000, timed_from=901),
    Case("16 chats in turn", at_once=16),
    Case("100,000 episodes", episodes=100_000),
    Case("A new `Recorder` for each request", new_recorders=True),
)


class Measured(NamedTuple):
    first: list[float]
    """Of each chat's first request."""
    later: list[float]
    advised: float
    """The share of requests that got new advice."""
    cpu: float
    """For each request, on all threads, with first requests and this benchmark's own work."""
    written: float


class _ScriptedClient(openai.OpenAI):
    seconds = 0.0
    """Spent in the last request."""
    was_advised = False

    def post(self, path: str, *, body: Any, **options: Any) -> Any:
        began = time.perf_counter()
        time.sleep(_MODEL_SECONDS)
        call = {"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": body["wanted"]}
        reply = ChatCompletion.construct(choices=[{"message": {"role": "assistant", "tool_calls": [call]}}])
        _ScriptedClient.was_advised = ADVICE_HEADER in body["messages"][-1]["content"]
        _ScriptedClient.seconds = time.perf_counter() - began
        return reply


@click.command()
@click.option("--no-mem0", is_flag=True, help="Leave the yardstick out.")
def main(no_mem0: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        yardstick = None if no_mem0 else _alone(_time_mem0, work)
        for episodes in {case.episodes for case in CASES}:
            _alone(_fill, work, episodes)
        results = [_alone(_measure, work, case) for case in CASES]
    usual, rows = statistics.median(results[0].later), []
    for case, found in zip(CASES, results, strict=True):
        median = statistics.median(found.later)
        row = [case.name, _ms(median), _ms(statistics.mean(found.later)), f"{median / usual:.2f}x"]
        row += [_verdict(median, yardstick, is_flat=median <= _FLAT * usual), f"{found.advised:.0%}"]
        rows.append([*row, _ms(found.cpu), f"{found.written / 1000:.0f} kB"])
    for case, found in zip(CASES, results, strict=True):
        if case.chats > 1 and not case.new_recorders:
            median, name = statistics.median(found.first), f"A chat's first request, in the case “{case.name}”"
            rows.append([name, _ms(median), _ms(statistics.mean(found.first)), "", _verdict(median, yardstick)])
    heads = ["Requests", "Added, median", "Mean", "Against the first row", "Met", "Advised", "CPU", "Written"]
    click.echo(tabulate(rows, heads, "github"))
    if yardstick:
        click.echo(f"\nmem0's search plus add: {_ms(yardstick)}. The target is half, and {_FLAT}x the first row.")


def _measure(work: Path, case: Case) -> Measured:
    db = Path(tempfile.mkdtemp(dir=work), "memory.gamerdb")
    shutil.copy(work / f"{case.episodes}.gamerdb", db)
    runs = list(islice(_runs(work, case.episodes), case.chats + 1))
    client, recorder = _ScriptedClient(api_key="never-used"), Recorder(db)
    wrapped = recorder.wrap(client)

    def wrap() -> openai.OpenAI:
        return Recorder(db).wrap(client) if case.new_recorders else wrapped

    list(_chat(wrap, runs.pop(), 3))  # A process's imports and its learning of the scope belong to no request.
    process, times, advised = psutil.Process(), [], []
    cpu, written = time.process_time(), process.io_counters().write_chars
    for start in range(0, case.chats, case.at_once):
        chats = [_chat(wrap, run, case.steps) for run in runs[start : start + case.at_once]]
        for step in range(1, case.steps + 1):
            for chat in chats:
                times.append((step, next(chat)))
                advised.append(_ScriptedClient.was_advised)
    with Memory(db) as memory:
        cpu, written = time.process_time() - cpu, process.io_counters().write_chars - written
        (stored,) = memory.sql("SELECT count(*) AS chats, sum(steps) AS steps FROM episodes WHERE source = 'live'")
    if stored != {"chats": case.chats + 1, "steps": len(times) + 3} or not any(advised):
        raise RuntimeError(f"{case.name}: {len(times)} requests, {sum(advised)} advised, and stored {stored}")
    first, later = [each for step, each in times if step == 1], [s for step, s in times if step >= case.timed_from]
    return Measured(first, later, statistics.mean(advised), cpu / len(times), written / len(times))


def _chat(wrap: Callable[[], openai.OpenAI], run: Trajectory, steps: int) -> Iterator[float]:
    """The seconds added to each request of a chat that does what a run did, again and again."""
    history: list[dict[str, Any]] = [{"role": "user", "content": run.goal}]
    for step in islice(cycle(run.steps), steps):
        arguments = json.dumps({"target": step.action.split('"')[1]})
        # The SDK hands on a copy of each message.
        body = {"messages": list(map(dict, history)), "wanted": {"name": step.tool, "arguments": arguments}}
        began = time.perf_counter()
        reply = wrap().post("/chat/completions", body=body, cast_to=ChatCompletion)
        added = time.perf_counter() - began - _ScriptedClient.seconds
        message = reply.choices[0].message
        result = f"{step.observation}\n{' '.join(uuid.uuid4().hex[:9] for _ in range(_PADDING // 10))}"
        history += [message.to_dict(), {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": result}]
        yield added


def _fill(work: Path, episodes: int) -> None:
    write_log(work / f"{episodes}.jsonl", "small-tasks", episodes * 10)
    with Memory(work / f"{episodes}.gamerdb") as memory:
        memory.ingest(_runs(work, episodes))


def _runs(work: Path, episodes: int) -> Iterator[Trajectory]:
    """As a chat would give them: the goal is the task, and actions are calls."""
    replace = msgspec.structs.replace
    with (work / f"{episodes}.jsonl").open("rb") as log:
        for run in map(msgspec.json.Decoder(Trajectory).decode, log):
            calls = (call_action(step.tool, {"target": step.action.split()[1]}) for step in run.steps)
            steps = tuple(replace(step, action=call, reward=None) for step, call in zip(run.steps, calls, strict=True))
            yield replace(run, task=run.goal, steps=steps)


def _time_mem0(work: Path) -> float:
    from baselines import time_mem0

    return sum(time_mem0(work).values())


def _alone(stage: Callable[..., Any], *arguments: object) -> Any:
    click.echo(f"{stage.__name__.strip('_')} {' '.join(map(str, arguments[1:]))}", err=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
        return fresh_process.submit(stage, *arguments).result()


def _verdict(seconds: float, yardstick: float | None, *, is_flat: bool = True) -> str:
    if yardstick is None:
        return ""
    return "yes" if is_flat and seconds <= yardstick / 2 else "no"


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms"


if __name__ == "__main__":
    main()
