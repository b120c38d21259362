import json

import pytest
from formats.samples import GOAL, agent, brief, call, otlp, read, tool, user, write

from gamerdb import GamerError
from gamerdb.formats import read_logs

HALL = '{"room": "hall"}'


def ran(name, start, result=None, *, status=0, parent="root", call_id="a", given=HALL, tool_name="look", **more):
    attributes = {"operation__name": "execute_tool", "tool__name": tool_name, "tool__call__id": call_id}
    attributes |= {"tool__call__arguments": given, "tool__call__result": result}
    return otlp(name, start, status, parent, **{f"gen_ai__{k}": v for k, v in attributes.items() if v}, **more)


def asked(name, start, heard, reply, **more):
    messages = {
        "gen_ai__input__messages": json.dumps([user(GOAL), *heard]),
        "gen_ai__output__messages": json.dumps([reply]),
    }
    return otlp(name, start, gen_ai__operation__name="chat", gen_ai__request__model="finder-1", **messages) | more


def steps(*spans):
    [episode] = read([{"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}])
    return brief(episode)


def noted(*records):
    log = next(read_logs(records))
    return list(log.episodes), " ".join(log.notes)


def test_a_call_that_several_spans_show_is_one_step():
    once = [('look(room="hall")!', "no")]
    assert steps(ran("x", 1, "no", status=2), ran("x", 1, "no", status=2)) == once
    assert (
        steps(ran("x", 1, call_id=None), otlp("POST", 2, parent="x"), ran("y", 3, "no", status=2, parent="POST"))
        == once
    )
    assert steps(ran("x", 1, "no", status=2), ran("y", 2, "no", status=2)) == once
    assert steps(ran("x", 1, "no", status=2), ran("y", 2, tool_name="(merged tools)", call_id="z")) == once


def test_calls_that_only_look_alike_stay_apart():
    assert len(steps(ran("x", 1, "no"), ran("y", 2, "no", call_id="b"))) == 2
    assert len(steps(ran("x", 1, "no", tool_name="search"), ran("y", 2, "no", call_id="b", parent="x"))) == 2
    assert len(steps(ran("x", 1, "no"), asked("m", 2, [], agent("Hm")), ran("y", 3, "no"))) == 2


@pytest.mark.parametrize("pause", ["langgraph.errors.GraphInterrupt", "pydantic_ai.exceptions.ApprovalRequired"])
def test_a_pause_for_approval_is_no_step(pause):
    paused = ran("x", 1, status=2, call_id=None, exception__type=pause, exception__message="May I?")
    assert steps(paused, ran("y", 2, "a mug")) == [('look(room="hall")', "a mug")]


def test_a_models_span_names_a_bare_argument_and_shows_a_call_that_was_refused():
    reply = agent("", call("look", "a", room="hall"), call("look", "b", rom="attic"))
    wrapped = json.dumps({"type": "tool", "data": {"content": "locked", "tool_call_id": "a", "status": "error"}})
    last = asked("n", 3, [reply, tool("locked", "a"), tool("Error: no rom", "b")], agent("Sorry."))
    assert steps(asked("m", 1, [], reply), ran("x", 2, wrapped, given="hall", call_id=None), last) == [
        ('look(room="hall")!', "locked"),
        ('look(rom="attic")!', "Error: no rom"),
        ("respond", None),
    ]


def test_requests_that_are_traced_apart_are_one_episode():
    reply = agent("", call("look", "a", room="hall"))
    second = asked("n", 2, [reply, tool("Error: locked", "a")], agent("Sorry."), traceId="t2")
    assert steps(second, asked("m", 1, [], reply)) == [('look(room="hall")!', "Error: locked"), ("respond", None)]


def test_a_trace_without_content_is_reported():
    assert "lacks the arguments of 1 call" in noted(ran("x", 1, given=None))[1]


def test_mlflows_trace_and_its_spans(tmp_path):
    def span(name, kind, given, made, start, code="OK", **more):
        values = {"spanType": kind, "spanInputs": given, "spanOutputs": made, **more}
        return {"trace_id": "AQ==", "span_id": name, "name": name, "start_time_unix_nano": start * 10**18} | {
            "status": {"code": f"STATUS_CODE_{code}", "message": "locked"},
            "attributes": {f"mlflow.{key}": json.dumps(value) for key, value in values.items()},
        }

    counts = {"llm.model": "finder-1", "chat.tokenUsage": {"input_tokens": 9, "output_tokens": 2}}
    spans = [span("m", "CHAT_MODEL", [user(GOAL)], None, 1, **counts), span("look", "TOOL", {"n": 1}, None, 2, "ERROR")]
    trace = {"info": {"trace_id": "tr-1"}, "data": {"spans": spans}}
    [episode] = read(write(tmp_path / "trace.json", trace))
    assert (episode.goal, brief(episode)) == (GOAL, [("look(n=1)!", "locked")])
    assert (episode.time, episode.tags, episode.input_tokens) == (10**9, {"model": "finder-1"}, 9)
    assert read(spans) == read([{"trace_id": "tr-1", "trace": json.dumps(trace), "spans": spans}]) == [episode]


def observation(name, kind="TOOL", parent="root", trace="t1", **more):
    place = {"id": name + trace, "traceId": trace, "parentObservationId": parent, "level": "DEFAULT"}
    return place | {"name": name, "type": kind, "input": {"room": "hall"}, "output": "a mug", **more}


@pytest.mark.parametrize(
    "found",
    [
        observation("running tool: look"),
        observation("tool.look", "SPAN"),
        observation("step 3", "SPAN", metadata={"attributes": {"gen_ai.tool.name": "look"}}),
    ],
)
def test_langfuse_names_tools_in_many_ways(found):
    assert brief(read([observation("tools", "SPAN"), found])[0]) == [('look(room="hall")', "a mug")]


@pytest.mark.parametrize(("result", "error"), [({"response_status": "Error"}, True), ({"status": "failed"}, False)])
def test_a_status_in_a_result(result, error):
    assert read([observation("look", output=json.dumps(result))])[0].steps[0].error is error


def test_a_page_of_langfuse_that_is_not_the_last():
    whole = [observation("look"), observation("agent", "AGENT", None)]
    page = {"data": [*whole, observation("look", trace="t0")], "meta": {"cursor": "next"}}
    episodes, notes = noted(page)
    assert [episode.id for episode in episodes] == ["t1"] and "1 unfinished trace" in notes
    episodes, notes = noted(page, {"data": [observation("agent", "AGENT", None, "t0")], "meta": {}})
    assert (len(episodes), notes) == (2, "")


def test_a_page_of_langfuse_without_content_is_refused():
    bare = {key: value for key, value in observation("look").items() if key not in ("input", "output")}
    with pytest.raises(GamerError, match="fields=core,basic,io"):
        read([{"data": [bare], "meta": {}}])
