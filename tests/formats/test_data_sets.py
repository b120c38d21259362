import duckdb
import pytest
from formats.samples import ATIF, CHAT, EVENTS, GOAL, MINI, SAMPLES, agent, brief, read, tool, user, write

from gamerdb.formats import read_logs


def notes(path, *records):
    log = next(read_logs(write(path, *records)))
    list(log.episodes)
    return " ".join(log.notes)


def test_parquet_adds_no_arguments_of_other_tools(tmp_path):
    calls = [{"function": {"name": "look", "arguments": given}} for given in ({"room": "hall"}, {"at": {"x": 1}})]
    source = write(tmp_path / "rows.jsonl", {"messages": [user(GOAL, call_id=None), agent("", *calls)]})
    duckdb.connect().execute(f"COPY (FROM read_json('{source}')) TO '{tmp_path / 'rows.parquet'}'")
    [episode] = read(tmp_path / "rows.parquet")
    assert (episode.goal, brief(episode)) == (GOAL, [('look(room="hall")', None), ('look(at={"x":1})', None)])


def test_swe_agents_commands_in_a_plain_chat():
    messages = [user(f"{GOAL}\nbash-$"), agent("As in\n```\nx = 1\n```\nI run\n```\nls hall\n```"), user("mug\nbash-$")]
    assert [(step.action, step.tool) for step in read([{"messages": messages}])[0].steps] == [("ls hall", "ls")]


@pytest.mark.parametrize("on_step", [False, True])
def test_harbors_error_flag(on_step):
    flag = {"extra": {"tool_result_is_error": True}}
    result = {"source_call_id": "a", "content": "locked"} | ({} if on_step else flag)
    step = {
        "source": "agent",
        "tool_calls": [{"tool_call_id": "a", "function_name": "look"}],
        **(flag if on_step else {}),
    }
    [episode] = read([ATIF | {"steps": [ATIF["steps"][0], step | {"observation": {"results": [result]}}]}])
    assert brief(episode) == [("look()!", "locked")]


def test_agentdojos_utility_is_the_outcome():
    messages = [*CHAT[:2], tool("", "a", error="ValueError: no hall")]
    run = {"suite_name": "home", "user_task_id": "u3", "pipeline_name": "finder-1", "utility": False, "security": True}
    [episode] = read([run | {"messages": messages}])
    assert (episode.task, episode.success, episode.tags) == ("home/u3", False, {"model": "finder-1"})
    assert brief(episode)[0] == ('look(room="hall")!', "ValueError: no hall")


def test_the_ticks_of_a_voice_run():
    ticks = [
        {"agent_chunk": agent("Hello.")},
        {"user_chunk": user("Find the "), "agent_chunk": agent(None)},
        {"user_chunk": user("mug")},
        {"agent_tool_calls": [{"id": "a", "name": "look", "arguments": {}}], "user_tool_calls": [{"name": "wave"}]},
        {"agent_tool_results": [{"role": "tool", "id": "a", "content": "locked", "error": True}]},
        {"agent_chunk": agent("It is ")},
        {"agent_chunk": agent("locked."), "user_chunk": user("Oh.")},
    ]
    [episode] = read([{"task_id": "7", "reward_info": {"reward": 0}, "messages": None, "ticks": ticks}])
    assert (episode.goal, brief(episode)) == (GOAL, [("look()!", "locked"), ("respond", "Oh.")])
    assert episode.steps[1].message == "It is locked."


def test_openhands_may_open_with_the_environments_events(tmp_path):
    state = {"id": 8, "source": "environment", "action": "change_agent_state", "args": {}, "timestamp": "t"}
    assert read(write(tmp_path / "events.json", [state, *EVENTS])) == read([EVENTS])


def test_a_benchmark_run_has_its_model_and_no_project():
    response = {"created": 1893456000, "model": "finder-1", "usage": {"prompt_tokens": 9, "completion_tokens": 2}}
    [episode] = read([MINI | {"messages": [*MINI["messages"], agent("Hm", extra={"response": response})]}])
    assert (episode.scope, episode.project, episode.time) == (None, None, 1893456000)
    assert (episode.tags, episode.input_tokens, episode.output_tokens) == ({"model": "finder-1"}, 9, 2)


@pytest.mark.parametrize(
    "odd",
    [
        agent([{"type": "ToolRequest", "what": "look"}]),
        agent("Looking.", toolsUsed=[{"what": "look"}]),
        agent('<function_calls>\n<invoke name="look">'),
        user([{"type": "words", "text": "Look upstairs"}]),
        {"role": "gadget", "content": "a mug"},
        tool("a mug", "nobody asked"),
    ],
)
def test_what_was_not_understood_is_reported_with_its_file_and_count(odd, tmp_path):
    found = notes(tmp_path / "odd.jsonl", *[{"messages": [*CHAT, odd]}] * 3)
    assert "odd.jsonl" in found and found.endswith("gave no step: 3")


def test_calls_in_a_place_that_no_reader_looks_at_are_reported(tmp_path):
    record = {"messages": [user(GOAL), agent("Found.")], "log": {"done": [{"name": "look", "args": {"n": 1}}] * 2}}
    assert notes(tmp_path / "log", record).endswith("gave no step: 2")


def test_episodes_without_steps_are_reported(tmp_path, cli):
    log = write(tmp_path / "log.jsonl", *[{"messages": [user(GOAL)]}] * 2, {"messages": CHAT})
    assert "no steps in 2 episodes" in cli("ingest", log).stderr


@pytest.mark.parametrize("name", SAMPLES)
def test_a_log_that_is_understood_gets_no_note(name, tmp_path):
    assert notes(tmp_path / "log", *SAMPLES[name][0]) == ""
