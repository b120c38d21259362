import json
import shutil

import pytest
from support import WORKED_EXAMPLE, episode, write_log

from gamerdb import GamerError, Memory
from gamerdb.store import ingesting


@pytest.fixture
def memory(db):
    with Memory(db) as opened:
        yield opened


def test_the_same_log_twice_adds_nothing_even_renamed(memory, tmp_path):
    log = write_log(tmp_path / "one.jsonl", WORKED_EXAMPLE)
    assert memory.ingest(log).added == 3
    again = memory.ingest([log, shutil.copy(log, tmp_path / "two.jsonl")])
    assert (again.added, again.already_there, again.steps) == (0, 6, 0)
    assert memory.stats()["steps"] == 9


def test_two_copies_of_a_log_in_one_call_count_once(memory, tmp_path):
    write_log(tmp_path / "one.jsonl", WORKED_EXAMPLE)
    write_log(tmp_path / "two.jsonl", WORKED_EXAMPLE)
    assert memory.ingest(tmp_path).added == 3
    assert memory.stats()["steps"] == 9


@pytest.mark.parametrize("fields", [{}, {"id": "same"}])
def test_identical_attempts_in_one_log_all_count(memory, fields):
    assert memory.ingest([episode("t", "ab", **fields)] * 3).added == 3
    assert memory.ingest([episode("t", "ab", **fields)] * 4).added == 1


@pytest.mark.parametrize(
    "other", [episode("t", "ac", False), episode("t", "abc", True), episode("t", "ab", True), episode("u", "ab", False)]
)
def test_different_episodes_with_one_id_are_both_kept(memory, other):
    memory.ingest([episode("t", "ab", False, id="run")])
    memory.ingest([other | {"id": "run"}])
    assert memory.stats()["episodes"] == 2


@pytest.mark.parametrize("order", [1, -1])
def test_a_grown_episode_replaces_its_earlier_state_in_either_order(memory, order):
    early = episode("t", ["a", "b"], id="run")
    late = episode("t", ["a", {"action": "b", "observation": "done"}, "c"], True, id="run")
    first, second = [memory.ingest([record]) for record in [early, late][::order]]
    assert (first.added, second.added, second.updated) == (1, 0, int(order == 1))
    assert [(len(run.steps), run.success) for run in memory.episodes()] == [(3, True)]


def test_a_bad_record_stores_nothing_of_its_file(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(ingesting, "_STEPS_PER_CHUNK", 4)
    bad = write_log(tmp_path / "bad.jsonl", [*WORKED_EXAMPLE, {"task": "t", "steps": [{"reward": 1}]}])
    good = write_log(tmp_path / "good.jsonl", [episode("u", "x")])
    with pytest.raises(GamerError, match=r"bad\.jsonl, line 4: .*action"):
        memory.ingest([bad, good])
    assert [row["task"] for row in memory.tasks()] == ["u"]
    assert memory.stats()["steps"] == 1


def test_progress_becomes_gains_and_tools_default_to_the_first_word(memory):
    memory.ingest([episode("t", [{"action": f"go {n}", "progress": p} for n, p in enumerate([0.25, 0.25, 1, 0.5])])])
    assert [(step.tool, step.reward) for step in memory.episodes()[0].steps] == [
        ("go", gain) for gain in (0.25, 0, 0.75, -0.5)
    ]


def test_any_text_comes_back_whole(memory):
    text = "'; DROP TABLE steps; -- \"\\ \n\x00 ünï 🙂" + "x" * 300_000
    memory.ingest([episode(text[:40], [{"action": text, "observation": text}])])
    step = memory.episodes(text[:40])[0].steps[0]
    assert step.action == step.observation == text
    assert memory.cypher("MATCH (a:Action) RETURN a.name AS name") == [{"name": text}]


def test_tau_bench_counts(memory, shared):
    expected = json.loads((shared / "logs/expected.json").read_text())["tau-bench/gpt-4o-airline.json"]
    memory.ingest(shared / "logs/tau-bench/gpt-4o-airline.json")
    stats = memory.stats()
    assert [stats[name] for name in ("episodes", "tasks", "successes", "failures", "tool_calls", "errors")] == [
        expected[name] for name in ("episodes", "tasks", "successes", "failures", "steps", "error_steps")
    ]
    assert stats["steps"] == expected["steps"] + expected["text_turns"]
