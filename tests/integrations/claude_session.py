"""Runs Claude Code itself against a scripted model on the loopback interface."""

import json
import os
import subprocess
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def events(commands):
    """A streamed reply that runs these shell commands at once, or says that it is done."""
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    blocks = [
        (
            {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": "Bash", "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps({"command": command})},
        )
        for command in commands
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."})]
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if commands else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def run_claude(program, folder, prompt, turns, *options, home=None):
    """`turns` lists the shell commands of each reply. Gives Claude Code's result, and the messages of each request."""
    turns, requests = iter(turns), []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            commands = []
            if request.get("tools"):
                requests.append(request["messages"])
                commands = next(turns, [])
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events(commands):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        environment = {
            "PATH": os.defpath,
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),  # So that the hook is the gamerdb under test.
            "HOME": str(home or folder),
            "TMPDIR": str(home or folder),
            "ANTHROPIC_BASE_URL": address,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "HTTPS_PROXY": address,  # Which refuses, so that nothing leaves the machine.
            "NO_PROXY": "127.0.0.1",
        }
        command = [program, "-p", prompt, "--output-format", "json", "--allowedTools", "Bash", *options]
        try:
            done = subprocess.run(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=120
            )
        finally:
            server.shutdown()
    assert done.returncode == 0, (done.stdout, done.stderr)
    return json.loads(done.stdout), requests
