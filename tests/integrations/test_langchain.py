import asyncio

import pytest
from integrations.checks import (
    ACTIONS,
    GOAL,
    SCRIPT,
    assert_advised_and_only_appended,
    assert_same_as_its_log,
    deploy,
    live_episodes,
    remember_a_success,
    run_against_a_held_lock,
)

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, messages_to_dict
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from gamerdb.integrations.langchain import MemoryMiddleware

START = {"messages": [GOAL]}
THREAD = {"configurable": {"thread_id": "1"}}


class Model(GenericFakeChatModel):
    requests: list

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        self.requests.append(messages)
        return super()._generate(messages, *arguments, **options)


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")


def scripted(script=SCRIPT):
    calls = [[{"name": "deploy", "args": {"region": to}, "id": to} for to in regions] for regions in script]
    return Model(messages=(AIMessage("" if each else "Done.", tool_calls=each) for each in calls), requests=[])


def tool(function, **options):
    return StructuredTool.from_function(function, name="deploy", description="Deploy.", **options)


def refuse_east(region: str) -> str:
    if region == "east":
        raise ToolException("No room there.")
    return "Deployed."


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_run_is_advised_and_equals_its_log(db, mode):
    remember_a_success(db)
    model, memory = scripted(), MemoryMiddleware(db)
    agent = create_agent(model, [tool(refuse_east, handle_tool_error=True)], middleware=[memory], system_prompt="Go.")
    result = agent.invoke(START) if mode == "sync" else asyncio.run(run_against_a_held_lock(db, agent.ainvoke(START)))
    assert_same_as_its_log(db, messages_to_dict(result["messages"]))
    assert_advised_and_only_appended(model.requests)

    memory.set_outcome(result["episode_id"], False, score=0.5)
    assert [(run.success, run.score) for run in live_episodes(db)] == [(False, 0.5)]


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_tool_that_ends_the_run_with_an_exception_is_recorded(db, mode):
    agent = create_agent(scripted([["east"]]), [tool(refuse_east)], middleware=[MemoryMiddleware(db)])
    with pytest.raises(ToolException):
        agent.invoke(START) if mode == "sync" else asyncio.run(agent.ainvoke(START))
    (run,) = live_episodes(db)
    assert [(step.error, step.observation) for step in run.steps] == [(True, "ToolException: No room there.")]


def test_a_result_that_ends_the_run_is_recorded(db):
    agent = create_agent(scripted([["west"]]), [tool(deploy, return_direct=True)], middleware=[MemoryMiddleware(db)])
    episode_id = agent.invoke(START)["episode_id"]
    assert [(run.id, run.steps[0].observation) for run in live_episodes(db)] == [(episode_id, "Deployed to west.")]


def test_a_paused_thread_resumes_as_the_same_episode(db):
    def ask_first(region: str) -> str:
        if region == "west":
            interrupt("May I?")
        return deploy(region)

    model, saver = scripted(), InMemorySaver()
    for given in (START, Command(resume="yes")):
        agent = create_agent(model, [tool(ask_first)], middleware=[MemoryMiddleware(db)], checkpointer=saver)
        result = agent.invoke(given, THREAD)
    assert_same_as_its_log(db, messages_to_dict(result["messages"]))


def test_each_run_of_one_agent_is_an_episode(db):
    agent = create_agent(scripted(SCRIPT * 2), [deploy], middleware=[MemoryMiddleware(db)])
    ids = [agent.invoke(START)["episode_id"] for _ in range(2)]
    assert {run.id: len(run.steps) for run in live_episodes(db)} == {ids[0]: len(ACTIONS), ids[1]: len(ACTIONS)}
    assert ids[0] != ids[1]


def test_a_broken_memory_is_logged_and_the_agent_goes_on(db, caplog):
    db.write_text("not a memory")
    agent = create_agent(scripted(), [deploy], middleware=[MemoryMiddleware(db)])
    assert agent.invoke(START)["messages"][-1].content == "Done."
    assert "not a gamerdb memory" in caplog.text
