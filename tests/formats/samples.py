"""One small log of each format, written for these tests, and helpers to build and read them."""

import json

from formats.sessions import SESSIONS

from gamerdb.formats import ReadOptions, read_logs

SECRET_PLAN = "the answer key"


def read(source, **options):
    return [episode for log in read_logs(source, ReadOptions(**options)) for episode in log.episodes]


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def brief(episode):
    """Each step's action, with "!" for an error, and its observation."""
    return [(step.action + "!" * step.error, step.observation) for step in episode.steps]


def user(content, **more):
    return {"role": "user", "content": content, **more}


def agent(content=None, *calls, **more):
    return {"role": "assistant", "content": content, "tool_calls": list(calls) or None, **more}


def call(name, call_id=None, **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def tool(content, call_id=None, **more):
    return {"role": "tool", "content": content, "tool_call_id": call_id, **more}


def use(call_id, name, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def used(call_id, content, **more):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **more}


def turn(role, content, **more):
    """A record of a Claude Code session."""
    message = {"role": role, "content": content}
    return {"type": role, "sessionId": "s1", "parentUuid": "p", "isSidechain": False, "message": message, **more}


def item(kind, **payload):
    return {"type": "response_item", "payload": {"type": kind, **payload}}


def otlp(name, start, status=0, parent="root", **attributes):
    pairs = [{"key": key.replace("__", "."), "value": {"stringValue": value}} for key, value in attributes.items()]
    span = {"traceId": "t1", "spanId": name, "parentSpanId": parent, "name": name, "startTimeUnixNano": str(start)}
    return span | {"attributes": pairs, "status": {"code": status}}


def tau(policy="# Airline Agent Policy", **more):
    info = {"task": {"user_id": "u1", "instruction": SECRET_PLAN, "actions": [{"name": SECRET_PLAN, "kwargs": {}}]}}
    traj = [{"role": "system", "content": policy}, *CHAT]
    return {"task_id": 7, "trial": 0, "reward": 1.0, "info": info, "traj": traj, **more}


def intercode(task_id=3):
    history = {
        "actions": ["execute[git lg]", "git log", "ls", "blocked"],
        "observations": ["unknown", "commits", "files"],
        "rewards": [0.3, 0.8, 0.3, 0],
        "valid_action": [False, True, True],
    }
    run = {"environment": "ic_bash", "dataset": "./data/set_1.json", "task_id": task_id, "query": "Find the mug"}
    return run | {"turn_history": history, "summary": {"max_reward": 0.8}}


GOAL = "Find the mug"
CHAT = [
    user(GOAL),
    agent("Looking.", call("look", "a", room="hall"), call("look", "b", room="attic")),
    tool("Error: locked", "b"),
    tool("a mug", "a"),
]
LOOKS = [('look(room="hall")', "a mug"), ('look(room="attic")!', "Error: locked")]
ITEMS = [
    {"type": "reasoning", "summary": []},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]},
    {"type": "function_call", "call_id": "a", "name": "look", "arguments": '{"room": "hall"}'},
    {"type": "function_call", "call_id": "b", "name": "look", "arguments": '{"room": "attic"}'},
    {"type": "function_call_output", "call_id": "b", "output": "Error: locked"},
    {"type": "function_call_output", "call_id": "a", "output": "a mug"},
]
SESSION = [
    {"type": "summary", "summary": SECRET_PLAN},
    turn("user", "<command-name>/clear</command-name>"),
    turn("user", "<local-command-stdout></local-command-stdout>"),
    turn("user", SECRET_PLAN, isMeta=True),
    turn("user", f"<system-reminder>{SECRET_PLAN}</system-reminder>{GOAL}"),
    {"type": "api-request-blob", "sessionId": "s1", "message": user(SECRET_PLAN)},
    turn("assistant", [{"type": "text", "text": "Looking."}]),
    turn("assistant", [use("a", "Task", description="Search", prompt="hall")]),
    turn("user", SECRET_PLAN, isSidechain=True),
    turn("assistant", [use("b", "Bash", command="git grep mug", description="Search")], isSidechain=True),
    turn("user", [used("b", "no repository", is_error=True)], isSidechain=True),
    turn("assistant", [{"type": "text", "text": SECRET_PLAN}], isSidechain=True),
    turn("user", [used("a", [{"type": "text", "text": "nothing"}])]),
    turn("assistant", [{"type": "text", "text": "Where was it?"}]),
    turn("user", "Upstairs"),
]
ATIF = {
    "schema_version": "ATIF-v1.7",
    "session_id": "s1",
    "steps": [
        {"source": "user", "message": GOAL},
        {"source": "agent", "message": SECRET_PLAN, "is_copied_context": True},
        {
            "source": "agent",
            "message": '{"commands": [{"keystrokes": "ls hall\\n", "duration": 0.1}]}',
            "observation": {"results": [{"content": "mug"}]},
        },
    ],
}
MINI = {
    "trajectory_format": "mini-swe-agent-1",
    "instance_id": "shop__shop-1",
    "info": {"exit_status": "Submitted", "config": {"api_key": SECRET_PLAN}},
    "messages": [
        user(f"<pr_description>{GOAL}</pr_description>\n<instructions>{SECRET_PLAN}</instructions>"),
        agent("THOUGHT: hm\n```bash\nls\n```\n```bash\npwd\n```"),
        user("One action, please."),
        agent("THOUGHT: test\n```bash\ncd /app && pytest\n```"),
        user("<returncode>2</returncode>"),
    ],
}
EVENTS = [
    {"id": 0, "timestamp": "t", "source": "user", "action": "message", "args": {"content": GOAL}},
    {"id": 1, "source": "agent", "action": "change_agent_state", "args": {"agent_state": "running"}},
    {"id": 2, "source": "agent", "action": "run", "args": {"command": "ls attic", "thought": "Hm", "hidden": False}},
    {"id": 3, "source": "agent", "observation": "run", "cause": 2, "content": "no", "extras": {"exit_code": 2}},
]
INSPECT = {
    "status": "success",
    "eval": {"task": "hunt", "task_id": "x", "model_args": {"key": SECRET_PLAN}},
    "samples": [
        {
            "id": 1,
            "epoch": 1,
            "input": GOAL,
            "target": SECRET_PLAN,
            "messages": [
                agent(SECRET_PLAN, source="input"),
                user(GOAL, source="input"),
                agent("", {"id": "a", "function": "look", "arguments": {"room": "attachment://1"}}),
                tool("", "a", error={"type": "timeout", "message": "too slow"}),
            ],
            "attachments": {"1": "hall"},
            "scores": {"match": {"value": "I"}},
        }
    ],
}
AGENTBOARD = {
    "id": 0,
    "task_name": "hunt",
    "is_done": False,
    "progress_rate": 0.5,
    "example_prompt": SECRET_PLAN,
    "trajectory": {
        "Interaction Turn 10": {"Action": "fly", "Observation": "Nothing happens.", "Progress Rate": 0.5},
        "Interaction Turn 0": {"Goal": GOAL, "Action": "look", "Observation": "A hall.", "Progress Rate": 0},
        "Interaction Turn 2": {"Action": "go up", "Observation": "An attic.", "Progress Rate": 0.5},
    },
}
_SIMULATION = {
    "id": "sim",
    "task_id": "7",
    "termination_reason": "user_stop",
    "reward_info": {"reward": 0.0},
    "messages": [
        agent("Hi! How can I help you today?"),
        user(None, tool_calls=[{"id": "u", "name": SECRET_PLAN, "arguments": {}, "requestor": "user"}]),
        {"role": "tool", "id": "u", "content": SECRET_PLAN, "requestor": "user"},
        user(GOAL),
        agent(None, {"id": "a", "name": "look", "arguments": {"room": "hall"}}),
        {"role": "tool", "id": "a", "content": "locked", "error": True},
    ],
}
_TOOL_SPAN = {"gen_ai__operation__name": "execute_tool", "gen_ai__tool__name": "look"}
_SPANS = [
    otlp("b", 1000, 2, **_TOOL_SPAN, gen_ai__tool__call__arguments='{"room":"attic"}', gen_ai__tool__call__result="no"),
    otlp("GET", 20),
    otlp("a", 900, openinference__span__kind="TOOL", tool__name="look", input__value='{"room":"hall"}'),
    otlp(
        "chat", 10, gen_ai__input__messages=json.dumps([{"role": "user", "parts": [{"type": "text", "content": GOAL}]}])
    ),
]
_RUN = {"trace_id": "1", "parent_run_id": "1", "run_type": "tool", "name": "look", "start_time": "2030-01-01"}
_OBSERVATION = {"traceId": "t1", "type": "TOOL", "name": "look", "level": "ERROR", "statusMessage": "locked"}

# For each format: its records, and the task (None for any), outcome and steps of the one episode in them.
SAMPLES = {
    "native": (
        [{"task": "t", "goal": GOAL, "steps": [{"action": "look", "error": True}]}],
        "t",
        None,
        [("look!", None)],
    ),
    "chat": ([{"messages": CHAT, "reward": 1}], GOAL, True, LOOKS),
    "messages": (CHAT, GOAL, None, LOOKS),
    "tau-bench": ([[tau()]], "airline/7", True, LOOKS),
    "tau2-bench": (
        [
            {
                "info": {"environment_info": {"domain_name": "shop"}, "agent_info": {"llm_args": SECRET_PLAN}},
                "tasks": [{"id": "7", "evaluation_criteria": SECRET_PLAN}],
                "simulations": [_SIMULATION],
            }
        ],
        "tau2-shop/7",
        False,
        [('look(room="hall")!', "locked")],
    ),
    "intercode": (
        [{"meta": {}, "logs": {"0": intercode()}}],
        "set_1/3",
        False,
        [("git lg!", "unknown"), ("git log", "commits"), ("ls", "files"), ("blocked", None)],
    ),
    "verifiers": (
        [
            {
                "example_id": 0,
                "task": "default",
                "answer": SECRET_PLAN,
                "reward": 0.0,
                "prompt": [user("An example"), agent(SECRET_PLAN), user(GOAL)],
                "completion": [
                    agent("", json.dumps(call("look", "a", room="hall")), json.dumps(call("look", "b", room="attic"))),
                    tool("a mug"),
                    tool("Error: locked"),
                ],
            }
        ],
        None,
        False,
        LOOKS,
    ),
    "nemo-gym": (
        [{"responses_create_params": {"input": [user(GOAL)]}, "response": {"output": ITEMS}, "reward": 1.0}],
        GOAL,
        True,
        LOOKS,
    ),
    "inspect": ([INSPECT], "hunt/1", False, [('look(room="hall")!', "too slow")]),
    "atif": ([ATIF], GOAL, None, [("bash_command(ls hall)", "mug")]),
    "swe-agent": (
        [
            {
                "history": [user(SECRET_PLAN, is_demo=True), user(f"Solve it.\nISSUE:\n{GOAL}\n\nINSTRUCTIONS:\nGo.")],
                "trajectory": [{"action": "edit 1:1\nx\n", "observation": "Your proposed edit has introduced errors"}],
                "info": {"exit_status": "submitted"},
            }
        ],
        None,
        None,
        [("edit 1:1\nx!", "Your proposed edit has introduced errors")],
    ),
    "mini-swe-agent": (
        [MINI],
        "shop__shop-1",
        None,
        [("respond", "One action, please."), ("cd /app && pytest!", "<returncode>2</returncode>")],
    ),
    "openhands": ([EVENTS], GOAL, None, [("execute_bash(ls attic)!", "no")]),
    "openhands-eval": (
        [{"instance_id": "shop-1", "history": EVENTS, "report": {"resolved": True}}],
        "shop-1",
        True,
        [("execute_bash(ls attic)!", "no")],
    ),
    "agentboard": (
        [AGENTBOARD],
        None,
        False,
        [("look", "A hall."), ("go up", "An attic."), ("fly!", "Nothing happens.")],
    ),
    "claude-code": (
        SESSION,
        GOAL,
        None,
        [('Task(prompt="hall")', "nothing"), ("Bash(git grep mug)!", "no repository"), ("respond", "Upstairs")],
    ),
    "codex": (
        [
            {"type": "session_meta", "payload": {"id": "s1", "instructions": SECRET_PLAN}},
            item("message", role="user", content=[{"type": "input_text", "text": "<environment_context>x"}]),
            item("message", role="user", content=[{"type": "input_text", "text": GOAL}]),
            {"type": "event_msg", "payload": {"type": "user_message", "message": GOAL}},
            item("function_call", call_id="a", name="shell", arguments='{"command": ["bash", "-lc", "ls attic"]}'),
            {"type": "event_msg", "payload": {"type": "exec_command_end", "call_id": "a", "exit_code": 2}},
            item("function_call_output", call_id="a", output="no"),
            item("message", role="assistant", content=[{"type": "output_text", "text": "Not found."}]),
            {"type": "event_msg", "payload": {"type": "task_complete"}},
        ],
        GOAL,
        None,
        [("shell(ls attic)!", "no"), ("respond", None)],
    ),
    "otel": (
        [{"resourceSpans": [{"scopeSpans": [{"spans": _SPANS}]}]}],
        GOAL,
        None,
        [('look(room="hall")', None), ('look(room="attic")!', "no")],
    ),
    "langfuse": (
        [
            {
                "trace": {"id": "t1", "input": json.dumps(json.dumps({"prompt": GOAL})), "scores": [{"value": 1}]},
                "observations": [_OBSERVATION | {"startTime": "2030", "input": "{'room': 'attic'}"}],
            }
        ],
        GOAL,
        None,
        [('look(room="attic")!', "locked")],
    ),
    "langsmith": (
        [
            {"id": "1", "trace_id": "1", "run_type": "chain", "name": "agent", "inputs": {"input": GOAL}},
            _RUN | {"id": "2", "inputs": {"room": "hall"}, "outputs": {"output": "a mug"}},
            _RUN | {"id": "3", "inputs": {"input": "{'room': 'attic'}"}, "error": "Error: locked"},
        ],
        GOAL,
        None,
        LOOKS,
    ),
    "swe-agent-rows": (
        [
            {
                "instance_id": "shop-1",
                "target": True,
                "trajectory": [{"role": "user", "text": GOAL}, {"role": "ai", "text": "Hm.\n```\nls hall\n```"}],
            }
        ],
        "shop-1",
        True,
        [("ls hall", None)],
    ),
    "aider": (
        [{"aider_history": f"# aider chat started at 2030-01-01\n#### {GOAL}\nHere.\n> Applied edit to a"}],
        GOAL,
        None,
        [('edit(path="a")', "Applied edit to a")],
    ),
    **{
        name: (SESSIONS[name], GOAL, None, [(f"{shell}(ls attic)!", failure), (f"{shell}(ls hall)", "ok")])
        for name, shell, failure in [
            ("gemini-cli", "run_shell_command", "Output: no\nExit Code: 2"),
            ("qwen-code", "run_shell_command", "Output: no\nError: (none)\nExit Code: 2"),
            ("copilot-cli", "bash", "no"),
            ("opencode", "bash", "no"),
            ("pi", "bash", "no"),
        ]
    },
    "table": (
        [
            {"run_id": 1, "task": "t", "goal": GOAL, "step": 1, "action": "take", "is_valid": False, "won": True},
            {"run_id": 1, "task": "t", "goal": GOAL, "step": 0, "action": "look", "obs": "a mug", "won": False},
        ],
        "t",
        True,
        [("look", "a mug"), ("take!", None)],
    ),
}
