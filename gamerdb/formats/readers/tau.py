"""tau-bench and tau2-bench. Their tasks hold the answer key and the simulated user's brief, which are never read."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from gamerdb.formats.chat import read_chat
from gamerdb.formats.facts import with_facts
from gamerdb.formats.fields import dig, digest, name_of, verdict
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.outcomes import beside
from gamerdb.records import Trajectory

_POLICY_TITLE = re.compile(r"\W*(\w+) agent policy", re.IGNORECASE)
_LIMITS = ("max_steps", "too_many_errors", "timeout", "context_window_exceeded")


def _task(run: Json) -> str | None:
    """Ids restart in each domain, which only the policy names, and in each of retail's splits."""
    if not run["traj"]:
        return None
    policy = run["traj"][0].get("content") if run["traj"][0].get("role") == "system" else None
    brief = dig(run, "info", "task") or {}
    title = _POLICY_TITLE.match(policy or "")
    domain = title[1].lower() if title else digest(policy or brief.get("instruction"))
    customer = brief.get("user_id") if domain != "airline" else None
    return "/".join(filter(None, [domain, name_of(run["task_id"]), name_of(customer)]))


def _read_tau(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    runs = []
    for record in records:
        with log.reading(record):
            run = record.value
            chat = replace(read_chat(run["traj"], log=log), task=_task(run) or "", **verdict(run.get("reward")))
            runs.append((name_of(run["task_id"]), name_of(run.get("trial")) or "0", chat))
    # A run that crashed has no messages, so its task is that of another trial.
    tasks = {task_id: chat.task for task_id, _, chat in runs if chat.task}
    domain = next(iter(tasks.values()), "tau-bench").partition("/")[0]
    for task_id, trial, chat in runs:
        task = chat.task or tasks.get(task_id, f"{domain}/{task_id}")
        yield replace(chat, task=task, id=f"{task}#{trial}")


def _spoken(ticks: list[Json]) -> list[Json]:
    """A voice run's messages. Its speech comes in pieces, and both sides may speak in one tick."""
    messages: list[Json] = []
    speaking: dict[str, Json] = {}
    for tick in ticks:
        for role, chunk in (("user", tick.get("user_chunk")), ("assistant", tick.get("agent_chunk"))):
            if not (words := dig(chunk, "content")):
                speaking.pop(role, None)
            elif role in speaking:
                speaking[role]["content"] += words
            elif messages and messages[-1]["role"] == role and "content" in messages[-1]:  # It only paused.
                speaking[role] = messages[-1]
                speaking[role]["content"] += words
            else:
                messages.append(speaking.setdefault(role, {"role": role, "content": words}))
        if calls := tick.get("agent_tool_calls") or dig(tick, "agent_chunk", "tool_calls"):
            messages.append({"role": "assistant", "tool_calls": calls})
        messages += tick.get("agent_tool_results") or ()
    return messages


def _read_tau2(results: Json, log: Log) -> list[Trajectory]:
    apart = log.path and log.path.absolute().parent.name == "simulations" and "simulations" not in results
    run = beside(log, log.path.absolute().parents[1] / "results.json") if log.path and apart else results
    domain = name_of(dig(run, "info", "environment_info", "domain_name"))

    def read(simulation: Json) -> Trajectory:
        messages = simulation.get("messages") or _spoken(simulation.get("ticks") or [])
        greeted = bool(messages) and messages[0]["role"] == "assistant" and not messages[0].get("tool_calls")
        chat = read_chat(messages[greeted:], speech="talk", log=log)  # The harness writes the greeting.
        replies = [message for message in messages if message["role"] == "assistant"]
        model = dig(run, "info", "agent_info", "llm")
        chat = with_facts(chat, replies, time=simulation.get("start_time"), model=model)
        return replace(
            chat,
            task=f"{'-'.join(filter(None, ['tau2', domain]))}/{name_of(simulation['task_id'])}",
            id=name_of(simulation.get("id")),
            truncated=simulation.get("termination_reason") in _LIMITS,
            **verdict(dig(simulation, "reward_info", "reward")),
        )

    return log.each("simulation", results.get("simulations", [results]), read)


TAU = Format("tau-bench", lambda record: {"task_id", "traj"} <= record.keys(), read_all=_read_tau)
TAU2 = Format(
    "tau2-bench",
    lambda record: (
        {"simulations", "tasks"} <= record.keys()
        or ({"task_id", "reward_info"} <= record.keys() and record.keys() & {"messages", "ticks"})
    ),
    _read_tau2,
)
