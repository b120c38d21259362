"""One session as each coding agent writes it: `ls attic` fails, `make` is declined, and `ls hall` works."""

import json

GOAL, CWD, BEGAN, MODEL = "Find the mug", "/no/such/house", "2030-01-01T00:00:00Z", "finder-1"
UNIX_TIME = 1893456000
RUNS = {"a": "ls attic", "b": "make", "c": "ls hall"}


def chained(records, key, parent):
    """Each record linked to the one before, unless it names its own parent."""
    return [{key: f"r{n}", parent: f"r{n - 1}" if n else None, **record} for n, record in enumerate(records)]


def claude(role, content, message=(), **more):
    record = {"type": role, "sessionId": "s1", "isSidechain": False, "cwd": CWD, "timestamp": BEGAN}
    return record | {"message": {"role": role, "content": content, **dict(message)}, **more}


def claude_runs(name, command, result="ok", message=(), **flags):
    use = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}
    used = {"type": "tool_result", "tool_use_id": name, "content": result, "is_error": result != "ok"}
    return [claude("assistant", [use], message), claude("user", [used], **flags)]


_REPLY = {"id": "m", "model": MODEL, "usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}}
CLAUDE = [
    claude("user", GOAL),
    claude("assistant", [{"type": "text", "text": "Looking."}], _REPLY),
    *claude_runs("a", "ls attic", "Exit code 2\nno", _REPLY),
    *claude_runs("b", "make", "Not now.", toolDenialKind="user-rejected"),
    *claude_runs("c", "ls hall"),
]


def codex(kind, line="response_item", **payload):
    return {"timestamp": BEGAN, "type": line, "payload": {"type": kind, **payload}}


def codex_runs(name, tool, output, **arguments):
    made = codex("function_call", call_id=name, name=tool, arguments=json.dumps(arguments))
    return [made, codex("function_call_output", call_id=name, output=output)]


_USAGE = {"input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 10, "total_tokens": 110}
CODEX_OPENING = [
    codex(None, "session_meta", id="s1", cwd=CWD),
    codex(None, "turn_context", model=MODEL),
    codex("message", role="user", content=[{"type": "input_text", "text": GOAL}]),
]
CODEX = [
    *CODEX_OPENING,
    *codex_runs("a", "exec_command", "Process exited with code 2\nOutput:\nno", cmd="ls attic"),
    *[codex("token_count", "event_msg", info={"last_token_usage": _USAGE, "total_token_usage": _USAGE})] * 2,
    *codex_runs("b", "exec_command", "exec command rejected by user", cmd="make"),
    *codex_runs("c", "exec_command", "Process exited with code 0\nOutput:\nok", cmd="ls hall"),
]


def _response(name, **response):
    return {"functionResponse": {"id": name, "name": "run_shell_command", "response": response}}


def _gemini(name, status, **response):
    made = {"id": name, "name": "run_shell_command", "args": {"command": RUNS[name]}, "status": status}
    return {
        "id": f"m{name}",
        "type": "gemini",
        "content": "",
        "toolCalls": [made | {"result": [_response(name, **response)]}],
    }


_COUNTED = {"model": MODEL, "tokens": {"input": 100, "cached": 40, "output": 7, "thoughts": 3, "total": 110}}
GEMINI = [
    {"sessionId": "s1", "projectHash": "f00", "startTime": BEGAN},
    {
        "id": "m0",
        "type": "user",
        "content": [{"text": f"<session_context>\n- **Workspace Directories:**\n  - {CWD}\n"}],
    },
    {"id": "m1", "type": "user", "content": [{"text": GOAL}]},
    _gemini("a", "scheduled") | _COUNTED,
    _gemini("a", "success", output="<untrusted_context>\nOutput: no\nExit Code: 2\n</untrusted_context>") | _COUNTED,
    {"id": "m2", "type": "user", "content": [_response("a", output="Output: no\nExit Code: 2")]},
    {"$set": {"lastUpdated": BEGAN}},
    _gemini("b", "cancelled", error="Not now."),
    _gemini("c", "success", output="ok"),
]


def _qwen(name, status, **response):
    made = {"functionCall": {"id": name, "name": "run_shell_command", "args": {"command": RUNS[name]}}}
    result = {"role": "user", "parts": [_response(name, **response)]}
    return [
        {"type": "assistant", "message": {"role": "model", "parts": [made]}},
        {"type": "tool_result", "message": result, "toolCallResult": {"status": status}},
    ]


_QWEN = [
    {"type": "user", "message": {"role": "user", "parts": [{"text": GOAL}]}},
    *_qwen("a", "success", output="Output: no\nError: (none)\nExit Code: 2"),
    *_qwen("b", "cancelled", error="Not now."),
    *_qwen("c", "success", output="ok"),
]
_QWEN[1] |= {"model": MODEL, "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10}}
QWEN = chained([each | {"sessionId": "s1", "cwd": CWD, "timestamp": BEGAN} for each in _QWEN], "uuid", "parentUuid")


def _copilot(name, **result):
    request = {"toolCallId": name, "arguments": {"command": RUNS[name], "description": "Look"}}
    return [
        {"type": "assistant.message", "data": {"content": "Looking.", "toolRequests": [request | {"name": "bash"}]}},
        {"type": "tool.execution_start", "data": request | {"toolName": "bash"}},
        {"type": "tool.execution_complete", "data": {"toolCallId": name, **result}},
    ]


COPILOT = [
    {
        "type": "session.start",
        "timestamp": BEGAN,
        "data": {"sessionId": "s1", "selectedModel": MODEL, "context": {"cwd": CWD}},
    },
    {"type": "system.message", "data": {"role": "system", "content": "Be brief."}},
    {"type": "user.message", "data": {"content": GOAL}},
    {
        "type": "session.usage_record",
        "data": {"usage": {"inputTokens": 100, "cacheReadTokens": 40, "outputTokens": 10}},
    },
    *_copilot("a", success=True, result={"content": "no"}, shellExecution={"exitCode": 2}),
    *_copilot("b", success=False, error={"message": "Not now.", "code": "denied"}),
    *_copilot("c", success=True, result={"content": "ok"}),
]


def _part(name, status, **state):
    state |= {"status": status, "input": {"command": RUNS[name]}}
    return {"type": "tool", "tool": "bash", "callID": name, "state": state}


_TOKENS = {"input": 60, "output": 10, "reasoning": 0, "cache": {"read": 40, "write": 0}, "total": 110}
OPENCODE = {
    "info": {"id": "s1", "directory": CWD, "time": {"created": UNIX_TIME * 1000}},
    "messages": [
        {
            "info": {"id": "m1", "role": "user"},
            "parts": [{"type": "text", "text": GOAL}, {"type": "text", "text": "A file.", "synthetic": True}],
        },
        {
            "info": {"id": "m2", "role": "assistant", "modelID": MODEL, "tokens": _TOKENS},
            "parts": [
                {"type": "step-start"},
                _part("a", "completed", output="no", metadata={"exit": 2}),
                _part("b", "error", error="The user rejected permission to use this specific tool call."),
                _part("c", "completed", output="ok", metadata={"exit": 0}),
            ],
        },
    ],
}


def pi(role, content, **more):
    return {"type": "message", "message": {"role": role, "content": content, **more}}


def pi_runs(name, result, **more):
    made = {"type": "toolCall", "id": name, "name": "bash", "arguments": {"command": RUNS[name]}}
    seen = [{"type": "text", "text": result}]
    return [pi("assistant", [made], **more), pi("toolResult", seen, toolCallId=name, isError=result != "ok")]


PI_HEADER = {"type": "session", "version": 3, "id": "s1", "timestamp": BEGAN, "cwd": CWD}
_SENDER = 'Sender (untrusted metadata):\n```json\n{"id": 7}\n```\n\n[Tue 2030-01-01 00:00 UTC] '
_PI = [
    pi("user", _SENDER + GOAL),
    *pi_runs("a", "no", model=MODEL, usage={"input": 60, "cacheRead": 40, "output": 10, "totalTokens": 110}),
    pi_runs("b", "ok", stopReason="aborted")[0],
    *pi_runs("c", "ok"),
]

SESSIONS = {
    "claude-code": chained(CLAUDE, "uuid", "parentUuid"),
    "codex": CODEX,
    "gemini-cli": GEMINI,
    "qwen-code": QWEN,
    "copilot-cli": COPILOT,
    "opencode": [OPENCODE],
    "pi": [PI_HEADER, *chained(_PI, "id", "parentId")],
}
