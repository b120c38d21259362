import pytest
from integrations.checks import assert_only_appended, live_episodes
from integrations.desk import GOAL, LOOK_UP, REFUND, Desk, restart, teach

from gamerdb import Memory

pytestmark = pytest.mark.parametrize("framework", ["openai", "langchain", "agents"])


@pytest.fixture(autouse=True)
def taught(db, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    teach(db)


def test_a_call_is_held_back_with_its_lesson_and_becomes_no_step(db, framework):
    with Memory(db) as memory:
        (lesson,) = memory.lessons()
    desk = Desk(["refund", "get_order", "refund", "Done."])
    desk.serve(framework, db, [GOAL], guard=True)
    assert desk.ran == ["get_order", "refund"]
    assert lesson.text in desk.histories[1][-1]["content"]
    assert_only_appended(desk.histories)
    (run,) = live_episodes(db)
    assert [(step.action, step.error) for step in run.steps] == [(LOOK_UP, False), (REFUND, False), ("respond", False)]


@pytest.mark.parametrize("between", [lambda: None, restart])
def test_the_same_call_again_goes_through(db, framework, between):
    desk = Desk(["refund", "refund", "Sorry."], between)
    desk.serve(framework, db, [GOAL], guard=True)
    assert desk.ran == ["refund"]
    assert [[step.error for step in run.steps] for run in live_episodes(db)] == [[True, False]]


def test_nothing_is_held_back_unasked(db, framework):
    desk = Desk(["refund", "Sorry."])
    desk.serve(framework, db, [GOAL])
    assert desk.ran == ["refund"]
