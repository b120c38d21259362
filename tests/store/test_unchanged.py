"""A log that has not changed is not read again, and nothing is lost by that."""

import json
import shutil

import pytest
from support import episode

from gamerdb import Memory
from gamerdb.formats import reading
from gamerdb.store import unchanged


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.setattr(unchanged, "LEAST_BYTES", 0)
    (folder := tmp_path / "logs").mkdir()
    for name in "ab":
        write(folder, name, "look")
    (folder / "notes.txt").write_text("No log.")
    return folder


@pytest.fixture
def files_read(monkeypatch):
    names = []

    def read_records(path, *rest, read=reading.read_records):
        names.append(path.name)
        return read(path, *rest)

    monkeypatch.setattr(reading, "read_records", read_records)
    return names


def write(folder, name, *actions):
    (folder / f"{name}.jsonl").write_text(json.dumps(episode(name, actions, id=name)) + "\n")


def test_only_the_logs_that_changed_are_read_again(memory, logs, files_read):
    memory.ingest(logs)
    memory.episode("live").finish(True)
    files_read.clear()
    report = memory.ingest(logs)
    assert (files_read, report.already_there, report.files, report.passed_over) == ([], 2, 2, 1)
    write(logs, "b", "look", "leave")
    assert (memory.ingest(logs).updated, files_read) == (1, ["b.jsonl"])


def test_other_options_and_patterns_take_effect(memory, logs):
    memory.ingest(logs)
    assert memory.ingest(logs, tags={"prompt": "v2"}).updated == 2
    memory.configure(redact=["look"])
    memory.ingest(logs, tags={"prompt": "v2"})
    assert {run.steps[0].action for run in memory.episodes()} == {"[redacted]"}


def test_what_was_forgotten_or_is_missing_from_a_backup_comes_back(db, logs, tmp_path):
    with Memory(db) as memory:
        memory.ingest(logs)
        shutil.copy(db, tmp_path / "backup")
        memory.forget(task="a")
        assert not list(tmp_path.glob("*.read"))
        assert memory.ingest(logs).added == 1
        write(logs, "b", "look", "leave")
        memory.ingest(logs)
    shutil.copy(tmp_path / "backup", db)
    with Memory(db) as memory:
        assert memory.ingest(logs).updated == 1


def test_a_verdict_that_appears_beside_a_log_is_found(memory, logs):
    (agent := logs / "trial/agent").mkdir(parents=True)
    call = {"tool_call_id": "1", "function_name": "ls", "arguments": {}}
    steps = [{"step_id": 1, "source": "user", "message": "Go"}, {"step_id": 2, "source": "agent", "tool_calls": [call]}]
    (agent / "trajectory.json").write_text(
        json.dumps({"schema_version": "ATIF-v1.5", "session_id": "s", "steps": steps})
    )
    memory.ingest(agent)
    (logs / "trial/verifier").mkdir()
    (logs / "trial/verifier/reward.txt").write_text("1")
    memory.ingest(agent)
    assert [run.success for run in memory.episodes()] == [True]
