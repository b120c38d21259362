"""Turning episodes into table rows: redacted, with defaults filled in, and keyed by their content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from gamerdb.formats.actions import tool_of
from gamerdb.records import Step, Trajectory
from gamerdb.redaction import Redactor

Columns = dict[str, NDArray[Any]]

_encode = msgspec.msgpack.Encoder().encode
_default_tool = lru_cache(maxsize=65536)(tool_of)


@dataclass(frozen=True)
class Origin:
    """Where episodes come from. Equal episodes of one log are separate attempts, and are counted in `copies`."""

    source: str
    log: int = 0
    copies: dict[int, int] = field(default_factory=dict)
    stored_at: datetime | None = None
    via: str | None = None


def gains(steps: Sequence[Step]) -> list[float]:
    """Each step's reward, or else the change in its progress."""
    result = []
    score = 0.0
    for step in steps:
        gain = step.reward if step.reward is not None else 0.0 if step.progress is None else step.progress - score
        score = score + gain if step.progress is None else step.progress
        result.append(gain)
    return result


def without_observations(episode: Trajectory) -> Trajectory:
    steps = tuple(replace(step, observation=None) for step in episode.steps)
    return replace(episode, observation=None, steps=steps)


def to_rows(
    episodes: Sequence[Trajectory], origins: Sequence[Origin], redactor: Redactor | None
) -> tuple[Columns, Columns]:
    """The columns of `episodes` and of `steps`, led by the number of the log, without those that SQL derives."""
    redact: Callable[[list[Any]], list[Any]] = redactor.texts if redactor else list
    steps = list(chain.from_iterable([episode.steps for episode in episodes]))
    tasks = redact([episode.task or episode.goal or "" for episode in episodes])
    goals = redact([episode.goal for episode in episodes])
    openings = redact([episode.observation for episode in episodes])
    actions = redact([step.action for step in steps])
    named_tools = redact([step.tool for step in steps])
    tools = [tool or _default_tool(action) for tool, action in zip(named_tools, actions, strict=True)]
    observations = redact([step.observation for step in steps])
    messages = redact([step.message for step in steps])
    errors = [step.error for step in steps]
    rewards = np.array(_rewards(episodes, steps), dtype=np.float64) + 0.0
    reward_bytes = rewards.astype("<f8").tobytes()

    ids: list[str] = []
    keys: list[int] = []
    end = 0
    given_ids = redact([episode.id for episode in episodes])
    for episode, origin, given_id, *head in zip(episodes, origins, given_ids, tasks, goals, openings, strict=True):
        span = slice(end, end := end + len(episode.steps))
        body = actions[span], tools[span], observations[span], messages[span], errors[span]
        content = xxh3_64_intdigest(_encode((head, body, reward_bytes[span.start * 8 : end * 8])))
        name, key = _identity(episode, given_id, content, origin.copies)
        ids.append(name)
        keys.append(key)

    now = np.datetime64(datetime.now(UTC).replace(tzinfo=None), "us")
    lengths = np.array([len(episode.steps) for episode in episodes], dtype=np.int64)
    episode_columns: Columns = {
        "log": np.array([origin.log for origin in origins], dtype=np.int64),
        "key": np.array(keys, dtype=np.uint64),
        "id": _objects(ids),
        "task": _objects(tasks),
        "goal": _objects(goals),
        "observation": _objects(openings),
        "success": np.array([episode.success for episode in episodes], dtype=np.float64),
        "score": np.array([episode.score for episode in episodes], dtype=np.float64),
        "truncated": np.array([episode.truncated for episode in episodes], dtype=np.bool_),
        "judged": np.array([episode.judged for episode in episodes], dtype=np.float64),
        "steps": lengths,
        "source": _objects(redact([origin.source for origin in origins])),
        "stored_at": np.array([origin.stored_at or now for origin in origins], dtype="datetime64[us]"),
        "via": _objects(redact([origin.via for origin in origins])),
    }
    step_columns: Columns = {
        "log": episode_columns["log"].repeat(lengths),
        "episode": episode_columns["key"].repeat(lengths),
        "step": np.arange(1, len(steps) + 1) - (lengths.cumsum() - lengths).repeat(lengths),
        "action": _objects(actions),
        "tool": _objects(tools),
        "observation": _objects(observations),
        "reward": rewards,
        "error": np.array(errors, dtype=np.bool_),
        "message": _objects(messages),
    }
    return episode_columns, step_columns


def _rewards(episodes: Sequence[Trajectory], steps: Sequence[Step]) -> list[float]:
    if [step for step in steps if step.progress is not None]:
        return [gain for episode in episodes for gain in gains(episode.steps)]
    return [step.reward or 0.0 for step in steps]


def _identity(episode: Trajectory, given_id: str | None, content: int, copies: dict[int, int]) -> tuple[str, int]:
    """An episode's id and key. They are part of the file format, and an exported episode comes back with the same."""
    verdict = episode.success, None if episode.score is None else episode.score + 0.0, episode.truncated, episode.judged
    name = stem = given_id or f"{content:016x}"
    key = first = xxh3_64_intdigest(_encode((name, content, *verdict)))
    # Attempts with no id are numbered whatever their outcomes, so that none passes for an earlier state of another.
    series = first if given_id else content
    while key in copies or (name is stem and series in copies):
        copies[series] = copies.get(series, 1) + 1
        name = f"{stem}~{copies[series]}"
        key = xxh3_64_intdigest(_encode((name, content, *verdict)))
    copies.setdefault(series, 1)
    copies.setdefault(key, 1)
    return name, key


def _objects(values: Sequence[object]) -> NDArray[np.object_]:
    return np.fromiter(values, dtype=object, count=len(values))
