"""What the memory keeps of two records that `identity.py` has found to be of one run."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from gamerdb.records import DEFAULT_SCOPE, Step, Trajectory, Verdict
from gamerdb.store.entries import Entry
from gamerdb.store.identity import ENDINGS, completed, current_first, logged, progress, same_file
from gamerdb.store.likeness import most_redacted, respelt

Value = TypeVar("Value")


def joined(new: Entry, old: Entry) -> Entry:
    """All that two records of one run tell. It is `old` itself where `new` tells nothing more."""
    entry = _combined(new, old) if new.legacy == old.legacy else _upgraded(new, old)
    placed = min(old.run, new.run, key=_guessed_scope)
    run = replace(
        entry.run,
        scope=placed.scope,
        project=placed.project or old.run.project or new.run.project,
        time=min((run.time for run in (new.run, old.run) if run.time is not None), default=None),
        tags=_joined_tags(new, old),
        input_tokens=_most(new.run.input_tokens, old.run.input_tokens),
        output_tokens=_most(new.run.output_tokens, old.run.output_tokens),
    )
    entry = replace(entry, run=run, stored_at=min(new.stored_at, old.stored_at))
    return old if entry == old else entry


def _combined(new: Entry, stored: Entry) -> Entry:
    """The steps, names and verdict of two records that were read alike."""
    new = completed(new, stored)
    old = completed(stored, new)
    last, earlier = (new, old) if progress(new) > progress(old) else (old, new)
    # An id that was made from the content goes with the content that is kept.
    rivals = (old, new) if old == stored else (new, old)
    lead, other = sorted(rivals, key=lambda each: (len(each.run.steps), each.redactions, progress(each)), reverse=True)
    shared = tuple(map(_joined_step, new.run.steps, old.run.steps))
    run = Trajectory(
        task=most_redacted(new.run.task, old.run.task) or "",
        steps=shared + last.run.steps[len(shared) :],
        id=most_redacted(lead.run.id, other.run.id),
        goal=most_redacted(new.run.goal, old.run.goal),
        observation=most_redacted(new.run.observation, old.run.observation),
    )
    has_grown = len(last.run.steps) > len(shared)
    origin = last if has_grown else old
    return replace(
        old,
        run=_with_verdict(run, last.run, earlier.run),
        source=origin.source,
        via=origin.via,
        named=new.named and old.named,
        ending=last.ending if has_grown else min(new.ending, old.ending, key=ENDINGS.index),
        redactions=max(new.redactions, old.redactions),
    )


def _upgraded(new: Entry, old: Entry) -> Entry:
    """Today's reading of a run, with what only its record of format 1 tells."""
    current, legacy = current_first(new, old)
    steps = _upgraded_steps(current, legacy)
    is_ahead = len(steps) > len(current.run.steps)
    last, earlier = (legacy, current) if is_ahead else (current, legacy)
    opening = legacy.run.observation if current.run.observation is None else current.run.observation
    run = Trajectory(current.run.task, steps, current.run.id, current.run.goal, opening)
    return replace(
        old,
        run=_with_verdict(run, last.run, earlier.run),
        named=current.named,
        legacy=is_ahead,
        ending=last.ending,
        redactions=current.redactions,
    )


def _guessed_scope(run: Trajectory) -> tuple[bool, bool, int]:
    return run.scope == DEFAULT_SCOPE, run.scope == run.project, len(run.scope or "")


def _joined_step(one: Step, other: Step) -> Step:
    if one == other:
        return other
    answered = one if other.observation is None and one.observation is not None else other
    return Step(
        action=most_redacted(one.action, other.action) or "",
        tool=most_redacted(one.tool, other.tool),
        observation=most_redacted(one.observation, other.observation),
        reward=answered.reward,
        error=one.error or other.error,
        message=most_redacted(one.message, other.message),
        id=one.id or other.id,
    )


def _upgraded_steps(current: Entry, legacy: Entry) -> tuple[Step, ...]:
    """Today's reading, with what only format 1 still has: results, and steps that came later."""
    new, old = current.run.steps, legacy.run.steps
    if (same_file(current, legacy) and current.written) or not all(map(respelt, new, old)):
        return new
    filled = (
        replace(step, observation=before.observation) if step.observation is None else step
        for step, before in zip(new, old, strict=False)
    )
    return (*filled, *max(new, old, key=len)[min(len(new), len(old)) :])


def _with_verdict(run: Trajectory, last: Trajectory, earlier: Trajectory) -> Trajectory:
    """The log's last word on the outcome, and over it the latest verdict that was given apart from the log."""
    own, before, truncated = logged(last), logged(earlier), last.truncated
    if len(last.steps) <= len(earlier.steps):
        own = Verdict(_first([own.success, before.success]), _first([own.score, before.score]))
    judged = [each for each in (last, earlier) if each.judged is not None]
    if not judged:
        return replace(run, success=own.success, score=own.score, truncated=truncated)
    judged.sort(key=lambda each: (each.judged, str(each.success), str(each.score)), reverse=True)
    latest = judged[0]
    scores = [each.score for each in judged if each.score != logged(each).score]
    if judged[-1] is not latest and judged[-1].logged is None and own.score is not None:
        scores = scores[: int(latest.score != logged(latest).score)]  # Format 1 did not keep who gave a score.
    withdrawn = latest.success is None and latest.score is None
    return replace(
        run,
        success=latest.success,
        score=None if withdrawn else _first([*scores, own.score]),
        truncated=truncated,
        judged=latest.judged,
        logged=None if own == Verdict() else own,
    )


def _joined_tags(new: Entry, old: Entry) -> dict[str, str]:
    """Where they differ, the record that has come further is right, and else the log that has just been read."""
    if new.from_memory:
        new_is_right = (len(new.run.steps), sorted(new.run.tags.items())) > (
            len(old.run.steps),
            sorted(old.run.tags.items()),
        )
    else:
        new_is_right = len(new.run.steps) >= len(old.run.steps)
    right, other = (new.run.tags, old.run.tags) if new_is_right else (old.run.tags, new.run.tags)
    return other | {name: most_redacted(value, other.get(name)) or "" for name, value in right.items()}


def _most(one: int | None, other: int | None) -> int | None:
    return max((number for number in (one, other) if number is not None), default=None)


def _first(values: Sequence[Value | None]) -> Value | None:
    return next((value for value in values if value is not None), None)
