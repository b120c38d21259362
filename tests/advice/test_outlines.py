"""Tasks that are learned together get the advice that each gets alone."""

import random

import pytest
import shop
from support import episode, names

from gamerdb import Memory
from gamerdb.advice import outlines
from gamerdb.graph.scope import SCOPE_QUERIES


def check_against_advise(memory, tasks):
    """Gives the number of warnings that were compared."""
    found, warnings = list(memory.outlines(tasks)), 0
    assert [outline.task for outline in found] == tasks
    for outline in found:
        live = memory.episode(outline.task, same_problem=True)
        assert outline.route == live.advice().reference
        for avoid, action in zip(outline.avoid_along(), [*outline.route, "the end"], strict=True):
            assert avoid == live.advice().avoid
            warnings += len(avoid)
            live.step(action)
        live.discard()
    return warnings


@pytest.mark.parametrize("method", ["situated", "paper"])
def test_outlines_agree_with_advise_and_the_named_queries(db, method, monkeypatch):
    monkeypatch.setattr(outlines, "_STEPS_AT_ONCE", 100)
    chance, tasks = random.Random(0), [f"t{number}" for number in (3, 0, 5, 1, 4, 2)]
    actions = ["a", "b", "c", "d!", "e!", "b!"]
    with Memory(db, method, scope="other") as other:
        other.ingest([episode("t0", "xyz", True)])
    with Memory(db, method, scope="own") as memory:
        memory.ingest([episode(task, chance.choices(actions, k=5), chance.random() < 0.4) for task in tasks * 8])
        memory.ingest([episode("idle", [], False)])
        assert check_against_advise(memory, tasks) > 0
        (outline,) = memory.outlines(["idle", "t0", "missing"])
        after = {"task": "t0", "after": "a"}
        assert outline.suggest_after("a") == [row["action"] for row in memory.run_query("suggestions", after)]
        assert names(outline.avoid_after("a")) == [row["action"] for row in memory.run_query("avoid", after)]
        for row in memory.run_query("actions", {"task": "t0"}):
            record = outline.actions[row.pop("action")]
            assert {name: getattr(record, name) for name in row} == pytest.approx(row, abs=1e-3)


def test_a_scopes_own_graph_answers_as_the_whole_memorys(db):
    with Memory(db, scope="other") as other:
        other.ingest([episode("t0", ["x", "y!"], True)])
    with Memory(db, scope="shop") as memory, Memory(db) as whole:
        memory.ingest([shop.visit(number, status="pending" if number % 2 else "delivered") for number in range(8)])
        for name in SCOPE_QUERIES:
            assert memory.run_query(name) == whole.run_query(name, {"scope": "shop"}) != []
    with Memory(db, scope="empty") as memory:
        assert memory.run_query("patterns") == []


def test_outlines_of_real_logs_agree_with_advise(shared, db):
    with Memory(db) as memory:
        memory.ingest(shared / "logs" / "tau-bench")
        assert check_against_advise(memory, [row["task"] for row in memory.tasks()][10:16]) > 0
