"""Runs that are stored as they go on."""

import multiprocessing
import time
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trust.harness import files_holding, linux_only, posix_only, python

from gamerdb import Memory
from gamerdb.records import Step, Trajectory
from gamerdb.store import backlog
from gamerdb.store.file import MemoryFile


def run(*steps):
    """A step is `action:result`, or an action that awaits its result."""
    parts = (step.partition(":") for step in steps)
    return Trajectory("t", tuple(Step(action, action, seen or None, 0.0) for action, _, seen in parts), id="r")


def stored(memory):
    return [(each.success, each.steps) for each in memory.episodes()]


@settings(max_examples=15)
@given(changes=st.lists(st.sampled_from(["call", "answer", "drop", "look", "judge", "move"]), min_size=3, max_size=14))
def test_the_file_holds_the_last_state_as_one_sound_episode(tmp_path_factory, changes):
    with Memory(tmp_path_factory.mktemp("recording") / "test.gamerdb") as memory:
        recording, steps, success = memory.recording("r"), ["a:1"], None
        recording.update(run(*steps))
        for number, change in enumerate(changes):
            is_awaited = ":" not in steps[-1]
            if change == "call" and not is_awaited:
                steps.append(f"call{number}")
            elif change == "answer" and is_awaited:
                steps[-1] += ":done"
            elif change == "drop" and is_awaited:
                steps.pop()
            elif change == "look":
                assert stored(memory) == [(success, run(*steps).steps)]
            elif change == "judge":
                memory.set_outcome("r", success := number % 2 == 0)
            elif change == "move":
                recording = memory.recording("r")
            recording.update(run(*steps))
        assert (stored(memory), memory.check()) == ([(success, run(*steps).steps)], [])


def test_a_late_write_of_an_earlier_state_takes_nothing_back(db):
    with Memory(db) as memory:
        for state in (run("a:1", "c:3", "d"), run("a:1", "b")):
            memory.recording("r").update(state)
        assert stored(memory) == [(None, run("a:1", "c:3", "d").steps)]


def test_secrets_are_redacted_and_a_bad_run_costs_no_other(db, caplog):
    with Memory(db) as memory, closing(MemoryFile(db, timeout=5)) as file:
        with file.turn():
            memory.recording("bad").update(Trajectory())
            memory.recording("r").update(run("a:password=hunter2xyz"))
        assert stored(memory) == [(None, run("a:password=[redacted]").steps)]
    assert "task is empty" in caplog.text
    assert files_holding(db.parent, "hunter2xyz") == []


def test_a_busy_file_keeps_no_caller_waiting_and_loses_nothing(db, monkeypatch):
    monkeypatch.setattr(backlog, "PAUSE", 0.02)
    with Memory(db, timeout=0.01) as memory, closing(MemoryFile(db, timeout=5)) as file:
        with file.turn():
            memory.recording("r").update(run("a:1"))
            time.sleep(0.2)
        with Memory(db) as patient:
            assert stored(patient) == [(None, run("a:1").steps)]


GROW = """
    import os, sys, time
    from gamerdb import Memory
    from store.test_recording import backlog, run
    recording = Memory(sys.argv[1]).recording("r")
    for size in range(1, 21):
        recording.update(run(*["a:1"] * size))
        time.sleep(0.005)
"""


@pytest.mark.parametrize("ending", ["", "time.sleep(backlog.PAUSE + 2); os._exit(0)"], ids=["exit", "later kill"])
def test_a_process_that_ends_loses_nothing(db, ending):
    python(f"{GROW}    {ending}", db)
    with Memory(db) as memory:
        assert [len(steps) for _, steps in stored(memory)] == [20]


@posix_only
def test_a_forked_worker_loses_nothing_although_it_runs_no_exit_handlers(db):
    def work():
        recording = memory.recording("r")
        for size in range(1, 21):
            recording.update(run(*["a:1"] * size))
            time.sleep(0.005)

    with Memory(db) as memory:
        worker = multiprocessing.get_context("fork").Process(target=work)
        worker.start()
        worker.join(60)
        assert [len(steps) for _, steps in stored(memory)] == [20]


@linux_only
@pytest.mark.parametrize("way", ["record", "recording"])
def test_a_long_run_is_not_written_again_for_one_more_step(db, way):
    code = """
        import random, sys, psutil
        from gamerdb import Memory
        from store.test_recording import run
        steps = [f"a:{random.Random(number).randbytes(2500).hex()}" for number in range(1005)]
        with Memory(sys.argv[1]) as memory:
            store = memory.record if sys.argv[2] == "record" else memory.recording("r").update
            for size in range(1000, 1006):
                before = psutil.Process().io_counters().write_chars
                store(run(*steps[:size]))
                assert memory.stats()["steps"] == size
                print(psutil.Process().io_counters().write_chars - before)
    """
    whole, *later = map(int, python(code, db, way).split())
    assert min(later) < whole / 4
