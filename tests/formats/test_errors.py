import pytest
from formats.samples import GOAL, agent, brief, call, tool, turn, use, used, user
from hypothesis import given
from hypothesis import strategies as st

from gamerdb.formats import read_chat
from gamerdb.formats.actions import call_step, tool_of
from gamerdb.formats.claude_code import read_session
from gamerdb.formats.errors import found_nothing, never_ran
from gamerdb.formats.shell import commands_in


@pytest.mark.parametrize(
    ("action", "commands"),
    [
        ("Bash(cat > x.py <<'EOF' && python x.py\nrm -rf y; it's\nEOF)", [["cat"], ["python", "x.py"]]),
        ("cat <<-A >a\n\tls\n\tA\nA=1 make 2>&1 | tail -n 3 # why", [["cat"], ["A=1", "make"], ["tail", "-n", "3"]]),
        ("if ! grep -q 'a; b' f; then\n  echo \"no $(pwd)\"\nfi", [["grep", "-q", "a; b", "f"], ["echo", "no $(pwd)"]]),
        ("Bash(npm start, run_in_background=true)", [["npm", "start"]]),
        ("diff <(sort a) \\\n b", [["diff", "<(sort a)", "b"]]),
        ('get_order(id="W1")', []),
    ],
)
def test_the_commands_of_an_action(action, commands):
    assert commands_in(action) == commands


def test_a_commit_message_holds_no_commands():
    script = 'git commit -m "$(cat <<\'EOF\'\nDon\'t say "a; b" :)\nEOF\n)" && git push'
    assert [words[:2] for words in commands_in(script)] == [["git", "commit"], ["git", "push"]]


@given(st.lists(st.sampled_from([*"\"'`\\()<>|&;\n $#=[", "<<", "a", "grep ", "$(cat <<E", "sh -c ", "if ", "''"])))
def test_any_script_has_a_tool(pieces):
    step = call_step("bash", {"command": "".join(pieces)}, "Exit code 1")
    assert step.tool.strip() and all(commands_in(step.action))


def test_a_bare_script_has_one_tool_however_it_is_run():
    assert set(map(tool_of, ["python3 ci/run.py", "./ci/run.py -v", "ci/run.py", ".venv/bin/python ci/run.py"])) == {
        "run.py"
    }


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("grep -rn mug .", "Exit code 1"),
        ("grep -c mug f", "Exit code 1\n0"),
        ("cd app && pip list | grep mug", "<returncode>1</returncode>\n<output>\n</output>"),
        ("make && rg mug out", "Exit code 1\nBuilt."),
        ("grep -q mug f && make", "Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code 1\nOutput:\n"),
        ("grep raise f; grep mug f", "Exit code 1\nraise ValueError('x')"),
        ("find . -name '*.py' | xargs grep mug", "Exit code 123"),
        ("./gen.sh > new && diff old new", "Exit code 1\n1c1\n< Error: a\n---\n> b"),
        ("git diff --exit-code", '{"output": "diff --git a/f b/f", "metadata": {"exit_code": 1}}'),
        ("which pnpm", "Exit code 1"),
        ("[ -f mug ]", ""),
    ],
)
def test_a_search_without_a_match_is_no_error(command, result):
    assert found_nothing(command, result) and found_nothing(f"Bash({command})", result)
    assert not call_step("Bash", {"command": command}, result, error=True).error


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("grep mug nowhere", "Exit code 2\ngrep: nowhere: No such file or directory"),
        ("cat nowhere | grep mug", "Exit code 1\ncat: nowhere: No such file or directory"),
        ("cd nowhere && grep mug f", "Exit code 1\nbash: line 1: cd: nowhere: No such file or directory"),
        ("python x.py | grep mug", "Exit code 1\nTraceback (most recent call last):\nKeyError: 1"),
        ("pytest && grep mug f", "Exit code 1\n1 failed"),
        ("grep mug f; ./check", "Exit code 1"),
        ("grep mug f | ./check", "Exit code 1"),
        ("grep mug f && ./check", "Exit code 1\nmug\nWrong."),
        ("cat > x.sh <<EOF && sh x.sh\ngrep mug f\nEOF", "Exit code 1"),
        ("grep -r mug /", "Command timed out"),
        ("npm test ", "Exit code 1"),
    ],
)
def test_a_real_error_near_a_search_stays_one(command, result):
    assert call_step("Bash", {"command": command}, result, error=True).error


@pytest.mark.parametrize(
    "result",
    [
        "The user doesn't want to proceed with this tool use. The tool use was rejected.",
        "Claude requested permissions to write to a.py, but you haven't granted it yet.",
        "Permission to use Bash with command rm a\nrm b has been denied.",
        "<tool_use_error>Cancelled: parallel tool call Bash(ls) errored</tool_use_error>",
        "Exit code 137\n[Request interrupted by user for tool use]",
        "exec command rejected by user",
        "aborted by user after 2.1s",
        '{"error":"[Operation Cancelled] Reason: User denied execution."}',
        "User rejected the tool call for `pay` with id 1.",
        "Tool execution was not approved.",
        "langgraph.errors.GraphInterrupt: (Interrupt(value='Pay?'),)",
    ],
)
def test_a_call_that_never_ran_is_no_step(result):
    assert never_ran(result)
    messages = [
        user(GOAL),
        agent("", call("pay", "a"), call("look", "b")),
        tool(result, "a", is_error=True),
        tool("ok", "b"),
    ]
    assert brief(read_chat(messages)) == [("look()", "ok")]


@pytest.mark.parametrize(
    "result", [None, "Permission denied", "Order cancelled", "User declined the offer", "log:\nrejected by user"]
)
def test_results_of_calls_that_ran(result):
    assert not never_ran(result)


def test_a_session_only_grows_when_a_call_is_declined():
    records = [turn("user", GOAL)]
    for name, result in [("a", "ok"), ("b", "The user doesn't want to proceed with this tool use."), ("c", "ok")]:
        records += [turn("assistant", [use(name, name)]), turn("user", [used(name, result)])]
    states = [read_session(records[:end]).steps for end in range(len(records) + 1)]
    assert [step.action for step in states[-1]] == ["a()", "c()"]
    assert all(state == states[-1][: len(state)] for state in states)
