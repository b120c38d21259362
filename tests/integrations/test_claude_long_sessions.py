"""An event's cost does not grow with the session, and what the hook says stays as it would be."""

import json
import os

import pytest
from integrations.checks import live_episodes
from integrations.claude_transcripts import Session, learn_to_install

from gamerdb.formats.claude_code import read_session
from gamerdb.integrations import claude_transcript
from gamerdb.integrations.claude_bookmarks import SessionFiles

GOAL = "Add a feature"
MB = 1 << 20


@pytest.fixture
def session(cli, tmp_path):
    cli("ingest", learn_to_install(tmp_path / "logs", "/srv/shop"))
    session = Session(cli, tmp_path, "long", "/srv/shop")
    session.write("user", GOAL)
    return session


def lengthen(session, megabytes):
    for number in range(int(megabytes * 50)):
        session.run(f"cat notes{number}.txt", "word " * 4200)


@pytest.fixture
def parsed(monkeypatch):
    """The sizes of the texts that are read as JSON."""
    sizes, loads = [], json.loads
    monkeypatch.setattr(json, "loads", lambda text, **options: sizes.append(len(text)) or loads(text, **options))
    return sizes


def test_an_event_reads_a_bounded_part(session, parsed):
    read = []
    for _ in range(3):
        lengthen(session, 1.5)
        session.hook("PostToolBatch")
        session.run("ls", "a.txt")
        parsed.clear()
        session.hook("PostToolBatch")
        session.objection(command="ls")
        read.append(sum(parsed))
    assert 0 < max(read) < MB


def test_what_lies_far_back_still_counts(session):
    session.transcript.unlink()
    session.write("user", "<command-name>/model</command-name>")
    session.write("user", "<local-command-stdout>Set.</local-command-stdout>")
    session.write("user", GOAL)
    assert "fixtures are missing" in session.hook("UserPromptSubmit")
    session.run("make setup", "Ready.")
    for name in ("old", "other"):
        session.call("Read", {"file_path": f"/srv/shop/app/{name}.py"}, "pass")
    for _ in range(2):
        session.write("user", "Go on")
        lengthen(session, 1.2)
        session.hook("PostToolBatch")
    assert session.objection(command="make test") is None
    assert session.objection("Edit", file_path="/srv/shop/app/old.py") is None
    assert "has not been read yet" in session.objection("Edit", file_path="/srv/shop/app/new.py")

    session.run("make test", "Exit code 2\nerror: the fixtures are missing")
    told = session.hook("PostToolBatch")
    assert "in this episode" in told
    assert "Lessons" not in told
    session.append({"type": "system", "subtype": "compact_boundary"})
    lengthen(session, 1.2)
    session.run("make test", "Exit code 2\nerror: the fixtures are missing")
    assert "Lessons" in session.hook("PostToolBatch")


def test_the_abridged_session_has_the_goal_and_the_end_of_the_whole(db, session):
    files = SessionFiles(db, session.name)
    for megabytes in (0.3, 0.9, 0.1, 1.3):
        session.write("user", "Go on")
        lengthen(session, megabytes)
        session.call("Read", {"file_path": "plan.png"}, "x" * int(megabytes * MB))
        use = {"type": "tool_use", "id": str(megabytes), "name": "Bash", "input": {"command": "make"}}
        session.write("assistant", [use])
        claude_transcript.abridged(session.transcript, files)
        session.append(claude_transcript.result_record(str(megabytes), "Exit code 2"))
        part = read_session(claude_transcript.abridged(session.transcript, files))
        whole = read_session(claude_transcript.whole(session.transcript))
        assert (part.id, part.goal, part.scope, part.steps[-1]) == (whole.id, GOAL, whole.scope, whole.steps[-1])


def test_a_transcript_that_is_written_anew_is_read_anew(session):
    session.run("make setup", "Ready.")
    lengthen(session, 1.2)
    assert session.objection(command="make test") is None
    session.transcript.unlink()
    session.write("user", GOAL)
    session.run("make setup", "Exit code 2")
    lengthen(session, 1.3)
    assert session.objection(command="make test")


def test_a_long_session_is_stored_when_it_has_grown_by_a_quarter_and_at_its_end(db, session, parsed):
    def stored_after(event):
        session.hook(event)
        return len(live_episodes(db)[0].steps)

    lengthen(session, 2.2)
    assert stored_after("Stop") == 110
    lengthen(session, 0.2)
    parsed.clear()
    assert stored_after("Stop") == 110
    assert sum(parsed) < 10_000
    lengthen(session, 0.4)
    assert stored_after("Stop") == 140
    session.run("ls", "a.txt")
    assert stored_after("SessionEnd") == 141


def test_the_hooks_own_files_hold_no_text_and_are_swept(db, session):
    session.run("echo zebra", "zebra")
    lengthen(session, 1.2)
    assert session.objection(command="make test")
    kept = sorted(db.with_name(f"{db.name}.sessions").iterdir())
    assert len(kept) == 2
    assert not [word for path in kept for word in ("zebra", "feature", "make") if word in path.read_text()]
    os.utime(kept[1], (0, 0))
    session.hook("SessionEnd")
    assert [path.exists() for path in kept] == [True, False]
