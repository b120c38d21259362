"""The native log, and any other record that holds an episode with a list of steps."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from types import GenericAlias
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from gamerdb.errors import LogError
from gamerdb.formats.actions import call_step, result_text
from gamerdb.formats.fields import error_flag, first, flag, listed_keys, name_of, number, pick, success_in
from gamerdb.formats.labels import EARLIEST_TIME, read_count, read_tags, read_time
from gamerdb.formats.log import Format, Json, Log
from gamerdb.records import ADVICE_HEADER, Provenance, Step, Trajectory, Verdict
from gamerdb.text import as_text, from_json

Part = TypeVar("Part")

_from_line = msgspec.json.Decoder(Trajectory).decode
_from_msgpack = msgspec.msgpack.Decoder(Trajectory).decode
_FIELD_NAME = re.compile(r"[a-zA-Z]\w*", re.ASCII)
_OF_EPISODES_ONLY = {"scope", "project", "time", "tags", "model", "input_tokens", "output_tokens"}
_action = attrgetter("action")


def read_step(fields: Json) -> Step:
    """A step from values under our field names. Its action is a text, a call, or a tool with arguments."""
    action, tool, arguments = fields.get("action"), name_of(fields.get("tool")), fields.get("arguments")
    observation = result_text(fields.get("observation"))
    error, valid = error_flag(fields.get("error")), flag(fields.get("valid"), "valid")
    error = error if valid is None else error or not valid
    call = action if isinstance(action, dict) else {}
    if called := name_of(first(call, "name", "tool", "function")):
        action, tool, arguments = None, called, first(call, "arguments", "args", "kwargs", "input", "parameters")
    action = name_of(action)
    if (tool and not action) or (action and arguments is not None and action.isidentifier()):
        step = call_step(action or tool or "", arguments, observation, error)
        action, tool, error = step.action, step.tool, step.error
    if not action:
        raise LogError("a step's action is missing or empty")
    reward, progress = number(fields.get("reward"), "reward"), number(fields.get("progress"), "progress")
    return Step(action, tool, observation, reward, progress, bool(error), as_text(fields.get("message")))


def read_head(fields: Json) -> Trajectory:
    """An episode's names and outcome, from values under our field names."""
    task, domain = name_of(fields.get("task")), fields.get("domain")
    if task and task.isdecimal() and isinstance(domain, str) and name_of(domain):
        task = f"{name_of(domain)}/{task}"
    return Trajectory(
        task=task or "",
        id=name_of(fields.get("id")),
        goal=result_text(fields.get("goal")),
        success=success_in(fields),
        score=number(first(fields, "score", "reward"), "score"),
        truncated=bool(flag(fields.get("truncated"), "truncated")),
        judged=number(fields.get("judged"), "judged"),
        scope=_name(fields.get("scope")),
        project=_name(fields.get("project")),
        time=read_time(fields.get("time")),
        tags=read_tags(fields),
        input_tokens=read_count(fields.get("input_tokens")),
        output_tokens=read_count(fields.get("output_tokens")),
    )


def note_unread_time(fields: Json, head: Trajectory, log: Log) -> None:
    if head.time is None and fields.get("time") is not None:
        log.note("a time that is neither ISO 8601 nor Unix time was passed over. Choose another with --map time=COLUMN")


def _name(value: object) -> str | None:
    return None if isinstance(value, dict | list) else name_of(value)


def checked(episode: Trajectory) -> Trajectory:
    """An episode that any code built, made sure to be of the declared types and fit to store."""
    try:
        packed = msgspec.msgpack.encode(episode)
        episode = _from_msgpack(packed)
        if _has_actions(episode) and ADVICE_HEADER.encode() not in packed:
            return episode
    except (msgspec.MsgspecError, TypeError, ValueError, OverflowError):
        pass
    steps = [msgspec.structs.asdict(step) if isinstance(step, Step) else step for step in episode.steps]
    read = read_episode(msgspec.structs.asdict(episode) | {"steps": steps})
    return replace(read, time=read_time(episode.time, earliest=0))


def _has_actions(episode: Trajectory) -> bool:
    return all(map(str.strip, map(_action, episode.steps)))


def read_episode(record: Json, mapping: Mapping[str, str] | None = None) -> Trajectory:
    fields = pick(record, mapping)
    steps = from_json(fields.get("steps"))
    if not isinstance(steps, list | tuple | None):
        raise LogError("steps must be a list")
    parts = [pick(step, mapping) if isinstance(step, dict) else {"action": step} for step in steps or ()]
    read = tuple(read_step({"valid": part.get("success")} | part) for part in parts)
    if any(isinstance(step, dict) and step.get("id") for step in steps or ()):
        ids = (step.get("id") if isinstance(step, dict) else None for step in steps or ())
        read = tuple(
            replace(step, id=as_text(name)) if isinstance(name, str) else step
            for step, name in zip(read, ids, strict=True)
        )
    head = read_head({"goal": fields.get("state")} | fields)
    # Of the other names for an observation, "result" and "output" would here mean the episode's last word.
    opening = first(record, "observation", "Observation", "initial_observation")
    episode = replace(head, steps=read, observation=result_text(opening))
    if exported := _part(record, "exported", Provenance):
        episode = replace(episode, exported=exported, time=read_time(fields.get("time"), earliest=0))
    return episode if episode.judged is None else replace(episode, logged=_part(record, "logged", Verdict))


def _part(record: Json, key: str, kind: type[Part]) -> Part | None:
    """What only an export writes. Under the same key, another log may have anything."""
    if not isinstance(part := record.get(key), dict):
        return None
    try:
        return msgspec.convert({name: value for name, value in part.items() if value is not None}, kind)
    except msgspec.ValidationError:
        return None


def _recognises(record: Json) -> bool:
    fields = pick(record)
    steps = from_json(fields.get("steps"))
    named = "task" in fields or "goal" in fields
    if not isinstance(steps, list | tuple) or not steps:
        return named and (steps in ([], ()) or record.keys() <= set(Trajectory.__struct_fields__))
    if isinstance(steps[0], dict):
        return "action" in pick(steps[0]) or (named and "role" not in steps[0] and "from" not in steps[0])
    return named and "action" not in fields  # A step's row may list the actions that were open to it.


def _read(record: Json, log: Log) -> Iterator[Trajectory]:
    if "steps" not in pick(record, log.options.mapping) and not _recognises(record):
        raise LogError(f"the record has no steps. Its keys are: {listed_keys(record)}")
    episode = read_episode(record, log.options.mapping)
    if episode.time is None:
        note_unread_time(pick(record, log.options.mapping), episode, log)
    if log.shortcut is None and log.format == "native" and not (log.options.mapping or log.options.task):
        steps = record.get("steps")
        keys = {key for step in steps if isinstance(step, dict) for key in step} if isinstance(steps, list) else set()
        log.shortcut = partial(_quickly, _key_check(set(record), keys))
    yield episode


def _key_check(episode_keys: set[str], step_keys: set[str]) -> Callable[[str], object]:
    """Refuses a line with a key that could be another name for a field: any but ours and the idle ones given."""

    def shape(ours: tuple[str, ...], seen: set[str], unread: set[str], **types: Any) -> Any:
        idle = {key for key in seen if _FIELD_NAME.fullmatch(str(key)) and pick({key: ""}).keys() <= unread}
        fields = [(key, types.get(key, msgspec.Raw), None) for key in {*ours, *idle} - {"initial_observation"}]
        return msgspec.defstruct("Keys", fields, forbid_unknown_fields=True, gc=False)

    steps = GenericAlias(list, shape(Step.__struct_fields__, step_keys, {"step", "done", *_OF_EPISODES_ONLY}))
    return msgspec.json.Decoder(shape(Trajectory.__struct_fields__, episode_keys, {"step", "done"}, steps=steps)).decode


def _quickly(check_keys: Callable[[str], object], line: str) -> Trajectory | None:
    try:
        check_keys(line)
        episode = _from_line(line)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None
    if episode.time is not None and episode.time < EARLIEST_TIME:
        return None
    named = name_of(episode.task or episode.goal)
    return episode if named and episode.steps and _has_actions(episode) and ADVICE_HEADER not in line else None


NATIVE = Format("native", _recognises, _read)
