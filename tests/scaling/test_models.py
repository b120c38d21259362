"""What the two back ends share, and the OpenAI one against a scripted server on loopback."""

import json
import math
import random
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from gamerdb import Advice, GamerError, Memory
from gamerdb.records import Step
from gamerdb.scaling import ModelError, Reply, Start, Turn, best_of_n
from gamerdb.scaling.environments import toolquery
from gamerdb.scaling.models import load_policy
from gamerdb.scaling.models.chat import action_in, conversation
from gamerdb.scaling.models.choice import Branching

START = Start("tea", "make tea", "You are in a kitchen.", "Say what you do.")
ACTIONS = {(0, 1, 0, 3): "a", (0, 1, 1, 3): "b", (1, 2, 2, 3): "c"}
TURN = Turn(START, (), Advice(prompt="Boil water first."), lambda: ["boil", "pour"], lambda action: 0.0, seed=7)


def completion(content=None, call=None, finish_reason="stop"):
    calls = call and [{"id": "1", "type": "function", "function": {"name": call[0], "arguments": call[1]}}]
    message = {"role": "assistant", "content": content, "tool_calls": calls}
    return 200, {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": {"total_tokens": 10}}


@pytest.fixture
def server(monkeypatch):
    """Gives the answers in its `script` one by one, and keeps the `requests`."""
    pytest.importorskip("openai")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            scripted.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            status, body = scripted.script.pop(0)
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as scripted:
        scripted.requests, scripted.url = [], f"http://127.0.0.1:{scripted.server_port}/v1"
        threading.Thread(target=scripted.serve_forever, args=(0.01,), daemon=True).start()
        yield scripted
        scripted.shutdown()


@pytest.mark.parametrize(
    "reply",
    [
        "go to desk 1",
        "\n go to desk 1\nObservation: a desk",
        "Thought: my next action: a walk.\nAction: go to desk 1",
        "**Action:** `go to desk 1`",
        "<think>Action: wait\n</think>\ngo to desk 1",
        "```text\ngo to desk 1\n```",
        '"go to desk 1".',
    ],
)
def test_the_action_is_found_in_a_reply(reply):
    assert action_in(reply) == "go to desk 1"


def test_advice_is_appended_and_stays():
    steps = [Step("boil", observation="It boils."), Step("pour", observation="Poured.")]
    now, later = (
        conversation(START, steps[:1], "Pour next."),
        conversation(START, steps, "Drink.", [Reply("boil"), Reply("pour", appended="Pour next.")]),
    )
    assert now[-1] == {"role": "user", "content": "It boils.\n\nPour next."}
    assert later[: len(now)] == now


@pytest.mark.parametrize("penalties", [{}, {"a": 2.0}, {"b": 1.0, "c": 3.0}, {"a": 100.0, "b": 100.0, "c": 101.0}])
def test_choices_follow_the_likelihood_less_the_penalty(penalties):
    odds = {(): [3, 1, 50, 50], (0, 1): [1, 2, 50, 50]}  # Asking anywhere else would be wasted, and fails.
    chance, draws = random.Random(0), 3000
    counts = Counter(
        Branching(ACTIONS).draw(lambda begun: np.log(odds[begun]), lambda action: penalties.get(action, 0), chance)
        for _ in range(draws)
    )
    weights = {action: odds * math.exp(-penalties.get(action, 0)) for action, odds in {"a": 1, "b": 2, "c": 1}.items()}
    for action, weight in weights.items():
        assert counts[action] / draws == pytest.approx(weight / sum(weights.values()), abs=0.03)


@pytest.mark.parametrize(
    ("spec", "base_url", "cause"),
    [
        ("gpt", None, "no model"),
        ("transformers:", None, "no model"),
        ("transformers:m", "http://127.0.0.1/v1", "give openai:m"),
    ],
)
def test_a_faulty_spec_is_explained(spec, base_url, cause):
    with pytest.raises(GamerError, match=cause):
        load_policy(spec, base_url=base_url)


def test_a_text_action_survives_a_busy_server(server):
    server.script = [(429, {}), (503, {}), completion("Action: boil")]
    reply = load_policy("openai:m:7b", choose=True, temperature=0.5, base_url=server.url).act(TURN)
    assert (reply.text, reply.tokens) == ("boil", 10)
    request = server.requests[-1]
    assert (request["model"], request["temperature"], request["seed"], "tools" in request) == ("m:7b", 0.5, 7, False)
    assert request["messages"][-1]["content"].endswith("boil\npour\n\nBoil water first.")


def test_each_request_extends_the_last_and_gives_back_what_the_provider_added(server, db):
    def signed(name, arguments):
        status, body = completion(call=(name, arguments))
        message = body["choices"][0]["message"]
        message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": name}}
        message["tool_calls"].append(message["tool_calls"][0] | {"id": "2"})
        return status, body

    calls = ("line_of", '{"train": "T37"}'), ("stops_of", '{"line": "Coral"}'), ("finish", '{"answer": "Lighthouse"}')
    server.script = [signed(*call) for call in calls * 2]
    policy = load_policy("openai:m", base_url=server.url, seed=None, reasoning_effort="none")
    with Memory(db) as memory:
        best_of_n(toolquery.load("terminus/T37", None), policy, memory, n=2, keep_going=True)
    first, second, third = (request["messages"] for request in server.requests[3:])
    assert (second[: len(first)], third[: len(second)]) == (first, second)
    assert [message["role"] for message in third[2:]] == ["assistant", "tool", "tool"] * 2
    assert third[2]["tool_calls"][0]["extra_content"] == {"google": {"thought_signature": "line_of"}}
    assert (str(third).count("Reference trajectory"), str(third).count("Suggested next action")) == (1, 3)
    assert ("seed" in server.requests[0], server.requests[0]["reasoning_effort"]) == (False, "none")


def test_a_thought_that_never_ends_is_no_action():
    assert action_in("<think>\nI could go to desk 1") == ""


def test_native_tool_calls_solve_a_task(server):
    server.script = [
        completion("Let me think."),
        completion(call=("line_of", '{"train": "T37"}')),
        completion(call=("stops_of", '{"line": ')),
        completion(call=("stops_of", '{"line": "Coral"}')),
        completion(call=("finish", '{"answer": "Lighthouse"}')),
    ]
    result = best_of_n(toolquery.load("terminus/T37", None), load_policy("openai:m", base_url=server.url), n=1)
    assert (result.success, result.model_calls, result.tokens) == (True, 5, 50)
    assert [step.error for step in result.best.episode.steps] == [True, False, True, False, False]
    *_, call, answer = server.requests[2]["messages"]
    assert call["tool_calls"][0]["function"] == {"name": "line_of", "arguments": '{"train": "T37"}'}
    assert answer == {"role": "tool", "tool_call_id": call["tool_calls"][0]["id"], "content": "Coral"}
    assert server.requests[0]["tools"][-1]["function"]["name"] == "finish"


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ((401, {"error": {"message": "wrong key"}}), "wrong key"),
        ((200, {"detail": "hello"}), "not a chat completion"),
        ((200, b"<html>"), "failed"),
        (completion("", finish_reason="length"), "stopped before it answered"),
    ],
)
def test_a_failed_call_loses_no_episode_and_teaches_nothing(server, db, failure, cause):
    server.script = [completion(call=("finish", '{"answer": 1}')), completion(call=("line_of", "{}")), failure]
    with Memory(db) as memory:
        with pytest.raises(ModelError, match=cause):
            best_of_n(toolquery.load("terminus/T37", None), load_policy("openai:m", base_url=server.url), memory, n=2)
        assert [len(episode.steps) for episode in memory.episodes("terminus/T37")] == [1]
