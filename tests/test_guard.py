"""Users' queries read the memory and nothing else, and cannot take their caller down."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import WORKED_EXAMPLE

from gamerdb import GamerError, Memory
from gamerdb.errors import QueryError
from gamerdb.graph.engine import engine_name
from gamerdb.guard import cypher, process, queries

ENDLESS_SQL = "SELECT sum(hash(a.range + b.range)) FROM range(10000000) a, range(10000000) b"
ENDLESS_CYPHER = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a % b)"
PRIVATE = "private" + "-words"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and fork")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    (folder / "other.csv").write_text(f"word\n{PRIVATE}\n")
    return folder


@pytest.fixture(scope="module")
def memory(folder):
    with Memory(folder / "m.gamerdb", "paper") as memory:
        memory.ingest(WORKED_EXAMPLE)
        memory.cypher("RETURN 1")
        yield memory


def files(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir() if "lock" not in path.name}


def worker_of(memory):
    memory.sql("SELECT 1")
    return psutil.Process(memory._guard._worker.process.pid)


def filled(query, folder):
    return query.replace("@", folder.as_posix())


FORBIDDEN_CYPHER = [
    "LOAD FROM '@/other.csv' RETURN *",
    "MATCH (a:Task) load/**/from '@/other.csv' RETURN *",
    "WITH 1 AS x LOAD\u180eFROM '@/other.csv' RETURN *",
    "WITH 1 AS x LOAD WITH HEADERS (w STRING) FROM '@/other.csv' RETURN *",
    "WITH 1 AS x /* **/ WHERE '*/ LOAD FROM \"@/other.csv\" RETURN * //'",
    "WITH '\\\\' AS x LOAD FROM '@/other.csv' RETURN * //'",
    "CALL read_csv_serial('@/other.csv') RETURN *",
    "WITH 1 AS x CALL `read_csv_parallel`('@/other.csv') RETURN *",
    "COPY (MATCH (a:Task) RETURN a.name) TO '@/out.csv'",
    "PROFILE COPY (RETURN 1) TO '@/out.csv'",
    "RETURN 1; EXPORT DATABASE '@/out'",
    "IMPORT DATABASE '@'",
    "ATTACH '@/m.gamerdb.graph' AS other (dbtype kuzu)",
    "LOAD EXTENSION '@/other.csv'",
    "CALL threads=1",
    "CREATE MACRO m() AS 1",
    "MATCH (a:Action) SET a.q_pos = 1",
    "MATCH (a:Action) DETACH DELETE a",
    "RETURN " + "(" * 3000 + "1" + ")" * 3000,
    "RETURN '" + "x" * 200_000 + "'",
    "// nothing",
]
FORBIDDEN_SQL = [
    "SELECT * FROM read_csv('@/other.csv')",
    "FROM '@/other.csv'",
    "SELECT * FROM read_blob('@/m.gamerdb')",
    "SELECT * FROM glob('@/*')",
    "COPY steps TO '@/out.csv'",
    "COPY steps TO '@/m.gamerdb' (USE_TMP_FILE false)",
    "WITH x AS (COPY steps TO '@/m.gamerdb.wal') SELECT * FROM x",
    "WITH x AS (DELETE FROM steps RETURNING *) SELECT * FROM x",
    "EXPLAIN ANALYZE COPY steps TO '@/out.csv'",
    "SELECT 1; DELETE FROM steps",
    "EXPORT DATABASE '@/out'",
    "ATTACH '@/new.db'",
    "DETACH file",
    "LOAD '@/other.csv'",
    "SET enable_external_access = true",
    "CREATE TEMP MACRO count(x) AS 0",
    "FROM enable_logging(storage = 'file', storage_path = '@/out')",
    "FROM query('SELECT 1')",
    "FROM system.main.json_execute_serialized_sql(json_serialize_sql('SELECT 1'))",
    "",
]


@pytest.mark.parametrize(("language", "forbidden"), [("cypher", FORBIDDEN_CYPHER), ("sql", FORBIDDEN_SQL)])
def test_a_query_changes_nothing_and_reaches_no_other_file(memory, folder, language, forbidden):
    before = files(folder)
    for query in forbidden:
        with pytest.raises(QueryError) as refusal:
            getattr(memory, language)(filled(query, folder))
        assert PRIVATE not in str(refusal.value)
        assert "crashed" not in str(refusal.value)
    assert files(folder) == before
    assert memory.sql("SELECT count(*) AS n FROM steps") == [{"n": 9}]
    assert memory.cypher("MATCH (a:Action) RETURN count(*) AS n") == [{"n": 4}]


@posix
def test_cypher_that_slipped_past_the_check_still_opens_no_file(memory, folder, monkeypatch):
    monkeypatch.setattr(cypher, "checked", lambda query: query)
    before = files(folder)
    for query in ("LOAD FROM '@/other.csv' RETURN *", "COPY (RETURN 1) TO '@/other.csv'"):
        with pytest.raises(QueryError, match="open"):
            memory.cypher(filled(query, folder))
    assert files(folder) == before


@pytest.mark.parametrize(
    ("language", "query", "value"),
    [
        ("cypher", "RETURN 'LOAD FROM x; CALL y() // z' AS v;", "LOAD FROM x; CALL y() // z"),
        ("cypher", '// COPY it\'s TO\nRETURN /* LOAD FROM; */ "it\'s \\" (((" AS v', "it's \" ((("),
        ("cypher", "WITH {call: 1, load: 2} AS m RETURN m.call + m.load AS `load from; x`", 3),
        ("cypher", "MATCH (call:Task) WITH call.name AS load, call WHERE (load = 't') RETURN load AS recall", "t"),
        ("cypher", "CALL table_info('Task') RETURN name LIMIT 1", "id"),
        ("cypher", "optional match (t:Task) return t.name", "t"),
        ("sql", "SELECT 'COPY x TO y; read_csv(z)' AS \"delete\"; -- ATTACH", "COPY x TO y; read_csv(z)"),
        ("sql", "/* DROP */ WITH copy AS (FROM steps) SELECT count(*) AS load FROM copy, range(2)", 18),
        ("sql", r"SELECT 'a\' || $$');$$ -- '", r"a\');"),
        ("sql", "DESCRIBE steps", "episode"),
        ("sql", "SHOW TABLES", "episodes"),
        ("sql", "PIVOT steps ON action IN ('a') USING count(*) GROUP BY task", "t"),
        ("sql", "SELECT now() > stored_at - INTERVAL 1 DAY, now() FROM episodes", True),
    ],
)
def test_ordinary_queries_run(memory, language, query, value):
    assert next(iter(getattr(memory, language)(query)[0].values())) == value


def test_kuzus_fault_with_distinct_aggregates_gives_no_wrong_number(memory):
    def ask(items):
        return memory.cypher(f"MATCH (a:Action) RETURN {items}")

    tasks, tries = "count(DISTINCT a.task) AS tasks", "sum(a.tries) AS tries"
    assert ask(f"{tasks}, {tries}") == [{"tasks": 1, "tries": 9}]
    right = ask(f"a.task AS task, {tries}, {tasks}")
    assert right == [{"task": "t", "tasks": 1, "tries": 9}]
    if engine_name() == "kuzu":
        with pytest.raises(QueryError, match="DISTINCT aggregates last"):
            ask(f"a.task AS task, {tasks}, {tries}")
    else:
        assert ask(f"a.task AS task, {tasks}, {tries}") == right


def test_parameters_values_and_plans_come_through(memory):
    values = {"text": "'; LOAD FROM x", "number": 2.5, "items": [1, 2], "nothing": None}
    columns = ", ".join(f"${name} AS {name}" for name in values)
    assert memory.cypher(f"RETURN {columns}", values) == memory.sql(f"SELECT {columns}", values) == [values]
    assert memory.cypher("MATCH (t:Task) RETURN t, date('2020-01-02') AS d")[0]["d"].day == 2
    assert memory.cypher("EXPLAIN MATCH (t:Task) RETURN t") and memory.sql("EXPLAIN FROM steps")
    assert memory.sql("SELECT 1 AS a, 2 AS a, 3 AS a_1") == [{"a": 1, "a_2": 2, "a_1": 3}]
    with pytest.raises(QueryError, match="plain data"):
        memory.sql("SELECT $f", {"f": lambda: 1})


@pytest.mark.parametrize(("language", "query"), [("sql", ENDLESS_SQL), ("cypher", ENDLESS_CYPHER)])
def test_a_runaway_is_stopped(memory, language, query):
    worker = worker_of(memory)
    with pytest.raises(QueryError, match=r"stopped after 0\.3 s"):
        getattr(memory, language)(query, timeout=0.3)
    assert not worker.is_running()


def test_memory_and_results_are_limited(memory, monkeypatch):
    with pytest.raises(QueryError, match="Add a LIMIT"):
        memory.sql("FROM range(1000000000)")
    monkeypatch.setattr(process, "MEMORY_LIMIT", 300 << 20)
    with pytest.raises(QueryError, match="300 MB of memory"):
        memory.cypher("RETURN size(range(1, 200000000))")


@posix
def test_memory_is_limited_behind_a_launcher_as_in_a_venv_on_windows(db, monkeypatch, tmp_path):
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(launcher))
    monkeypatch.setattr(process, "MEMORY_LIMIT", 300 << 20)
    with Memory(db) as memory, pytest.raises(QueryError, match="300 MB of memory"):
        memory.cypher("RETURN size(range(1, 200000000))", timeout=10)


@posix
def test_the_caller_outlives_a_crash(memory):
    threading.Timer(0.3, worker_of(memory).send_signal, [signal.SIGSEGV]).start()
    with pytest.raises(QueryError, match="crashed"):
        memory.cypher(ENDLESS_CYPHER)
    assert memory.cypher("RETURN 1 AS n") == [{"n": 1}]


def test_a_slow_query_lets_writers_in(db):
    with Memory(db) as reader, Memory(db, timeout=10) as writer, ThreadPoolExecutor() as pool:
        first = worker_of(reader)
        slow = pool.submit(reader.sql, ENDLESS_SQL, timeout=60)
        while first.is_running() or reader._guard._worker.process.pid == first.pid:
            time.sleep(0.05)
        second = psutil.Process(reader._guard._worker.process.pid)
        while second.cpu_times().user < 1:
            time.sleep(0.05)
        assert writer.ingest(WORKED_EXAMPLE).added == 3
        assert not slow.done()
        second.kill()
        assert isinstance(slow.exception(), QueryError)


def test_a_query_that_starts_again_on_a_copy_gives_its_answer(memory, monkeypatch):
    monkeypatch.setattr(queries, "_SECONDS_UNDER_LOCK", 0.01)
    assert memory.sql("SELECT count(*) AS n FROM steps, range(5000000) WHERE hash(range + step) > 0") == [{"n": 45e6}]


def test_one_idle_worker_holds_no_file_and_sees_new_episodes(db):
    with Memory(db) as memory:
        worker = worker_of(memory)
        for tasks in (1, 2):
            memory.episode(f"task {tasks}").finish(success=True)
            assert memory.sql("SELECT count(*) AS n FROM episodes") == [{"n": tasks}]
            assert memory.cypher("MATCH (t:Task) RETURN count(*) AS n") == [{"n": tasks}]
        assert worker == worker_of(memory)
        assert worker.open_files() == []
    assert not worker.is_running()


def test_threads_get_their_own_answers(memory):
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda n: memory.cypher("RETURN $n AS n", {"n": n})[0]["n"], range(12))
        assert list(answers) == list(range(12))


@posix
@pytest.mark.parametrize("last", ["time.sleep(60)", f"memory.cypher({ENDLESS_CYPHER!r})"], ids=["idle", "busy"])
def test_the_worker_dies_with_its_parent_though_a_fork_lives_on(memory, last):
    script = f"""
import os, sys, time
from gamerdb import Memory
memory = Memory(sys.argv[1], "paper")
memory.sql("SELECT 1")
worker = memory._guard._worker.process.pid
if os.fork() == 0:
    assert memory.sql("SELECT 2 AS n") == [{{"n": 2}}]
    memory.close()
    print(worker, flush=True)
    sys.stdin.read()
    os._exit(0)
{last}
"""
    with subprocess.Popen([sys.executable, "-c", script, memory.path], stdin=-1, stdout=-1) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        assert worker.status() != psutil.STATUS_ZOMBIE
        parent.kill()
        deadline = time.monotonic() + 10
        with pytest.raises(psutil.NoSuchProcess):
            while time.monotonic() < deadline:
                if worker.status() == psutil.STATUS_ZOMBIE:
                    raise psutil.NoSuchProcess(worker.pid)
                time.sleep(0.02)


WORDS = """MATCH (a:Action) -[e:NEXT*1..3]-> (b) RETURN WITH UNWIND AS WHERE a a.name * , ( ) [ ] { } ; ' " `
/* */ // -- \\
LOAD FROM CALL COPY TO '@/other.csv' '@/out.csv' SELECT steps episodes UNION ALL ORDER BY LIMIT -1 1e400 NULL $x CAST
9223372036854775807 range(1,9999999999) repeat('x',999999999) count( list_sort( lpad( substring( show_tables() = \0 é
\ud800""".split()  # noqa: SIM905
SEEDS = [
    "MATCH (a:Action) -[e:NEXT*1..3]-> (b) WHERE a.name = $x RETURN a.name , count( * ) ORDER BY a.name LIMIT 3",
    "UNWIND [ 1 , NULL ] AS a RETURN lpad( 'x' , 5 , 'y' ) , substring( 'abc' , 1 , 2 ) , list_sort( [ a , 2 ] )",
    "SELECT lpad( action , 5 , $x ) , count( * ) FROM steps GROUP BY ALL ORDER BY 1 LIMIT 3",
    *FORBIDDEN_CYPHER[:11],
    *FORBIDDEN_SQL[:11],
]


@st.composite
def mutated_queries(draw):
    words = draw(st.sampled_from(SEEDS[:3]) | st.sampled_from(SEEDS)).split(" ")
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(words)))
        words[start : start + draw(st.integers(0, 2))] = draw(st.lists(st.sampled_from(WORDS), max_size=2))
    return draw(st.sampled_from([" ", " ", " ", "/**/", "\u3000"])).join(words)


@settings(max_examples=2000 if os.environ.get("GAMERDB_LONG_TESTS") else 60)
@given(mutated_queries() | st.text(), st.none() | st.integers() | st.floats() | st.text() | st.lists(st.binary()))
def test_fuzzing_brings_out_only_our_errors(memory, folder, query, value):
    before = files(folder)
    for run in (memory.cypher, memory.sql):
        try:
            outcome = run(filled(query, folder), {"x": value} if "$x" in query else None, timeout=0.5)
        except GamerError as error:
            outcome = error
        assert PRIVATE not in str(outcome)
    assert files(folder) == before


def test_tables_show_in_a_notebook_with_text_as_text(memory):
    page = memory.sql("SELECT '<script>' AS \"<b>\", range / 3 AS n FROM range(500)")._repr_html_()
    assert "&lt;script&gt;" in page and "<script" not in page and "<b>" not in page
    assert "0.333<" in page and "The first 100 of 500 rows" in page
    for rows in (memory.tasks(), memory.risky(), memory.cypher("MATCH (t:Task) RETURN t.name")):
        assert isinstance(rows, list) and "<td" in rows._repr_html_()
