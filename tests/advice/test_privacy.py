"""A live episode is shown no value that only another was told."""

import re

import pytest
from shop import advice_along, call, secrets, talk, visit
from support import episode, names

from gamerdb import Memory

METHODS = pytest.mark.parametrize("method", ["situated", "paper"])


@METHODS
@pytest.mark.parametrize("task", [None, "support"])
def test_no_customer_is_shown_anothers_ids(db, method, task):
    stored = [visit(number, status=("delivered", "pending")[number % 3 == 0], task=task) for number in range(12)] * 2
    with Memory(db, method) as memory:
        memory.ingest(stored)
        for new in (visit(99, status="pending", task=task or "visit-3"), visit(100, task=task or "visit-4")):
            shown = "".join(repr(advice) for _, advice, _ in advice_along(memory, new))
            assert 'get_user(user_id="<user_id>")' in shown
            assert [value for record in stored for value in secrets(record) if value in shown] == []
        assert re.search(r'user_id="[a-z_]+\d{4}"', str(memory.advise(task or "visit-4").reference))


@METHODS
@pytest.mark.parametrize(
    ("told", "action", "error", "secret"),
    [
        ("I am alice", 'reset(user="alice")', "No user alice here", "alice"),
        ("ticket 7731", "close 7731", "7731 is locked by Bea Lund", "7731|Bea|Lund"),
        ("born 5 April 1990", 'set(dob="1990-04-05")', "Error: bad date 1990-04-05", "1990"),
        ("mail zed@x.org", 'send(to=["zed@x.org"],  body={"text":"hi\\nzed@x.org"})', "Error: 'zed' bounced", "zed"),
        ("use host pluto", "Bash(ssh pluto uptime)", "ssh: pluto: refused", "pluto"),
        ("nothing", 'load(account_id="acme-main")', "Error: acme-main is closed", "acme"),
    ],
)
def test_each_kind_of_value_is_masked_in_actions_and_errors(db, method, told, action, error, secret):
    failing = {"action": action, "observation": error, "error": True}
    steps = [talk("Yes?", told), failing, {"action": "wait", "observation": "ok"}, failing | {"error": False}]
    with Memory(db, method) as memory:
        memory.ingest([episode("help", steps, True, goal="Help")] * 3)
        new = episode(
            "help", [talk("Yes?", "Something else"), {"action": "wait", "observation": "ok"}, talk("", "")], goal="Help"
        )
        shown = "".join(repr(advice) for _, advice, _ in advice_along(memory, new))
        assert "<" in shown
        assert not re.search(secret, shown)
        assert re.search(secret, "".join(repr(advice) for _, advice, _ in advice_along(memory, new, same_problem=True)))


def test_an_error_of_an_action_that_is_shown_is_masked_too(memory):
    memory.ingest([episode("t", [call("sync", "Error: Pat Quill (u-4411) holds the lock.", True)])] * 2)
    with memory.episode("t") as attempt:
        (item,) = attempt.advice().avoid
    assert item.reason == 'errored 2 of 2 times: "Error: <value> <value> (<value>) holds the lock."'


def test_plain_words_that_another_was_told_are_masked_in_an_error(memory):
    failing = call("sync", "the account of pat quill is locked", True)
    memory.ingest([episode("t", [failing], goal="I am pat quill")] * 2)
    with memory.episode("t", "Hello") as attempt:
        (item,) = attempt.advice().avoid
    assert item.reason == 'errored 2 of 2 times: "the account of <value> <value> is locked"'


def test_in_a_conversation_a_name_that_only_an_error_held_is_masked(memory):
    failing = call("unlock", "the account belongs to pquill, not to you", True)
    memory.ingest([episode("t", [failing, talk("Sorry.", "Bye")])] * 2)
    with memory.episode("t") as attempt:
        (item,) = attempt.advice().avoid
    assert item.reason == 'errored 2 of 2 times: "the account belongs to <value>, not to you"'


def test_a_scope_that_only_looks_like_a_folder_hides_values(db):
    with Memory(db, scope="/tenants/acme") as memory:
        memory.ingest([episode("refund", ["refund 1042"], True, goal="Refund order 1042")])
        with memory.episode("refund", "Refund order 7") as attempt:
            assert attempt.advice().reference == ["refund <value>"]


def test_a_value_is_shown_once_this_episode_has_been_told_it(memory):
    steps = [
        {"action": "look up 1042", "observation": "Return R-7 is open."},
        {"action": "refund R-7", "observation": "Done"},
    ]
    memory.ingest([episode("refund", steps, True, goal="Refund order 1042")])
    with memory.episode("refund", "Refund order 10421") as attempt:
        assert attempt.advice().reference == ["look up <value>", "refund <value>"]
        assert (attempt.advice().suggest, attempt.advice().proven) == ([], None)
    with memory.episode("refund", "Refund order 1042") as attempt:
        assert attempt.advice().reference == ["look up 1042", "refund <value>"]
        attempt.step(**steps[0])
        assert names(attempt.advice().suggest) == ["refund R-7"]


def test_what_an_agent_came_up_with_is_nobodys_secret(memory):
    memory.ingest([episode("deploy", [{"action": "deploy us-west-2", "observation": "us-west-2 is up."}], True)])
    with memory.episode("deploy") as attempt:
        assert names(attempt.advice().suggest) == ["deploy us-west-2"]


def test_sessions_of_one_project_share_their_values(memory, tmp_path):
    for _ in range(2):
        with memory.episode("fix", project=tmp_path) as attempt:
            reference = attempt.advice().reference
            attempt.step("Bash(ls)", "main7.py")
            attempt.step("Bash(cat main7.py)", "pass")
            attempt.finish(True)
    assert reference == ["Bash(ls)", "Bash(cat main7.py)"]


@METHODS
@pytest.mark.parametrize("shared_name", [False, True])
def test_real_customers(db, shared, method, shared_name):
    from gamerdb.formats import read_logs

    runs = [run for log in read_logs(shared / "runs/retail/tau1_agentrx.json.gz") for run in log.episodes]
    ids = re.compile(r"W\d{7}|[a-z]+_[a-z]+_\d{4,}|paypal_\d+|[\w.]+@example\.com|\b\d{10}\b")
    with Memory(db, method) as memory:
        memory.ingest(runs[20:], task="support" if shared_name else None)
        for run in runs[:20]:
            attempt, told = memory.episode("support" if shared_name else runs[20].task, run.goal), run.goal
            for step in run.steps:
                advice = attempt.advice()
                texts = [
                    advice.prompt,
                    *advice.reference,
                    *(f"{each.action} {each.reason}" for each in advice.suggest + advice.avoid),
                ]
                assert [value for value in ids.findall(" ".join(texts)) if value not in told] == []
                attempt.step(step.action, step.observation, error=step.error, message=step.message)
                told += f"{step.action} {step.observation} {step.message}"
            attempt.discard()
