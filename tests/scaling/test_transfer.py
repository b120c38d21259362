"""Benchmarks whose memory is filled beforehand, and the baselines that go with them."""

import json

import pytest

from gamerdb import GamerError, Step, Trajectory
from gamerdb.scaling import Start
from gamerdb.scaling.bench.transfer import Transfer
from gamerdb.scaling.guides import Nearest, TrimmedReplay
from gamerdb.scaling.plan import Plan
from gamerdb.scaling.policies import PolicySpec

SUITE = "errands:errands"


def split(tested, learned):
    return Transfer.of(Plan(SUITE, None, tested, PolicySpec()), learned, PolicySpec(), 1)


def test_no_goal_is_on_both_sides():
    halves = split("odd", "even")
    assert halves.tested == ["bolt/1", "bolt/2", "pin/1", "pin/2", "rod/1", "rod/2"]
    assert halves.learned == ["nut/1", "nut/2", "peg/1", "peg/2", "cog/1", "cog/2"]
    assert split("nut/1", "nut/2,peg/1").learned == ["peg/1"]
    assert len(split("nut/1", "rest").learned) == 10
    with pytest.raises(GamerError, match="goal of a tested one"):
        split("nut/1", "nut/2")


def test_other_tasks_carry_over_and_the_run_resumes(cli, tmp_path):
    def bench(learn_from, out, **options):
        arguments = "--tasks", "odd", "-n", 1, "--steps", 6, "--follow", 1, "--methods", "none,nearest,situated"
        learning = "--learn-from", learn_from, "--learn-policy", "errands:Expert"
        return cli("bench", SUITE, *arguments, *learning, "--out", tmp_path / out, "--json", **options)

    result = bench("even", "new")
    assert {method["method"]: method["success_at"] for method in result["methods"]} == {
        "none": [0],
        "nearest": [0],
        "situated": [1],
    }
    assert "6 tasks with other goals" in json.dumps(result["notices"])
    assert bench("even", "new") == result
    assert "other settings" in bench("nut/1", "new", exit_code=1).stderr
    assert [method["success_at"] for method in bench("same", "same")["methods"]] == [[0], [1], [1]]


def test_nearest_needs_tasks_to_learn_from(cli):
    assert "needs --learn-from" in cli("bench", SUITE, "--methods", "nearest", exit_code=2).stderr


def test_trimmed_replay_keeps_each_gain_and_the_step_before():
    guide = TrimmedReplay()
    steps = [Step(name, reward=0.5 * (name in "cg"), error=name == "f") for name in "abcdefgh"]
    guide.finish(Trajectory("t", tuple(steps)))
    assert guide.advice().reference == list("bceg")


def test_nearest_goes_by_the_rarer_words():
    def solved(goal, action, success=True):
        return Trajectory(goal, (Step(action),), goal=goal, success=success, score=float(success))

    guide = Nearest()
    guide.recall(
        [solved("put a mug in the sink", "x"), solved("heat an egg", "y"), solved("heat the egg", "z", False)], []
    )
    guide.begin(Start("new", "heat the egg"), "1")
    assert guide.advice().reference == ["y"]
