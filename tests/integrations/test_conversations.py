"""No conversation is lost, split or taken for another."""

import asyncio
import json
import random

import pytest
from integrations.checks import ACTIONS, assert_only_appended, assert_same_as_its_log, live_episodes
from integrations.desk import GOAL, SCRIPT, Desk, restart, teach
from integrations.test_openai import OPENING, Recorder, Server, httpx2, openai, with_results
from support import episode

from gamerdb import Memory
from gamerdb.errors import InputError
from gamerdb.records import ADVICE_HEADER

INTEGRATIONS = ["openai", "langchain", "agents"]


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")


class Chat:
    """A customer's side. `keep` is how the caller keeps each reply, and `window` what it sends of the history."""

    def __init__(self, db, keep=lambda message: message, window=lambda history: history, **options):
        self.server, self.history = Server(), []
        self.recorder = Recorder(db, **options)
        self.client = self.recorder.wrap(self.server.client())
        self.keep, self.window = keep, window

    def say(self, text, reply):
        self.history.append({"role": "user", "content": text})
        answer = self.client.chat.completions.create(model=reply, messages=self.window(self.history))
        self.history.append(self.keep(answer.choices[0].message))


def as_json(message):
    return json.loads(message.to_json())


def as_text(message):
    return {"role": "assistant", "content": message.content}


def heard(db):
    return {run.id: (run.success, [step.observation for step in run.steps]) for run in live_episodes(db)}


def greet_twice(db, names=(None, None), **options):
    one, other = (Chat(db, **options, **({"conversation": name} if name else {})) for name in names)
    other.recorder, other.client = (one.recorder, one.client) if not names[0] else (other.recorder, other.client)
    ids = []
    for chat in (one, other):
        chat.say("hi", "Hello")
        ids.append(chat.recorder.episode_id)
    one.say("I am Ann", "Good day, Ann.")
    other.say("I am Bo", "Good day, Bo.")
    one.recorder.set_outcome(ids[0], True)
    other.recorder.set_outcome(ids[1], False)
    return ids


@pytest.mark.parametrize(
    "options", [{}, {"keep": as_text}, {"keep": as_json, "names": ("ann", "bo")}], ids=["objects", "text", "named"]
)
def test_chats_that_open_alike_keep_their_ids(db, options):
    ann, bo = greet_twice(db, **options)
    assert heard(db) == {ann: (True, ["I am Ann", None]), bo: (False, ["I am Bo", None])}


def test_where_nothing_tells_two_chats_apart_no_verdict_lands_on_the_other(db):
    ann, bo = greet_twice(db, keep=as_json)
    found = heard(db)
    assert (found.pop(ann), found.pop(bo)) == ((True, [None]), (False, [None]))
    assert sorted(found.values(), key=str) == [(None, ["I am Ann", None]), (None, ["I am Bo", None])]


def test_twins_whose_ids_nobody_has_seen_stay_two_episodes(db):
    chats = [Chat(db, as_json), Chat(db, as_json)]
    for chat in chats:
        chat.say("hi", "Hello")
    for number, chat in enumerate(chats):
        chat.say(f"I am {number}", "Good day.")
    assert heard(db) == {chat.recorder.episode_id: (None, [f"I am {n}", None]) for n, chat in enumerate(chats)}


WINDOWS = {
    "the last 2": lambda history: history[-2:],
    "the last 3": lambda history: history[-3:],
    "the opening and the last 2": lambda history: history[:1] + history[1:][-2:],
    "a summary and the last 3": lambda history: (
        history if len(history) < 5 else [{"role": "user", "content": f"So far: {len(history)}"}, *history[-3:]]
    ),
}


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("window", WINDOWS)
def test_a_sliding_window_is_one_episode(db, window, restarts):
    chat = Chat(db, as_json, WINDOWS[window])
    for number in range(6):
        chat.say(f"Question {number}", f"Answer {number}")
        if restarts:
            restart()
    (run,) = live_episodes(db)
    assert (run.task, [step.message for step in run.steps]) == ("Question 0", [f"Answer {n}" for n in range(6)])
    assert [step.observation for step in run.steps] == [*(f"Question {n}" for n in range(1, 6)), None]


@pytest.mark.parametrize("restarts", [False, True])
def test_advice_keeps_its_place_in_a_window(db, restarts):
    with Memory(db) as memory:
        memory.add_lesson("Be kind.")
    chat = Chat(db, as_json, lambda history: history[:1] + history[1:][-4:])
    for text in ["hi", *["again"] * 4]:
        chat.say(text, "Sure.")
        if restarts:
            restart()
    advised = [[ADVICE_HEADER in each["content"] for each in history] for history in chat.server.histories]
    assert advised == [[True] + [False] * (len(each) - 1) for each in advised]
    assert [len(run.steps) for run in live_episodes(db)] == [5]


def test_named_chats_never_mix_however_alike_they_are(db):
    with Memory(db) as memory:
        memory.add_lesson("Be kind.")
    chance, chats = random.Random(0), [Chat(db, as_json, conversation=f"chat-{number}") for number in range(3)]
    for _ in range(24):
        chance.choice(chats).say(chance.choice("aab"), "Yes.")
        if chance.random() < 0.2:
            restart()
    stored = {run.id: [run.goal, *(step.observation for step in run.steps[:-1])] for run in live_episodes(db)}
    said = {f"chat-{n}": [each["content"] for each in chat.history[::2]] for n, chat in enumerate(chats)}
    assert stored == said
    for chat in chats:
        assert_only_appended(chat.server.histories)


def test_a_reply_that_the_caller_rewrites_or_never_asked_for_loses_no_advice(db):
    with Memory(db) as memory:
        memory.add_lesson("Be kind.")
    chat = Chat(db, lambda message: {"role": "assistant", "content": message.content.upper()})
    chat.say("hi", "Hello")
    chat.history += [{"role": "user", "content": "help"}, {"role": "assistant", "content": "A canned text."}]
    chat.say("thanks", "Bye")
    assert ADVICE_HEADER in str(chat.server.histories[0])
    assert_only_appended(chat.server.histories)
    assert [len(run.steps) for run in live_episodes(db)] == [3]


@pytest.mark.parametrize(("name", "expected"), [(None, [["A", "B"], ["A", "C", "D"]]), ("n", [["A", "B", "C", "D"]])])
def test_a_reply_that_is_asked_for_again_is_another_attempt_unless_the_chat_is_named(db, name, expected):
    chat = Chat(db, conversation=name)
    chat.say("one", "A")
    chat.say("two", "B")
    del chat.history[2:]
    chat.say("two", "C")
    chat.say("three", "D")
    assert [[step.message for step in run.steps] for run in live_episodes(db)] == expected


@pytest.mark.parametrize("framework", INTEGRATIONS)
def test_a_conversation_gets_its_name_scope_tags_and_tokens(db, framework):
    teach(db, scope="other")
    desk = Desk(between=restart)
    assert desk.serve(framework, db, conversation="chat-7", scope="shop", tags={"user": "u17"}) == "chat-7"
    (run,) = live_episodes(db)
    assert (run.id, run.scope, run.tags, len(run.steps)) == ("chat-7", "shop", {"user": "u17"}, len(SCRIPT))
    assert (run.input_tokens, run.output_tokens) == (600, 42)
    assert "Lessons" not in str(desk.requests)


def test_a_run_of_langchain_names_its_conversation_in_its_config(db):
    own = {"conversation": "chat-7", "scope": "shop", "tags": {"user": "u17"}}
    Desk().serve("langchain", db, config={"gamerdb": own}, tags={"prompt": "v7"})
    (run,) = live_episodes(db)
    assert (run.id, run.scope, run.tags) == ("chat-7", "shop", {"user": "u17", "prompt": "v7"})
    with pytest.raises(InputError, match="conversation, task"):
        Desk().serve("langchain", db, config={"gamerdb": {"name": "chat-7"}})


def test_one_name_in_two_scopes_is_two_conversations(db):
    for scope in "ab":
        chat = Chat(db, conversation="1", scope=scope)
        chat.say("hi", "Hello")
        chat.recorder.set_outcome("1", scope == "a")
    assert {run.scope: (run.success, len(run.steps)) for run in live_episodes(db)} == {"a": (True, 1), "b": (False, 1)}
    with Memory(db, scope="a") as memory, pytest.raises(InputError, match="scope"):
        Recorder(memory, scope="b")


@pytest.mark.parametrize("same_problem", [False, True])
@pytest.mark.parametrize("framework", INTEGRATIONS)
def test_values_are_shown_only_for_the_same_problem(db, framework, same_problem):
    steps = [{"action": "whoami()", "observation": "You are u4711."}, 'pay(user_id="u4711")']
    with Memory(db) as memory:
        memory.ingest([episode(GOAL, steps, True)])
    desk = Desk(["Hello."])
    desk.serve(framework, db, [GOAL], same_problem=same_problem)
    assert ("pay(" in str(desk.requests), "u4711" in str(desk.requests)) == (True, same_problem)


def test_a_conversation_stays_on_its_side_of_a_holdout(db):
    with Memory(db) as memory:
        memory.add_lesson("Be kind.")
        memory.configure(holdout=0.5)
    advised = {}
    for number in range(6):
        chat = Chat(db, conversation=f"chat-{number}")
        for text in ("hi", "bye"):
            chat.say(text, "Yes.")
            restart()
        advised[f"chat-{number}"] = str(ADVICE_HEADER in str(chat.server.requests)).lower()
    assert {run.id: run.tags["advised"] for run in live_episodes(db)} == advised
    assert set(advised.values()) == {"true", "false"}


class Dialect(Server):
    """Changes each streamed delta as another provider would."""

    def __init__(self, change):
        super().__init__()
        self.change = change

    def reply(self, request):
        chunks = [json.loads(line[6:]) for line in super().reply(request).text.split("\n\n") if line]
        deltas = [choice["delta"] for chunk in chunks for choice in chunk["choices"]]
        calls = [call for delta in deltas for call in delta.pop("tool_calls", ())]
        whole = [call for call in calls if "id" in call]
        for call in whole:
            parts = (each["function"]["arguments"] for each in calls if each["index"] == call["index"])
            call["function"]["arguments"] = "".join(list(parts))
        for delta, call in zip(deltas, whole, strict=False):
            delta["tool_calls"] = [call]
        for delta in deltas:
            self.change(delta)
        stream = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
        return httpx2.Response(200, text=stream, headers={"content-type": "text/event-stream"})


def ollama(delta):
    delta["role"] = "assistant"


def gemini(delta):
    for call in delta.get("tool_calls", ()):
        del call["index"]


def always_the_first(delta):
    for call in delta.get("tool_calls", ()):
        call["index"] = 0


@pytest.mark.parametrize("change", [ollama, gemini, always_the_first])
def test_other_providers_streams_are_recorded(db, change, caplog):
    client, history = Recorder(db).wrap(Dialect(change).client()), [OPENING]
    for turn in "012":
        chunks = client.chat.completions.create(model=turn, messages=history, stream=True)
        deltas = [choice.delta for chunk in chunks for choice in chunk.choices]
        calls = [call.to_dict() for delta in deltas for call in delta.tool_calls or ()]
        message = {
            "role": "assistant",
            "content": "".join(delta.content or "" for delta in deltas),
            "tool_calls": calls,
        }
        said, results = with_results(openai.types.chat.ChatCompletion.construct(choices=[{"message": message}]))
        history += said + results
    assert_same_as_its_log(db, history)
    assert caplog.text == ""


class Background(Server):
    """A response is queued at first, and ready at the second look."""

    def reply(self, request):
        if request.method == "POST":
            self.response, self.looks = super().reply(request).json(), 0
        self.looks += 1
        state = {"status": "completed"} if self.looks > 2 else {"status": "queued", "output": []}
        return httpx2.Response(200, json=self.response | state | {"background": True})


@pytest.mark.parametrize("mode", ["sync", "async", "restarts"])
def test_a_response_made_in_the_background_is_recorded_once_it_is_fetched(db, mode):
    server = Background()

    def call(method, *arguments, **options):
        if mode == "restarts":
            restart()
        client = Recorder(db).wrap(server.client(openai.AsyncOpenAI if mode == "async" else openai.OpenAI))
        result = getattr(client.responses, method)(*arguments, **options)
        return asyncio.run(result) if mode == "async" else result

    log, news, previous = [OPENING], [OPENING], {}
    for turn in "012":
        reply = call("create", model=turn, input=news, background=True, **previous)
        for _ in range(3):
            reply = call("retrieve", reply.id)
        (said, news), previous = with_results(reply), {"previous_response_id": reply.id}
        log += said + news
    assert_same_as_its_log(db, log)
    assert len(live_episodes(db)[0].steps) == len(ACTIONS)


def test_other_chats_make_no_chat_learn_its_task_again(db, monkeypatch):
    from gamerdb.advice.advisors import Advisors

    learned, get = [], Advisors.get
    monkeypatch.setattr(Advisors, "get", lambda *given, **more: learned.append(1) or get(*given, **more))
    chats = [Chat(db, task="help") for _ in range(3)]
    for turn in range(4):
        for number, chat in enumerate(chats):
            chat.say(f"Question {turn} of {number}", "Answer")
    assert len(learned) == len(chats)
