import hashlib
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import WORKED_EXAMPLE, episode
from trust.harness import (
    COUNT_ACTIONS,
    LONG,
    files_holding,
    forked,
    linux_only,
    openings,
    posix_only,
    python,
    record,
    succeeds,
)

from gamerdb import Memory
from gamerdb.errors import StoreError

pytestmark = posix_only

BATCH = 20
LOCKING_CODE = ("contextlib.py", "file.py", "holds.py", "locking.py")
OPERATIONS = ("record", "ingest", "merge", "forget")


def batch(task):
    return [episode(task, "abc", True, id=str(number)) for number in range(BATCH)]


def noise(seed, size):
    """Text that does not compress."""
    return hashlib.shake_128(str(seed).encode()).hexdigest(size // 2)


def operate(memory, operation, task, note):
    """Do one operation, noting down its start and its acknowledgement."""
    if operation == "record":
        note("begin", task, 1)
        record(memory, task, task)
        return note("done", task, 1)
    if operation == "merge":
        with Memory(memory.path.parent / "others" / f"{task}.gamerdb") as other:
            other.ingest(batch(task))
    note("begin", task, BATCH)
    memory.merge(other.path) if operation == "merge" else memory.ingest(batch(task))
    note("done", task, BATCH)
    if operation == "forget":
        note("begin", task, 0)
        memory.forget(task=task)
        note("done", task, 0)
    return None


def assert_agrees(memory, notes):
    """Each task has the episodes last acknowledged, or all those of the operation that was cut short."""
    allowed = {}
    for moment, task, episodes in notes:
        allowed[task] = {int(episodes)} | (allowed.get(task, {0}) if moment == "begin" else set())
    stored = {row["task"]: row["episodes"] for row in memory.tasks()}
    assert stored.keys() <= allowed.keys()
    assert {task: stored.get(task, 0) for task in allowed if stored.get(task, 0) not in allowed[task]} == {}
    assert memory.check() == []


def test_kills_lose_nothing_acknowledged(db, tmp_path):
    journal = tmp_path / "journal"
    chance = random.Random(6)
    Memory(db).close()

    def work(operation, run):
        with Memory(db) as memory, journal.open("a", buffering=1) as lines:
            for number in itertools.count():
                operate(memory, operation, f"{run}-{number}", lambda *note: lines.write("{} {} {}\n".format(*note)))

    def notes():
        return [line.split() for line in journal.read_text().splitlines()]

    def await_notes(process, number):
        while len(notes()) < number:
            assert process.is_alive()
            time.sleep(0.001)
        return time.monotonic()

    journal.touch()
    cut_short = 0
    for run, operation in enumerate(OPERATIONS * (50 if LONG else 2)):
        # The first round times the operation, and the kill falls within the second.
        start, per_round = len(notes()), 4 if operation == "forget" else 2
        process = forked(work, operation, run)
        duration = -await_notes(process, start + per_round - 1) + await_notes(process, start + per_round)
        await_notes(process, start + 2 * per_round - 1)
        time.sleep(chance.uniform(0, duration))
        process.kill()
        process.join()
        cut_short += notes()[-1][0] == "begin"
        # The bare file is enough, even before anybody has opened it again.
        with Memory(shutil.copy(db, tmp_path / "bare.gamerdb")) as bare:
            assert_agrees(bare, notes())
    print(f"{cut_short} of {run + 1} kills fell inside an operation; {len(notes()) // 2} operations")
    assert cut_short
    with Memory(db, timeout=0) as memory:
        assert_agrees(memory, notes())
    assert [path.name for path in tmp_path.glob(f"{db.name}.tmp-*") if len(list(path.iterdir())) > 1] == []


@pytest.mark.skipif(not (LONG and shutil.which("strace")), reason="needs GAMERDB_LONG_TESTS=1 and strace")
@pytest.mark.parametrize("operation", ["record", "forget"])
def test_a_kill_before_any_write_to_disk_loses_nothing(db, tmp_path, operation):
    code = """if True:
        import sys, gamerdb
        memory = gamerdb.Memory(sys.argv[1])
        if sys.argv[2] == "forget":
            memory.forget(task="old")
        else:
            with memory.episode("new") as attempt:
                attempt.step("a")
    """
    with Memory(tmp_path / "start.gamerdb") as start:
        start.ingest(batch("old") + batch("kept"))
    notes = [("done", "old", BATCH), ("done", "kept", BATCH)]
    change = ("old", 0) if operation == "forget" else ("new", 1)
    kills = 0
    for call in ("pwrite64", "fsync", "fdatasync", "ftruncate", "rename", "unlink"):
        for number in itertools.count(1):
            shutil.copy(start.path, db)
            strace = ["strace", "-fqq", "-o", os.devnull, "-e", call, "-e", f"inject={call}:signal=KILL:when={number}"]
            status = subprocess.run([*strace, sys.executable, "-B", "-c", code, db, operation]).returncode
            assert status in (0, -signal.SIGKILL)
            with Memory(db) as memory:
                assert_agrees(memory, [*notes, ("begin" if status else "done", *change)])
            if not status:
                break
            kills += 1
    print(f"{kills} kills")
    assert kills > 3


def test_ctrl_c_loses_nothing_and_leaves_the_memory_usable(db):
    def work():
        chance = random.Random(6)
        notes, interrupted = [], 0
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with Memory(db, timeout=20) as memory:
            for operation in OPERATIONS:
                for number in range(50 if LONG else 4):
                    try:
                        if number == 0:
                            duration = -time.monotonic()
                        else:
                            signal.setitimer(signal.ITIMER_REAL, chance.uniform(0.0001, duration))
                        operate(memory, operation, f"{operation}-{number}", lambda *note: notes.append(note))
                        signal.setitimer(signal.ITIMER_REAL, 0)
                        duration += time.monotonic() * (number == 0)
                    except KeyboardInterrupt:
                        interrupted += 1
            assert_agrees(memory, notes)
        with Memory(db) as memory:
            assert_agrees(memory, notes)
        assert interrupted

    assert succeeds(forked(work))


def test_ctrl_c_at_any_point_of_taking_or_leaving_the_file_frees_it(db):
    def interrupt_at(point):
        # Python runs signal handlers where a function begins and where a built-in one returns.
        def profile(frame, event, _):
            nonlocal point
            if event in ("call", "c_return") and frame.f_code.co_filename.endswith(LOCKING_CODE):
                point -= 1
                if point < 0:
                    raise KeyboardInterrupt

        return profile

    def work():
        with Memory(db, timeout=2) as memory, Memory(db, timeout=2) as other, ThreadPoolExecutor(1) as thread:
            for point in itertools.count():
                try:
                    sys.setprofile(interrupt_at(point))
                    memory.configure(k=point + 1)
                    sys.setprofile(None)
                    break
                except KeyboardInterrupt:
                    other.configure(k=1)
                    assert thread.submit(lambda: memory.settings.k).result() == 1
            assert point > 50

    assert succeeds(forked(work))


def fill_and_recover(folder, make_full, make_room):
    db = Path(folder, "full.gamerdb")
    big = [episode("big", [{"action": "a", "observation": noise(number, 100_000)}]) for number in range(30)]
    with Memory(db) as memory:
        record(memory, "t", "kept")
        memory.ingest([episode("doomed", "a", observation="doomed")])
        attempt = memory.episode("t", observation="in hand")
        attempt.step("a", noise("in hand", 3_000_000))
        make_full()
        for write in (
            attempt.finish,
            lambda: memory.ingest(big),
            lambda: memory.forget(task="doomed"),
            lambda: memory.export(db.with_name("out.gamerdb")),
            lambda: memory.cypher(COUNT_ACTIONS),
        ):
            with pytest.raises(StoreError, match=r"(?i)space|large|write"):
                write()
            assert openings(memory) == ["doomed", "kept"]
        make_room()
        attempt.finish(True)
        assert openings(memory) == ["doomed", "in hand", "kept"]
        assert memory.check() == []
    assert sorted(path.name for path in db.parent.iterdir()) == ["full.gamerdb", "full.gamerdb.lock"]


def test_a_limit_on_file_size_is_a_clear_error_and_loses_nothing(tmp_path):
    import resource

    def limit(size):
        return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    assert succeeds(forked(fill_and_recover, tmp_path, limit(20_000), limit(resource.RLIM_INFINITY)))


@linux_only
def test_a_full_disk_is_a_clear_error_and_loses_nothing(tmp_path):
    on_small_disk = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=16m disk "$0" && exec "$@"', str(tmp_path)]
    if not shutil.which("unshare") or subprocess.run([*on_small_disk, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a small disk")
    code = """
        import shutil, sys, pathlib
        from trust.test_crashes import fill_and_recover
        ballast = pathlib.Path(sys.argv[1], "ballast")
        fill = lambda: ballast.write_bytes(bytes(shutil.disk_usage(ballast.parent).free - 20_000))
        fill_and_recover(ballast.parent, fill, ballast.unlink)
    """
    python(code, tmp_path, before=on_small_disk)


@pytest.mark.parametrize("then", ["read", "export", "write", "forget"])
def test_a_log_left_by_another_duckdb_program_is_honoured(db, tmp_path, then):
    with Memory(db) as memory:
        memory.ingest([*WORKED_EXAMPLE, episode("u", "a")])
    code = """
        import os, sys, duckdb
        connection = duckdb.connect(sys.argv[1])
        connection.execute("INSERT INTO settings VALUES ('k', '7')")
        connection.execute("UPDATE episodes SET source = 'only-in-the-log' WHERE task = 'u'")
        os._exit(0)
    """
    python(code, db)
    assert files_holding(tmp_path, "only-in-the-log") == [f"{db.name}.wal"]
    with Memory(db) as memory:
        if then == "export":
            db = memory.export(tmp_path / "out.gamerdb").path
        elif then == "write":
            record(memory, "t", "later")
        elif then == "forget":
            memory.forget(task="u")
            assert files_holding(tmp_path, "only-in-the-log") == []
    assert Path(f"{db}.wal").exists() == (then == "read")
    with Memory(db) as memory:
        assert memory.settings.k == 7
        assert [run.source for run in memory.stored_episodes("u")] == ["only-in-the-log"] * (then != "forget")
