"""A run that is recorded live has the same actions and errors as the trace that its framework's tracer writes."""

import asyncio
import json
import os

import pytest
from integrations.checks import ACTIONS, GOAL, SCRIPT, live_episodes, remember_a_success
from integrations.claude_session import run_claude

from gamerdb.formats import read_logs

EXPECTED = [(action, "east" in action) for action in ACTIONS]


def acts(episode):
    return [(step.action, step.error) for step in episode.steps]


def assert_same_as_live(db, trace, expected=EXPECTED):
    [live], [log] = live_episodes(db), read_logs(trace)
    [traced] = log.episodes
    assert acts(traced) == acts(live) == expected
    assert (traced.goal, live.goal, log.notes) == (GOAL, GOAL, [])


@pytest.fixture
def traced(tmp_path, monkeypatch):
    """Turns on one of OpenInference's tracers, and gives the file that the OpenTelemetry SDK writes the spans to."""
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    sdk, export = (pytest.importorskip(f"opentelemetry.sdk.{name}") for name in ("trace", "trace.export"))
    tracers = []
    with (tmp_path / "spans.json").open("w", encoding="utf-8") as file:
        provider = sdk.TracerProvider()
        provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter(out=file)))

        def trace(module, name, **options):
            tracers.append(getattr(pytest.importorskip(f"openinference.instrumentation.{module}"), name)())
            tracers[-1].instrument(tracer_provider=provider, **options)
            return file.name

        yield trace
        for tracer in tracers:
            tracer.uninstrument()


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_the_openai_client(db, traced, api):
    from integrations.test_openai import OPENING, Recorder, Server, request_for, with_results

    remember_a_success(db)
    trace = traced("openai", "OpenAIInstrumentor")
    client, history = Recorder(db).wrap(Server().client()), [OPENING]
    for turn in range(len(SCRIPT)):
        resource, request = request_for(client, api, turn, history)
        reply, results = with_results(resource.create(**request))
        history = history + reply + results
    assert_same_as_live(db, trace)


def langchain_agent(db, *middleware, **options):
    from integrations.test_langchain import MemoryMiddleware, ToolException, create_agent, scripted, tool

    def deploy(region: str):
        if region == "east":
            raise ToolException("Error: full")
        return "Deployed."

    tools = [tool(deploy, handle_tool_error=True)]
    return create_agent(scripted(), tools, middleware=[MemoryMiddleware(db), *middleware], **options)


def test_langchain_with_openinference(db, traced):
    remember_a_success(db)
    agent = langchain_agent(db)
    trace = traced("langchain", "LangChainInstrumentor")
    agent.invoke({"messages": [GOAL]})
    assert_same_as_live(db, trace)


def test_langchain_with_the_runs_of_langsmith(db, tmp_path, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    agent = langchain_agent(db)
    from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

    collector = RunCollectorCallbackHandler()
    agent.invoke({"messages": [{"role": "user", "content": GOAL}]}, {"callbacks": [collector]})

    def plain(value):
        return value.model_dump() if hasattr(value, "model_dump") else str(value)

    def flat(run):
        return [run.model_dump(exclude={"child_runs"}), *(each for child in run.child_runs for each in flat(child))]

    (tmp_path / "runs.json").write_text(json.dumps(flat(collector.traced_runs[0]), default=plain))
    assert_same_as_live(db, tmp_path / "runs.json")


def test_a_call_that_is_declined_live_is_no_step_and_splits_no_episode(db, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    from integrations.test_langchain import THREAD, Command, InMemorySaver
    from langchain.agents.middleware import HumanInTheLoopMiddleware

    agent = langchain_agent(db, HumanInTheLoopMiddleware({"deploy": True}), checkpointer=InMemorySaver())
    agent.invoke({"messages": [GOAL]}, THREAD)
    for decisions in (["reject", "approve"], ["approve"]):
        agent.invoke(Command(resume={"decisions": [{"type": each} for each in decisions]}), THREAD)
    assert list(map(acts, live_episodes(db))) == [[(action, False) for action in ACTIONS[1:]]]


def test_the_agents_sdk(db, traced):
    agents = pytest.importorskip("agents")
    from integrations.test_agents import Agent, MemoryHooks, Runner, deploy, set_tracing_disabled, using
    from integrations.test_openai import Server, openai

    class Script(Server):
        def reply(self, request):
            body = json.loads(request.content) | {"model": str(len(self.requests))}
            return super().reply(type(request)(request.method, request.url, json=body))

    remember_a_success(db)
    trace = traced("openai_agents", "OpenAIAgentsInstrumentor", exclusive_processor=True)
    model = agents.OpenAIChatCompletionsModel("scripted", Script().client(openai.AsyncOpenAI))
    set_tracing_disabled(False)
    try:
        asyncio.run(Runner.run(Agent("deployer", model=model, tools=[deploy]), GOAL, **using(MemoryHooks(db))))
    finally:
        set_tracing_disabled(True)
    assert_same_as_live(db, trace)


@pytest.mark.skipif("GAMERDB_TEST_CLAUDE" not in os.environ, reason="set GAMERDB_TEST_CLAUDE to Claude Code's program")
def test_claude_code(cli, db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / ".claude").mkdir()
    (folder / ".claude" / "settings.json").write_text(cli("hook", "--settings").stdout)
    turns = [["cat missing", "echo hello"], ["echo a | grep b"], ["rmdir old"]]
    run_claude(os.environ["GAMERDB_TEST_CLAUDE"], folder, GOAL, turns, "--disallowedTools", "Bash(rmdir:*)")
    [transcript] = folder.glob(".claude/projects/*/*.jsonl")
    expected = [("Bash(cat missing)", True), ("Bash(echo hello)", False), ("Bash(echo a | grep b)", False)]
    assert_same_as_live(db, transcript, [*expected, ("respond", False)])
