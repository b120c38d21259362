import asyncio
from itertools import accumulate

import pytest
from integrations.checks import (
    GOAL,
    SCRIPT,
    assert_advised_and_only_appended,
    assert_same_as_its_log,
    live_episodes,
    remember_a_success,
    run_against_a_held_lock,
)

from gamerdb.records import ADVICE_HEADER

pytest.importorskip("agents")

from agents import Agent, MaxTurnsExceeded, RunConfig, Runner, SQLiteSession, function_tool, set_tracing_disabled
from agents.run_config import ModelInputData
from agents.testing import ScriptedModel, assistant_message, function_call

from gamerdb.integrations.agents import MemoryHooks

set_tracing_disabled(True)


@function_tool
def deploy(region: str) -> object:
    if region == "east":
        raise RuntimeError("full")
    return {"region": region} if region == "north" else "Deployed."


def scripted(script=SCRIPT, tools=(deploy,), **options):
    calls = [[function_call("deploy", {"region": to}, call_id=to) for to in regions] for regions in script]
    model = ScriptedModel([each or [assistant_message("Done.")] for each in calls])
    return Agent("deployer", instructions="Be brief.", model=model, tools=list(tools), **options)


def using(hooks, base=None):
    return {"hooks": hooks, "run_config": hooks.run_config(base)}


async def run_streamed(*arguments, **options):
    result = Runner.run_streamed(*arguments, **options)
    async for _ in result.stream_events():
        pass
    return result


@pytest.mark.parametrize("server_keeps_history", [False, True])
@pytest.mark.parametrize("run", [Runner.run, run_streamed])
def test_a_run_is_advised_and_equals_its_log(db, run, server_keeps_history):
    remember_a_success(db)
    agent, hooks = scripted(), MemoryHooks(db)
    running = run(agent, GOAL, auto_previous_response_id=server_keeps_history, **using(hooks))
    result = asyncio.run(run_against_a_held_lock(db, running))
    assert_same_as_its_log(db, result.to_input_list())
    inputs = [call.input for call in agent.model.calls]
    if server_keeps_history:
        assert [len(items) for items in inputs] == [1, 2, 1]
        inputs = list(accumulate(inputs))
    assert_advised_and_only_appended(inputs)
    assert {call.system_instructions for call in agent.model.calls} == {"Be brief."}

    hooks.set_outcome(hooks.episode_id, True)
    assert live_episodes(db)[0].success


def test_the_runs_of_a_session_are_one_episode(db):
    session = SQLiteSession("1")
    for question, script in ((GOAL, [["east"], []]), ("Try west", [["west"], []])):
        asyncio.run(Runner.run(scripted(script), question, session=session, **using(MemoryHooks(db))))
    session.close()
    assert [[step.tool for step in run.steps] for run in live_episodes(db)] == [["deploy", "respond"] * 2]


def test_the_users_own_filter_still_runs(db):
    remember_a_success(db)
    agent = scripted()
    base = RunConfig(call_model_input_filter=lambda call: ModelInputData(call.model_data.input, "Replaced."))
    asyncio.run(Runner.run(agent, GOAL, **using(MemoryHooks(db), base)))
    assert agent.model.first_call.system_instructions == "Replaced."
    assert ADVICE_HEADER in agent.model.first_call.input[0]["content"]


def test_the_last_result_of_a_run_that_hits_its_limit_is_recorded(db):
    with pytest.raises(MaxTurnsExceeded):
        asyncio.run(Runner.run(scripted([["east"]]), GOAL, max_turns=1, **using(MemoryHooks(db))))
    assert [step.error for step in live_episodes(db)[0].steps] == [True]


def test_overlapping_runs_are_separate_episodes(db):
    options = using(MemoryHooks(db))

    async def run_all():
        await asyncio.gather(*(Runner.run(scripted([[to], []]), f"Deploy {to}", **options) for to in ("east", "west")))

    asyncio.run(run_all())
    stored = {run.task: [step.error for step in run.steps] for run in live_episodes(db)}
    assert stored == {"Deploy east": [True, False], "Deploy west": [False, False]}


def test_handoffs_and_agents_as_tools_stay_in_one_episode(db):
    helper = scripted([["west"], []]).as_tool("ask", "Ask the helper.")
    second = Agent("second", model=ScriptedModel([[assistant_message("Done.")]]))
    replies = [
        [function_call("ask", {"input": "Help"}, call_id="1")],
        [function_call("transfer_to_second", {}, call_id="2")],
    ]
    first = Agent("first", model=ScriptedModel(replies), tools=[helper], handoffs=[second])
    hooks = MemoryHooks(db)
    asyncio.run(Runner.run(first, GOAL, **using(hooks)))
    (run,) = [run for run in live_episodes(db) if run.task == GOAL]
    assert (run.id, [step.tool for step in run.steps]) == (hooks.episode_id, ["ask", "transfer_to_second", "respond"])


def test_faults_are_logged_and_the_agent_goes_on(db, caplog):
    db.write_text("not a memory")
    assert asyncio.run(Runner.run(scripted(), GOAL, **using(MemoryHooks(db)))).final_output == "Done."
    assert "not a gamerdb memory" in caplog.text

    assert asyncio.run(Runner.run(scripted(), GOAL, hooks=MemoryHooks(db))).final_output == "Done."
    assert "run_config" in caplog.text
