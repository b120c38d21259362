"""Timing every public operation on one log, through Python, the command line and MCP."""

import asyncio
import json
import random
import statistics
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from timing import Seconds, once, peak_gigabytes, run_python, typical

from gamerdb import Episode, Memory, Step, Trajectory

CYPHER = "MATCH (a:Action) RETURN a.name, a.q_neg ORDER BY a.q_neg LIMIT 5"
_SQL = "SELECT tool, count(*) FROM steps GROUP BY tool"
_TASKS_SAMPLED = 40
_MOST_STEPS_SAMPLED = 10


def time_ingest(log: Path, db: Path) -> Seconds:
    with Memory(db) as memory:
        ingest = once(memory.ingest, log)
        answer = once(memory.cypher, CYPHER)
        again = once(memory.ingest, log)
    sizes = {"peak GB": peak_gigabytes(), "file GB": db.stat().st_size / 1e9}
    return {"ingest": ingest, "ingest, unchanged": again, "ingest to first Cypher answer": ingest + answer, **sizes}


def time_python(log: Path, db: Path) -> Seconds:
    with Memory(db) as memory:
        runs = _sample(memory)
        return {
            "open": typical(lambda: Memory(db).close()),
            **_time_advice(db, runs, "situated"),
            **{f"paper: {name}": seconds for name, seconds in _time_advice(db, runs, "paper").items()},
            **_time_episodes(db, runs),
            "lessons": typical(memory.lessons),
            "stats": typical(memory.stats),
            "tasks": typical(memory.tasks),
            "risky": typical(memory.risky),
            "cypher": typical(memory.cypher, CYPHER),
            "sql": typical(memory.sql, _SQL),
        }


def time_commands(log: Path, db: Path) -> Seconds:
    with Memory(db) as memory:
        run = _sample(memory)[0]
    task, after = run.task, run.steps[0].action
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "transcript_path": "none", "prompt": task}

    def cold(*arguments: object, stdin: str = "") -> float:
        return typical(run_python, "-m", "gamerdb", *arguments, "--db", db, stdin=stdin)

    return {
        "importing duckdb, kuzu, numpy, click": typical(run_python, "-c", "import duckdb, kuzu, numpy, click"),
        "gamerdb advise": cold("advise", "--task", task, "--after", after),
        "gamerdb hook": cold("hook", stdin=json.dumps(event)),
        "gamerdb hook, new task": cold("hook", stdin=json.dumps(event | {"prompt": f"Please {run.goal or task}"})),
        "gamerdb stats": cold("stats"),
        "gamerdb show": cold("show", task),
        "gamerdb lessons": cold("lessons"),
        "gamerdb risky": cold("risky"),
        "gamerdb query": cold("query", CYPHER),
        "gamerdb sql": cold("sql", _SQL),
    }


def time_mcp(log: Path, db: Path) -> Seconds:
    from mcp import Client, StdioServerParameters

    with Memory(db) as memory:
        runs = _sample(memory)[:10]
    times: dict[str, list[float]] = {}

    def calls() -> Iterator[tuple[str, dict[str, Any]]]:
        yield from [("lessons", {}), ("risky_actions", {}), ("query", {"cypher": CYPHER})] * 3
        for run in runs:
            yield "start_episode", {"task": run.task}
            for step in run.steps[:_MOST_STEPS_SAMPLED]:
                yield "record_step", {"action": step.action, "observation": step.observation, "error": step.error}
            yield "finish_episode", {}
            if sum(times["MCP start_episode"]) > 5:
                break

    async def session() -> None:
        # Real logs hold conversations, which `query` reads only with their owner's leave.
        serve = ["-m", "gamerdb", "mcp", "--show-values", "--db", str(db)]
        server = StdioServerParameters(command=sys.executable, args=serve)
        async with Client(server) as client:
            for tool, arguments in calls():
                began = time.perf_counter()
                if (reply := await client.call_tool(tool, arguments)).is_error:
                    raise RuntimeError(reply.content)
                times.setdefault(f"MCP {tool}", []).append(time.perf_counter() - began)

    asyncio.run(session())
    return {name: statistics.median(each) for name, each in times.items()}


def time_recording(log: Path, db: Path) -> Seconds:
    with Memory(db) as memory:
        runs = _sample(memory)
        times = [once(record, memory, run) for run in (runs * 200)[:200]]
        return {"record": statistics.median(times), "record, mean": statistics.mean(times)}


def time_maintenance(log: Path, db: Path) -> Seconds:
    copy = db.with_name("copy.gamerdb")
    with Memory(db) as memory, Memory(db.with_name("merged.gamerdb")) as merged:
        task = _sample(memory)[0].task
        return {
            "gamerdb report": once(run_python, "-m", "gamerdb", "report", db.with_suffix(".html"), "--db", db),
            "gamerdb report again": once(run_python, "-m", "gamerdb", "report", db.with_suffix(".html"), "--db", db),
            "check": once(memory.check),
            "export": once(memory.export, copy, overwrite=True),
            "merge": once(merged.merge, copy),
            "forget a task": once(memory.forget, task=task),
        }


def time_backtest(log: Path, db: Path) -> Seconds:
    return {"gamerdb backtest": once(run_python, "-m", "gamerdb", "backtest", "--db", db)}


def record(memory: Memory, run: Trajectory) -> None:
    with memory.episode(run.task, run.goal, run.observation) as episode:
        for step in (run.steps * _MOST_STEPS_SAMPLED)[:_MOST_STEPS_SAMPLED]:
            _take(episode, step)
        episode.finish(run.success)


def _take(episode: Episode, step: Step) -> None:
    episode.step(
        step.action, step.observation, reward=step.reward, error=step.error, tool=step.tool, message=step.message
    )


def _sample(memory: Memory) -> list[Trajectory]:
    """One episode each of some tasks."""
    tasks = [row["task"] for row in memory.tasks() if row["steps"] > row["episodes"]]
    longest = "SELECT arg_max(id, (steps, key)) AS id FROM episodes WHERE task = $task"
    return [
        memory.stored_episodes(task, memory.sql(longest, {"task": task})[0]["id"])[0].trajectory
        for task in random.Random(0).sample(tasks, min(len(tasks), _TASKS_SAMPLED))
    ]


def _time_advice(db: Path, runs: list[Trajectory], method: str) -> Seconds:
    """Each task is met once, so no answer has been given before."""
    first, later, risks, checks = [], [], [], []
    with Memory(db, method) as memory:
        for run in runs:
            episode = memory.episode(run.task, run.goal, run.observation)
            first.append(once(episode.advice))
            for step in run.steps[:_MOST_STEPS_SAMPLED]:
                risks.append(once(episode.risk, step.action))
                checks.append(once(episode.check, step.action))
                _take(episode, step)
                later.append(once(episode.advice))
            episode.discard()
    return {
        "first advice in a task": statistics.median(first),
        "advice": statistics.median(later),
        "risk, mean": statistics.mean(risks),
        "check of a call, mean": statistics.mean(checks),
    }


def _time_episodes(db: Path, runs: list[Trajectory]) -> Seconds:
    """Advice over ten steps, the first included, in a process that has already met the scope."""
    with Memory(db) as memory:

        def per_step(task: str, run: Trajectory) -> float:
            began = time.perf_counter()
            episode = memory.episode(task, run.goal, run.observation, scope=run.scope)
            for step in (run.steps * _MOST_STEPS_SAMPLED)[:_MOST_STEPS_SAMPLED]:
                episode.advice()
                _take(episode, step)
            episode.discard()
            return (time.perf_counter() - began) / _MOST_STEPS_SAMPLED

        meeting = per_step(uuid.uuid4().hex, runs[0]) * _MOST_STEPS_SAMPLED
        rounds = (runs * _TASKS_SAMPLED)[:_TASKS_SAMPLED]
        return {
            "a process's first episode": meeting,
            "a step of a new task": statistics.median(per_step(uuid.uuid4().hex, run) for run in rounds),
            "a step of a task, met first": statistics.median(per_step(run.task, run) for run in runs),
            "a step of a task, met before": statistics.median(per_step(run.task, run) for run in rounds),
            "first advice, once learned": typical(memory.advise, runs[-1].task),
        }
