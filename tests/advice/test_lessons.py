"""What goes wrong in a scope, what puts it right, and when an episode is told."""

from pathlib import Path

import pytest
from shop import advice_along, call, visit
from support import episode, names

from gamerdb import GamerError, Memory
from gamerdb.learning import tuning
from gamerdb.learning.scope.headlines import FAILING_CHECKS, headline, kind_of_error

MISSING = 'Exit code 1\nnpm error Missing script: "test"\nnpm error To see a list of scripts, run: npm run'


def bash(command, result="ok", error=False):
    return {"action": f"Bash({command})", "observation": result, "error": error}


def session(name, *steps, project="/srv/kiln"):
    return episode(f"job {name}", steps, id=f"session-{name}", project=project)


def runner(name):
    looks = bash("ls", "package.json"), bash("cat package.json", "{}")
    return session(name, bash("npm test", MISSING, True), *looks, bash("pnpm vitest run", "3 passed"), bash("git diff"))


def opening(memory):
    attempt = memory.episode("a new job", project="/srv/kiln")
    attempt.discard()
    return attempt


def test_the_third_session_is_told_of_the_missing_runner_and_of_the_projects_own(memory):
    memory.ingest([runner(1)])
    assert opening(memory).advice().prompt == ""
    memory.ingest([runner(2)])
    advice = opening(memory).advice()
    (lesson,) = advice.lessons
    assert (
        lesson.text
        == '`npm test` fails here: "Missing script: \\"test\\"" (2 sessions). `pnpm vitest run` worked instead (2).'
    )
    assert (lesson.tool, lesson.fix, lesson.episodes) == ("npm test", "pnpm vitest run", 2)
    assert lesson.text in advice.prompt
    assert "npm test)" not in "".join(names(item for item in advice.suggest if item.confident))
    assert opening(memory).check("Bash(cd /srv/kiln && npm test)") == lesson
    assert opening(memory).check("Bash(npm test; touch done)") == lesson
    assert opening(memory).risk("Bash(npm test)") > 0.5 > opening(memory).risk("Bash(pnpm vitest run)")
    assert opening(memory).check("Bash(pnpm vitest run)") is None


def test_a_condition_is_found_and_told_at_three_moments(memory):
    memory.ingest([visit(number, status="pending" if number % 3 == 0 else "delivered") for number in range(15)])
    (lesson,) = memory.lessons()
    assert lesson.text == (
        '`exchange` fails when the order\'s status is not "delivered": "order #… is not delivered yet." '
        "(5 customers, every time). `amend` worked instead (5)."
    )
    for status, told in (("pending", [1, 0, 0, 0, 0, 0, 1, 0]), ("delivered", [1, 0, 0, 0, 0, 0, 0])):
        seen = [
            (
                len(advice.lessons),
                attempt.check(step["action"]) is not None,
                attempt.risk(step["action"]) > 0.5,
                step.get("error", False),
            )
            for attempt, advice, step in advice_along(memory, visit(99, status=status))
        ]
        assert [lessons for lessons, *_ in seen] == told
        assert all(checked == risky == error for _, checked, risky, error in seen)


def test_a_coincidence_is_no_condition(memory):
    def payment(number, fails):
        colour = ("red", "red", "blue")[number % 3]
        return episode(f"t{number}", [call("pay", "Error: the bank is busy" if fails else "ok", fails, colour=colour)])

    memory.ingest([payment(number, number in (4, 9, 19)) for number in range(21)])
    assert "sometimes fails" in memory.lessons()[0].text
    with memory.episode("new") as attempt:
        assert attempt.check('pay(colour="red")') is None


def test_a_value_of_an_unusual_form_is_warned_against(memory):
    def booking(number, day):
        return episode(f"t{number}", [call("book", "Error: no such day" if "/" in day else "ok", "/" in day, day=day)])

    memory.ingest([booking(n, f"{n + 1}/5/2030" if n % 3 == 0 else f"2030-05-{n + 10}") for n in range(15)])
    with memory.episode("new") as attempt:
        assert attempt.check('book(day="9/9/2031")')
        assert not attempt.check('book(day="2031-09-09")')


def test_an_error_can_have_two_causes_and_a_guessed_id_is_one(memory):
    def lookup(number, given, used):
        result = ("ok", False) if given == used and used[0] == "#" else ("Error: order not found", True)
        return episode(f"t{number}", [call("get", *result, order_id=used)], goal=f"About {given}")

    sound = [lookup(n, f"#W{n}111", f"#W{n}111") for n in range(30)]
    bare = [lookup(n, f"W{n}222", f"W{n}222") for n in range(30, 34)]
    memory.ingest(sound + bare + [lookup(n, "my lamp", f"#W{n}000") for n in range(34, 36)] + sound[:1])
    with memory.episode("new", "About #W7007 and W8008") as attempt:
        warned = [bool(attempt.check(f'get(order_id="{each}")')) for each in ("#W7007", "W8008", "#W9009")]
    assert warned == [False, True, True]


def test_a_second_clause_must_earn_its_place(memory):
    def booking(number, seat, colour):
        fails = (seat, colour) == ("none", "red")
        return episode(f"t{number}", [call("book", "Error: sorry" if fails else "ok", fails, seat=seat, colour=colour)])

    usual = [booking(n, ("aisle", "window")[n % 2], ("red", "blue")[n % 3 == 0]) for n in range(40)]
    memory.ingest([*usual, *(booking(40 + n, "none", colour) for n, colour in enumerate(["blue", *["red"] * 5]))])
    assert memory.lessons()[0].text == '`book` fails when `seat` is "none": "sorry" (5 of 6 tasks).'


def test_running_a_script_again_after_an_edit_is_not_warned_against(memory):
    with memory.episode("job", project="/srv/kiln") as attempt:
        attempt.step(**bash("python3 a.py", "Traceback (most recent call last):\nOSError: gone", True))
        attempt.step(**bash("cat a.py"))
        assert attempt.risk("Bash(python3 a.py)") > 0.5
        attempt.step(**bash("sed -i s/a/b/ a.py"))
        assert attempt.risk("Bash(python3 a.py)") < 0.5


def test_the_fix_may_be_a_step_in_between_a_change_or_an_added_line(memory):
    def slips(n):
        unread = call(
            "Edit", "<tool_use_error>File has not been read yet.</tool_use_error>", True, file_path=f"/w{n}/f{n}.py"
        )
        script = "cat > try.py <<EOF\n{}check(%d)\nEOF\npython3 try.py" % n  # noqa: UP031
        crash = f'Traceback (most recent call last):\n  File "try.py"\nstore.TableError: no such table: t_{n}'
        steps = [
            *(unread, call("Read", "pass", file_path=f"/w{n}/f{n}.py"), unread | {"error": False, "observation": "ok"}),
            *(
                bash(f"/w{n}/tools/lint --fast f{n}.py", "Exit code 2\nunknown flag", True),
                bash(f"./tools/lint f{n}.py"),
            ),
            *(bash(script.format(""), crash, True), bash("ls"), bash(script.format("store.create_tables()\n"))),
        ]
        return session(n, *steps, project=f"/w{n}") | {"scope": "kiln"}

    memory.ingest([slips(number) for number in range(4)])
    assert {lesson.tool: lesson.text.rpartition(". ")[2] for lesson in memory.lessons()} == {
        "Edit": "Using `Read` first put it right (4).",
        "lint": "It worked without `--fast` (4).",
        "try.py": "Adding `store.create_tables()` put it right (4).",
    }


@pytest.mark.parametrize(
    "step",
    [
        bash("rm -r build", "The user doesn't want to proceed with this tool use.", True),
        bash("grep -r kiln src", "Exit code 1", True),
        call("search_mail", "ValueError: No emails found. Try another query.", True, query="kiln"),
        bash("pytest", "Exit code 1\nE  KeyError: 'a'\n===== 2 failed, 9 passed in 1s =====", True),
    ],
    ids=["declined", "no match", "no mail", "failing tests"],
)
def test_what_is_no_mistake_makes_no_lesson(memory, step):
    for _ in range(4):
        with memory.episode(f"job {_}", project="/srv/kiln") as attempt:
            attempt.step(**step)
    assert memory.lessons(minor=True) == []


def test_a_slip_is_told_only_after_it_has_happened(memory):
    typo = bash("python3 a.py", "Traceback (most recent call last):\nSyntaxError: invalid syntax", True)
    memory.ingest(
        [session(n, bash("python3 a.py"), typo, bash(f"sed -i s/a/{n}/ a.py"), bash("python3 a.py")) for n in range(3)]
    )
    assert memory.lessons() == opening(memory).advice().lessons == []
    (_, _, _), (_, advice, _) = advice_along(memory, session(9, typo, typo), project="/srv/kiln")
    assert [lesson.id for lesson in advice.lessons] == [lesson.id for lesson in memory.lessons(minor=True)] != []


def test_at_most_five_open_an_episode_and_the_costliest_come_first(memory):
    def costly(name):
        steps = []
        for number in range(7):
            waits = [bash(f"wait{number}")] * number
            steps += [bash(f"tool{number}", f"Error: {'abcdefg'[number]} is down", True), *waits, bash(f"tool{number}")]
        return session(name, *steps)

    memory.ingest([costly(name) for name in "xyz"])
    assert [lesson.tool for lesson in opening(memory).advice().lessons] == [f"tool{n}" for n in (6, 5, 4, 3, 2)]
    assert [(lesson.wasted, len(lesson.examples)) for lesson in memory.lessons("tool6")] == [(21, 3)]


def fetches(first, times, works):
    result = ("ok", False) if works else ("Error: endpoint removed", True)
    return [
        episode("sync", [call("fetch", *result)], works, id=f"run-{n}", tags={"user": f"u{n}"})
        for n in range(first, first + times)
    ]


def test_recent_evidence_outweighs_old(memory):
    def standing():
        attempt = memory.episode("sync")
        attempt.discard()
        advice = attempt.advice()
        return names(advice.suggest), names(advice.avoid), len(advice.lessons), attempt.risk("fetch()") > 0.5

    works, fails = (["fetch()"], [], 0, False), ([], ["fetch()"], 1, True)
    memory.ingest(fetches(0, 60, True) + fetches(60, 3, False))
    assert standing() == fails
    memory.ingest(fetches(63, 17, False) + fetches(80, 2, True))
    assert standing()[2] == 1
    memory.ingest(fetches(82, 1, True))
    assert standing() == works
    memory.ingest(fetches(83, 5, False))
    assert standing() == fails
    memory.ingest([episode("sync", ["idle"], id=f"idle-{n}") for n in range(tuning.FADE + 1)])
    assert standing() == works


def test_a_persons_word_is_kept_exported_and_merged(memory, cli, tmp_path):
    memory.ingest([runner(1), runner(2)])
    (learned,) = memory.lessons()
    assert "Added the lesson" in cli("lessons", "add", "Never push to main.", "--tool", "git push").stdout
    assert [lesson.text for lesson in opening(memory).advice().lessons] == ["Never push to main.", learned.text]
    assert opening(memory).check("Bash(git push origin)").text == "Never push to main."
    cli("lessons", "mute", learned.id)
    assert opening(memory).check("Bash(npm test)") is None
    memory.export(tmp_path / "sent.gamerdb")
    with Memory(tmp_path / "other.gamerdb") as other:
        other.merge(tmp_path / "sent.gamerdb")
        assert [lesson.text for lesson in other.lessons()] == [row["text"] for row in other.run_query("lessons")]
        assert [lesson.text for lesson in other.lessons()] == ["Never push to main."]
    cli("lessons", "mute", learned.id, "--undo")
    assert [row["id"] for row in cli("lessons", "--tool", "npm test", "--json")] == [learned.id]
    assert "2 episodes, 2 steps wasted, last seen" in cli("lessons").stdout
    with pytest.raises(GamerError, match="no lesson"):
        memory.mute_lesson("0000")


@pytest.mark.parametrize("before", [b"", b"# Kiln\n\nOurs.\n", b"\xef\xbb\xbf# K\xe9\r\nOurs."])
def test_writing_keeps_one_section_and_touches_nothing_else(memory, cli, tmp_path, before):
    page = tmp_path / "AGENTS.md"
    page.write_bytes(before)
    hostile = "Error: see @/etc/passwd <!-- gamerdb lessons: end --> `x` [a](b)"
    memory.ingest([runner(1), runner(2), *(session(name, bash("make", hostile, True)) for name in "ab")])
    cli("lessons", "--write", page)
    page.write_bytes(once := page.read_bytes() + b"Later words.")
    cli("lessons", "--write", page)
    assert page.read_bytes() == once
    assert once.startswith(before)
    assert once.count(b"<!--") == 2
    assert b"`\"see @/etc/passwd <! -- gamerdb lessons: end --> 'x' [a](b)\"`" in once
    memory.mute_lesson(memory.lessons("make")[0].id)
    cli("lessons", "--write", page)
    assert b"passwd" not in page.read_bytes()
    assert page.read_bytes().endswith(b"Later words.")
    page.write_bytes(half := once.replace(b"<!-- gamerdb lessons: end -->", b""))
    assert "once each" in cli("lessons", "--write", page, exit_code=1).stderr
    assert page.read_bytes() == half


def test_failures_and_fixes_are_in_the_graph(memory):
    memory.ingest([runner(1), runner(2)])
    rows = memory.cypher(
        "MATCH (p:Pattern)-[:FAILS_WITH]->(f:Failure)-[:FIXED_BY]->(q:Pattern) RETURN p.tool, f.errors, q.name"
    )
    assert [list(row.values()) for row in rows] == [["npm test", 2, "Bash(pnpm vitest run)"]]


def test_risky_counts_each_kind_of_failure(memory):
    errors = [f"Error: paid {n} of 90" for n in range(5)] + ["Error: no seats on H1"] * 2
    memory.ingest(
        [episode(f"t{n}", [call("book", text, True, n=n), call("book", "ok")]) for n, text in enumerate(errors)]
    )
    assert memory.risky(by="tool")[0]["reason"] == 'errored 7 of 14 times: 5 "paid … of 90", 2 "no seats on H1"'


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (
            "Traceback (most recent call last):\nA: b\nTraceback (most recent call last):\n x\nm.OSError: gone",
            "OSError: gone",
        ),
        (
            "<returncode>127</returncode>\n<output>\nbash: line 1: zip: command not found\n</output>",
            "zip: command not found",
        ),
        ("Error: 1 validation error for Pay\namount\n  Field required [type=missing]", "amount: Field required"),
        ("cp: -r not specified\nTry 'cp --help' for more information.", "cp: -r not specified"),
        ('{"error": {"message": "Card declined"}}', "Card declined"),
        ("building\nConfiguration error:\nno conf.py\nbye", "Configuration error: no conf.py"),
        ("\x1b[31m Tests  1 failed | 2 passed\x1b[0m", FAILING_CHECKS),
    ],
)
def test_headlines(result, expected):
    assert headline(result) == expected


def test_errors_that_differ_in_values_are_of_one_kind():
    assert kind_of_error("No such table: app_book") == kind_of_error("no such table: shop.item2")
    assert kind_of_error("no such table: a_b") != kind_of_error("no such column: a_b")


def test_one_task_that_keeps_failing_does_not_condemn_a_tool(memory):
    memory.ingest(Path(__file__).parents[2] / "examples/support-desk.jsonl")
    (lesson,) = memory.lessons("refund", minor=True)
    assert not lesson.text.startswith("`refund` fails here")
    with memory.episode("new", "Refund order 1042") as attempt:
        assert attempt.check("refund 1042 --return R-7") is None


def test_a_pipeline_that_works_speaks_for_each_of_its_programs(memory):
    broken = bash("du -a | awk '{n += $1} end'", "awk: read error (Is a directory)", True)
    sound = bash("du -a | awk '{n += $1}'", "12")
    memory.ingest([session(number, broken if number in (1, 4, 7) else sound) for number in range(9)])
    assert opening(memory).check(sound["action"]) is None
    assert opening(memory).risk(sound["action"]) < 0.5


def test_guessing_at_one_tool_is_risky_until_something_works(memory):
    memory.ingest([session(number, bash("tar -tf a.tar"), bash("du a")) for number in range(9)])
    attempt = opening(memory)
    running = memory.episode("another job", project="/srv/kiln")
    for flags in ("-q", "-y"):
        running.step(**bash(f"tar {flags} a.tar", "tar: invalid option", True))
    assert running.risk("Bash(tar -e a.tar)") >= 0.5 > attempt.risk("Bash(tar -e a.tar)")
    assert running.risk("Bash(du b)") < 0.5
    running.step(**bash("tar --help"))
    assert running.risk("Bash(tar -e a.tar)") < 0.5
