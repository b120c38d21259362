"""A file that release 0.1.0 wrote, and the logs that it holds."""

import gzip
import itertools
import json
import math
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest
from store.sessions import FAILS, WORKS, claude
from support import episode, write_log
from trust.harness import LONG, files_holding, forked, posix_only, python, succeeds
from trust.old_logs import SESSION, write_old_logs

from gamerdb import Memory
from gamerdb.guard import queries

EPISODES = 16


def edit(path, statement, *values):
    with duckdb.connect(path) as connection:
        return connection.execute(statement, values).fetchall()


def version(path):
    return edit(path, "SELECT value::INT FROM settings WHERE name = 'format_version'")[0][0]


def contents(memory):
    """All but the verdict that was given by hand, and the task that came from no log."""
    found = [(each.trajectory, each.inherited) for each in memory.stored_episodes() if each.trajectory.task != "huge"]
    return sorted(str((run.scope, run.task, run.id, run.time, run.tags, run.steps, more)) for run, more in found)


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return write_old_logs(tmp_path.resolve() / "logs")


@pytest.fixture
def old(db, logs):
    db.write_bytes(gzip.decompress(Path(__file__).with_name("format-1-logs.gz").read_bytes()))
    edit(db, "UPDATE episodes SET source = $1 || source WHERE source <> '<python>'", f"{logs}{os.sep}")
    return db


def test_reading_leaves_it_as_it_is_and_the_first_write_keeps_it_whole(old, tmp_path, monkeypatch):
    before = old.read_bytes()
    with Memory(old) as memory, Memory(old) as bystander:
        episodes, advice = bystander.stored_episodes(), memory.advise("huge")
        assert (len(episodes), memory.check(), bool(memory.risky())) == (EPISODES, [], True)
        assert advice.suggest and all(math.isfinite(item.value) for item in advice.suggest + advice.avoid)
        assert memory.export(tmp_path / "out.parquet").episodes == EPISODES
        for seconds in (1, 1e-9):  # The second query runs on a copy.
            monkeypatch.setattr(queries, "_SECONDS_UNDER_LOCK", seconds)
            query = "SELECT DISTINCT scope, tags['a'] AS a, note FROM episodes, own_notes"
            assert memory.sql(query) == [{"scope": "default", "a": None, "note": "mine"}]
        assert old.read_bytes() == before
        memory.configure(k=3)
        assert version(old) == 2
        assert (bystander.stored_episodes(), memory.advise("huge"), memory.check()) == (episodes, advice, [])
        assert bystander.sql("FROM own_notes") == [{"note": "mine"}]


@posix_only
def test_a_read_only_one_reads_and_merges(old, tmp_path):
    without_root = ["setpriv", "--bounding-set=-all"] if os.getuid() == 0 else []
    if without_root and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere")
    (shelf := tmp_path / "shelf").mkdir()
    (copy := shutil.copy(old, shelf / "old.gamerdb")).chmod(0o400)
    shelf.chmod(0o500)
    code = """
        import sys, pytest
        from gamerdb import GamerError, Memory
        with Memory(sys.argv[1]) as memory:
            assert memory.advise("huge").suggest and memory.check() == []
            print(len(memory.sql("SELECT ran_at FROM episodes")), Memory(sys.argv[2]).merge(memory.path).added)
            with pytest.raises(GamerError, match="read-only"):
                memory.configure(k=1)
    """
    assert python(code, copy, tmp_path / "new.gamerdb", before=without_root).split() == [str(EPISODES)] * 2
    shelf.chmod(0o700)


@pytest.mark.parametrize("way", ["in place", "moved", "merged first", "merged last", "merged together", "exported"])
def test_its_logs_do_not_go_in_twice_and_end_as_they_are_read_today(old, logs, tmp_path, way):
    with (
        Memory(tmp_path / "fresh.gamerdb") as fresh,
        Memory(old if way in ("in place", "moved") else tmp_path / "new") as memory,
    ):
        if way == "moved":
            logs = logs.rename(tmp_path / "moved")
        fresh.ingest(logs)
        if way == "merged first":
            memory.merge(old)
        elif way == "merged together":
            memory.merge(old, fresh.path)
        elif way == "exported":
            with Memory(old) as source:
                memory.ingest(source.export(tmp_path / "out.jsonl").path)
        assert memory.ingest(logs).added == (EPISODES - 2 if way == "merged last" else 0)
        if way == "merged last":
            assert memory.merge(old).added == 2
        assert contents(memory) == contents(fresh)
        assert memory.stored_episodes(episode_id=SESSION)[0].trajectory.success
        assert memory.ingest(logs).already_there == EPISODES - 2
        assert memory.check() == []


def test_a_secret_that_it_missed_goes_when_the_log_comes_again(old, logs, tmp_path):
    edit(old, "UPDATE steps SET action = action || repeat(' ', 70000) WHERE task = 'leak'")
    log = write_log(
        logs / "native.jsonl",
        [
            episode(
                "leak",
                [{"action": "redis-cli -a Xq7vLm2pZt ping" + " " * 70000, "observation": "PONG " * 20_000}],
                id="leak",
            )
        ],
    )
    with Memory(old) as memory:
        assert sorted(files_holding(tmp_path, "Xq7vLm2pZt")) == [log.name, old.name]
        assert memory.ingest(log).updated == 1
    assert files_holding(tmp_path, "Xq7vLm2pZt") == [log.name]


@pytest.mark.parametrize("calls", [[FAILS, WORKS], [("make  all", "Other words.")]], ids=["fewer", "nothing alike"])
@pytest.mark.parametrize("name", ["parent.jsonl", "moved.jsonl"])
def test_a_session_is_known_by_its_id_whatever_a_reader_makes_of_it(old, logs, calls, name):
    with Memory(old) as memory:
        report = memory.ingest(claude(logs / name, SESSION, calls, goal="Worded otherwise."))
        (stored,) = memory.stored_episodes(episode_id=SESSION)
    assert (report.added, stored.scope, stored.ran_at.year) == (0, "/home/x/atlas", 2024)
    assert (len(stored.trajectory.steps), stored.trajectory.success) == (len(calls), True)


def test_a_log_that_has_not_changed_since_is_taken_at_its_word(old, logs):
    log = write_log(logs / "native.jsonl", [episode("copies", ["read quite otherwise"], False, id="run")])
    edit(old, "UPDATE episodes SET stored_at = '2100-01-01' WHERE id = 'run'")
    with Memory(old) as memory:
        assert memory.ingest(log).updated == 1
        assert sorted(len(run.steps) for run in memory.episodes("copies")) == [1, 2]


def test_a_live_session_and_a_table_go_on_across_the_upgrade(old, logs, cli):
    with (logs / "table.csv").open("a") as table:
        table.write("1,table,c,true\n")
    cli("ingest", logs / "table.csv")
    event = {"hook_event_name": "Stop", "session_id": "fork", "transcript_path": str(logs / "fork.jsonl")}
    cli("hook", input=json.dumps(event))
    assert [cli("stats", "--json")[name] for name in ("episodes", "scopes")] == [EPISODES, 2]


def test_other_runs_do_not_take_the_place_of_old_ones(old, logs):
    others = [
        episode("copies", "a", True, id="run"),
        episode("copies", "ax", False, id="run"),
        episode("timed", "ax"),
        episode("leak", [{"action": "redis-cli ping", "observation": "PONG " * 20_000}], id="leak"),
        episode("timed", "ab", time="2099-01-01"),
        episode("train", [{"action": "train(num_pass=1)", "observation": "failed"}]),
    ]
    log = write_log(logs / "native.jsonl", others)
    os.utime(log, (0, 0))
    with Memory(old) as memory:
        assert memory.ingest(log).added == len(others)


@posix_only
def test_writers_that_meet_it_together_migrate_it_once(old):
    def write(name):
        with Memory(old) as memory:
            memory.episode(name).finish()

    assert all(map(succeeds, [forked(write, name) for name in "abcd"]))
    with Memory(old) as memory:
        assert (memory.stats()["episodes"], memory.check()) == (EPISODES + 4, [])


def assert_whole(path, episodes):
    with Memory(shutil.copy(path, path.with_name("bare.gamerdb"))) as bare:
        assert bare.stored_episodes() == episodes
    with Memory(path, timeout=0) as memory:
        memory.configure(k=2)
        assert (memory.stored_episodes(), memory.check()) == (episodes, [])


@posix_only
def test_a_kill_at_any_moment_of_the_migration_loses_nothing(old):
    def migrate():
        Memory(old).configure(k=2)

    start, chance = old.read_bytes(), random.Random(2)
    with Memory(old) as memory:
        episodes = memory.stored_episodes()
    cut_short = 0
    for _ in range(60 if LONG else 4):
        old.write_bytes(start)
        process = forked(migrate)
        while process.is_alive() and not list(old.parent.glob("*.tmp-new-*/draft")):
            time.sleep(0.0005)
        time.sleep(chance.choice([0, chance.uniform(0, 0.05)]))
        process.kill()
        process.join()
        cut_short += old.read_bytes() == start
        assert_whole(old, episodes)
    assert cut_short


@pytest.mark.skipif(not (LONG and shutil.which("strace")), reason="needs GAMERDB_LONG_TESTS=1 and strace")
def test_a_kill_before_any_write_of_the_migration_loses_nothing(old):
    start = old.read_bytes()
    with Memory(old) as memory:
        episodes = memory.stored_episodes()
    code = "import sys, gamerdb; gamerdb.Memory(sys.argv[1]).configure(k=2)"
    kills = 0
    for call in ("pwrite64", "fsync", "fdatasync", "ftruncate", "rename", "unlink"):
        for number in itertools.count(1):
            old.write_bytes(start)
            strace = ["strace", "-fqq", "-o", os.devnull, "-e", call, "-e", f"inject={call}:signal=KILL:when={number}"]
            status = subprocess.run([*strace, sys.executable, "-B", "-c", code, old]).returncode
            assert status in (0, -signal.SIGKILL)
            assert_whole(old, episodes)
            if not status:
                break
            kills += 1
    print(f"{kills} kills")
    assert kills > 3
