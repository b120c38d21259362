import asyncio
import importlib
import json
import uuid
from concurrent.futures import ThreadPoolExecutor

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

from gamerdb import Memory
from gamerdb.records import ADVICE_HEADER

openai = pytest.importorskip("openai")
httpx2 = importlib.import_module(openai.DefaultHttpxClient.__base__.__module__)  # `httpx` in older releases.

from gamerdb.integrations.openai import Recorder  # noqa: E402

OPENING = {"role": "user", "content": GOAL}


class Server:
    """Speaks both APIs. A request's model names its turn of SCRIPT, or else is the text to reply with."""

    def __init__(self):
        self.requests = []

    @property
    def histories(self):
        return [request.get("messages", request.get("input")) for request in self.requests]

    def client(self, kind=openai.OpenAI):
        http = httpx2.Client if kind is openai.OpenAI else httpx2.AsyncClient
        return kind(api_key="none", max_retries=0, http_client=http(transport=httpx2.MockTransport(self.reply)))

    def reply(self, request):
        self.requests.append(body := json.loads(request.content))
        if body["model"] == "down":
            return httpx2.Response(500, json={})
        regions, text = (SCRIPT[int(body["model"])], "Done.") if body["model"].isdigit() else ([], body["model"])
        calls = {uuid.uuid4().hex: {"name": "deploy", "arguments": json.dumps({"region": to})} for to in regions}
        whole, events = (chat_reply if "messages" in body else responses_reply)(calls, text)
        if not body.get("stream"):
            return httpx2.Response(200, json=whole)
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        return httpx2.Response(200, text=stream, headers={"content-type": "text/event-stream"})


def chat_reply(calls, text):
    tool_calls = [{"id": call, "type": "function", "function": function} for call, function in calls.items()]
    message = {"role": "assistant"} | ({"tool_calls": tool_calls} if calls else {"content": text})
    deltas = [{"role": "assistant"}] + [{"content": letter} for letter in message.get("content", "")]
    for index, call in enumerate(tool_calls):
        deltas.append({"tool_calls": [call | {"index": index, "function": {"name": "deploy", "arguments": ""}}]})
        for letter in call["function"]["arguments"]:
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": letter}}]})
    choices = [[{"index": 0, "delta": delta}] for delta in deltas]
    choices += [[{"index": 0, "delta": {}, "finish_reason": "stop"}], []]
    chunks = [{"id": "1", "object": "chat.completion.chunk", "choices": each} for each in choices]
    return {"id": "1", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}, chunks


def responses_reply(calls, text):
    output = [{"type": "function_call", "call_id": call, **function} for call, function in calls.items()] or [
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    ]
    response = {"id": uuid.uuid4().hex, "output": [{"type": "reasoning", "id": "r", "summary": []}, *output]}
    created = {"type": "response.created", "response": response | {"output": []}}
    return response, [created, {"type": "response.completed", "response": response}]


def with_results(reply):
    """A reply of either API as messages, followed by the results of its calls."""

    def run(call):
        return deploy(**json.loads(call.arguments))

    if hasattr(reply, "choices"):
        message = reply.choices[0].message
        calls = message.tool_calls or []
        results = [{"role": "tool", "tool_call_id": call.id, "content": run(call.function)} for call in calls]
        return [message.to_dict()], results
    calls = [item for item in reply.output if item.type == "function_call"]
    results = [{"type": "function_call_output", "call_id": call.call_id, "output": run(call)} for call in calls]
    return [item.to_dict() for item in reply.output], results


def request_for(client, api, turn, history):
    if api == "chat":
        return client.chat.completions, {"model": str(turn), "messages": history}
    return client.responses, {"model": str(turn), "input": history}


def final(stream):
    return stream.get_final_completion() if hasattr(stream, "get_final_completion") else stream.get_final_response()


def converse(clients, api="chat", form="create", keep=lambda history: history):
    history = [OPENING]
    for turn, client in enumerate(clients):
        resource, request = request_for(client, api, turn, keep(history))
        if form == "stream":
            with resource.stream(**request) as stream:
                reply = final(stream)
        elif form == "raw":
            reply = resource.with_raw_response.create(**request).parse()
        elif form == "unread":
            with resource.with_streaming_response.create(**request) as response:
                reply = response.parse()
        else:
            reply = getattr(resource, form)(**request)
        said, results = with_results(reply)
        history += said + results
    return history


async def converse_async(client, api, form):
    history = [OPENING]
    for turn in range(len(SCRIPT)):
        resource, request = request_for(client, api, turn, history)
        if form == "stream":
            async with resource.stream(**request) as events:
                reply = await final(events)
        elif form == "unread":
            async with resource.with_streaming_response.create(**request) as response:
                reply = await response.parse()
        else:
            reply = await resource.create(**request)
        said, results = with_results(reply)
        history += said + results
    return history


@pytest.fixture
def server():
    return Server()


@pytest.mark.parametrize("form", ["create", "parse", "stream", "raw", "unread"])
@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_run_is_advised_and_equals_its_log(db, server, api, form):
    remember_a_success(db)
    client = Recorder(db).wrap(server.client()).with_options(timeout=9)
    assert_same_as_its_log(db, converse([client] * 3, api, form))
    assert_advised_and_only_appended(server.histories)


@pytest.mark.parametrize("form", ["create", "stream", "unread"])
@pytest.mark.parametrize("api", ["chat", "responses"])
def test_async_runs_leave_the_event_loop_free(db, server, api, form):
    remember_a_success(db)
    client = Recorder(db).wrap(server.client(openai.AsyncOpenAI))
    assert_same_as_its_log(db, asyncio.run(run_against_a_held_lock(db, converse_async(client, api, form))))
    assert_advised_and_only_appended(server.histories)


def test_a_server_that_keeps_the_history_is_told_each_thing_once(db, server):
    remember_a_success(db)
    client = Recorder(db).wrap(server.client())
    log, news, previous = [OPENING], GOAL, openai.omit
    for turn in "012":
        reply = client.responses.create(model=turn, input=news, previous_response_id=previous, instructions="Be brief.")
        (said, news), previous = with_results(reply), reply.id
        log += said + news
    assert_same_as_its_log(db, log)
    assert [str(history).count(ADVICE_HEADER) for history in server.histories] == [1, 1, 0]
    assert str(server.histories).count("Reference trajectory") == 1
    assert {request["instructions"] for request in server.requests} == {"Be brief."}


def test_messages_can_be_any_iterable_and_hold_images(db, server):
    remember_a_success(db)
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    opening = {"role": "user", "content": [{"type": "text", "text": GOAL}, image]}
    Recorder(db).wrap(server.client()).chat.completions.create(model="0", messages=iter([opening]))
    (sent,) = server.requests[0]["messages"]
    assert sent["content"][:2] == opening["content"]
    assert ADVICE_HEADER in sent["content"][2]["text"]


def test_a_conversation_that_goes_on_after_its_verdict_stays_one_episode(db, server):
    recorder = Recorder(db)
    client = recorder.wrap(server.client())
    history = converse([client])
    recorder.set_outcome(recorder.episode_id, False)
    client.chat.completions.create(model="1", messages=history)
    recorder.set_outcome(recorder.episode_id, True)
    assert sorted((len(run.steps), run.success) for run in live_episodes(db)) == [(3, True)]


def test_a_trimmed_history_is_still_one_episode(db, server):
    client = Recorder(db).wrap(server.client())
    assert_same_as_its_log(db, converse([client] * 3, keep=lambda all: all if len(all) < 5 else all[-2:]))


def test_a_conversation_that_moves_between_workers_is_one_episode(db, server):
    one, other = [Recorder(db).wrap(server.client()) for _ in range(2)]
    assert_same_as_its_log(db, converse([one, other, one]))


def test_concurrent_attempts_get_their_own_ids(db, server):
    recorder = Recorder(db, task="deploy")
    client = recorder.wrap(server.client())

    def attempt(number):
        history = [OPENING]
        for text in ("Action: look", f"Action: go {number}", "Action: look", "Action: stop"):
            reply = client.chat.completions.create(model=text, messages=history)
            history += [reply.choices[0].message, {"role": "user", "content": "Observation: a room"}]
        recorder.set_outcome(recorder.episode_id, True, score=number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(attempt, range(4)))
    stored = sorted((run.score, run.task, [step.action for step in run.steps]) for run in live_episodes(db))
    assert stored == [(number, "deploy", ["look", f"go {number}", "look", "stop"]) for number in range(4)]


def test_a_failed_request_keeps_its_results_and_can_be_repeated(db, server):
    client = Recorder(db).wrap(server.client())
    history = converse([client])
    with pytest.raises(openai.InternalServerError):
        client.chat.completions.create(model="down", messages=history)
    assert [step.error for step in live_episodes(db)[0].steps] == [True, False]

    stream = client.chat.completions.create(model="1", messages=history, stream=True)
    next(stream)
    stream.close()
    for chunk in client.chat.completions.create(model="1", messages=history, stream=True):
        if chunk.choices[0].finish_reason:
            break
    assert [[step.action for step in run.steps] for run in live_episodes(db)] == [ACTIONS[:3]]


def test_a_broken_memory_is_logged_and_the_agent_goes_on(db, server, caplog):
    db.write_text("not a memory")
    recorder = Recorder(db)
    history = converse([recorder.wrap(server.client())] * 3)
    recorder.set_outcome(recorder.episode_id, True)
    assert server.requests[-1]["messages"] == history[:-1]
    assert "not a gamerdb memory" in caplog.text


def test_the_original_client_is_not_recorded(db, server):
    with Memory(db) as memory:
        client = server.client()
        Recorder(memory).wrap(client)
        converse([client])
        assert memory.episodes() == []


def test_a_conversation_has_its_tags_and_is_not_taken_up_under_others(db, server):
    one, other = [Recorder(db, tags={"user": user}).wrap(server.client()) for user in "ab"]
    converse([one, other])
    assert sorted((run.tags["user"], len(run.steps)) for run in live_episodes(db)) == [("a", 2), ("b", 3)]
