"""However the states of some runs arrive, the memory ends with the latest state of each."""

import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from trust.harness import LONG

from gamerdb import Memory, Step, Trajectory
from gamerdb.records import Verdict
from gamerdb.redaction import Redactor
from gamerdb.store.entries import entry_of
from gamerdb.store.identity import extends
from gamerdb.store.matching import settle

NAMES = st.tuples(st.sampled_from(["one", "two"]), st.sampled_from("tu"), st.sampled_from("xy"), st.sampled_from("ab"))
TIME = 1.7e9


@st.composite
def histories(draw):
    """Records of runs, and the episodes that they amount to. Runs that share a name differ in their first steps."""
    records, whole = [], []
    for scope, task, name, first in draw(st.lists(NAMES, min_size=1, max_size=4, unique=True)):
        actions = first + draw(st.text("ab", max_size=3))
        steps = tuple(
            Step(action, action, f"saw {n}", 0.0, error=draw(st.booleans())) for n, action in enumerate(actions)
        )
        own = Verdict(draw(st.sampled_from([True, False, None])), draw(st.sampled_from([None, 0.0, 1.0])))
        final = Trajectory(task, steps, name, success=own.success, score=own.score, scope=scope)
        final = replace(final, time=draw(st.sampled_from([None, TIME])))
        states = [final]
        # With no observation on either side, nothing tells an awaited error from a run that had none.
        losses = ["nothing", "time", draw(st.sampled_from(["last result", "observations"]))]
        for _ in range(draw(st.integers(0, 3))):
            length = draw(st.integers(1, len(steps)))
            state = replace(final, steps=steps[:length], success=None, score=None)
            loss = draw(st.sampled_from(losses))
            if loss == "last result":
                state = replace(
                    state, steps=(*steps[: length - 1], Step(actions[length - 1], actions[length - 1], None, 0.0))
                )
            elif loss == "observations":
                state = replace(state, steps=tuple(replace(step, observation=None) for step in state.steps))
            elif loss == "time":
                state = replace(state, time=None)
            assert extends(final, state)
            if draw(st.booleans()):
                state = replace(state, success=draw(st.booleans()), judged=TIME + len(states))
            states.append(replace(state, tags=draw(st.sampled_from([{}, {"user": "u"}, {"model": "m"}]))))
        final = replace(final, tags={name: value for state in states for name, value in state.tags.items()})
        if judged := [state for state in states if state.judged]:
            final = replace(
                final, success=judged[-1].success, judged=judged[-1].judged, logged=None if own == Verdict() else own
            )
        records += states
        whole.append(final)
    return draw(st.permutations(records)), whole


def ordered(runs):
    return sorted(runs, key=lambda run: (run.scope, run.task, run.id, run.steps[0].action))


def settled(records):
    entries = [entry_of(run, "<python>", number) for number, run in enumerate(records)]
    return ordered(slot.entry.run for slot in settle(entries, [], {}, Redactor()))


@settings(max_examples=5000 if LONG else 300)
@given(histories())
def test_any_order_and_any_repeat_gives_each_run_once_and_whole(history):
    records, whole = history
    assert settled(records) == settled(records[::-1] + records) == settled(whole + records) == ordered(whole)


@contextmanager
def memories(number):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        yield [stack.enter_context(Memory(Path(folder, f"{n}.gamerdb"))) for n in range(number)]


def keyed(memory):
    return {stored.key: stored.trajectory for stored in memory.stored_episodes()}


@settings(max_examples=100 if LONG else 6)
@given(histories(), st.sampled_from(["gamerdb", "jsonl", "parquet"]))
def test_a_file_agrees_through_ingest_record_merge_and_export(history, suffix):
    records, whole = history
    with memories(4) as (ingested, recorded, merged, back):
        for run in records[::2]:
            ingested.ingest(run)
        for run in records[1::2]:
            recorded.record(run)
        merged.merge(recorded.path, ingested.path)
        ingested.merge(recorded.path)
        out = merged.export(merged.path.with_name(f"out.{suffix}")).path
        (back.merge if suffix == "gamerdb" else back.ingest)(out)
        assert ordered(merged.episodes()) == ordered(whole)
        assert keyed(merged) == keyed(ingested) == keyed(back)
        assert [back.ingest(run).already_there for run in records] == [1] * len(records)
        assert back.check() == ingested.check() == []
