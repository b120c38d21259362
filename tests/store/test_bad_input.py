import json
import math
from pathlib import Path

import duckdb
import pytest
from support import episode, write_log
from trust.harness import linux_only, python

from gamerdb import GamerError, Memory, Step, Trajectory
from gamerdb.records import LARGEST_NUMBER


@pytest.mark.parametrize("left", ["nothing", "an empty file"])
@pytest.mark.parametrize("made_by", ["opening", "export"])
def test_the_log_of_a_deleted_memory_does_not_block_a_new_one(db, other, left, made_by):
    Memory(db).close()
    code = """
        import os, sys, duckdb
        connection = duckdb.connect(sys.argv[1])
        connection.execute("INSERT INTO settings VALUES ('k', '7')")
        os._exit(0)
    """
    python(code, db)
    db.unlink() if left == "nothing" else db.write_bytes(b"")
    assert Path(f"{db}.wal").exists()
    if made_by == "export":
        other.export(db, overwrite=True)
    with Memory(db) as memory:
        assert (memory.ingest([episode("t", "a")]).added, memory.settings.k, memory.check()) == (1, 3, [])


@linux_only
@pytest.mark.parametrize(
    "columns",
    ["'a' AS action, text AS observation", "[{action: 'a', observation: text}] AS steps", "MAP {'a': [text]} AS more"],
)
def test_parquet_that_repeats_a_long_value_is_refused_without_unpacking_it(db, tmp_path, columns):
    log = tmp_path / "log.parquet"
    duckdb.connect().execute(
        f"COPY (SELECT 't' AS task, {columns} FROM range(100_000), (SELECT repeat('x', 4000) AS text)) TO '{log}'"
    )
    assert log.stat().st_size < 200_000
    code = """
        import sys, pytest, gamerdb
        with pytest.raises(gamerdb.GamerError, match="unpacks to more than 256 MB"):
            gamerdb.Memory(sys.argv[1]).ingest(sys.argv[2])
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
    """
    assert int(python(code, db, log)) < 350_000


def test_parquet_of_any_shape_is_measured(memory, tmp_path):
    odd = "'a'::BLOB AS \"b\"\"\", '{}'::JSON AS j, [[NULL::VARCHAR]] AS l, {\"x y\": MAP {1: {z: 'z'}}} AS s"
    wide = ", ".join(f"'x' AS c{number}" for number in range(1100))
    duckdb.connect().execute(f"COPY (SELECT 't' AS task, 'a' AS action, {odd}, {wide}) TO '{tmp_path / 'log.parquet'}'")
    assert memory.ingest(tmp_path / "log.parquet").added == 1


@pytest.mark.parametrize("field", ["reward", "progress", "score"])
def test_a_number_that_could_overflow_is_refused_at_every_way_in(memory, tmp_path, field):
    huge = {field: -1e308}
    step, head = ({}, huge) if field == "score" else (huge, {})
    record = episode("t", [{"action": "a", **step}], **head)
    run = Trajectory("t", (Step("a", **step),), **head)
    (table := tmp_path / "log.csv").write_text(f"task,action,{field}\nt,a,-1e308\n")
    with memory.episode("t", id="run") as attempt:
        ways = [
            lambda: memory.ingest([record]),
            lambda: memory.ingest(run),
            lambda: memory.record(run),
            lambda: memory.ingest(table),
            lambda: memory.ingest(
                write_log(tmp_path / "log.jsonl", [json.loads(json.dumps(record).replace("-1e+308", "1")), record])
            ),
            lambda: memory.ingest([episode("t", "a")], outcomes={"t": 1e308}),
            lambda: memory.set_outcome("run", True, score=1e308),
            lambda: attempt.finish(**head) if head else attempt.step("a", **step),
        ]
        for way in ways:
            with pytest.raises(GamerError, match=r"within ±1e\+100"):
                way()
        attempt.discard()
    assert memory.stats()["episodes"] == 0


@pytest.mark.parametrize("method", ["situated", "paper"])
def test_numbers_at_the_limit_give_sound_advice(memory, other, tmp_path, method):
    swings = [{"action": f"go {n}", "progress": LARGEST_NUMBER * (-1) ** n} for n in range(4)]
    memory.ingest([episode("t", swings), episode("t", [{"action": "a", "reward": LARGEST_NUMBER}] * 50, True)])
    assert other.ingest(memory.export(tmp_path / "out.jsonl").path).added == 2
    with Memory(memory.path, method) as opened:
        advice = opened.advise("t")
    assert advice.suggest
    assert all(math.isfinite(item.value) for item in advice.suggest + advice.avoid)
