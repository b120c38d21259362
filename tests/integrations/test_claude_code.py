import json
import os
import subprocess
import sys

import pytest
from integrations.checks import GOAL, live_episodes
from integrations.claude_session import run_claude
from integrations.claude_transcripts import Session

from gamerdb import Memory
from gamerdb.records import ADVICE_HEADER


def avoided(context):
    return context.partition("Actions to avoid")[2].partition("Do NOT choose")[0]


@pytest.fixture
def failed(cli, tmp_path):
    session = Session(cli, tmp_path, "first")
    session.write("user", GOAL)
    session.run("make deploy", "Exit code 2\nno rule")
    session.hook("Stop")
    return session


def test_a_session_hears_only_of_its_own_project(cli, tmp_path):
    for name in ("first", "second"):
        session = Session(cli, tmp_path, name)
        session.append({"type": "user", "sessionId": name, "cwd": "/srv/billing", "message": {"content": GOAL}})
        session.run("make deploy", "Exit code 2\nno route to db.billing.internal")
        cli("ingest", session.transcript)

    def told(project):
        return Session(cli, tmp_path, f"new-{project}").hook("UserPromptSubmit", prompt=GOAL, cwd=f"/srv/{project}")

    assert told("garden") == ""
    assert "db.billing.internal" in told("billing")


def test_a_growing_session_and_its_log_are_one_episode(cli, db, failed):
    failed.write("assistant", [{"type": "text", "text": "There is no rule."}])
    failed.hook("Stop")
    failed.write("user", "Use the script.")
    failed.run("./deploy.sh", "ok")
    with failed.transcript.open("a") as lines:
        lines.write('{"type": "assist')
    failed.hook("SessionEnd")
    cli("outcome", "first", "success")
    with Memory(db) as memory:
        memory.ingest(failed.transcript)
        (run,) = memory.episodes(GOAL)
    assert run.success
    assert [step.action for step in run.steps] == ["Bash(make deploy)", "respond", "Bash(./deploy.sh)"]


def test_advice_is_said_once_until_the_context_is_compacted(cli, tmp_path, failed):
    session = Session(cli, tmp_path, "second")
    assert "make deploy" in avoided(session.hook("UserPromptSubmit", prompt=GOAL))
    assert session.hook("UserPromptSubmit", prompt=GOAL) == ""
    session.append({"type": "system", "subtype": "compact_boundary"})
    assert "make deploy" in avoided(session.hook("UserPromptSubmit", prompt=GOAL))


def test_a_call_counts_before_the_transcript_holds_it(cli, tmp_path):
    session = Session(cli, tmp_path, "lagging")
    session.write("user", GOAL)
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "1", "tool_response": "Exit code 2"}
    assert session.hook("PostToolBatch", tool_calls=[call], agent_id="a subagent") == ""
    assert "Bash(make)" in avoided(session.hook("PostToolBatch", tool_calls=[call]))


def test_concurrent_hooks_store_one_episode_and_no_secret(cli, db, tmp_path_factory):
    secret = "sk-" + "a1B2" * 10
    session = Session(cli, tmp_path_factory.mktemp("claude"), "parallel")
    session.write("user", GOAL)
    session.run(f"deploy --key {secret}", f"used {secret}")
    command = json.loads(cli("hook", "--settings").stdout)["hooks"]["Stop"][0]["hooks"][0]["command"]
    (session.transcript.parent / "numpy.py").write_text("raise SystemExit('a module of the project')")
    hooks = [subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, cwd=session.transcript.parent) for _ in "123"]
    for hook in hooks:
        hook.stdin.write(session.event("Stop").encode())
        hook.stdin.close()
    assert [hook.wait(120) for hook in hooks] == [0, 0, 0]
    assert len(live_episodes(db)) == 1
    assert not [path for path in db.parent.iterdir() if secret.encode() in path.read_bytes()]


@pytest.mark.parametrize("given", ["", "not JSON", "[]", "{}", b"\xff"])
def test_a_bad_event_is_logged_and_blocks_nothing(cli, db, caplog, given):
    assert cli("hook", input=given).stdout == ""
    assert "could not handle the event" in caplog.text
    assert "Traceback" not in caplog.text
    assert not db.exists()


def test_a_broken_memory_or_command_line_blocks_nothing(cli, db, failed):
    db.write_text("not a memory")
    event = failed.event("UserPromptSubmit", prompt=GOAL)
    command = [sys.executable, "-m", "gamerdb", "hook", "--db", db]
    done = subprocess.run(command, input=event, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert "not a gamerdb memory" in done.stderr
    cli("hook", "--db", db.parent, input=event, exit_code=1)


@pytest.mark.skipif("GAMERDB_TEST_CLAUDE" not in os.environ, reason="set GAMERDB_TEST_CLAUDE to Claude Code's program")
def test_with_claude_code_itself(cli, db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / ".claude").mkdir()
    (folder / ".claude" / "settings.json").write_text(cli("hook", "--settings").stdout)

    def claude(*arguments):
        result, requests = run_claude(os.environ["GAMERDB_TEST_CLAUDE"], folder, *arguments)
        return result["session_id"], [str(request) for request in requests]

    first, requests = claude(GOAL, [["cat missing", "echo hello"], ["ls"]])
    assert ADVICE_HEADER not in requests[0]
    claude("And once more", [["echo again"]], "--resume", first)
    _, requests = claude(GOAL, [["ls"]])
    assert "Bash(cat missing)" in avoided(requests[0])

    live = {run.id: run for run in live_episodes(db)}
    actions = ["Bash(cat missing)", "Bash(echo hello)", "Bash(ls)", "respond", "Bash(echo again)", "respond"]
    assert (live[first].task, [step.action for step in live[first].steps]) == (GOAL, actions)
    assert ADVICE_HEADER not in repr(live)
    for path in (db, db.with_name("from-log.gamerdb")):
        with Memory(path) as memory:
            memory.ingest(list(folder.glob(".claude/projects/*/*.jsonl")))
            assert sorted(memory.episodes(), key=lambda run: run.id) == [live[key] for key in sorted(live)]
