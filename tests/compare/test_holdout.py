import pickle
import subprocess
import sys

import pytest
from support import episode

from gamerdb import Advice, Memory, Step, Trajectory
from gamerdb.errors import InputError

IDS = [f"run-{number}" for number in range(400)]


@pytest.fixture
def memory(db):
    with Memory(db) as memory:
        memory.ingest([episode("deploy", ["east!", "west"], True, id=f"old-{number}") for number in range(3)])
        memory.add_lesson("The east is full.", "east")
        yield memory


def held_out(memory, ids=IDS):
    episodes = [memory.episode("deploy", id=name) for name in ids]
    for each in episodes:
        each.discard()
    return [each.id for each in episodes if not each.advised]


def tags(memory):
    return {run.id: run.tags for run in memory.episodes()}


def test_by_default_all_are_advised_and_none_is_tagged(memory):
    assert held_out(memory) == []
    memory.episode("deploy", id="a").finish(True)
    memory.record(Trajectory("deploy", (Step("west"),), "b"))
    assert (tags(memory)["a"], tags(memory)["b"]) == ({}, {})


def test_the_share_follows_from_the_ids_in_any_process(memory):
    memory.configure(holdout=0.1)
    tenth = held_out(memory)
    assert 25 <= len(tenth) <= 55
    code = (
        "import pickle, sys; memory, ids = pickle.load(sys.stdin.buffer)\n"
        "for each in (memory.episode('other', id=name) for name in ids): each.discard(); each.advised or print(each.id)"
    )
    other = subprocess.run([sys.executable, "-c", code], input=pickle.dumps((memory, IDS)), capture_output=True)
    assert other.stdout.decode().split() == tenth
    memory.configure(holdout=0.5)
    assert set(tenth) < set(held_out(memory))


def test_a_held_out_episode_is_told_nothing_and_both_ways_of_storing_agree(memory):
    memory.configure(holdout=0.5)
    silent = held_out(memory, IDS[:10])
    assert 0 < len(silent) < 10
    for name in IDS[:10]:
        with memory.episode("deploy", id=name, tags={"user": "u"}, same_problem=True) as live:
            if name in silent:
                assert (live.advice(), live.check("east"), live.risk("east")) == (Advice(), None, 0)
            else:
                assert live.advice().proven and live.check("east") and live.risk("east") > 0.5
        memory.record(Trajectory("recorded", (Step("west"),), name, tags={"user": "u"}))
    for run in memory.episodes():
        expected = {"user": "u", "advised": "false" if run.id in silent else "true"}
        assert run.tags == ({} if run.id.startswith("old") else expected)


def test_operators_and_logs_take_no_part(memory):
    memory.configure(holdout=1)
    assert held_out(memory) == IDS
    assert memory.advise("deploy").suggest[0].action == "west"
    with memory.episode("deploy", id="mine", always_advised=True) as live:
        assert live.advice().prompt
    memory.ingest([episode("deploy", ["west"], id="logged")])
    assert (tags(memory)["mine"], tags(memory)["logged"]) == ({}, {})


def test_the_log_of_a_recorded_run_keeps_its_tag(memory):
    memory.configure(holdout=1)
    memory.record(Trajectory("deploy", (Step("west"),), "live"))
    memory.ingest([episode("deploy", ["west", "test"], id="live", tags={"model": "m"})])
    (run,) = (run for run in memory.episodes() if run.id == "live")
    assert (len(run.steps), run.tags) == (2, {"advised": "false", "model": "m"})


@pytest.mark.parametrize("share", [-0.1, 10, "a tenth", float("nan")])
def test_a_holdout_is_a_share(memory, share):
    with pytest.raises(InputError, match="holdout"):
        memory.configure(holdout=share)


def test_an_embedder_is_refused_with_the_upgrade_step(db):
    with pytest.raises(InputError, match=r"Remove `embedder`.*CHANGELOG"):
        Memory(db, embedder=len)
