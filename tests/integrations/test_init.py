"""`gamerdb init`, always in a home folder of the test's own."""

import gzip
import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from formats.sessions import CWD, GEMINI, GOAL, OPENCODE, SESSIONS
from integrations.claude_session import run_claude
from integrations.claude_transcripts import learn_to_install

from gamerdb import Memory
from gamerdb.commands import main
from gamerdb.formats.homes import sessions_of
from gamerdb.formats.projects import project_of

SETTINGS, PAGE = Path(".claude/settings.local.json"), Path("AGENTS.md")
THEIR_HOOK = {"matcher": "Edit", "hooks": [{"type": "command", "command": "lint; gamerdb hook --db x"}]}
THEIRS = {"permissions": {"allow": ["Bash(ls:*)", "Read(größe)"]}, "hooks": {"Stop": [THEIR_HOOK]}}
PLACES = {
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude", "projects/p/{}.jsonl"),
    "codex": ("CODEX_HOME", ".codex", "sessions/2030/01/01/rollout-{}.jsonl"),
    "gemini-cli": ("GEMINI_CLI_HOME", "", ".gemini/tmp/{}/chats/session.jsonl"),
    "qwen-code": ("QWEN_HOME", ".qwen", "projects/p/chats/{}.jsonl"),
    "copilot-cli": ("COPILOT_HOME", ".copilot", "session-state/{}/events.jsonl"),
    "opencode": ("XDG_DATA_HOME", ".local/share", "opencode/opencode.db"),
    "pi": ("PI_CODING_AGENT_DIR", ".pi/agent", "sessions/p/{}.jsonl"),
}
OTHER_VARIABLES = ("QWEN_RUNTIME_DIR", "OPENCODE_DB", "PI_CODING_AGENT_SESSION_DIR", "XDG_CONFIG_HOME")

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (home := tmp_path.resolve() / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in (*(place[0] for place in PLACES.values()), *OTHER_VARIABLES, "GAMERDB_DB", "GAMERDB_SCOPE"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    (project := home / "my shop").mkdir()
    monkeypatch.chdir(project)
    git("init", "-q")
    return project


@pytest.fixture
def sessions(home, project):
    return learn_to_install(home / ".claude/projects/shop", project)


def git(*arguments):
    command = ["git", "-c", "user.name=x", "-c", "user.email=x@example.com", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def run(*arguments, exit_code=0, input=None):
    result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def files():
    """The project's own: neither git's nor the memory's."""
    own = (path for path in Path().rglob("*") if not path.parts[0].startswith((".git", "memory.gamerdb")))
    return {path: path.is_file() and path.read_bytes() for path in own}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def moved(records, name, folder):
    return json.loads(json.dumps(records).replace(CWD, json.dumps(str(folder))[1:-1]).replace('"s1"', f'"{name}"'))


def write_session(agent, top, name, folder):
    path, records = top / PLACES[agent][2].format(name), moved(SESSIONS[agent], name, folder)
    if agent == "gemini-cli":
        put(path.parents[1] / ".project_root", str(folder))
    if agent != "opencode":
        put(path, "".join(json.dumps(record) + "\n" for record in records))
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        tables = "session (id, directory, time_created, revert)", "message (id, session_id, time_created, data)"
        for table in (*tables, "part (id, message_id, data)"):
            database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        database.execute("INSERT INTO session VALUES (?, ?, 0, NULL)", [name, str(folder)])
        for message in OPENCODE["messages"]:
            key = name + message["info"]["id"]
            database.execute("INSERT INTO message VALUES (?, ?, 0, ?)", [key, name, json.dumps(message["info"])])
            parts = [(number, key, json.dumps(part)) for number, part in enumerate(message["parts"])]
            database.executemany("INSERT INTO part VALUES (?, ?, ?)", parts)
    return path


def stored_ids():
    with Memory(create=False) as memory:
        return sorted(run.id for run in memory.episodes())


def test_from_nothing_to_lessons(sessions, project, monkeypatch):
    shown = run("init", "--yes")
    assert "Claude Code: 6 sessions, 6 new." in shown
    assert all("the fixtures are missing" in text for text in (shown, PAGE.read_text(), run("lessons")))
    assert json.loads(SETTINGS.read_text()) == json.loads(run("hook", "--settings"))
    assert git("status", "--porcelain", "-uall") == "?? AGENTS.md\n"

    before = files(), Path(".git/info/exclude").read_text()
    assert "6 sessions, 0 new." in run("init")
    assert (files(), Path(".git/info/exclude").read_text()) == before

    (project / "docs").mkdir()
    monkeypatch.chdir(project / "docs")
    run("forget", "--task", "Mend bug 0", "--yes")
    assert "6 sessions, 1 new." in run("init", "--yes")
    assert "the fixtures are missing" in run("lessons")


@pytest.mark.parametrize("by_variable", [False, True])
def test_every_agents_sessions_of_this_project_and_of_no_other(home, project, monkeypatch, by_variable):
    git("commit", "--allow-empty", "-qm", "start")
    git("worktree", "add", "-q", "../tree")
    git("init", "-q", "vendored")
    (project / "docs").mkdir()
    ours = {"top": project, "sub": project / "docs", "tree": home / "tree"}
    others = {"nested": project / "vendored", "alike": f"{project}-2", "above": home}
    for agent, (variable, usual, _) in PLACES.items():
        top = home / usual
        if by_variable:
            write_session(agent, top, f"{agent}-unused", project)
            monkeypatch.setenv(variable, str(top := home / "elsewhere" / agent))
        for name, folder in (ours | others).items():
            write_session(agent, top, f"{agent}-{name}", folder)
    run("init", "--yes")
    assert stored_ids() == sorted(f"{agent}-{name}" for agent in PLACES for name in ours)


def test_older_packed_and_damaged_logs(home, project):
    packed = write_session("codex", home / ".codex", "packed", project)
    put(home / ".codex/archived_sessions/old.jsonl.gz", gzip.compress(packed.read_bytes()))
    put(packed, b"\x28\xb5\x2f\xfd damaged")
    hashed = home / ".gemini/tmp" / hashlib.sha256(str(project).encode()).hexdigest()
    put(hashed / "chats/session.json", json.dumps(GEMINI[0] | {"messages": GEMINI[2:5]}))
    chat = f"# aider chat started at 2030-01-01 00:00:00\n\n#### {GOAL}\n\n> Applied edit to a.py\n"
    put(project / ".aider.chat.history.md", chat)
    torn = write_session("claude-code", home / ".claude", "torn", project)
    put(torn, torn.read_text().replace("\n", '\n{"type": \n', 1))
    put(home / ".local/share/opencode/opencode.db", "no database")
    shown = run("init", "--yes")
    assert all(f"{agent}: 1 session" in shown for agent in ("Claude Code", "Codex", "Gemini CLI", "Aider"))
    assert "torn.jsonl, line 2" in shown
    assert "not a readable database" in shown


def test_a_folder_that_is_no_repository_has_only_its_own_sessions(home, project):
    shutil.rmtree(".git")
    (project / "other").mkdir()
    write_session("claude-code", home / ".claude", "below", project / "other")
    assert sessions_of(project_of(str(project))) == []
    assert "No earlier session" in run("init", "--yes")
    git("init", "-q")
    assert git("status", "--porcelain", "-uall").split() == ["??", ".gitignore", "??", "AGENTS.md"]


def test_worktrees_share_the_memory_and_are_undone_apart(home, project, sessions, monkeypatch):
    git("commit", "--allow-empty", "-qm", "start")
    git("worktree", "add", "-q", "../tree")
    run("init", "--yes")
    monkeypatch.chdir(home / "tree")
    assert "6 sessions, 0 new" in run("init", "--yes")
    assert git("status", "--porcelain") == "?? AGENTS.md\n"
    run("init", "--undo")
    assert files() == {}
    monkeypatch.chdir(project)
    assert SETTINGS.exists()
    assert git("status", "--porcelain") == "?? AGENTS.md\n"


@pytest.mark.parametrize(("answers", "made"), [("y\nn\n", [SETTINGS]), ("n\n\n", [PAGE]), ("", [])])
def test_it_asks_and_no_answer_is_no(answers, made):
    run("init", input=answers)
    assert [path for path in (SETTINGS, PAGE) if path.exists()] == made


@pytest.mark.parametrize(
    ("settings", "page"),
    [
        (None, None),
        ("", ""),
        (json.dumps(THEIRS), "# Ours"),
        ("\ufeff" + json.dumps(THEIRS, indent="\t").replace("\n", "\r\n"), "\ufeff# Ours\r\n\r\n"),
        ('{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "uv run gamerdb hook --db old"}]}]}}', "a\n"),
    ],
)
def test_undo_restores_every_byte_and_keeps_the_memory(settings, page):
    for path, content in ((SETTINGS, settings), (PAGE, page)):
        if content is not None:
            put(path, content)
    before = files(), git("status", "--porcelain", "-uall")
    run("init", "--yes")
    run("lessons", "add", "Mind the gap.")
    run("init", "--yes", "--guard")
    assert "--db old" not in SETTINGS.read_text()
    assert "Mind the gap." in PAGE.read_text()
    run("init", "--undo")
    assert "nothing to take back" in run("init", "--undo")
    assert (files(), git("status", "--porcelain", "-uall")) == before
    assert "Mind the gap." in run("lessons")


@pytest.mark.parametrize("has_receipt", [True, False])
def test_the_users_settings_and_later_edits_stay(has_receipt):
    put(SETTINGS, json.dumps(THEIRS, indent=4))
    put(PAGE, "# Ours\n")
    rules = Path(".git/info/exclude").read_text()
    run("init", "--yes")
    merged = json.loads(SETTINGS.read_text(encoding="utf-8"))
    assert (merged["permissions"], merged["hooks"]["Stop"][0]) == (THEIRS["permissions"], THEIR_HOOK)
    merged["hooks"]["SessionEnd"][0]["hooks"].append(later := {"type": "command", "command": "beep"})
    put(SETTINGS, json.dumps(merged | {"model": "mine"}, indent=4))
    put(PAGE, PAGE.read_text() + "\n## Later\n")
    for path in () if has_receipt else Path().glob("memory.gamerdb*"):
        path.unlink()
    run("init", "--undo")
    expected = THEIRS | {"hooks": THEIRS["hooks"] | {"SessionEnd": [{"hooks": [later]}]}, "model": "mine"}
    assert SETTINGS.read_text(encoding="utf-8") == json.dumps(expected, indent=4, ensure_ascii=False) + "\n"
    assert PAGE.read_text() == "# Ours\n\n## Later\n"
    assert (Path(".git/info/exclude").read_text() == rules) != has_receipt


def test_the_guard_stays_until_it_is_switched_off():
    def is_guarded(*options):
        run("init", "--yes", *options)
        hooks = json.loads(SETTINGS.read_text())["hooks"]
        assert {len(groups) for groups in hooks.values()} == {1}
        return "PreToolUse" in hooks

    assert [is_guarded(), is_guarded("--guard"), is_guarded(), is_guarded("--no-guard")] == [False, True, True, False]


@pytest.mark.parametrize("content", ['{"a": 1,}', "[]", '{"hooks": {"Stop": {}}}', b"\xff\xfe{\0}\0"])
def test_settings_that_cannot_be_read_are_left_as_they_are(content):
    put(SETTINGS, content)
    before = SETTINGS.read_bytes()
    assert "left as it is" in run("init", "--yes", exit_code=1)
    assert (SETTINGS.read_bytes(), PAGE.exists()) == (before, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_link_is_followed_only_within_the_project(home):
    put(home / "notes.md", "Mine\n")
    PAGE.symlink_to(home / "notes.md")
    assert "other projects may use" in run("init", "--yes", exit_code=1)
    assert (home / "notes.md").read_text() == "Mine\n"
    PAGE.unlink()
    put(Path("CLAUDE.md"), "Ours\n")
    PAGE.symlink_to("CLAUDE.md")
    run("init", "--yes")
    assert "gamerdb lessons" in Path("CLAUDE.md").read_text()
    run("init", "--undo")
    assert (PAGE.is_symlink(), PAGE.read_text()) == (True, "Ours\n")


def test_sessions_never_go_into_a_memory_that_git_tracks(sessions):
    Memory().close()
    git("add", "memory.gamerdb")
    assert "git tracks" in run("init", "--yes", exit_code=1)
    assert stored_ids() == []
    assert "lessons --db " in run("init", "--yes", "--db", "data/[my] own.gamerdb")
    assert "own.gamerdb" not in git("status", "--porcelain", "-uall")


def test_a_second_hook_is_pointed_out(home):
    put(home / ".claude/settings.json", run("hook", "--settings"))
    assert "has a gamerdb hook too" in run("init", "--yes")


@pytest.mark.skipif("GAMERDB_TEST_CLAUDE" not in os.environ, reason="set GAMERDB_TEST_CLAUDE to Claude Code's program")
def test_with_claude_code_itself(home, project):
    def claude(prompt, *turns):
        return str(run_claude(os.environ["GAMERDB_TEST_CLAUDE"], project, prompt, turns, home=home)[1][-1])

    put(Path("Makefile"), "setup:\n\ttouch ready\ntest:\n\t@rm ready\n")
    for number in range(6):
        claude(f"Mend bug {number}", ["make test"], ["make setup"], ["make test"])
    assert "6 sessions, 6 new" in run("init", "--yes", "--guard")
    told = claude("Add a feature", ["make test"], ["make setup"], ["make test"])
    assert "Lessons from earlier work" in told
    assert told.count("held this call back") == 1
    assert "7 sessions, 0 new" in run("init", "--yes")
    run("init", "--undo")
    assert "held this call back" not in claude("Add another", ["make test"])
    assert len(stored_ids()) == 7
