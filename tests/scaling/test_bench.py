import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from gamerdb.records import Advice, Trajectory
from gamerdb.scaling import Attempt, Result, pools
from gamerdb.scaling.bench.summary import bootstrap, summarise, wilson
from gamerdb.scaling.scripted import NOTICE

LOCKS = ("lock_game:locks", "--policy", "lock_game:Fated", "-n", 4, "--steps", 2)


@pytest.fixture
def bench(cli, game, tmp_path, monkeypatch):
    """Figures without their timings. Plots are slow to draw, so one test draws them for all."""
    monkeypatch.setattr("gamerdb.scaling.bench.report._plot", lambda *arguments: None)

    def run(*arguments, out="out", exit_code=0):
        arguments = ("bench", *arguments, "--out", tmp_path / out)
        if exit_code:
            return cli(*arguments, exit_code=exit_code).stderr
        return [method | {"seconds": None} for method in cli(*arguments, "--json")["methods"]]

    return run


def journal(out):
    files = sorted((out / "attempts").rglob("*.jsonl"))
    lines = [(file, line) for file in files for line in file.read_text().splitlines()]
    return [(file.relative_to(out), json.loads(line) | {"seconds": None}) for file, line in lines]


def test_it_writes_a_table_and_a_plot_that_name_the_stand_in(cli, tmp_path):
    printed = cli("bench", "pddl", "--methods", "none,replay", "-n", 4, "--out", tmp_path).stdout
    assert printed == (tmp_path / "results.md").read_text()
    assert NOTICE in printed
    assert NOTICE in (tmp_path / "scaling.svg").read_text()
    assert (tmp_path / "scaling.png").read_bytes().startswith(b"\x89PNG")
    results = json.loads((tmp_path / "results.json").read_text())
    assert NOTICE in results["notices"]
    assert [(each["method"], each["tasks"], len(each["success_at"])) for each in results["methods"]] == [
        ("none", 5, 4),
        ("replay", 5, 4),
    ]


def test_figures_from_a_worked_example():
    def result(task, *scores):
        return Result(task, [Attempt(0, score == 1, score, 1, 2, 30, 0.0, Trajectory()) for score in scores])

    a, b = [result("a", 0.5, 1), result("a", 1)], [result("b", 0.5, 0, 0), result("b", 0, 0, 1)]
    summary = summarise("m", [a, b], 3)
    assert summary.success_at == [0.25, 0.5, 0.75]
    assert summary.progress_at == [0.5, 0.625, 0.875]
    assert (summary.tasks, summary.model_calls, summary.tokens, summary.solved_per_call) == (2, 18, 270, 3 / 18)
    assert summary.success_by_task == {"a": 1, "b": 0.5}


def test_intervals_match_known_values():
    assert wilson(0.5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    rows = np.linspace(0, 1, 400)[:, None]
    half = 1.96 * rows.std() / 20
    assert bootstrap(rows)[0] == pytest.approx((0.5 - half, 0.5 + half), abs=0.003)


def test_one_seed_gives_one_result_and_another_seed_another(bench):
    first, again, other = (
        bench("pddl", "--methods", "none,replay,reflexion", "-n", 4, "--seed", seed, out=out)
        for seed, out in ((1, "a"), (1, "b"), (2, "c"))
    )
    assert first == again != other


def test_processes_that_hand_in_each_attempt_give_what_one_process_gives(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "BATCH_SECONDS", 0)
    arguments = ("pddl", "--tasks", "courier/round", "-n", 4, "--steps", 8, "--methods", "reflexion,paper,situated")
    assert bench(*arguments, out="one") == bench(*arguments, "-j", 2, out="two")
    assert journal(tmp_path / "one") == journal(tmp_path / "two") != []


def test_a_run_cut_anywhere_resumes_to_the_same_attempts(bench, tmp_path):
    arguments = ("pddl", "--tasks", "courier/round", "-n", 4, "--steps", 8, "--methods", "replay,reflexion,paper")
    figures, attempts = bench(*arguments), journal(tmp_path / "out")
    for file in (tmp_path / "out/attempts").rglob("*.jsonl"):
        file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 5])
    assert bench(*arguments) == figures
    assert journal(tmp_path / "out") == attempts


def test_more_methods_tasks_and_seeds_reuse_what_is_done(bench, tmp_path):
    bench(*LOCKS, "--methods", "none", "--tasks", "even")
    done = {file: file.read_bytes() for file in (tmp_path / "out/attempts").rglob("*.jsonl")}
    more = (*LOCKS, "--methods", "replay, none", "--seed", "0,1")
    assert bench(*more) == bench(*more, out="fresh")
    assert [file.read_bytes() for file in done] == list(done.values()) != []


@pytest.mark.parametrize(
    "change", [("-n", 3), ("--steps", 5), ("--follow", 0.5), ("--feedback", "final"), ("--noisy",), ("--redraws", 1)]
)
def test_runs_with_other_settings_do_not_mix(bench, tmp_path, change):
    arguments = ("pddl", "--methods", "none", "-n", 2, "--tasks", "1")
    bench(*arguments)
    before = journal(tmp_path / "out")
    assert f"other settings: {change[0].strip('-')} was" in bench(*arguments, *change, exit_code=1)
    assert journal(tmp_path / "out") == before
    bench(*arguments)


def test_a_run_that_made_no_attempt_does_not_claim_the_folder(bench):
    assert "Cannot call no_such:policy" in bench("pddl", "--policy", "no_such:policy", exit_code=1)
    assert bench("pddl", "--methods", "none", "-n", 1)


def test_only_the_autopilot_method_takes_proven_steps(bench, monkeypatch):
    monkeypatch.setattr("gamerdb.scaling.guides.MemoryGuide.advice", lambda self: Advice(proven="3"))
    methods = bench("lock_game:Lock", "-n", 1, "--steps", 2, "--methods", "situated,situated-autopilot")
    assert [method["model_calls"] for method in methods] == [2, 0]


def test_a_damaged_journal_is_named(bench, tmp_path):
    bench("pddl", "--methods", "none", "-n", 1)
    file = next((tmp_path / "out/attempts").rglob("*.jsonl"))
    file.write_text("{]\n")
    assert f"{file} is damaged" in bench("pddl", "--methods", "none", "-n", 1, exit_code=1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_failing_model_loses_no_finished_attempt(bench, tmp_path, jobs):
    (tmp_path / "fail").touch()
    assert "the server went away" in bench(*LOCKS, "--methods", "replay", "-j", jobs, exit_code=1)
    assert len(journal(tmp_path / "out")) == 4 * 2
    (tmp_path / "fail").unlink()
    assert bench(*LOCKS, "--methods", "replay") == bench(*LOCKS, "--methods", "replay", out="calm")
    assert journal(tmp_path / "out") == journal(tmp_path / "calm")


def test_a_killed_worker_process_is_reported_and_the_run_resumes(bench, tmp_path):
    (tmp_path / "die").touch()
    assert "A worker process died" in bench(*LOCKS, "--methods", "replay", "-j", 2, exit_code=1)
    assert bench(*LOCKS, "--methods", "replay") == bench(*LOCKS, "--methods", "replay", out="calm")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_the_command_which_has_the_folder_to_itself(bench, tmp_path, ending):
    (tmp_path / "hang").touch()
    arguments = ["bench", *map(str, LOCKS), "--methods", "none", "-j", "2", "--out", tmp_path / "out"]
    with subprocess.Popen([sys.executable, "-m", "gamerdb", *arguments], stderr=subprocess.PIPE, text=True) as command:
        try:
            wait_until((tmp_path / "hanging").exists)
            assert "in use" in bench(*LOCKS, exit_code=1)
        finally:
            command.send_signal(ending)
        assert "Traceback" not in command.communicate(timeout=60)[1]
    workers = [file.name.removeprefix("process-") for file in tmp_path.glob("process-*")]
    assert workers
    wait_until(lambda: not any(map(is_running, workers)))


def test_all_of_the_papers_pddl_tasks_give_the_same_twice(bench, shared, long_tests):
    arguments = ("pddl", "--data", shared / "benchmarks", "--methods", "replay", "-n", 64 if long_tests else 2)
    first = bench(*arguments, out="a")
    assert first[0]["tasks"] == 60
    assert first == bench(*arguments, out="b")
