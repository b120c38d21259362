"""Coding sessions as Claude Code and Codex write them."""

from support import write_log

GOAL = "Build the manual."
START = "2024-05-06T07:08:09Z"
FAILS, WORKS, LISTS = ("make pdf", "Exit code 2\nNo such target."), ("make site", "Done."), ("ls out", "a.html")


def claude(path, session, calls, cwd="/home/x/atlas", start=START, owners=None, goal=GOAL):
    """`owners` names, for each call, the session that first made it."""
    turns = [("user", goal)]
    for number, (command, result) in enumerate(calls):
        call = f"toolu_{owners[number] if owners else session}{number}"
        turns.append(("assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}]))
        answer = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": "Exit code" in result}
        turns.append(("user", [answer]))
    common = {"sessionId": session, "cwd": cwd, "timestamp": start}
    records = [
        common
        | {"type": role, "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None}
        | {"message": {"role": role, "content": content}}
        for n, (role, content) in enumerate(turns)
    ]
    path.parent.mkdir(exist_ok=True)
    return write_log(path, records)


def codex(path, sessions, calls, start=START):
    """A fork's file names its own session and then its parent's."""
    items = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": GOAL}]}]
    for number, (command, result) in enumerate(calls):
        arguments = f'{{"cmd": "{command}"}}'
        output = f"Process exited with code {2 if 'Exit code' in result else 0}\nOutput:\n{result}"
        items.append({"type": "function_call", "name": "exec_command", "arguments": arguments, "call_id": f"c{number}"})
        items.append({"type": "function_call_output", "call_id": f"c{number}", "output": output})
    records = [{"type": "session_meta", "payload": {"id": name, "cwd": "/home/x/atlas"}} for name in sessions]
    records += [{"type": "response_item", "payload": item} for item in items]
    path.parent.mkdir(exist_ok=True)
    return write_log(path, [record | {"timestamp": start} for record in records])
