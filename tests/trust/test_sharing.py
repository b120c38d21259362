import asyncio
import multiprocessing
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import duckdb
import pytest
from support import WORKED_EXAMPLE, episode
from trust.harness import COUNT_ACTIONS, LONG, forked, openings, posix_only, python, record, succeeds

from gamerdb import Memory
from gamerdb.errors import BusyError, StoreError


@contextmanager
def held(memory):
    """By another thread: a thread takes back what it holds itself."""
    with ThreadPoolExecutor(1) as other, ExitStack() as turns:
        other.submit(lambda: turns.enter_context(memory._file.turn())).result()
        try:
            yield
        finally:
            other.submit(turns.close).result()


@posix_only
def test_many_processes_write_while_others_read(db, tmp_path):
    writers, each = (16, 200) if LONG else (8, 8)
    done = multiprocessing.get_context("fork").Event()

    def write(number):
        with Memory(db) as memory:
            slowest = 0
            for count in range(each):
                start = time.monotonic()
                record(memory, f"task {count % 5}", f"{number}-{count}", id=f"{number}-{count}" if count % 2 else None)
                slowest = max(slowest, time.monotonic() - start)
        print(f"writer {number} took at most {slowest:.2f} s for an episode", flush=True)

    def read(look):
        with Memory(db) as memory:
            seen = 0
            while not done.is_set():
                stats = memory.stats()
                assert stats["steps"] == 3 * stats["episodes"] >= seen
                seen = stats["steps"]
                look(memory)

    def export(memory):
        exported = memory.export(tmp_path / "copy.gamerdb", overwrite=True)
        assert exported.steps == 3 * exported.episodes

    looks = [lambda memory: memory.advise("task 1", goal="any"), lambda memory: memory.cypher(COUNT_ACTIONS), export]
    readers = [forked(read, look) for look in looks]
    wrote = [succeeds(writer) for writer in [forked(write, number) for number in range(writers)]]
    done.set()
    assert all([*wrote, *map(succeeds, readers)])
    with Memory(db) as memory:
        assert openings(memory) == sorted(f"{number}-{count}" for number in range(writers) for count in range(each))
        assert memory.check() == []


def test_threads_and_asyncio_tasks_share_one_memory(db):
    with Memory(db) as memory:

        def work(name):
            record(memory, "t", name)
            assert memory.advise("t").reference == ["go 0", "go 1", "go 2"]
            assert memory.run_query("actions", {"task": "t"})

        async def agent(name):
            with memory.episode("t", observation=name) as attempt:
                for number in range(3):
                    attempt.step(f"go {number}")
                    await asyncio.sleep(0)
                await asyncio.to_thread(attempt.finish, True)

        async def agents():
            await asyncio.gather(*(agent(f"task {number}") for number in range(6)))

        with ThreadPoolExecutor(4) as pool:
            results = pool.map(work, [f"thread {number}" for number in range(4)])
            asyncio.run(agents())
            list(results)
        assert openings(memory) == [*(f"task {n}" for n in range(6)), *(f"thread {n}" for n in range(4))]


def test_a_new_episode_sees_what_another_memory_finished_and_configured(db):
    with Memory(db) as one, Memory(db) as other:
        record(one, "u", "own")
        assert one.advise("t", goal="g").reference == []
        record(other, "t", "first", steps=1)
        other.configure(redact=["hunter[0-9]"])
        assert one.advise("t").reference == ["go 0"]
        record(one, "v", "hunter2")
        assert one.episodes("v")[0].observation == "[redacted]"


def test_an_idle_memory_holds_no_lock(db):
    with Memory(db) as memory:
        record(memory, "t", "first")
        memory.advise("t")
        python("import sys, duckdb; duckdb.connect(sys.argv[1]).execute('CHECKPOINT')", db)
        with Memory(db, timeout=0) as other:
            record(other, "t", "second")


def test_a_spawned_worker_is_sent_a_memory(db):
    with Memory(db, "paper", k=5) as memory:
        copy = pickle.loads(pickle.dumps(memory))
        assert (copy.path, copy.method, copy.settings.k) == (memory.path, "paper", 5)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(record, memory, "t", "spawned").result()
        assert openings(memory) == ["spawned"]


@posix_only
@pytest.mark.parametrize("method", ["situated", "paper"])
def test_a_forked_child_uses_everything_it_inherited_and_exits_normally(db, method):
    code = """
        import gc, os, sys
        from support import WORKED_EXAMPLE
        from gamerdb import Memory

        def look():
            return attempt.advice(), memory.advise("t"), memory.risky(), memory.sql("FROM steps WHERE task = 't'")

        with Memory(*sys.argv[1:]) as memory:
            memory.ingest(WORKED_EXAMPLE)
            attempt = memory.episode("t")
            shared = memory.episode("both sides")
            shared.step("a")
            before = look()
            if not (child := os.fork()):
                assert look() == before
                shared.finish(True)
                gc.collect()
                sys.exit()
            assert os.waitpid(child, 0)[1] == 0
            assert look() == before
            attempt.discard()
        print([(row["episodes"], row["successes"]) for row in Memory(sys.argv[1]).tasks()])
    """
    assert python(code, db, method) == "[(1, 1), (3, 1)]"


@posix_only
def test_forks_while_another_thread_is_using_the_file(db):
    stop = threading.Event()
    with Memory(db) as memory, ThreadPoolExecutor(1) as pool:
        record(memory, "t", "first")

        def keep_busy():
            while not stop.is_set():
                record(memory, "t", "thread")
                memory.advise("t")

        def child(name):
            record(memory, "t", name)
            assert memory.advise("t").reference

        busy = pool.submit(keep_busy)
        names = [f"child {number}" for number in range(100 if LONG else 4)]
        finished = all(succeeds(forked(child, name)) for name in names)
        stop.set()
        busy.result()
        assert finished
        assert [name for name in openings(memory) if name in names] == sorted(names)


@posix_only
def test_a_child_does_not_keep_the_lock_of_a_parent_that_was_killed(db):
    code = """if True:
        import os, sys, gamerdb
        with gamerdb.Memory(sys.argv[1])._file.reading():
            if os.fork():
                os.kill(os.getpid(), 9)
            print(flush=True)
            sys.stdin.read()
            os._exit(0)
    """
    with subprocess.Popen([sys.executable, "-c", code, db], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        assert parent.wait() == -9
        with Memory(db, timeout=5) as memory:
            record(memory, "t", "after")


@pytest.mark.parametrize("is_another", [True, False], ids=["another memory", "this one"])
def test_a_wait_ends_with_the_episode_in_hand(db, is_another):
    with Memory(db, timeout=0.05) as memory:
        attempt = memory.episode("t")
        attempt.step("a")
        with held(Memory(db) if is_another else memory), pytest.raises(BusyError, match="stayed in use") as failure:
            attempt.finish(True)
        assert failure.value.episode is attempt
        assert str(pickle.loads(pickle.dumps(failure.value))) == str(failure.value)
        memory._file.timeout = 60
        attempt.finish(True)
        assert memory.stats()["successes"] == memory.stats()["episodes"] == 1


def test_an_episode_outlives_the_with_blocks_that_could_not_store_it(db):
    holding = held(Memory(db))
    with pytest.raises(BusyError) as failure, Memory(db, timeout=0.2) as memory, memory.episode("t") as attempt:
        attempt.step("a")
        holding.__enter__()
    holding.__exit__(None, None, None)
    with pytest.raises(StoreError, match="closed"):
        memory.stats()
    failure.value.episode.finish(False)
    assert [(run.steps[0].action, run.success) for run in Memory(db).episodes()] == [("a", False)]


@pytest.mark.parametrize(
    "use",
    [
        lambda memory: memory.episode("t"),
        lambda memory: memory.ingest(WORKED_EXAMPLE),
        lambda memory: memory.cypher(COUNT_ACTIONS),
        lambda memory: memory.sql("SELECT 1"),
        lambda memory: memory.check(),
    ],
)
def test_use_after_close_is_a_clear_error(db, use):
    memory = Memory(db)
    memory.close()
    memory.close()
    with pytest.raises(StoreError, match="closed"):
        use(memory)


def test_another_duckdb_program_is_waited_for(db):
    code = "import sys, duckdb; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    with Memory(db, timeout=0.05) as impatient, Memory(db) as patient:
        with subprocess.Popen([sys.executable, "-c", code, db], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
            other.stdout.readline()
            with pytest.raises(BusyError, match="Another program"):
                impatient.stats()
            threading.Timer(0.2, other.kill).start()
            patient.ingest([episode("t", "a")])
        with duckdb.connect(db, read_only=True) as connection:
            assert connection.execute("SELECT action FROM steps").fetchall() == [("a",)]
