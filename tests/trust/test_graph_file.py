import os
import random
import shutil
from pathlib import Path

import pytest
from support import WORKED_EXAMPLE, episode
from trust.harness import COUNT_ACTIONS

from gamerdb import Memory
from gamerdb.graph import parts, whole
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


@pytest.mark.parametrize("method", ["situated", "paper"])
def test_a_graph_that_is_built_in_parts_is_the_same(tmp_path, monkeypatch, method):
    chance = random.Random(0)
    runs = [
        episode(task, chance.choices(["a", "b x", "b y!", "c!", "d"], k=length), length > 2, scope=scope)
        for task in "tuvw"
        for scope in ("one", "other")
        for length in range(5)
    ] + [episode("no steps", "")]
    took = "t.q_pos, t.q_neg, t.q_best, t.tries"
    queries = [
        "MATCH (t:Task), (s:Start {id: t.id}) RETURN t.scope, t.name, t.episodes, s.task",
        "MATCH (a:Action) RETURN a.scope, a.task, a.name, a.q_pos, a.q_neg, a.risk, a.tool_risk, a.scope_risk",
        "MATCH (a)-[e:FIRST|NEXT]->(b:Action) RETURN a.scope, a.task, a.name, e.count, b.task, b.name",
        f"MATCH (a)-[:REACHES]->(s)-[t:TOOK]->(b) RETURN a.scope, a.task, a.name, s.score, {took}, b.task, b.name",
        "MATCH ()-[t:TOOK]->(a), (n:Situation {id: t.next})-[:TOOK]->(b) RETURN a.task, a.name, b.task, b.name",
        "MATCH (s)-[e:LEADS_TO]->(t), (a:Action {id: e.action}) RETURN a.task, a.name, s.score, t.score",
        "MATCH (a:Action)-[:IS]->(p:Pattern) RETURN a.scope, a.task, a.name, p.scope, p.name",
        "MATCH ()-[t:TOOK]->() RETURN count(DISTINCT t.id)",
    ]

    def answers(name):
        with Memory(tmp_path / name, method) as memory:
            memory.ingest(runs)
            return [sorted(tuple(row.values()) for row in memory.cypher(query)) for query in queries]

    at_once = answers("at-once.gamerdb")
    read, history_from = [], parts.history_from
    monkeypatch.setattr(parts, "history_from", lambda *columns: read.append(1) or history_from(*columns))
    monkeypatch.setattr(parts, "_MOST_BYTES", 1)
    for found, expected in zip(answers("parts.gamerdb"), at_once, strict=True):
        assert found == [pytest.approx(row, abs=1e-3) for row in expected] != []
    assert len(read) == 4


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
