"""The advice is what the graph's named queries give."""

import random
from contextlib import closing
from pathlib import Path

import pytest
from support import WORKED_EXAMPLE, episode, names

from gamerdb import Memory
from gamerdb.graph import task, task_level
from gamerdb.graph.engine import Graph
from gamerdb.store import resources

METHODS = pytest.mark.parametrize("method", ["situated", "paper"])


def random_episode(chance):
    steps = [
        {
            "action": chance.choice(["go a", "go b", "take a", "respond"]),
            "observation": chance.choice("xya"),
            "reward": chance.choice([0, 0, 0, 0.25, -0.1]),
            "error": chance.random() < 0.3,
        }
        for _ in range(chance.randint(1, 6))
    ]
    return episode(f"task-{chance.randrange(16)}", steps, chance.choice([True, False, None]))


def assert_agreement(memory, run_query):
    """At the start of every task, and after each action that began an episode."""
    firsts = {
        (each.trajectory.task, step.action) for each in memory.stored_episodes() for step in each.trajectory.steps[:1]
    }
    listed = 0
    for name, after in sorted(firsts | {(name, "") for name, _ in firsts}):
        advice = memory.advise(name, [after] if after else [])
        for query, items, value in (("suggestions", advice.suggest, "q_pos"), ("avoid", advice.avoid, "q_neg")):
            rows = run_query(query, {"task": name, "after": after})
            assert [(row["action"], pytest.approx(row[value], abs=1e-4)) for row in rows] == [
                (item.action, item.value) for item in items
            ]
            listed += len(rows)
    return listed


@METHODS
def test_queries_and_advice_agree(db, method):
    chance = random.Random(0)
    with Memory(db, method) as memory:
        memory.ingest([random_episode(chance) for _ in range(90)])
        assert assert_agreement(memory, memory.run_query) > 40


@METHODS
def test_they_agree_on_every_task_of_real_logs(db, shared, method):
    with Memory(db, method, scope="all") as memory:
        memory.ingest([path for path in (shared / "logs").iterdir() if path.is_dir()])
        memory.risky()
        # `run_query` would open this same file anew, thousands of times.
        with closing(Graph(Path(f"{memory.path}.graph"), read_only=True)) as graph:

            def run_query(name, parameters):
                query = resources.named_query(name)
                return graph.query(query.text, query.parameters(parameters))

            assert assert_agreement(memory, run_query) > 100


@METHODS
@pytest.mark.parametrize("at_once", [0, 1000], ids=["asked for each situation", "asked once"])
def test_changing_a_value_in_the_graph_changes_the_advice(db, method, monkeypatch, at_once):
    def tampered(graph, model, learn=task_level.learn, **options):
        values = learn(graph, model, **options)
        graph.run("MATCH ()-[t:TOOK]->(:Action {name: 'd'}) SET t.q_pos = 5, t.q_neg = 0")
        graph.run("MATCH ()-[t:TOOK]->(:Action {name: 'b'}) SET t.q_neg = -99")
        return values

    def firsts():
        with Memory(db, method) as memory:
            advice = memory.advise("t", ["a"])
        return names(advice.suggest)[0], names(advice.avoid)[0]

    with Memory(db) as memory:
        memory.ingest([*WORKED_EXAMPLE, episode("t", ["a", *"ee"], False)] + [episode("t", ["a", *"eee"], False)] * 9)
    monkeypatch.setattr(task, "_MOST_CHOICES_AT_ONCE", at_once)
    assert firsts() in (("b", "d"), ("b", "e"))
    monkeypatch.setattr(task_level, "learn", tampered)
    assert firsts() == ("d", "b")


@METHODS
def test_the_sweep_reads_its_edges_from_the_graph(db, method, monkeypatch):
    def rewired(graph, model, first, load=task_level._load_situations):
        load(graph, model, first)
        graph.run(
            "MATCH (s)-[e:LEADS_TO]->(t) WHERE e.action = 1 "
            "WITH s, e, e.id AS id DELETE e CREATE (s)-[:LEADS_TO {id: id, action: 1}]->(s)"
        )

    with Memory(db, method) as memory:
        memory.ingest([episode("t", "abc", True), episode("t", "abd", False)])
        before = memory.advise("t").suggest[0].value
    monkeypatch.setattr(task_level, "_load_situations", rewired)
    with Memory(db, method) as memory:
        assert sum(item.value for item in memory.advise("t").suggest) < 0.95 * before


def test_a_namesake_in_another_scope_is_kept_apart(db):
    with Memory(db) as memory:
        memory.ingest([episode("t", "a", True, scope="one"), episode("t", "b", True, scope="other")])
        assert [row["action"] for row in memory.run_query("suggestions", {"task": "t", "scope": "one"})] == ["a"]
    with Memory(db, scope="other") as memory:
        assert (
            [row["action"] for row in memory.run_query("actions", {"task": "t"})]
            == names(memory.advise("t").suggest)
            == ["b"]
        )
