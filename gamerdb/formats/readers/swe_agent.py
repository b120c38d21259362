"""SWE-agent and mini-swe-agent. That a patch was submitted is no success: the verdict lies in other files."""

from collections.abc import Iterator

from msgspec.structs import replace

from gamerdb.formats.chat import bare_step, read_chat
from gamerdb.formats.facts import with_facts
from gamerdb.formats.fields import dig, digest, first, flag, name_of
from gamerdb.formats.log import Format, Json, Log
from gamerdb.formats.outcomes import file_instance, harbor_verdict, swe_bench_verdict
from gamerdb.records import RESPOND, Step, Trajectory
from gamerdb.text import as_text, from_json, shorten

_SUBMISSIONS = ("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "MINI_SWE_AGENT_FINAL_OUTPUT")
_LIMITS = ("LimitsExceeded", "TimeExceeded", "exit_cost", "exit_context", "exit_total_execution_time")


def _finished(chat: Trajectory, instance: str | None, record: Json, log: Log) -> Trajectory:
    goal = chat.goal or ""
    task = instance or (goal and f"{shorten(goal.splitlines()[0], 60)} ({digest(goal)})")
    status = str(dig(record, "info", "exit_status") or record.get("exit_status"))
    resolved = flag(record.get("resolved", dig(record, "info", "resolved")), "resolved")
    beside = swe_bench_verdict(log, instance or file_instance(log)) or harbor_verdict(log)
    outcome = beside if resolved is None else {"success": resolved}
    return replace(chat, task=task, id=task, truncated=any(limit in status for limit in _LIMITS), **outcome)


def _step(entry: Json) -> Step:
    seen = as_text(entry.get("observation"))
    if action := name_of(entry["action"]):
        return bare_step(action.strip(), seen, shell=True)
    return Step(RESPOND, RESPOND, seen, message=as_text(first(entry, "response", "thought")) or "")


def _read_swe_agent(record: Json, log: Log) -> Iterator[Trajectory]:
    asked = [message for message in record.get("history") or () if message["role"] == "user"]
    opening = read_chat([message for message in asked if not message.get("is_demo")][:1])
    chat = Trajectory(goal=opening.goal, steps=tuple(map(_step, record["trajectory"])))
    config, stats = from_json(record.get("replay_config")), dig(record, "info", "model_stats")
    usage = {"input": dig(stats, "tokens_sent"), "output": dig(stats, "tokens_received")}
    chat = with_facts(chat, model=dig(config, "agent", "model", "name"), usage=usage)
    problem = dig(config, "problem_statement", "id")
    yield _finished(chat, name_of(record.get("instance_id") or problem), record, log)


def _read_mini(record: Json, log: Log) -> Iterator[Trajectory]:
    # With the Responses API, a whole response stands where a message would.
    turns = (turn["output"] if turn.get("object") == "response" else [turn] for turn in record["messages"])
    chat = read_chat([message for turn in turns for message in turn], speech="shell", log=log)
    responses = [dig(turn, "extra", "response") or turn for turn in record["messages"]]
    chat = with_facts(chat, responses, model=dig(record, "info", "config", "model", "model_name"))
    steps = (replace(s, tool="submit") if any(word in s.action for word in _SUBMISSIONS) else s for s in chat.steps)
    yield _finished(replace(chat, steps=tuple(steps)), name_of(record.get("instance_id")), record, log)


def _read_row(record: Json, log: Log) -> Iterator[Trajectory]:
    chat = with_facts(read_chat(from_json(record["trajectory"]), speech="fenced", log=log), [record])
    episode = _finished(chat, name_of(record["instance_id"]), record | {"resolved": record["target"]}, log)
    yield replace(episode, id=None)  # A data set has many runs of one instance.


DATA_SET = Format("swe-agent-rows", lambda record: {"instance_id", "trajectory", "target"} <= record.keys(), _read_row)
SWE_AGENT = Format(
    "swe-agent",
    lambda record: isinstance(record.get("trajectory"), list) and {"history", "info"} <= record.keys(),
    _read_swe_agent,
)
MINI_SWE_AGENT = Format(
    "mini-swe-agent",
    lambda record: (
        str(record.get("trajectory_format")).startswith("mini-swe-agent")
        or (len(record) == 1 and "'<returncode>" in str(record["messages"][3:4]))
        or ("messages" in record and dig(record, "info", "model_stats"))
    ),
    _read_mini,
)
