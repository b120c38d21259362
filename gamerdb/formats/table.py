"""Tables with one row for each step."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from gamerdb.errors import LogError
from gamerdb.formats.actions import call_action, result_text
from gamerdb.formats.fields import flag, name_of, number, pick, plain_name
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.native import note_unread_time, read_head, read_step
from gamerdb.formats.text_actions import written_actions
from gamerdb.records import Step, Trajectory

_REPEAT_COLUMNS = {"seed", "trial"}
_ATTEMPT_COLUMNS = _REPEAT_COLUMNS | {"attempt", "batch_idx", "env_id", "retry_idx", "rollout", "test_idx"}
_STATE_IN_PROMPT = re.compile(r"current observation is: (.*?)(?:\nYour admissible actions|\Z)", re.DOTALL)
_GOAL_IN_PROMPT = re.compile(r"Your task is to: (.+)")
_UNNAMED = "unnamed"


class _Row(NamedTuple):
    record: Record
    number: float | None
    head: Trajectory
    step: Step
    state: str | None
    """What the agent saw before the step."""
    done: bool | None


def _fields(record: Json, log: Log) -> Json:
    details = record.get("info")
    fields = (pick(details) if isinstance(details, dict) else {}) | pick(record, log.options.mapping)
    for name in ("task", "goal", "action"):
        if isinstance(fields.get(name), str):
            fields[name] = unicodedata.normalize("NFC", fields[name]).replace("\N{NO-BREAK SPACE}", " ")
    reply = fields.get("action")
    if isinstance(reply, str) and ("<action>" in reply or "Action:" in reply):
        for action, arguments in written_actions(reply)[:1]:
            fields["action"] = action if arguments is None else call_action(action, arguments)
    if "id" not in (log.options.mapping or {}):
        columns = _REPEAT_COLUMNS if "id" in fields else _ATTEMPT_COLUMNS
        parts = [record[key] for key in sorted(record, key=plain_name) if plain_name(key) in columns]
        fields["id"] = "/".join(filter(None, map(name_of, [fields.get("id"), *parts])))
    return fields


def _row(record: Record, log: Log) -> _Row:
    fields = _fields(record.value, log)
    state = result_text(fields.get("state"))
    goal, seen = _GOAL_IN_PROMPT.search(state or ""), _STATE_IN_PROMPT.search(state or "")
    head = read_head(fields | {"reward": None, "goal": fields.get("goal") or (goal and goal[1])})
    if not fields.keys() & {"task", "goal"} and not (head.goal or log.options.task):
        log.note(f"no column names the task, so it is {_UNNAMED!r}. Choose with --task NAME or --map task=COLUMN")
        head = replace(head, task=_UNNAMED)
    note_unread_time(fields, head, log)
    place = number(fields.get("step"), "step")
    before = seen[1] if seen else state
    return _Row(Record(None, *record[1:]), place, head, read_step(fields), before, flag(fields.get("done"), "done"))


def _read(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    rows: list[_Row] = []
    columns: dict[str, str] = {}
    for record in records:
        with log.reading(record):
            rows.append(_row(record, log))
            columns = columns or {key: key for key in record.value}
    if _ids_number_rows(rows, columns, log):
        rows = [row._replace(head=replace(row.head, id=None)) for row in rows]
    groups: dict[tuple[str | None, ...], list[_Row]] = defaultdict(list)
    tasks: dict[str | None, str | None] = {}
    scopes: dict[str | None, str | None] = {}
    named = any(row.head.id for row in rows)
    for row in rows:
        if named and not row.head.id:
            log.reject(row.record, "the row names no episode, and other rows do")
            continue
        # A spreadsheet often gives the task in an episode's first row alone.
        task = tasks[row.head.id] = row.head.task or tasks.get(row.head.id) or None
        scope = scopes[row.head.id] = row.head.scope or row.head.project or scopes.get(row.head.id)
        groups[scope, row.head.id, task or (None if named else row.head.goal)].append(row)
    for group in groups.values():
        for attempt in _attempts(group):
            with log.reading(attempt[0].record):
                episode = _episode(attempt)
                if log.unended_line and attempt[-1].record.line == log.unended_line:
                    log.endings[episode.id] = "cut"
                elif not attempt[-1].done:
                    log.endings.setdefault(episode.id, "open")
                yield episode


def _ids_number_rows(rows: list[_Row], columns: dict[str, str], log: Log) -> bool:
    """A column that is only called `id`, and never repeats, counts rows and not episodes."""
    if len(rows) < 2 or "id" in (log.options.mapping or {}) or len({row.head.id for row in rows}) < len(rows):
        return False
    return plain_name(pick(columns).get("id")) == "id"


def _attempts(rows: list[_Row]) -> Iterator[list[_Row]]:
    """Split rows where the step numbers start again or an episode is done, and put each part in order."""
    numbers = [row.number for row in rows if row.number is not None]
    numbered = len(numbers) == len(rows)
    shuffled = (
        numbered and (rows[0].head.id is not None or numbers[0] > min(numbers)) and len(set(numbers)) == len(rows)
    )
    if shuffled:
        yield sorted(rows, key=lambda row: row.number or 0)
        return
    lowest = min(numbers, default=None)
    attempt = rows[:1]
    for before, row in pairwise(rows):
        alone = before.number == lowest and row.head.id is None
        if before.done or (numbered and row.number == lowest and (before.number != lowest or alone)):
            yield attempt
            attempt = []
        attempt.append(row)
    yield attempt


def _episode(rows: list[_Row]) -> Trajectory:
    heads = [row.head for row in rows]
    steps = [row.step for row in rows]
    for place, following in enumerate(rows[1:]):
        if steps[place].observation is None and following.state is not None:
            steps[place] = replace(steps[place], observation=following.state)
    verdicts = [head.success for head in heads if head.success is not None]
    if verdicts != sorted(verdicts):
        raise LogError(
            "success turns from true to false within an episode. If it tells of each step, use --map valid=COLUMN. "
            "If these are several episodes, use --map id=COLUMN"
        )
    scores = [head.score for head in heads if head.score is not None]
    if len(set(scores)) > 1 and all(step.reward is None and step.progress is None for step in steps):
        steps = [replace(step, progress=head.score) for step, head in zip(steps, heads, strict=True)]
    success = verdicts[-1] if verdicts else None
    return Trajectory(
        task=next((head.task for head in heads if head.task), ""),
        steps=tuple(steps),
        id=heads[0].id,
        goal=next((head.goal for head in heads if head.goal), None),
        observation=rows[0].state,
        success=success,
        score=scores[-1] if scores else None,
        truncated=heads[-1].truncated or (rows[-1].done is False and success is False),
        scope=next((head.scope for head in heads if head.scope), None),
        project=next((head.project for head in heads if head.project), None),
        time=next((head.time for head in heads if head.time is not None), None),
        tags={name: value for head in reversed(heads) for name, value in head.tags.items()},
        input_tokens=_total([head.input_tokens for head in heads]),
        output_tokens=_total([head.output_tokens for head in heads]),
    )


def _total(counts: list[int | None]) -> int | None:
    """A count that every row repeats is the episode's. Otherwise each is its step's."""
    given = [number for number in counts if number is not None]
    return sum(given) if len(set(given)) > 1 else next(iter(given), None)


def _recognises(record: Json) -> bool:
    fields = pick(record).keys()
    acts = "action" in fields or ("tool" in fields and fields & {"arguments", "observation"})
    return bool(acts and fields & {"id", "task", "goal", "step"})


TABLE = Format("table", _recognises, read_all=_read, is_vague=True)
