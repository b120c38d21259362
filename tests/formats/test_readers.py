import json
import sys
import zipfile

import msgspec
import pytest
from formats.samples import (
    AGENTBOARD,
    ATIF,
    GOAL,
    INSPECT,
    MINI,
    SAMPLES,
    SECRET_PLAN,
    SESSION,
    agent,
    brief,
    call,
    intercode,
    otlp,
    read,
    tau,
    tool,
    user,
    write,
)

from gamerdb import Memory
from gamerdb.formats import format_names, read_logs
from gamerdb.formats.claude_code import read_session

# The reference counts leave out calls that are written only in a model's text or recorded under another type of span.
UNCOUNTED_CALLS = {"no_function_calling": 2, "history.trajectory.json": 3, "cont-1": 4, "langgraph": 1, "smol_deep": 2}
# They also count a call that the user was asked about and that never ran.
NEVER_RAN = {"1af7fc5e": 1}


def test_every_format_has_a_sample():
    assert sorted(SAMPLES) == format_names()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_is_recognised_and_understood(name, tmp_path):
    records, task, success, steps = SAMPLES[name]
    log = next(read_logs(write(tmp_path / "log", *records)))
    [episode] = log.episodes
    assert (log.format, episode.goal, episode.success, brief(episode)) == (name, GOAL, success, steps)
    assert task in (None, episode.task or episode.goal)
    assert SECRET_PLAN not in msgspec.json.encode(episode).decode()
    assert read(write(tmp_path / "renamed.json", *records), format=name) == read(records) == [episode]


@pytest.mark.parametrize("name", ["claude-code", "codex", "messages"])
def test_a_growing_session_stays_one_episode(name, tmp_path, db):
    records, _, _, steps = SAMPLES[name]
    with Memory(db) as memory:
        for end in range(min(len(records) - 2, 5), len(records) + 1):
            memory.ingest(write(tmp_path / "live.jsonl", *records[:end]))
        assert [brief(episode) for episode in memory.episodes()] == [steps]


def test_parsed_records_give_the_same_session():
    assert [read_session(SESSION)] == read(SESSION)


def test_episodes_in_several_dialects_at_once():
    names = ["tau-bench", "native", "verifiers", "tau-bench", "chat"]
    episodes = read(record for name in names for record in SAMPLES[name][0])
    assert [brief(episode) for episode in episodes] == [SAMPLES[name][3] for name in names]


def test_equal_ids_of_different_domains_stay_apart_and_a_crashed_trial_finds_its_task():
    crashed = {"task_id": 7, "trial": 1, "reward": 0.0, "info": {"error": "boom"}, "traj": []}
    assert [episode.task for episode in read([crashed, tau()])] == ["airline/7"] * 2
    assert read([tau("# Retail agent policy")])[0].task == "retail/7/u1"
    [record] = SAMPLES["verifiers"][0]
    assert len({episode.task for episode in read([record, record, record | {"prompt": [user("Other")]}])}) == 2


def test_intercode_progress_is_the_best_so_far():
    [episode] = read([{"0": intercode()}])
    assert [step.progress for step in episode.steps] == [0.3, 0.8, 0.8, 0.8]
    assert (episode.score, episode.steps[1].tool) == (0.8, "git log")


def test_the_same_attempt_by_two_models_counts_twice_and_a_longer_file_adds_only_its_news(tmp_path, db):
    write(tmp_path / "a.json", {"0": intercode(1), "1": intercode()})
    write(tmp_path / "b.json", {"0": intercode(2), "1": intercode()})
    write(tmp_path / "b-later.json", {"0": intercode(2), "1": intercode(), "2": intercode(4)})
    with Memory(db) as memory:
        assert memory.ingest(tmp_path).added == 5


def test_a_games_return_is_no_verdict():
    output = [agent("<action>Up</action>"), user("A wall."), agent("jump")]
    game = {"responses_create_params": {"input": GOAL}, "response": {"output": output}, "terminated": True, "reward": 7}
    [episode] = read([game])
    assert (episode.success, episode.score, brief(episode)) == (None, 7, [("Up", "A wall."), ("jump", None)])


@pytest.mark.parametrize("report", [{"resolved": False}, {"shop__shop-1": {"resolved": False}}])
def test_a_swe_bench_report_in_a_sibling_tree_is_found(tmp_path, report):
    log = write(tmp_path / "trajs/shop__shop-1/shop__shop-1.traj.json", MINI)
    write(tmp_path / "logs/shop__shop-1/report.json", report)
    assert [(episode.success, episode.judged) for episode in read(log) + read(tmp_path)] == [(False, None)] * 2


def test_mini_swe_agent_with_tool_calls():
    messages = [user(GOAL), agent("", call("bash", "a", command="ls")), tool('{"returncode": 1, "output": ""}', "a")]
    [episode] = read([MINI | {"messages": [*messages, {"role": "exit", "content": "diff"}]}])
    assert [(step.action, step.tool, step.error) for step in episode.steps] == [("bash(ls)", "ls", True)]


@pytest.mark.parametrize(
    ("name", "verdict"), [("result.json", {"verifier_result": {"rewards": {"reward": 1}}}), ("verifier/reward.txt", 1)]
)
def test_a_harbor_trial_gives_its_reward_and_counts_once(tmp_path, name, verdict):
    log = write(tmp_path / "trial/agent/trajectory.json", ATIF)
    write(tmp_path / "trial/agent/sessions/own.jsonl", *SESSION)
    write(tmp_path / "trial" / name, verdict)
    assert [episode.success for episode in read(log) + read(tmp_path)] == [True, True]


@pytest.mark.parametrize("method", ["ZIP_DEFLATED", "ZIP_ZSTANDARD"])
def test_inspect_archives(tmp_path, method):
    zips = zipfile if sys.version_info >= (3, 14) else pytest.importorskip("backports.zstd.zipfile")
    with zips.ZipFile(tmp_path / "run.eval", "w", getattr(zips, method)) as archive:
        archive.writestr("header.json", json.dumps({"eval": INSPECT["eval"]}))
        archive.writestr("samples/1_epoch_1.json", json.dumps(INSPECT["samples"][0]))
    assert read(tmp_path) == read([INSPECT])


def test_agentboards_indented_objects_end_to_end(tmp_path):
    text = json.dumps(AGENTBOARD, indent=2) + "\n"
    (tmp_path / "hunt.jsonl").write_text(text * 2 + text[:90])
    log = next(read_logs(tmp_path))
    assert [[step.progress for step in episode.steps] for episode in log.episodes] == [[0, 0.5, 0.5]] * 2
    assert "half written" in log.notes[0]


def test_the_stream_of_codex_exec():
    command = {"id": "1", "type": "command_execution", "command": "bash -lc 'git status'", "exit_code": 1}
    done = {"type": "item.completed", "item": command | {"aggregated_output": "no"}}
    [episode] = read([{"type": "thread.started", "thread_id": "s"}, {"type": "item.started", "item": command}, done])
    assert (episode.task, brief(episode)) == ("codex/s", [("shell(git status)!", "no")])


def test_calls_that_only_a_models_spans_show():
    asked = {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": GOAL}
    made = {"role": "assistant", "tool_calls.0.tool_call.id": "a", "tool_calls.0.tool_call.function.name": "look"}
    seen = {"role": "tool", "tool_call_id": "a", "content": "a mug"}
    spans = [
        otlp("one", 1, **asked, **{f"llm.output_messages.0.message.{key}": text for key, text in made.items()}),
        otlp("two", 2, **asked, **{f"llm.input_messages.1.message.{key}": text for key, text in seen.items()}),
    ]
    [episode] = read([{"batches": [{"scopeSpans": [{"spans": spans}]}]}])
    assert (episode.goal, brief(episode)) == (GOAL, [("look()", "a mug")])


def is_empty_search(step):
    """The reference counts take every exit code for an error."""
    return "grep" in step.action and step.observation == "<returncode>1</returncode>\n<output>\n</output>"


def test_real_logs_give_the_reference_counts(shared):
    for name, expected in json.loads((shared / "logs/expected.json").read_text()).items():
        if "episodes" not in expected:
            continue
        episodes = read(shared / "logs" / name)
        steps = [step for episode in episodes for step in episode.steps]
        found = {
            "episodes": len(episodes),
            "tasks": len({episode.task or episode.goal for episode in episodes}),
            "successes": sum(episode.success is True for episode in episodes),
            "failures": sum(episode.success is False for episode in episodes),
            "steps": sum(step.message is None for step in steps),
            "error_steps": sum(step.error or is_empty_search(step) for step in steps),
        }
        found["steps"] -= sum(calls for part, calls in UNCOUNTED_CALLS.items() if part in name)
        for key in ("steps", "error_steps"):
            found[key] += sum(calls for part, calls in NEVER_RAN.items() if part in name)
        assert found == {key: expected.get(key, value) for key, value in found.items()}, name
