import os
import random
import shutil
from pathlib import Path

import pytest
from support import WORKED_EXAMPLE, episode
from trust.harness import COUNT_ACTIONS

from gamerdb import Memory
from gamerdb.graph import whole
from gamerdb.graph.engine import engine, file_options

VALUES = "MATCH (a:Action) RETURN a.name, a.q_pos, a.q_neg ORDER BY a.name"


@pytest.fixture
def builds(monkeypatch):
    made, build = [], whole.WholeGraph._fill
    monkeypatch.setattr(whole.WholeGraph, "_fill", lambda *arguments: made.append(1) or build(*arguments))
    return made


@pytest.fixture
def memory(db, builds):
    with Memory(db) as opened:
        opened.ingest(WORKED_EXAMPLE)
        yield opened


def test_the_graph_is_kept_until_the_data_the_settings_or_the_code_change(memory, builds, monkeypatch):
    def ask():
        with Memory(memory.path) as later:
            later.risky()
        return len(builds)

    assert (ask(), ask()) == (1, 1)
    memory.ingest([episode("t", "x")])
    assert ask() == 2
    memory.configure(gamma=0.5)
    assert ask() == 3
    monkeypatch.setattr(whole, "code_stamp", lambda: "the next release")
    assert (ask(), ask()) == (4, 4)


def test_a_missing_or_damaged_graph_is_rebuilt(memory, builds):
    graph = Path(f"{memory.path}.graph")
    expected = memory.cypher(VALUES)

    def scramble():
        with graph.open("r+b") as file:
            file.seek(4096)
            file.write(random.Random(6).randbytes(graph.stat().st_size // 2))

    damages = [
        graph.unlink,
        scramble,
        lambda: os.truncate(graph, 5000),
        lambda: Path(f"{graph}.wal").write_bytes(b"x" * 100),
    ]
    for number, damage in enumerate(damages, 2):
        damage()
        assert memory.cypher(VALUES) == expected
        assert len(builds) == number


def test_a_graph_that_came_with_a_memory_is_never_opened(memory, builds, tmp_path, tmp_path_factory):
    expected = memory.cypher(VALUES)
    path = Path(f"{memory.path}.graph")
    with engine().Database(path, **file_options(path)) as database, engine().Connection(database) as graph:
        (stamp,) = graph.execute("MATCH (s:Stamp) RETURN s.value").get_next()
        graph.execute("MATCH (a:Action) SET a.name = 'planted'").close()
    Path(f"{path}.seal").write_bytes(whole._seal(path, whole._identity(path, stamp)))
    assert memory.cypher(VALUES) != expected, "the seal is good where it was made"
    received = shutil.copytree(tmp_path, tmp_path_factory.mktemp("received"), dirs_exist_ok=True)
    with Memory(received / memory.path.name) as other:
        assert other.cypher(VALUES) == expected


def test_copies_that_diverged_do_not_share_a_graph(memory, tmp_path):
    twin = shutil.copy(memory.path, tmp_path / "twin.gamerdb")
    with Memory(twin) as other:
        other.ingest([episode("t", "aa")])
    memory.ingest([episode("t", "xy")])
    assert memory.cypher(COUNT_ACTIONS) == [{"n": 6}]
    shutil.copy(twin, memory.path)
    assert memory.cypher(COUNT_ACTIONS) == [{"n": 4}]
