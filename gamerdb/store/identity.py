"""The one rule for whether two records are of the same run.

Two records are of one run if they have one scope, task and id, and nothing in one contradicts the other:

- The steps of one begin the steps of the other. A missing result contradicts nothing, nor does `[redacted]`.
- They do not begin at different times, or give one tag different values.
- Their logs do not give different verdicts, and one does not go on after the other's log has called it finished.
  A verdict given apart from the log is about the run and no part of it, so it plays no part.

A record that was read otherwise before (by format 1, or under other redaction patterns), or whose log gives it no
id, may have changed its name too. `read_again`, `outgrown` and `vouched_for` say when that is so.
"""

from os.path import isabs

from msgspec.structs import replace

from gamerdb.records import DEFAULT_SCOPE, Step, Trajectory, Verdict
from gamerdb.store.entries import LIVE, Entry, microseconds
from gamerdb.store.likeness import alike, covered_steps, is_unique, respelt, stem, unwrapped

# A log's time may lack its zone.
_MOST_CLOCK_ERROR = 86_400_000_000
ENDINGS = (None, "open", "cut")


def extends(later: Trajectory, earlier: Trajectory) -> bool:
    """Whether a run is another one, as far as that had come or further."""
    return len(later.steps) >= len(earlier.steps) and _agree(later, earlier)


def same_run(new: Entry, old: Entry) -> bool:
    return (new.run.task, new.run.id) == (old.run.task, old.run.id) and _consistent(new, old)


def read_again(new: Entry, old: Entry) -> bool:
    """Whether the two are of one run step by step, although reading has given them other names or spellings."""
    if new.legacy != old.legacy:
        return _respelt(*current_first(new, old))
    if not (_may_share_name(new, old) and new.named == old.named and alike(new.run.task, old.run.task)):
        return False
    may_grow = new.named or len(new.run.steps) == len(old.run.steps)
    return new.redactions != old.redactions and may_grow and _consistent(new, old)


def outgrown(new: Entry, old: Entry) -> bool:
    """Whether a record with no id continues `old`, the only episode of its task that its file no longer holds."""
    if new.named or old.named or new.from_memory or new.run.task != old.run.task or not same_file(new, old):
        return False
    return (progress(new) > progress(old) or old.ending == "cut") and _consistent(new, old)


def vouched_for(new: Entry, old: Entry) -> bool:
    """Whether a record of format 1 is of a run for which today's reader gives other steps, judged by their origin."""
    current, legacy = current_first(new, old)
    if new.legacy == old.legacy or not (_may_share_name(current, legacy) and _fit(current, legacy)):
        return False
    run = current.run
    is_session = bool(run.project) or any(step.id for step in run.steps)
    same_name = (legacy.named or current.named) and alike(stem(run.id), stem(legacy.run.id))
    if same_file(current, legacy):
        unchanged = 0 < current.written <= legacy.stored_at
        had_run = run.time is not None and microseconds(run.time) <= legacy.stored_at
        if unchanged or (same_name and (had_run or is_session)):
            return True
    unique = is_unique(run.id)
    if not same_name or not (is_session or unique):
        return False
    whole = covered_steps(run.steps, legacy.run.steps) == min(len(run.steps), len(legacy.run.steps))
    return (is_session and unique) or (whole and unwrapped(run.task, legacy.run.task))


def goes_on(new: Entry, old: Entry) -> bool:
    """Whether a live episode takes up an undecided one of its id, by doing all that it did and more."""
    longer = len(new.run.steps) > len(old.run.steps)
    untimed = replace(new, run=replace(new.run, time=None))
    return longer and logged(old.run).success is None and same_run(untimed, old)


def logged(run: Trajectory) -> Verdict:
    """What the run's own log says of its outcome."""
    return Verdict(run.success, run.score) if run.judged is None else run.logged or Verdict()


def same_step(one: Step, other: Step) -> bool:
    if one == other:
        return True
    if not (alike(one.action, other.action) and alike(one.message, other.message)):
        return False
    if one.id and other.id and one.id != other.id:
        return False
    if (one.observation is None) != (other.observation is None):
        waiting = one if one.observation is None else other
        return not any(_result(waiting)) or _result(one) == _result(other)
    # A log may tell of a call's failure only after its result.
    is_copy = bool(one.id and other.id)
    return alike(one.observation, other.observation) and (is_copy or _result(one) == _result(other))


def _result(step: Step) -> tuple[bool, float]:
    return step.error, step.reward or 0.0


def _agree(one: Trajectory, other: Trajectory) -> bool:
    texts = (one.goal, other.goal), (one.observation, other.observation)
    return all(None in pair or alike(*pair) for pair in texts) and all(map(same_step, one.steps, other.steps))


def _consistent(new: Entry, old: Entry) -> bool:
    if not _fit(new, old):
        return False
    new = completed(new, old)
    old = completed(old, new)
    return _agree(new.run, old.run) and _endings_fit(new, old)


def _fit(one: Entry, other: Entry) -> bool:
    """Whether scopes, times and tags allow one run."""
    if not _scopes_fit(one, other):
        return False
    if _same_beginning(one, other):
        return True
    if _begins_apart(one, other) or _begins_apart(other, one):
        return False
    if same_file(one, other) and one.log != other.log:
        return True  # The log has come again with other tags.
    return all(alike(value, other.run.tags.get(name, value)) for name, value in one.run.tags.items())


def _scopes_fit(one: Entry, other: Entry) -> bool:
    if one.run.scope == other.run.scope:
        return True
    if any(entry.legacy and entry.run.scope == DEFAULT_SCOPE for entry in (one, other)) and one.legacy != other.legacy:
        return True
    # Once a worktree or a subfolder is deleted, nothing tells whose it was, and it stands for itself.
    runs = one.run, other.run
    folders = all(run.project and isabs(run.scope or "") for run in runs)  # noqa: PTH117
    return folders and any(run.scope == run.project for run in runs) and _same_beginning(one, other)


def _same_beginning(one: Entry, other: Entry) -> bool:
    """Whether the two are known to tell of one occasion."""
    if one.run.time is not None and other.run.time is not None:
        if one.run.time == other.run.time:
            return True
        if one.source == other.source == LIVE:
            return False
    return one.named and other.named and one.run.id == other.run.id and is_unique(one.run.id)


def _begins_apart(one: Entry, other: Entry) -> bool:
    if one.run.time is None:
        return False
    slack = 0 if one.source == LIVE else _MOST_CLOCK_ERROR
    return other.run.time is not None or microseconds(one.run.time) > other.stored_at + slack


def _endings_fit(one: Entry, other: Entry) -> bool:
    short, long = sorted((one, other), key=lambda entry: len(entry.run.steps))
    first, second = logged(short.run), logged(long.run)
    if len(short.run.steps) < len(long.run.steps):
        # Format 1 did not keep that a table's verdict may be only the one so far.
        unfinished = short.ending or (short.legacy and long.ending) or (short.run.truncated and not first.success)
        return bool(first.success is None or unfinished or _same_beginning(one, other))
    pairs = (first.success, second.success), (first.score, second.score)
    return all(None in pair or pair[0] == pair[1] for pair in pairs)


def completed(entry: Entry, other: Entry) -> Entry:
    """A record from a table that was still being written, with what the other tells of its unfinished parts."""
    run, others = entry.run, other.run.steps
    if not entry.ending or not 0 < len(run.steps) <= len(others):
        return entry
    # A cut number changes gains and verdict in many ways. Only the same file can show that it was cut.
    reread = entry.ending == "cut" and entry.log is None and same_file(entry, other)
    # A column of scores reads as progress only once it has changed.
    if reread or (len(run.steps) < len(others) and not any(step.reward for step in run.steps)):
        gains = zip(run.steps, others, strict=False)
        run = replace(run, steps=tuple(replace(step, reward=more.reward) for step, more in gains))
    if entry.ending == "cut":
        cut, whole = run.steps[-1], others[len(run.steps) - 1]
        begun = whole.action.startswith(cut.action) or (reread and whole.tool == cut.tool and "(" in cut.action)
        if (
            begun
            and (whole.observation or "").startswith(cut.observation or "")
            and (reread or _result(cut) == _result(whole))
        ):
            run = replace(run, steps=(*run.steps[:-1], whole))
    return replace(entry, run=_with_logged(run, logged(other.run)) if reread else run)


def _with_logged(run: Trajectory, verdict: Verdict) -> Trajectory:
    if run.judged is None:
        return replace(run, success=verdict.success, score=verdict.score)
    return replace(run, score=verdict.score if run.score == logged(run).score else run.score, logged=verdict)


def _respelt(current: Entry, legacy: Entry) -> bool:
    new, old = current.run, legacy.run
    in_one_log = same_file(current, legacy) or (legacy.named and is_unique(old.id))
    return (
        _may_share_name(current, legacy)
        and _fit(current, legacy)
        and (in_one_log or unwrapped(new.task, old.task))
        and (in_one_log or None in (new.goal, old.goal) or unwrapped(new.goal, old.goal))
        and (in_one_log or None in (new.observation, old.observation) or unwrapped(new.observation, old.observation))
        and (in_one_log or new.id == old.id or legacy.named or len(new.steps) == len(old.steps))
        and all(map(respelt, new.steps, old.steps))
        and _endings_fit(current, legacy)
    )


def _may_share_name(one: Entry, other: Entry) -> bool:
    if one.named and other.named:
        return alike(stem(one.run.id), stem(other.run.id))
    return one.named == other.named or any(entry.legacy and not entry.named for entry in (one, other))


def same_file(one: Entry, other: Entry) -> bool:
    return one.source == other.source and one.file is not None


def current_first(one: Entry, other: Entry) -> tuple[Entry, Entry]:
    return (other, one) if one.legacy else (one, other)


def progress(entry: Entry) -> tuple[int, int, int, bool, bool, bool]:
    run, own = entry.run, logged(entry.run)
    results = sum(step.observation is not None for step in run.steps) + (run.observation is not None)
    whole = -ENDINGS.index(entry.ending)
    return len(run.steps), results, whole, own.success is not None, own.score is not None, run.truncated
