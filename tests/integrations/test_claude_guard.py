import json
import os
import sys

import pytest
from integrations.checks import live_episodes
from integrations.claude_session import run_claude
from integrations.claude_transcripts import Session, learn_to_install

from gamerdb import Memory


@pytest.fixture
def project(cli, tmp_path):
    (project := tmp_path / "it's a shop").mkdir()
    cli("ingest", learn_to_install(tmp_path / "logs", project))
    return project


@pytest.fixture
def session(cli, tmp_path, project):
    session = Session(cli, tmp_path, "new", project)
    session.write("user", "Add a feature")
    return session


def test_a_call_is_held_back_once_with_the_lesson_and_its_fix(session):
    reason = session.objection(command="make test", description="Test it")
    assert "the fixtures are missing" in reason
    assert "make setup" in reason.rpartition("missing")[2]
    assert session.objection(command="make test", description="Once more") is None


def test_other_calls_get_no_answer(session):
    assert session.objection(command="ls") is None
    assert session.objection(command="make test", options=()) is None
    session.run("make setup", "Ready.")
    assert session.objection(command="make test") is None


@pytest.mark.parametrize("lead", ["", "PreToolUse:Bash hook error: "])
def test_a_held_call_is_no_error_and_no_step(cli, db, session, lead):
    result = lead + session.objection(command="make test")
    call = {"tool_name": "Bash", "tool_input": {"command": "make test"}, "tool_use_id": "1", "tool_response": result}
    assert "in this episode" not in session.hook("PostToolBatch", tool_calls=[call])
    session.call("Bash", {"command": "make test"}, result, is_error=True)
    session.run("make setup", "Ready.")
    session.hook("Stop")
    assert [[step.action for step in run.steps] for run in live_episodes(db)] == [["Bash(make setup)"]]


def test_nothing_is_held_back_that_could_not_be_let_through_later(db, session):
    db.with_name(f"{db.name}.sessions").write_text("in the way")
    assert session.objection(command="make test") is None


def test_a_held_out_session_is_left_alone_and_its_log_keeps_the_tag(cli, db, session):
    cli("settings", "holdout=1")
    assert session.hook("UserPromptSubmit", prompt="Add a feature") == ""
    assert session.objection(command="make test") is None
    session.run("make test", "Exit code 2")
    session.hook("Stop")
    session.run("make setup", "Ready.")
    cli("ingest", session.transcript)
    with Memory(db) as memory:
        assert [(len(run.steps), run.tags) for run in memory.episodes("Add a feature")] == [(2, {"advised": "false"})]


def windows_settings(cli):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gamerdb.integrations.claude_code.sys", type("sys", (), vars(sys) | {"platform": "win32"}))
        return cli("hook", "--settings", "--guard").stdout


def test_on_windows_no_shell_reads_the_command(cli, db):
    (hook,) = json.loads(windows_settings(cli))["hooks"]["PreToolUse"][0]["hooks"]
    assert (hook["command"], hook["args"][:6]) == (sys.executable, ["-P", "-m", "gamerdb", "hook", "--db", str(db)])


@pytest.mark.skipif("GAMERDB_TEST_CLAUDE" not in os.environ, reason="set GAMERDB_TEST_CLAUDE to Claude Code's program")
@pytest.mark.parametrize("form", ["shell", "windows"])
def test_with_claude_code_itself(cli, db, project, form):
    (project / ".claude").mkdir()
    settings = cli("hook", "--settings", "--guard").stdout if form == "shell" else windows_settings(cli)
    (project / ".claude" / "settings.local.json").write_text(settings)
    turns = [["make test"], ["ls tested"], ["make test"], ["make setup", "make test TWICE=1"]]
    (project / "Makefile").write_text("setup:\ntest:\n\ttouch tested\n")
    _, requests = run_claude(os.environ["GAMERDB_TEST_CLAUDE"], project, "Add a feature", turns)
    assert "the fixtures are missing" in str(requests[1]).partition("held this call back")[2]
    assert str(requests[-1]).count("held this call back") == 1
    (run,) = live_episodes(db)
    assert [(step.action, step.error) for step in run.steps] == [
        ("Bash(ls tested)", True),
        ("Bash(make test)", False),
        ("Bash(make setup)", False),
        ("Bash(make test TWICE=1)", False),
        ("respond", False),
    ]
