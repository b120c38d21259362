"""Records that hold one conversation, in any dialect: plain chat, AgentDojo, verifiers and NeMo Gym."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from gamerdb.errors import LogError
from gamerdb.formats.actions import result_text
from gamerdb.formats.chat import read_chat
from gamerdb.formats.events import Call, Said
from gamerdb.formats.facts import with_facts
from gamerdb.formats.fields import dig, digest, first, flag, name_of, number, pick, verdict
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.messages import events, is_agents, is_message
from gamerdb.formats.native import read_head
from gamerdb.formats.sessions import in_project
from gamerdb.formats.text_actions import react_steps
from gamerdb.records import Trajectory
from gamerdb.text import from_json

_CLINE_FILE = "api_conversation_history.json"
_CLINE_FOLDER = re.compile(r"^# Current (?:Working|Workspace) Directory \((.+)\) Files", re.MULTILINE)


def as_messages(value: Any) -> list[Any]:
    """A list of messages, from that, its JSON text, or a user's bare words."""
    parsed = from_json(value)
    if isinstance(parsed, list | tuple):
        return list(parsed)
    if is_message(parsed):
        return [parsed]
    return [{"role": "user", "content": value}] if value else []


def _is_chat(value: Any) -> bool:
    value = from_json(value)
    return isinstance(value, list | tuple) and any(is_message(from_json(message)) for message in value[:3])


def _fields(record: Json, mapping: Mapping[str, str] | None = None) -> Json:
    fields = pick(record, mapping)
    if fields.get("messages") is None:
        # Gemini's request, ADK's session, and the saved state of an agent or a team of AutoGen.
        members = record["agent_states"].values() if isinstance(record.get("agent_states"), dict) else ()
        places = [record.get("contents"), record.get("events"), dig(record, "llm_context", "messages")]
        places += [dig(member, "message_thread") for member in members]
        fields["messages"] = next(filter(None, places), None)
    return fields


def _recognises_chat(record: Json) -> bool:
    fields = _fields(record)
    messages = None if {"step", "action"} <= fields.keys() else fields.get("messages")  # A step may show its context.
    return _is_chat(messages) or (isinstance(messages, str) and any(seen for _, seen in react_steps(messages)))


def _run_name(messages: list[Any]) -> str:
    """From the messages up to the agent's first: it outlasts growth, and a call's id in it tells attempts apart."""
    for count, message in enumerate(messages, 1):
        if any(isinstance(each, Call) or (isinstance(each, Said) and each.role != "user") for each in events(message)):
            return digest(messages[:count])
    return digest(messages)


def _read_chat(record: Json, log: Log) -> Iterator[Trajectory]:
    fields = _fields(record, log.options.mapping)
    messages = from_json(fields.get("messages"))
    if isinstance(messages, str):
        question = messages.partition("\nThought")[0].partition("\nAction")[0].removeprefix("Question:").strip()
        messages = [*as_messages(question), {"role": "assistant", "content": messages}]
    if not isinstance(messages, list | tuple):
        raise LogError("the record has no list of messages")
    response = record["response"] if isinstance(record.get("response"), dict) else record
    replies = first(record, "choices") or first(response, "choices", "candidates") or []
    messages = [*messages, *filter(None, (first(reply, "message", "content") for reply in replies[:1]))]
    in_environment = any(isinstance(message, dict) and message.get("loss") is False for message in messages[:3])
    chat = read_chat(messages, speech="moves" if in_environment else None, log=log)
    head = read_head(fields | _agentdojo(record, fields))
    if head.success is None and (reward := number(fields.get("reward"), "reward")) is not None and 0 <= reward <= 1:
        head = replace(head, **verdict(reward))
    run = head.id or _run_name(messages)
    episode = replace(head, id=run, steps=chat.steps, goal=head.goal or chat.goal, observation=chat.observation)
    episode = with_facts(episode, [record], model=record.get("pipeline_name"))
    yield _described(with_facts(episode, [response]), messages, log)


def _agentdojo(record: Json, fields: Json) -> Json:
    """Its `utility` says whether the user's task was done. `security` tells of the attack, and is no outcome."""
    if "utility" not in record or "user_task_id" not in record:
        return {}
    task = "/".join(filter(None, map(name_of, [record.get("suite_name"), record["user_task_id"]])))
    return {"task": fields.get("task") or task, "success": fields.get("success", record["utility"])}


def _described(episode: Trajectory, messages: list[Any], log: Log) -> Trajectory:
    """The episode with what its messages tell of when, where and with which model it ran."""
    episode = with_facts(episode, [*messages[:1], *filter(is_agents, messages[1:])])
    if log.path and log.path.name.startswith(_CLINE_FILE) and messages:
        folder = _CLINE_FOLDER.search(result_text(dig(messages[0], "content")) or "")
        return in_project(episode, folder and folder[1])
    return episode


def _read_messages(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    messages = []
    for record in records:
        with log.reading(record):
            list(events(record.value))
            messages.append(record.value)
    yield _described(replace(read_chat(messages, log=log), id=_run_name(messages)), messages, log)


def _indexed_task(index: object, chat: Trajectory) -> str:
    """Every data set numbers its examples from 0, so the number alone would merge strangers."""
    return "" if index is None else f"{name_of(index)}-{digest(chat.goal, chat.observation)}"


def _read_verifiers(record: Json, log: Log) -> Iterator[Trajectory]:
    completion = from_json(record["completion"]) or []
    messages = completion if isinstance(completion, list) else [{"role": "assistant", "content": record["completion"]}]
    chat = with_facts(
        read_chat(messages, prompt=as_messages(record["prompt"]), log=log), [record], usage=record.get("token_usage")
    )
    task = _indexed_task(first(record, "example_id", "id"), chat)
    yield replace(
        chat, task=task, id=digest(record), truncated=bool(record.get("is_truncated")), **verdict(record.get("reward"))
    )


def _recognises_responses(record: Json) -> bool:
    output = dig(record, "response", "output") or record.get("output")
    return ("responses_create_params" in record and "response" in record) or ("input" in record and _has_items(output))


def _has_items(output: object) -> bool:
    return isinstance(output, list) and any(dig(item, "type") in ("message", "function_call") for item in output)


def _read_responses(record: Json, log: Log) -> Iterator[Trajectory]:
    is_game = "terminated" in record
    prompt = as_messages(dig(record, "responses_create_params", "input") or record.get("input"))
    output = dig(record, "response", "output") or record.get("output") or []
    chat = read_chat(output, prompt=prompt, speech="moves" if is_game else None, log=log)
    chat = with_facts(chat, [record.get("response") or record])
    outcome = verdict(record.get("reward"))
    if is_game:  # A game's reward is a return on any scale.
        outcome["success"] = True if dig(record, "info", "won") else flag(dig(record, "info", "success"), "success")
    task = name_of(first(record, "instance_id", "task")) or _indexed_task(record.get("_ng_task_index"), chat)
    run = name_of(dig(record, "response", "id") or record.get("id"))
    yield replace(chat, task=task, id=run, truncated=bool(record.get("truncated")), **outcome)


CHAT = Format("chat", _recognises_chat, _read_chat)
MESSAGES = Format("messages", is_message, read_all=_read_messages, is_vague=True)
VERIFIERS = Format(
    "verifiers",
    lambda record: "completion" in record and (_is_chat(record.get("prompt")) or {"prompt", "reward"} <= record.keys()),
    _read_verifiers,
)
NEMO_GYM = Format("nemo-gym", _recognises_responses, _read_responses)
