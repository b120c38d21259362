"""export, merge, forget and check."""

import os
import re
import shutil
import uuid
from datetime import datetime, timedelta

import duckdb
import pytest
from support import WORKED_EXAMPLE, episode, write_log
from trust.harness import COUNT_ACTIONS, files_holding, forked, posix_only, record, succeeds

from gamerdb import GamerError, Memory
from gamerdb.graph import whole
from gamerdb.store import rewriting
from gamerdb.store.file import MemoryFile

AWKWARD = [
    *[episode("copies", "ab", outcome) for outcome in (None, None, True, False)],
    *[episode("copies", "ab", True, id=name) for name in ("run", "run", "run~2")],
    episode("copies", "ab", False, id="run"),
    episode("ünï 🙂\n\x00'", [{"action": " go  on ", "observation": "Error: not one", "reward": -0.1}], goal=""),
    episode("talk", [{"action": "respond", "tool": "respond", "message": "hello", "observation": ""}], score=1e-300),
    episode("cut", [{"action": "a", "progress": 0.1}, {"action": "b!", "progress": 0.3}], False, truncated=True),
]


@pytest.fixture
def memory(db):
    with Memory(db) as opened:
        opened.ingest(WORKED_EXAMPLE)
        yield opened


def keys(memory):
    return sorted((stored.key, stored.trajectory) for stored in memory.stored_episodes())


def edit(path, statement):
    with duckdb.connect(path) as connection:
        connection.execute(statement)


@pytest.mark.parametrize("suffix", ["gamerdb", "jsonl", "parquet"])
def test_an_export_comes_back_the_same_and_adds_nothing(memory, tmp_path, suffix):
    assert memory.ingest(AWKWARD).added == len(AWKWARD)
    memory.episode("no steps", id="late").finish()
    memory.set_outcome("late", True, score=0.5)
    out = memory.export(tmp_path / "it's [new]*" / f"out.{suffix}").path
    assert list(out.parent.iterdir()) == [out]
    take = Memory.merge if suffix == "gamerdb" else Memory.ingest
    with Memory(tmp_path / "back.gamerdb") as back:
        take(back, out)
        assert keys(back) == keys(memory)
        assert back.check() == []
    assert take(memory, out).added == 0


def test_export_overwrites_only_when_told_and_never_the_memory(memory, cli, tmp_path):
    (out := tmp_path / "out.jsonl").write_text("precious")
    assert "--force" in cli("export", out, exit_code=1).stderr
    assert out.read_text() == "precious"
    assert cli("export", out, "--force", "--json")["episodes"] == len(out.read_text().splitlines()) == 3
    assert "itself" in cli("export", memory.path, "--force", exit_code=1).stderr
    assert ".parquet" in cli("export", tmp_path / "out.csv", exit_code=1).stderr
    assert "no task" in cli("export", tmp_path / "other.jsonl", "--task", "typo", exit_code=1).stderr


def test_export_leaves_out_other_tasks_observations_and_secrets(memory, cli, tmp_path):
    memory.ingest([episode("u", [{"action": "use hunter2", "observation": "seen"}], True, observation="room", id="r")])
    memory.configure(redact=["hunter2"], gamma=0.5)
    cli("export", tmp_path / "out.gamerdb", "--task", "u", "--no-observations")
    with Memory(tmp_path / "out.gamerdb") as shared:
        (run,) = shared.episodes()
        assert (run.observation, run.steps[0].observation, run.steps[0].action) == (None, None, "use [redacted]")
        assert (shared.settings.gamma, shared.settings.redact) == (0.5, ())


def test_an_export_without_observations_merges_back_as_no_new_attempt(memory, tmp_path):
    record(memory, "u", "seen")
    whole_episodes = keys(memory)
    bare = memory.export(tmp_path / "bare.gamerdb", observations=False).path
    assert memory.merge(bare).added == 0
    with Memory(bare) as other:
        other.merge(memory.path)
        assert keys(other) == keys(memory) == whole_episodes


def test_merge_is_a_union_in_any_order_and_redacts(cli, db, tmp_path):
    logs = {
        "one": [*WORKED_EXAMPLE, episode("u", "a", id="grows")],
        "two": [WORKED_EXAMPLE[0], episode("u", "ab", True, id="grows"), episode("v", ["say hunter2"])],
    }
    for name, log in logs.items():
        with Memory(tmp_path / f"{name}.gamerdb") as memory:
            memory.ingest(log)
    files = [tmp_path / f"{name}.gamerdb" for name in logs]
    cli("settings", 'redact=["hunter2"]')
    assert cli("merge", *files, "--json")["added"] == 5
    assert cli("merge", *files, db, "--json")["added"] == 0
    with Memory(db) as memory, Memory(tmp_path / "reversed.gamerdb", redact=["hunter2"]) as other:
        for file in reversed(files):
            other.merge(file)
        assert keys(memory) == keys(other)
        assert memory.episodes("v")[0].steps[0].action == "say [redacted]"


@pytest.mark.parametrize("damage", ["DELETE FROM steps WHERE step = 2", "CREATE VIEW extra AS SELECT 1"])
def test_a_merge_with_one_bad_file_stores_nothing(memory, tmp_path, damage):
    edit(bad := shutil.copy(memory.path, tmp_path / "bad.gamerdb"), damage)
    with Memory(tmp_path / "new.gamerdb") as new:
        with pytest.raises(GamerError, match=r"bad\.gamerdb"):
            new.merge(memory.path, bad)
        assert new.stats()["episodes"] == 0


@pytest.mark.parametrize("by", ["task", "episode", "source", "folder", "age"])
def test_forgotten_data_leaves_no_trace(tmp_path, by):
    (home := tmp_path / "home").mkdir()
    (logs := tmp_path / "logs").mkdir()
    # Values too long for a block are stored as they are, so a search of the bytes would find them.
    marks = [uuid.uuid4().hex for _ in range(3)]
    step = {"action": marks[0] * 400, "observation": marks[1] * 4000, "error": True}
    task = "doomed" if by == "task" else "t"
    earlier = episode(task, ["a", {"action": "b"}], id="secret", goal=None)
    log = write_log(logs / "secret.jsonl", [episode(task, ["a", "b", step], True, id="secret", goal=marks[2] * 400)])
    with Memory(home / "m.gamerdb") as memory, Memory(tmp_path / "innocent.gamerdb") as innocent:
        memory.ingest([earlier])
        memory.ingest(log)
        memory.set_outcome("secret", False)
        moment = datetime.now()
        memory.ingest(WORKED_EXAMPLE)
        innocent.ingest(WORKED_EXAMPLE)
        memory.advise("t", ["a", "b"])
        memory.cypher(COUNT_ACTIONS)
        assert sorted(files_holding(home, *marks)) == ["m.gamerdb", "m.gamerdb.graph"]
        condition = {"task": {"task": task}, "episode": {"episode": "secret"}, "age": {"older_than": moment}}
        assert memory.forget(**condition.get(by, {"source": logs if by == "folder" else log})).episodes == 1
        assert files_holding(home, *marks) == []
        assert keys(memory) == keys(innocent)
        assert memory.advise("t", ["a", "b"]) == innocent.advise("t", ["a", "b"])
        assert memory.risky() == innocent.risky()


@posix_only
@pytest.mark.parametrize("builder", ["is killed", "goes on"])
def test_forget_reaches_a_graph_that_is_being_built(memory, tmp_path, monkeypatch, builder):
    mark = uuid.uuid4().hex
    memory.ingest([episode("doomed", [mark * 400])])
    build = whole.WholeGraph._fill

    def build_then_be_interrupted(self, graph, *arguments):
        monkeypatch.setattr(whole.WholeGraph, "_fill", build)
        build(self, graph, *arguments)
        graph.run("CHECKPOINT")
        if builder == "is killed":
            os._exit(0)
        with Memory(memory.path) as other:
            other.forget(task="doomed")
        assert files_holding(tmp_path, mark) == []

    monkeypatch.setattr(whole.WholeGraph, "_fill", build_then_be_interrupted)
    if builder == "is killed":
        assert succeeds(forked(memory.risky))
        assert "graph" in files_holding(tmp_path, mark)
        memory.forget(task="doomed")
    else:
        assert memory.cypher(COUNT_ACTIONS) == [{"n": 4}]
    assert files_holding(tmp_path, mark) == []


def test_forget_shows_and_asks(memory, cli):
    assert "3 episodes (9 steps)" in cli("forget", "--task", "t", input="n\n", exit_code=1).stderr
    cli("forget", "--task", "t", exit_code=1)
    assert cli("forget", "--task", "t", "--dry-run", "--yes", "--json")["tasks"] == {"t": 3}
    assert "Nothing" in cli("forget", "--older-than", "1h").stdout
    assert memory.stats()["episodes"] == 3
    assert "Forgot 3" in cli("forget", "--task", "t", "--older-than", "2999-01-01", input="y\n").stdout
    assert memory.stats()["episodes"] == 0


@pytest.mark.parametrize(
    "conditions",
    [
        {},
        {"task": ""},
        {"task": "T"},
        {"episode": "x"},
        {"source": ""},
        {"source": "."},
        {"older_than": 30},
        {"older_than": timedelta(days=-1)},
    ],
)
def test_a_mistaken_forget_removes_nothing(memory, conditions):
    with pytest.raises(GamerError):
        memory.forget(**conditions)
    assert memory.stats()["episodes"] == 3


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("DELETE FROM steps WHERE step = 2", "missing or extra steps: 3"),
        ("DELETE FROM episodes WHERE success", "Steps of no episode: 3"),
        ("INSERT INTO episodes FROM episodes WHERE success", "stored twice: 1"),
        ("UPDATE steps SET task = 'u' WHERE action = 'c'", "wrong task"),
        ("UPDATE steps SET reward = 'nan' WHERE action = 'c'", "not finite: 1"),
        ("UPDATE steps SET action = 'z' WHERE action = 'c'", "changed by another program: 1"),
        ("INSERT INTO settings VALUES ('gamma', '7')", "gamma"),
        ("INSERT INTO settings VALUES ('gamma', '{')", "settings"),
        ("DROP TABLE steps", "not a gamerdb memory"),
    ],
)
def test_check_says_what_is_wrong(memory, cli, damage, message):
    assert cli("check", "--json") == {"ok": True, "problems": []}
    edit(memory.path, damage)
    assert message in cli("check", exit_code=1).stdout


@pytest.mark.parametrize("damage", ["a changed byte", "half is missing"])
def test_check_finds_damaged_bytes(memory, cli, damage):
    memory.ingest([episode("u", [{"action": "a", "observation": "findable" * 40_000}])])
    data = memory.path.read_bytes()
    damaged = data.replace(b"findable", b"Findable", 1) if damage == "a changed byte" else data[: len(data) // 2]
    assert damaged != data
    memory.path.write_bytes(damaged)
    assert cli("check", "--json", exit_code=1)["problems"]
    assert memory.path.read_bytes() == damaged


def test_the_remedies_that_check_names_work(memory, tmp_path):
    edit(memory.path, "DELETE FROM episodes WHERE success")
    with Memory(memory.export(tmp_path / "sound.gamerdb").path) as sound:
        assert (sound.check(), sound.stats()["episodes"]) == ([], 2)
    edit(memory.path, "DELETE FROM steps WHERE step = 4")
    memory.forget(episode=re.search(r"--episode (\w+)", str(memory.check()))[1])
    assert (memory.check(), memory.stats()["episodes"]) == ([], 1)


def test_an_export_that_waits_for_a_forget_goes_on(memory, tmp_path, monkeypatch):
    record(memory, "doomed", "seen")
    snapshot = MemoryFile.snapshot
    monkeypatch.setattr(MemoryFile, "snapshot", lambda *both: memory.forget(task="doomed") and snapshot(*both))
    assert memory.export(tmp_path / "out.jsonl").episodes == 3


def test_a_scattered_file_is_sorted_and_keeps_everything(memory, monkeypatch):
    edit(memory.path, 'CREATE TABLE "my ""notes"" " AS SELECT 1 AS n')
    monkeypatch.setattr(rewriting, "_LEAST_DISORDER", 1)
    for number in range(8):
        record(memory, f"task {number % 4}", str(number))
    before = keys(memory)
    monkeypatch.setattr(rewriting, "_EPISODES_PER_LOOK", 1)
    record(memory, "last", "last")
    assert [row for row in keys(memory) if row[1].task != "last"] == before
    with duckdb.connect(memory.path) as connection:
        order = connection.execute("SELECT task_key FROM steps").fetchall()
        assert order == sorted(order)
        assert connection.execute('FROM "my ""notes"" "').fetchall() == [(1,)]
