import pytest

from gamerdb.advice.prompt import render
from gamerdb.formats.actions import call_action, call_step, result_text, tool_of
from gamerdb.formats.errors import is_error
from gamerdb.records import Advice, Item


def test_a_call_has_one_spelling():
    spellings = ['{"b": [1.0, {"y": 1, "x": 2}], "a": "é"}', {"a": "é", "b": (1, {"x": 2, "y": 1})}]
    assert {call_action("f", each) for each in spellings} == {'f(a="é", b=[1,{"x":2,"y":1}])'}
    assert {call_action("f", each) for each in (None, "", "{}", {})} == {"f()"}
    assert call_action("Write", {"content": "x", "file_path": "a"}) == 'Write(file_path="a", content="x")'
    assert call_action("f", '{"cut": ') == 'f({"cut":)'


def test_narration_makes_no_new_action_but_a_real_description_does():
    assert call_action("Bash", {"command": "ls", "description": "List", "timeout": 5}) == "Bash(ls)"
    assert call_action("think", {"thought": "Hm"}) == "think()"
    assert call_action("file_bug", {"description": "Broken"}) == 'file_bug(description="Broken")'


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        ("git commit -m 'a; b'", "git commit"),
        ("cd app && FOO=1 git -C lib --no-pager push", "git push"),
        ("CI=1 npm run build 2>&1 | tail", "npm run build"),
        ("# check\nsudo /usr/bin/python3.12 -m pytest -q", "pytest"),
        ("timeout 60 python x.py", "x.py"),
        ("python3 tests/runtests.py forms", "runtests.py"),
        ("python -W error -u tests/runtests.py", "runtests.py"),
        ("./tests/runtests.py", "runtests.py"),
        ("node --require ./hook.js scripts/build.js", "build.js"),
        ("bash -e ci/run.sh", "run.sh"),
        ("sh -c 'cd app; make'", "make"),
        ("python -c 'print(1)'", "python -c"),
        ("python3 - <<EOF\nimport os\nEOF", "python"),
        ("if [ -f Makefile ]; then make; fi", "make"),
        ("if [[ -f a && -f b ]]\nthen ninja; fi", "ninja"),
        ("for f in $(ls src); do wc -l $f; done", "wc"),
        ("for ((i=0; i<3; i++)); do curl x; done", "curl"),
        ("while read line; do rm $line; done < list", "rm"),
        ("case $1 in a) make;; esac", "make"),
        ("< input.txt sort", "sort"),
        ("(cd app && ROOT=$(git rev-parse --show-toplevel) make)", "make"),
        ("cat notes 2>/dev/null", "cat"),
        ("cd app <<EOF\nrm x\nEOF\nls", "ls"),
        ("sed -i s/a/b/ f", "sed -i"),
        ("cat <<'EOF' > f.py\nimport os\nEOF", "cat >"),
        ("go test ./...", "go test"),
        ("cd app", "cd"),
    ],
)
def test_a_shell_call_is_named_by_its_program(command, tool):
    step = call_step("bash", {"command": command}, "")
    assert step.tool == tool_of(step.action) == tool


def test_other_tools():
    assert call_step("str_replace_editor", {"path": "a", "command": "view"}, "").tool == "str_replace_editor view"
    assert call_step("Web Search", {}, "").tool == "Web Search"
    assert [tool_of(action) for action in ("go to fridge 1", "search[mug]", "f(a=1)")] == ["go", "search", "f"]


@pytest.mark.parametrize(
    "result",
    [
        "Error: no such user",
        "Error executing tool look",
        "ValueError: bad",
        "Traceback (most recent call last):",
        "An error occurred while running the tool.",
        "<tool_use_error>no</tool_use_error>",
        "Exit code 1\nno",
        "<returncode>-9</returncode>",
        '{"error": "no"}',
        '{"output": "", "metadata": {"exit_code": 2}}',
        '{"content": [], "isError": true}',
    ],
)
def test_errors(result):
    assert is_error(result)
    assert not call_step("f", {}, result, error=False).error


@pytest.mark.parametrize(
    "result",
    [None, "", "Errors found: 0", "Error handling is a topic", "Exit code 0\nError: shown", '{"error": null}', "ok"],
)
def test_sound_results(result):
    assert not is_error(result)


def test_our_own_advice_is_cut_out_and_the_text_around_it_stays():
    advice = render(Advice(suggest=[Item("a", 1, 1, "won")], avoid=[Item("b", 1, 1, "lost")], reference=["a", "c"]))
    assert result_text(f"{advice}\nDo this:\nnow") == "Do this:\nnow"
    assert result_text([{"type": "text", "text": "seen"}, {"type": "text", "text": advice}]) == "seen"
