import json

import pytest
from formats.samples import CHAT, GOAL, ITEMS, LOOKS, agent, brief, call, read, tool, use, used, user, write

from gamerdb.advice.prompt import render
from gamerdb.formats import read_chat
from gamerdb.records import Advice

HALL, ATTIC = {"room": "hall"}, {"room": "attic"}
CALLS = [("a", HALL), ("b", ATTIC)]
GEMINI = [
    {"parts": [{"text": GOAL}]},
    {"role": "model", "parts": [{"functionCall": {"name": "look", "args": room}} for room in (HALL, ATTIC)]},
    {
        "role": "user",
        "parts": [
            {"functionResponse": {"name": "look", "response": response}}
            for response in ({"result": "a mug"}, {"error": "Error: locked"})
        ],
    },
]
DIALECTS = {
    "openai": CHAT,
    "responses": [user(GOAL), *ITEMS],
    "anthropic": [
        user([{"type": "text", "text": GOAL}]),
        agent([{"type": "thinking", "thinking": "Hm"}, use("a", "look", **HALL), use("b", "look", **ATTIC)]),
        user([used("b", "Error: locked", is_error=True), used("a", [{"type": "text", "text": "a mug"}])]),
    ],
    "langchain": [
        {"type": "human", "data": {"content": GOAL}},
        {
            "type": "ai",
            "content": [use("a", "look", **HALL)],
            "tool_calls": [{"id": "a", "name": "look", "args": HALL}, {"id": "b", "name": "look", "args": ATTIC}],
        },
        {"type": "tool", "content": "Error: locked", "tool_call_id": "b", "status": "error"},
        {"type": "tool", "content": "a mug", "tool_call_id": "a", "status": "success"},
    ],
    "sharegpt": [
        {"from": "human", "value": GOAL},
        {"from": "function_call", "value": json.dumps({"name": "look", "arguments": HALL})},
        {"from": "observation", "value": "a mug"},
        {"from": "function_call", "value": json.dumps({"name": "look", "arguments": ATTIC})},
        {"from": "observation", "value": "Error: locked"},
    ],
    "hermes": [
        user(GOAL),
        agent("".join(f"<tool_call>{json.dumps({'name': 'look', 'arguments': a})}</tool_call>" for a in (HALL, ATTIC))),
        user("<tool_response>a mug</tool_response><tool_response>Error: locked</tool_response>"),
    ],
    "react": [
        user(GOAL),
        agent('Thought: Hm\nAction: look\nAction Input: {"room": "hall"}\nObservation: imagined'),
        user("Observation: a mug"),
        agent('Thought:\nHm\nAction:\n{"name": "look", "arguments": {"room": "attic"}}'),
        user("API output: Error: locked"),
    ],
    "roles with spaces": [message | {"role": f" {message['role'].title()} "} for message in CHAT],
    "gemini": GEMINI,
    "adk": [
        {"author": author, "invocationId": "i", "content": content, "partial": partial}
        for author, content, partial in [
            ("user", GEMINI[0], None),
            ("finder", GEMINI[1], True),
            ("finder", GEMINI[1], False),
            ("finder", GEMINI[2], None),
        ]
    ],
    "bedrock": [
        user([{"text": GOAL}]),
        agent([{"toolUse": {"toolUseId": name, "name": "look", "input": room}} for name, room in CALLS]),
        user([{"toolResult": {"toolUseId": "a", "content": [{"text": "a mug"}]}}]),
        user([{"toolResult": {"toolUseId": "b", "content": [{"text": "Error: locked"}]}}]),
    ],
    "vercel": [
        user(GOAL),
        agent([{"type": "tool-call", "toolCallId": name, "toolName": "look", "input": room} for name, room in CALLS]),
        tool([{"type": "tool-result", "toolCallId": "a", "output": {"type": "text", "value": "a mug"}}]),
        tool([{"type": "tool-result", "toolCallId": "b", "output": {"type": "error-text", "value": "Error: locked"}}]),
    ],
    "vercel ui": [
        {"role": "user", "parts": [{"type": "text", "text": GOAL}]},
        {
            "role": "assistant",
            "parts": [
                {"type": "text", "text": "Looking."},
                {"type": "tool-look", "toolCallId": "a", "state": "output-available", "input": HALL, "output": "a mug"},
                {"type": "tool-pay", "toolCallId": "c", "state": "output-denied", "input": {}},
                {"type": "dynamic-tool", "toolName": "look", "toolCallId": "b", "input": ATTIC}
                | {"state": "output-error", "errorText": "Error: locked"},
            ],
        },
    ],
    "pi": [
        user(GOAL),
        agent([{"type": "toolCall", "id": name, "name": "look", "arguments": room} for name, room in CALLS]),
        {"role": "toolResult", "toolCallId": "b", "content": "Error: locked", "isError": True},
        {"role": "toolResult", "toolCallId": "a", "content": [{"type": "text", "text": "a mug"}], "isError": False},
    ],
    "pydantic-ai": [
        {"kind": kind, "parts": [{"part_kind": part, "tool_name": "look", **fields}]}
        for kind, part, fields in [
            ("request", "system-prompt", {"content": "Be brief."}),
            ("request", "user-prompt", {"content": GOAL}),
            *(("response", "tool-call", {"tool_call_id": name, "args": room}) for name, room in CALLS),
            ("request", "retry-prompt", {"tool_call_id": "b", "content": "Error: locked"}),
            ("request", "tool-return", {"tool_call_id": "a", "content": "a mug"}),
        ]
    ],
    "autogen": [
        {"source": source, "type": kind, "content": content}
        for source, kind, content in [
            ("user", "TextMessage", GOAL),
            ("finder", "ThoughtEvent", "Hm"),
            (
                "finder",
                "ToolCallRequestEvent",
                [{"id": name, "name": "look", "arguments": room} for name, room in CALLS],
            ),
            ("finder", "ToolCallExecutionEvent", [{"call_id": "a", "content": "a mug", "is_error": False}]),
            ("finder", "ToolCallExecutionEvent", [{"call_id": "b", "content": "Error: locked", "is_error": True}]),
            ("finder", "ToolCallSummaryMessage", "a mug"),
        ]
    ],
    "one id for all": [
        user(GOAL),
        agent(None, call("look", "x", **HALL), call("look", "x", **ATTIC)),
        tool("a mug", "x"),
        tool("Error: locked", "x"),
    ],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_episode(dialect):
    episode = read_chat(DIALECTS[dialect])
    assert (episode.goal, brief(episode)) == (GOAL, LOOKS)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_is_recognised_in_a_file(dialect, tmp_path):
    messages = DIALECTS[dialect]
    holder = {"gemini": "contents", "adk": "events"}.get(dialect, "messages")
    for records in (messages, [messages], [{holder: messages}]):
        assert [(each.goal, brief(each)) for each in read(write(tmp_path / "log", *records))] == [(GOAL, LOOKS)]


@pytest.mark.parametrize(
    "result",
    [
        tool([{"type": "tool-result", "toolCallId": "a", "output": {"type": "error-json", "value": "locked"}}]),
        user([{"toolResult": {"toolUseId": "a", "content": [{"json": "locked"}], "status": "error"}}]),
        user([{"function_response": {"id": "a", "name": "look", "response": {"error": "locked"}}}]),
        user([{"part_kind": "tool-return", "tool_call_id": "a", "content": "locked", "outcome": "retried"}]),
    ],
)
def test_an_error_that_only_its_wrapping_shows(result):
    assert brief(read_chat([user(GOAL), agent("", call("look", "a")), result])) == [("look()!", "locked")]


def test_a_paused_call_counts_once_it_is_approved():
    paused = tool('{"error": "This tool call requires confirmation, please approve or reject."}', "a")
    assert brief(read_chat([user(GOAL), agent("", call("pay", "a")), paused, tool("Paid.", "a")])) == [
        ("pay()", "Paid.")
    ]


def test_cline(tmp_path):
    around = "\n<environment_details>\n# Current Working Directory (/no/such/house) Files\n</environment_details>"
    messages = [
        user(f"<task>\n{GOAL}\n</task>{around}"),
        agent(
            "<execute_command>\n<command>ls <a></command><requires_approval>false</requires_approval></execute_command>"
        ),
        user(f"[execute_command for 'ls <a>'] Result:\nCommand failed with exit code 2.{around}"),
        agent("<write_to_file><path>a</path><content><b>x</b></content></write_to_file>"),
        user("[write_to_file for 'a'] Result:\nThe user denied this operation."),
        agent("Then <read_file>\n<path>a</path>\n</read_file>"),
        user(f"[read_file for 'a'] Result:\na mug{around}"),
    ]
    [episode] = read(write(tmp_path / "api_conversation_history.json", messages))
    assert (episode.goal, episode.scope) == (GOAL, "/no/such/house")
    assert brief(episode) == [
        ("execute_command(ls <a>)!", "Command failed with exit code 2."),
        ('read_file(path="a")', "a mug"),
    ]


def test_a_computers_actions_are_kept_and_its_screenshots_are_not():
    click, picture = {"type": "click", "x": 1}, "data:image/png;base64," + "A" * 500
    shot = {"type": "computer_call_output", "output": {"type": "computer_screenshot", "image_url": picture}}
    messages = [user(GOAL)]
    for name, given in enumerate([{"action": click}, {"actions": [click]}, {"actions": [click, {"type": "wait"}]}], 1):
        messages += [{"type": "computer_call", "call_id": name, **given}, shot | {"call_id": name}]
    messages += [agent("", call("photo", "p")), tool(json.dumps({"url": picture}), "p")]
    assert brief(read_chat(messages)) == [
        *[('computer(type="click", x=1)', "[computer_screenshot]")] * 2,
        ('computer(actions=[{"type":"click","x":1},{"type":"wait"}])', "[computer_screenshot]"),
        ("photo()", '{"url": "[image]"}'),
    ]


@pytest.mark.parametrize(
    "opening",
    [
        [f"<relevant-memories>\n- Drinks tea.\n</relevant-memories>\n\n{GOAL}"],
        [f'{GOAL}\n<memory source="notes">\nDrinks tea.\n</memory>'],
        [f"## Relevant memories:\n- Drinks tea.\n- Is tall.\n\n{GOAL}"],
        [f"- Relevant Memories/Facts: Drinks tea.\n\n- User Question: {GOAL}"],
        ["<PAST_CONVERSATIONS>Drinks tea.</PAST_CONVERSATIONS>", GOAL],
    ],
)
def test_another_memorys_text_is_no_part_of_the_task(opening):
    assert read_chat([*map(user, opening), *CHAT[1:]]) == read_chat(CHAT)


@pytest.mark.parametrize("goal", ["Raise\n<memory>512</memory>\nto 1024", "Why is <memories>x</memories> shown?"])
def test_a_task_may_speak_of_memory(goal):
    assert read_chat([user(goal)]).goal == goal


def test_talk_is_one_action_whose_observation_is_the_answer():
    steps = read_chat([user(GOAL), agent("Try this.\nAction: look upstairs"), user("No"), agent("Sorry")]).steps
    assert [(step.action, step.tool, step.observation) for step in steps] == [
        ("respond", "respond", "No"),
        ("respond", "respond", None),
    ]
    assert steps[1].message == "Sorry"


def test_an_unanswered_call_takes_no_later_result():
    messages = [user(GOAL), agent(None, call("a")), agent("Hm"), user("Go on"), agent(None, call("b")), tool("for b")]
    assert brief(read_chat(messages)) == [("a()", None), ("respond", "Go on"), ("b()", "for b")]
    assert brief(read_chat([user(GOAL), agent(None, call("a", "1")), tool("stray", "2")])) == [("a()", None)]


@pytest.mark.parametrize("loss", [{"loss": False}, {}])
def test_instructions_and_their_acknowledgement_are_neither_goal_nor_step(loss):
    turns = [("human", "You play a game."), ("gpt", "OK."), ("human", GOAL), ("gpt", "Thought: Hm\n\nAction:\nfly")]
    messages = [{"from": role, "value": text} for role, text in [*turns, ("human", "Nothing happens.")]]
    messages[1] |= loss
    [episode] = read([{"item_id": "x", "conversations": messages, "reward_model": {"style": "rule"}}])
    assert (episode.goal, episode.success, brief(episode)) == (GOAL, None, [("fly!", "Nothing happens.")])


def test_a_react_transcript_in_a_text_file(tmp_path):
    path = tmp_path / "run.txt"
    path.write_text(
        f"Question: {GOAL}\nThought 1: Hm\nAction 1: Search[mug]\nObservation 1: Could not find it.\n"
        "Thought 2: Well\nAction 2: Finish[no]\n"
    )
    [episode] = read(path)
    assert (episode.goal, brief(episode)) == (GOAL, [("Search[mug]!", "Could not find it."), ("Finish[no]", None)])
    assert read(tmp_path) == []


def test_advice_in_a_log_is_neither_goal_nor_observation():
    advice = render(Advice(reference=["look"]))
    messages = [user(advice), user(f"{GOAL}\n\n{advice}"), *CHAT[1:3], tool(f"a mug\n\n{advice}", "a"), user(advice)]
    assert read_chat(messages) == read_chat(CHAT)
