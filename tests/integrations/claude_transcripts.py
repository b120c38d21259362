"""Claude Code's side of the hook: a transcript, and events."""

import json
import uuid


class Session:
    def __init__(self, cli, folder, name, cwd=None):
        self.cli, self.name, self.transcript = cli, name, folder / f"{name}.jsonl"
        self.place = {"cwd": str(cwd)} if cwd else {}

    def write(self, role, content):
        self.append({"type": role, "sessionId": self.name, "message": {"role": role, "content": content}, **self.place})

    def append(self, record):
        with self.transcript.open("a") as lines:
            print(json.dumps(record), file=lines)

    def run(self, command, result):
        self.call("Bash", {"command": command}, result)

    def call(self, tool, arguments, result, **flags):
        name = f"toolu_{uuid.uuid4().hex}"
        self.write("assistant", [{"type": "tool_use", "id": name, "name": tool, "input": arguments}])
        self.write("user", [{"type": "tool_result", "tool_use_id": name, "content": result, **flags}])

    def event(self, name, **fields):
        common = {"hook_event_name": name, "session_id": self.name, "transcript_path": str(self.transcript)}
        return json.dumps(common | self.place | fields)

    def hook(self, name, **fields):
        if output := self.cli("hook", input=self.event(name, **fields)).stdout:
            context = json.loads(output)["hookSpecificOutput"]["additionalContext"]
            self.append({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [context]}})
            return context
        return ""

    def objection(self, tool="Bash", options=("--guard",), **arguments):
        event = self.event("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id="next")
        if output := self.cli("hook", *options, input=event).stdout:
            answer = json.loads(output)["hookSpecificOutput"]
            assert answer["permissionDecision"] == "deny"
            return answer["permissionDecisionReason"]
        return None


def learn_to_install(folder, project, sessions=6):
    """Sessions in which `make test` works only after `make setup`, and an edit only after the file was read."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(sessions):
        session = Session(None, folder, str(uuid.uuid4()), project)
        session.write("user", f"Mend bug {number}")
        session.run("make test", "Exit code 2\nerror: the fixtures are missing")
        session.run("make setup", "Ready.")
        session.run("make test", "All pass.")
        for name, is_read in (("app", True), ("lib", False)):
            file = {"file_path": f"{project}/{name}/part{number}.py"}
            if not is_read:
                session.call("Edit", file, "<tool_use_error>File has not been read yet.</tool_use_error>")
            session.call("Read", file, "pass")
            session.call("Edit", file, "Edited.")
    return folder
