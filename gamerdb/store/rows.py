"""Turning episodes into table rows: redacted, with defaults filled in, and hashed. The hashes belong to the format."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from gamerdb.formats.actions import tool_of
from gamerdb.records import LARGEST_NUMBER, Step, Trajectory, gains
from gamerdb.redaction import Redactor
from gamerdb.redaction.syntax import MARK
from gamerdb.store.entries import Details, Entry, microseconds, scope_of
from gamerdb.store.likeness import is_unique

Columns = dict[str, NDArray[Any]]

STEPS_PER_BLOCK = 64
"""A digest is the XOR of the hashes of blocks of steps, so it can be extended knowing only the last block."""

_encode = msgspec.msgpack.Encoder().encode
_json = msgspec.json.Encoder(order="deterministic").encode
_default_tool = lru_cache(maxsize=65536)(tool_of)
_MARK_BYTES = MARK.encode()
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["key", "parent", "stamp", "digest", "first_mark"], np.uint64),
    **dict.fromkeys(["steps", "stored_at", "ran_at", "input_tokens", "output_tokens", "inherited"], np.int64),
    **dict.fromkeys(["redactions", "log", "written"], np.int64),
    **dict.fromkeys(["success", "score", "judged"], np.float64),
    **dict.fromkeys(["truncated", "named", "legacy", "from_memory"], np.bool_),
}


class Rows(NamedTuple):
    """Without the columns that SQL derives. A step's `row` is the place of its episode."""

    episodes: Columns
    steps: Columns
    places: list[int]
    """For each episode, what its key is made of besides its id."""
    series: list[int]
    """Equal for the attempts of one log that only a number can tell apart."""
    has_step_ids: bool


class _Steps(NamedTuple):
    actions: list[str]
    tools: list[str]
    observations: list[str | None]
    messages: list[str | None]
    errors: list[bool]
    rewards: bytes
    ids: list[str | None]

    def packed(self, head: object, start: int, end: int) -> bytes:
        span = slice(start, end)
        body = self.actions[span], self.tools[span], self.observations[span], self.messages[span], self.errors[span]
        return _encode((head, body, self.rewards[start * 8 : end * 8]))


def to_rows(entries: Sequence[Entry], redactor: Redactor | None) -> Rows:
    """A pure function. The keys are those of episodes that have no namesakes, unless an entry has its own."""
    redact: Callable[[list[Any]], list[Any]] = redactor.texts if redactor else list
    runs = [entry.run for entry in entries]
    steps = _steps_of(runs, redact)
    texts = {
        "id": redact([run.id for run in runs]),
        "task": redact([run.task or run.goal or "" for run in runs]),
        "goal": redact([run.goal for run in runs]),
        "observation": redact([run.observation for run in runs]),
        "project": redact([run.project for run in runs]),
    }
    has_ids = any(steps.ids)
    marks = [0] * len(steps.ids)
    found = []
    end = 0
    for entry, name, task, goal, opening, project in zip(entries, *texts.values(), strict=True):
        run, fork = entry.run, entry.fork
        start, end = end, end + len(run.steps)
        whole = steps.packed((task, goal, opening), start, end)
        body = content = xxh3_64_intdigest(whole)
        if end - start > STEPS_PER_BLOCK:
            body = _blocks((task, goal, opening), steps, start, end)
        scope, time = scope_of(run), None if run.time is None else microseconds(run.time)
        first_mark = 0
        if has_ids and any(steps.ids[start:end]):
            marks[start:end] = step_marks(run, steps.ids[start:end])
            first_mark = next(filter(None, marks[start:end]), 0)
            for number, step_id in enumerate(steps.ids[start:end]):
                body ^= xxh3_64_intdigest(step_id.encode(), number) if step_id else 0
        tags = _json(redacted_tags(run.tags, redactor)).decode() if run.tags else "{}"
        score = None if run.score is None else run.score + 0.0
        facts = scope, project, time, tags, run.input_tokens, run.output_tokens, entry.named, entry.legacy, entry.ending
        verdict = run.success, score, run.truncated, run.judged, run.logged
        place = _place(scope, task, time)
        digest = body ^ xxh3_64_intdigest(_encode((facts, verdict))) ^ _hash(name or f"{content:016x}")
        # Attempts with no id are numbered whatever their outcomes, so that none passes for an earlier state of another.
        series = digest if name else content ^ place
        name = name or f"{content:016x}"
        details = None
        if run.logged or entry.ending or fork or time == entry.stored_at:
            details = _details(entry, timed=time == entry.stored_at)
        redactions = whole.count(_MARK_BYTES) + name.count(MARK)
        ran_at = entry.stored_at if time is None else time
        key = entry.key or _hash(name, place)
        found.append((name, key, scope, ran_at, tags, digest, first_mark, redactions, details, place, series))

    names = "id", "key", "scope", "ran_at", "tags", "digest", "first_mark", "redactions", "details", "place", "series"
    values: dict[str, Sequence[Any]] = texts | dict(zip(names, zip(*found, strict=True), strict=True))
    places, all_series = list(values.pop("place")), list(values.pop("series"))
    episodes = _arrays(values | _plain_columns(entries, redact))
    episodes["stamp"] = _stamps(episodes)
    return Rows(episodes, _step_columns(steps, marks, episodes), places, all_series, has_ids)


def as_stored(entry: Entry, rows: Rows) -> Entry:
    """The entry of which these are the rows, as it would be read back from them."""
    head = {name: values.item(0) for name, values in rows.episodes.items()}
    columns = (
        rows.steps[name].tolist() for name in ("action", "tool", "observation", "reward", "error", "message", "id")
    )
    steps = tuple(Step(*row[:4], None, *row[4:]) for row in zip(*columns, strict=True))  # type: ignore[call-arg]
    texts = {name: head[name] for name in ("task", "id", "goal", "observation", "scope", "project")}
    time = None if entry.run.time is None else head["ran_at"] / 1e6
    run = replace(entry.run, steps=steps, time=time, tags=msgspec.json.decode(head["tags"]), exported=None, **texts)
    return replace(entry, run=run, redactions=head["redactions"])


def number_copies(rows: Rows, seen: dict[int, dict[int, int]]) -> None:
    """Equal episodes of one log are separate attempts: give `run` again the id `run~2`. `seen` is kept for each log."""
    columns, renamed = rows.episodes, False
    each = zip(columns["log"].tolist(), columns["digest"].tolist(), rows.series, strict=True)
    for row, (log, digest, series) in enumerate(each):
        copies = seen.setdefault(log, {})
        if digest in copies or series in copies:
            renamed = True
            name = stem = columns["id"][row]
            rest = digest ^ _hash(stem)
            while digest in copies or name is stem:
                copies[series] = copies.get(series, 1) + 1
                name = f"{stem}~{copies[series]}"
                digest = rest ^ _hash(name)
            columns["id"][row], columns["digest"][row] = name, digest
            columns["key"][row] = _hash(name, rows.places[row])
        copies.setdefault(series, 1)
        copies.setdefault(digest, 1)
    if renamed:
        columns["stamp"] = _stamps(columns)


def lone_key(run: Trajectory) -> int:
    """The key of a run, unless another has its scope, task, id and time."""
    return _hash(run.id or "", _place(scope_of(run), run.task, None if run.time is None else microseconds(run.time)))


def namesake_key(run: Trajectory, verdict: object, number: int) -> int:
    """The key of one of several such runs."""
    return xxh3_64_intdigest(_encode((run.goal, run.observation, run.steps, verdict, number)), lone_key(run))


def format_1_key(run: Trajectory) -> int:
    content = xxh3_64_intdigest(_steps_of([run], list).packed((run.task, run.goal, run.observation), 0, len(run.steps)))
    return xxh3_64_intdigest(_encode((run.id, content, run.success, run.score, run.truncated, run.judged)))


def step_marks(run: Trajectory, ids: Sequence[str | None]) -> list[int]:
    """For each step, a hash that its copy in a fork has too, or 0. An id such as `c1` needs the session's start too."""
    scope = _hash(scope_of(run))
    session = None if run.time is None or not run.project else _place(scope_of(run), "", microseconds(run.time))
    seeds = [(scope if is_unique(step_id) else session) if step_id else None for step_id in ids]
    return [0 if seed is None else _hash(step_id or "", seed) for step_id, seed in zip(ids, seeds, strict=True)]


def redacted(run: Trajectory, redactor: Redactor) -> Trajectory:
    """The run with its secrets replaced. Its scope stays, because two scopes must never become one."""
    fields = "action", "tool", "observation", "message", "id"
    texts = iter(redactor.texts([getattr(step, name) for step in run.steps for name in fields]))
    steps = tuple(replace(step, **dict(zip(fields, texts, strict=False))) for step in run.steps)
    head = {name: redactor.text(getattr(run, name)) for name in ("task", "id", "goal", "observation", "project")}
    return replace(run, steps=steps, tags=redacted_tags(run.tags, redactor), **head)


def redacted_tags(tags: dict[str, str], redactor: Redactor | None) -> dict[str, str]:
    return dict(_redacted_tag(name, value, redactor) for name, value in tags.items()) if redactor else tags


def without_observations(episode: Trajectory) -> Trajectory:
    steps = tuple(replace(step, observation=None) for step in episode.steps)
    return replace(episode, observation=None, steps=steps)


@lru_cache(maxsize=1024)
def _redacted_tag(name: str, value: str, redactor: Redactor) -> tuple[str, str]:
    """A value may be a secret by its name alone."""
    name, value = redactor.text(name), redactor.text(value)
    return name, value if redactor.text(f"{name}={value}") == f"{name}={value}" else MARK


def _details(entry: Entry, *, timed: bool) -> str:
    start, own = (entry.fork.start, entry.fork.own) if entry.fork else (0, {})
    return msgspec.json.encode(Details(timed, entry.run.logged, entry.ending, start, own)).decode()


def _steps_of(runs: Sequence[Trajectory], redact: Callable[[list[Any]], list[Any]]) -> _Steps:
    steps = list(chain.from_iterable([run.steps for run in runs]))
    actions = redact([step.action for step in steps])
    named_tools = redact([step.tool for step in steps])
    # A change of progress can pass the limit that both its ends keep.
    rewards = np.array(_rewards(runs, steps), dtype=np.float64).clip(-LARGEST_NUMBER, LARGEST_NUMBER) + 0.0
    return _Steps(
        actions=actions,
        tools=[tool or _default_tool(action) for tool, action in zip(named_tools, actions, strict=True)],
        observations=redact([step.observation for step in steps]),
        messages=redact([step.message for step in steps]),
        errors=[step.error for step in steps],
        rewards=rewards.astype("<f8").tobytes(),
        ids=redact([step.id for step in steps]),
    )


def _rewards(runs: Sequence[Trajectory], steps: Sequence[Step]) -> list[float]:
    if [step for step in steps if step.progress is not None]:
        return [gain for run in runs for gain in gains(run.steps)]
    return [step.reward or 0.0 for step in steps]


def _blocks(head: object, steps: _Steps, start: int, end: int) -> int:
    digest = 0
    for number, first in enumerate(range(start, end, STEPS_PER_BLOCK)):
        block = steps.packed(None if number else head, first, min(first + STEPS_PER_BLOCK, end))
        digest ^= xxh3_64_intdigest(block, number)
    return digest


def _plain_columns(entries: Sequence[Entry], redact: Callable[[list[Any]], list[Any]]) -> dict[str, Sequence[Any]]:
    runs = [entry.run for entry in entries]
    return {
        "success": [run.success for run in runs],
        "score": [run.score for run in runs],
        "truncated": [run.truncated for run in runs],
        "judged": [run.judged for run in runs],
        "input_tokens": [-1 if run.input_tokens is None else run.input_tokens for run in runs],
        "output_tokens": [-1 if run.output_tokens is None else run.output_tokens for run in runs],
        "steps": [len(entry.run.steps) - (entry.fork.steps if entry.fork else 0) for entry in entries],
        "inherited": [entry.fork.steps if entry.fork else 0 for entry in entries],
        "parent": [entry.fork.parent if entry.fork else 0 for entry in entries],
        "source": redact([entry.source for entry in entries]),
        "via": redact([entry.via for entry in entries]),
        "stored_at": [entry.stored_at for entry in entries],
        "named": [entry.named for entry in entries],
        "legacy": [entry.legacy for entry in entries],
        "log": [entry.log or 0 for entry in entries],
        "from_memory": [entry.from_memory for entry in entries],
        "written": [entry.written for entry in entries],
    }


def _step_columns(steps: _Steps, marks: list[int], episodes: Columns) -> Columns:
    inherited = episodes["inherited"]
    lengths = episodes["steps"] + inherited
    columns = {
        "row": np.arange(len(lengths)).repeat(lengths),
        "step": np.arange(1, len(marks) + 1) - (lengths.cumsum() - lengths + inherited).repeat(lengths),
        "action": _objects(steps.actions),
        "tool": _objects(steps.tools),
        "observation": _objects(steps.observations),
        "reward": np.frombuffer(steps.rewards, "<f8"),
        "error": np.array(steps.errors, dtype=np.bool_),
        "message": _objects(steps.messages),
        "id": _objects(steps.ids),
        "mark": np.array(marks, dtype=np.uint64),
    }
    if inherited.any():
        return {name: values[columns["step"] > 0] for name, values in columns.items()}
    return columns


def _stamps(episodes: Columns) -> NDArray[np.uint64]:
    parts = np.stack([episodes[name].astype("<u8") for name in ("key", "digest", "ran_at", "inherited")], axis=1)
    return np.fromiter(map(xxh3_64_intdigest, parts.view("V32").ravel().tolist()), np.uint64, len(parts))


@lru_cache(maxsize=4096)
def _place(scope: str, task: str, time: int | None) -> int:
    return xxh3_64_intdigest(_encode((scope, task, time)))


def _hash(text: str, seed: int = 0) -> int:
    return xxh3_64_intdigest(text.encode(), seed)


def _arrays(values: dict[str, Sequence[Any]]) -> Columns:
    return {name: np.array(each, _TYPES[name]) if name in _TYPES else _objects(each) for name, each in values.items()}


def _objects(values: Sequence[object]) -> NDArray[np.object_]:
    return np.fromiter(values, dtype=object, count=len(values))
