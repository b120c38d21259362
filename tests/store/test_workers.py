"""A large ingest is shared among worker processes, and stores what one process would."""

import gzip
import json
import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from formats.samples import SAMPLES, write
from support import episode, write_log

from gamerdb import Memory
from gamerdb.backtest import parts, replay
from gamerdb.formats import reading, register_format, registry
from gamerdb.graph import knowing, whole
from gamerdb.store import chunks, ingesting, pool, reading_ahead

ROWS = """SELECT * EXCLUDE (stored_at, ran_at, judged, stamp, digest), (
    SELECT list(s ORDER BY step) FROM steps s WHERE s.episode = e.key
) AS own FROM episodes e ORDER BY stored_at"""


@pytest.fixture
def logs(tmp_path):
    folder = tmp_path / "logs"
    for name, (records, *_) in SAMPLES.items():
        write(folder / f"{name}.jsonl", *records)
    secret = episode("secret", ["redis-cli -a hunter2 ping", "call acme-1234", "ünï 🙂 \x00"])
    write_log(folder / "copies.jsonl", [episode("copies", "abc")] * 9 + [secret] * 4)
    write_log(folder / "bad.jsonl", [episode("bad", "abcdef")] * 5 + [{"task": "bad", "steps": [{"reward": 1}]}])
    (folder / "packed.jsonl.gz").write_bytes(gzip.compress(json.dumps(episode("packed", "ab", score=2)).encode()))
    (folder / "open.csv").write_text("id,task,step,action,success\nr,open,1,a,false\nr,open,2,b,false")
    (folder / "readme.txt").write_text("No log.")
    return folder


def make_all_large(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(ingesting, "_STEPS_PER_CHUNK", 12)
    monkeypatch.setattr(reading_ahead, "BYTES_READ_ALONE", 0)
    monkeypatch.setattr(reading_ahead, "_BYTES_PER_JOB", 3000)


def counted(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


def outcome(db, sources, **options):
    with Memory(db, redact=[r"acme-\d+"]) as memory:
        try:
            report = memory.ingest(sources, **options)
        except ingesting.IngestError as error:
            report = error.report
        assert memory.check() == []
        return repr(report), list(memory.sql(ROWS))


@pytest.mark.parametrize("options", [{}, {"skip_bad": True, "success_threshold": 1, "tags": {"run": 7}}])
def test_workers_store_what_one_process_does(logs, tmp_path, monkeypatch, options):
    sources = [logs, episode("python", "ab"), episode("python", "ac"), logs / "copies.jsonl"]
    alone = outcome(tmp_path / "alone.gamerdb", sources, **options)
    make_all_large(monkeypatch)
    opened, keyed = counted(monkeypatch, reading, "read_records"), counted(monkeypatch, chunks, "to_rows")
    assert outcome(tmp_path / "[shared].gamerdb", sources, **options) == alone
    assert [path.name for path, *_ in opened] == ([] if options else ["bad.jsonl"])
    assert len(keyed) <= 2, "only the first chunk and the last"
    assert len(alone[1]) > len(SAMPLES)
    assert "hunter2" not in str(alone) and "acme-1234" not in str(alone)


@pytest.mark.parametrize("program", ["raise SystemExit", f"print('Welcome!'); {pool._SERVE}"])
def test_workers_that_fail_lose_nothing(logs, tmp_path, monkeypatch, program):
    alone = outcome(tmp_path / "alone.gamerdb", logs)
    make_all_large(monkeypatch)
    monkeypatch.setattr(pool, "_SERVE", program)
    assert outcome(tmp_path / "shared.gamerdb", logs) == alone


def test_a_programs_own_format_still_comes_first(db, tmp_path, monkeypatch):
    make_all_large(monkeypatch)
    monkeypatch.setattr(registry, "_formats", registry._formats)
    register_format("own", lambda record: episode("own", "a"), lambda record: "steps" in record)
    with Memory(db) as memory:
        memory.ingest(write_log(tmp_path / "log.jsonl", [episode("native", "a")]))
        assert [run.task for run in memory.episodes()] == ["own"]


def test_workers_learn_the_scopes_of_a_large_graph(tmp_path, monkeypatch):
    def patterns(name):
        with Memory(tmp_path / name) as memory:
            memory.ingest(
                episode(task, ["force!", "ask", "open"], True, scope=scope) for task in "tuv" for scope in "ab"
            )
            return list(memory.cypher("MATCH (p:Pattern) RETURN p.scope, p.name, p.q_pos, p.q_neg ORDER BY p.id"))

    alone = patterns("alone.gamerdb")
    make_all_large(monkeypatch)
    monkeypatch.setattr(whole, "STEPS_LEARNED_ALONE", 0)
    learned = counted(monkeypatch, knowing, "learn_scope")
    assert patterns("shared.gamerdb") == alone != []
    assert learned == []


def test_workers_replay_a_backtest_as_one_process_does(db, monkeypatch):
    routes = (["force!", "ask", "open"], ["ask", "open"], ["ask", "wait", "open"])
    with Memory(db) as memory:
        memory.ingest(episode(task, route, True) for task in "tuvw" for route in routes)
        alone = memory.backtest()
        make_all_large(monkeypatch)
        monkeypatch.setattr(replay, "EPISODES_REPLAYED_ALONE", 0)
        learned = counted(monkeypatch, parts, "learn_scope")
        assert memory.backtest() == alone
    assert alone.steps == 32
    assert learned == []


def test_workers_end_with_a_killed_parent():
    program = (
        "import os; from gamerdb.store.pool import Pool; pool = Pool()\n"
        "print(pool.submit(os.getpid).result(), flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
