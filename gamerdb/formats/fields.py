"""Finding and converting the values of a record."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from xxhash import xxh3_64_hexdigest

from gamerdb.errors import LogError
from gamerdb.records import LARGEST_NUMBER
from gamerdb.text import as_text, from_json, quote, shorten

_USUAL_NAMES = {
    "id": "episode_id episode run_id run trajectory_id traj_id session_id trace_id conversation_id thread_id id",
    "task": "task task_id task_name instance_id item_id problem_id gamefile",
    "domain": "domain env_name env environment dataset benchmark",
    "goal": "goal instruction question query objective problem_statement",
    "steps": "steps trajectory actions transitions",
    "messages": "messages conversations conversation traj chat history trajectory transcript turns",
    "step": "step step_idx step_index step_id step_number step_num turn timestep t",
    "action": "action move command cmd act",
    "tool": "tool tool_name function_name function",
    "arguments": "arguments args tool_input tool_args action_input parameters params input",
    "observation": "next_observation next_obs next_state observation obs result output tool_output tool_result",
    "state": "state perception_data prompt",
    "message": "message",
    "reward": "reward step_reward",
    "progress": "progress progress_rate cumulative_reward running_score total_reward",
    "error": "error is_error",
    "valid": "valid is_valid is_action_valid valid_action is_legal",
    "success": "success is_success succeeded won resolved solved passed",
    "outcome": "outcome verdict",
    "score": "score final_score final_reward episode_reward return",
    "done": "done terminated is_done",
    "truncated": "truncated",
    "judged": "judged",
    "scope": "scope",
    "project": "project",
    "time": "time timestamp started_at start_time created_at",
    "tags": "tags",
    "model": "model model_name",
    "input_tokens": "input_tokens prompt_tokens",
    "output_tokens": "output_tokens completion_tokens",
}
COLUMNS = {name: names.split() for name, names in _USUAL_NAMES.items()}
"""Our fields, each with the names that it usually has in a log, the likeliest first."""

_YES = {"true", "yes", "y", "t", "1", "1.0", "success", "succeeded", "pass", "passed", "resolved", "won", "correct"}
_NO = {"false", "no", "n", "f", "0", "0.0", "failure", "fail", "failed", "unresolved", "lost", "incorrect"}
_BLANK = {"", "null", "none", "unknown", "n/a", "na"}
_DECIMAL_COMMA = re.compile(r"-?(?:0,\d+|\d+,(?!\d{3}$)\d+)")


def pick(record: Mapping[str, Any], mapping: Mapping[str, str] | None = None) -> dict[str, Any]:
    """The record's values under our field names. A mapping's `a.b` is a nested value, and `a,b` joins two."""
    pairs = tuple(mapping.items()) if mapping else ()
    found: dict[str, Any] = {}
    for name, key in _columns(tuple(record), pairs):
        if found.get(name) is None:
            found[name] = record[key]
    for name, column in pairs:
        values = [_mapped(record, path.strip()) for path in column.split(",")]
        if any(value is not None for value in values):
            found[name] = values[0] if len(values) == 1 else "/".join(name_of(value) or "" for value in values)
    return found


@lru_cache(maxsize=1024)
def plain_name(column: object) -> str:
    """`Task ID`, `taskId` and `task-id` are all `task_id`."""
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", str(column).strip()).lower()


def dig(value: Any, *path: str) -> Any:
    """A nested value, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first(record: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def name_of(value: object) -> str | None:
    """An id or a name as text, or None if it is blank."""
    text = as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text if text and text.strip() else None


def number(value: Any, name: str) -> float | None:
    given = value
    if isinstance(value, str):
        value = value.strip().replace("\N{MINUS SIGN}", "-")
        if value.lower() in _BLANK:
            return None
        value = value.replace(",", ".") if _DECIMAL_COMMA.fullmatch(value) else value
    try:
        if value is None or abs(value := float(value)) <= LARGEST_NUMBER:
            return None if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise LogError(f"{name} must be a finite number, like 1234.5 and within ±{LARGEST_NUMBER:g}, not {shown(given)}")


def flag(value: object, name: str) -> bool | None:
    if value is None or isinstance(value, bool):
        return value
    word = str(value).strip().lower()
    if word in _YES or word in _NO or word in _BLANK:
        return None if word in _BLANK else word in _YES
    raise LogError(f"{name} must be true, false or empty, not {shown(value)}")


def error_flag(value: object) -> bool | None:
    """An error field holds a flag, or the error itself."""
    try:
        return flag(value, "error")
    except LogError:
        return bool(value)


def success_in(fields: Mapping[str, Any]) -> bool | None:
    """An `outcome` may also be a word such as "finished", which is no verdict."""
    success, word = flag(fields.get("success"), "success"), str(fields.get("outcome")).strip().lower()
    return word in _YES if success is None and (word in _YES or word in _NO) else success


def verdict(reward: object) -> dict[str, Any]:
    """The outcome fields of an episode whose reward is 1 for a solved task."""
    score = number(reward, "reward")
    return {"score": score, "success": None if score is None else score >= 1 - 1e-6}


def digest(*parts: object) -> str:
    return xxh3_64_hexdigest((as_text(parts) or "").encode())[:10]


def shown(value: object) -> str:
    return quote(shorten(str(value), 40))


def listed_keys(record: Mapping[str, Any]) -> str:
    return shorten(", ".join(map(str, record)), 600) or "(none)"


@lru_cache(maxsize=256)
def _columns(keys: tuple[str, ...], mapping: tuple[tuple[str, str], ...]) -> list[tuple[str, str]]:
    taken = {plain_name(column) for _, column in mapping}
    present = {plain_name(key): key for key in keys if plain_name(key) not in taken}
    usual = {name: names for name, names in COLUMNS.items() if name not in dict(mapping)}
    return [(name, present[each]) for name, names in usual.items() for each in names if each in present]


def _mapped(record: Mapping[str, Any], path: str) -> Any:
    keys = {plain_name(key): key for key in record}
    if plain_name(path) in keys:
        return record[keys[plain_name(path)]]
    head, *rest = path.split(".")
    return dig(from_json(record.get(head)), *rest)
