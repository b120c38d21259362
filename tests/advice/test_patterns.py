"""Advice on tasks that the memory has not seen."""

import random

import msgspec
import pytest
from shop import advice_along, call, visit
from support import episode, names

from gamerdb import Memory
from gamerdb.graph import catching_up, knowing
from gamerdb.learning import tuning
from gamerdb.records import Trajectory


def first_suggestions(memory, record):
    along = advice_along(memory, record)
    return [(advice, step["action"]) for _, advice, step in along if step["action"] != "respond"]


def test_a_new_customer_gets_whole_calls_with_their_own_values(memory):
    memory.ingest([visit(number) for number in range(20)])
    for advice, action in first_suggestions(memory, visit(99)):
        best = advice.suggest[0]
        assert (best.action, best.borrowed, best.confident) == (action, True, True)
        assert 0.8 <= best.confidence <= 1


def test_the_prompt_holds_one_suggestion_and_none_while_the_user_is_to_speak(memory):
    memory.ingest([visit(number) for number in range(20)])
    for _, advice, step in advice_along(memory, visit(99)):
        assert advice.prompt.count("uggested") == (step["action"] != "respond")
        assert "respond" not in advice.prompt
        assert all("(" in item.action for item in advice.suggest)


def test_where_agents_differ_the_prompt_is_silent_and_the_confidence_says_so(memory):
    memory.ingest([visit(number, last=("exchange", "refund")[number % 2]) for number in range(30)])
    advice, _ = first_suggestions(memory, visit(99))[-1]
    assert {item.action.partition("(")[0] for item in advice.suggest[:2]} == {"exchange", "refund"}
    assert advice.suggest[0].confidence == pytest.approx(0.5, abs=0.15)
    assert (advice.prompt, advice.proven) == ("", None)


def test_what_led_to_success_outranks_what_was_merely_common(memory):
    memory.ingest([visit(number, last="refund", success=False) for number in range(24)])
    memory.ingest([visit(number) for number in range(24, 30)])
    advice, action = first_suggestions(memory, visit(99))[-1]
    assert advice.suggest[0].action == action
    values = {
        row["p.tool"]: row["p.q_pos"]
        for row in memory.cypher("MATCH (p:Pattern {is_whole: true}) RETURN p.tool, p.q_pos")
    }
    assert values["exchange"] > values["refund"] + 0.5


def test_a_nearly_certain_call_is_proven(memory):
    memory.ingest([visit(number) for number in range(4)])
    assert not any(advice.proven for advice, _ in first_suggestions(memory, visit(99)))
    memory.ingest([visit(number) for number in range(4, 60)])
    proven = [(advice.proven, step["action"]) for _, advice, step in advice_along(memory, visit(99)) if advice.proven]
    assert len(proven) >= 3
    assert all(said == taken for said, taken in proven)


def test_one_customer_makes_no_pattern(memory):
    memory.ingest([visit(1, task=f"again-{number}") for number in range(10)])
    assert not any(advice.suggest for advice, _ in first_suggestions(memory, visit(99)))


def test_a_shell_command_gets_this_sessions_file(memory):
    def session(name):
        steps = [
            {"action": "Bash(make lint)", "observation": f"src/{name}.py:3 is untidy"},
            {"action": f"Bash(tidy --write src/{name}.py)", "observation": "Tidied."},
        ]
        return episode(f"tidy {name}", steps, True, goal=f"Tidy up, {name}")

    memory.ingest([session(f"{a}{b}") for a in "abcd" for b in "efgh"])
    assert [advice.suggest[0].action for advice, _ in first_suggestions(memory, session("new"))] == [
        "Bash(make lint)",
        "Bash(tidy --write src/new.py)",
    ]


def errand(thing, target, home, number):
    """A clumsy agent looks in a wrong place first."""
    places = ["bin 1", "box 1", "crate 1", "rack 1", "tray 1"]
    wrong = random.Random(number).choice([place for place in places if place != home])
    steps = [
        {"action": f"walk to {wrong}", "observation": f"At the {wrong} is a cloth 1."},
        {"action": "whistle", "observation": "A tune."},
        {"action": f"walk to {home}", "observation": f"At the {home} is a {thing} 2.", "reward": 0.3},
        {"action": f"lift {thing} 2 off {home}", "observation": f"You hold the {thing} 2.", "reward": 0.3},
        {"action": f"walk to {target} 1", "observation": f"At the {target} 1 is a cloth 2."},
        {"action": f"drop {thing} 2 at {target} 1", "observation": "Dropped.", "reward": 0.4},
    ]
    opening = f"Here are {', '.join(places)}."
    return episode(f"{thing}-{target}", steps, True, goal=f"bring a {thing} to the {target}", observation=opening)


def test_a_text_game_is_played_from_other_games_without_their_idle_steps(memory):
    homes = {"nut": "box 1", "bolt": "crate 1", "peg": "box 1"}
    games = [(thing, target) for thing in homes for target in ("bin", "rack", "tray")]
    memory.ingest(
        [
            errand(thing, target, homes[thing], n)
            for n, (thing, target) in enumerate(games)
            if (thing, target) != ("bolt", "tray")
        ]
    )
    new = errand("bolt", "tray", "crate 1", 0)
    new["steps"] = new["steps"][2:]
    said = [(advice.suggest[0].action, advice.suggest[0].confident) for advice, _ in first_suggestions(memory, new)]
    assert said == [(step["action"], True) for step in new["steps"]]


def test_a_tasks_own_graph_goes_first(memory):
    memory.ingest([visit(number) for number in range(20)] + [visit(99, last="donate")] * 2)
    advice, action = first_suggestions(memory, visit(99, last="donate"))[-1]
    assert (advice.suggest[0].action, advice.suggest[0].borrowed) == (action, False)


def test_three_failures_running_demote_a_pattern_until_they_fade(memory):
    def broken(number):
        record = visit(number, success=None)
        record["steps"][2:] = [record["steps"][2] | {"observation": "Error: endpoint removed", "error": True}]
        return record

    def is_suggested():
        advice, action = first_suggestions(memory, visit(999))[1]
        return action in names(advice.suggest)

    memory.ingest([visit(number) for number in range(30)] + [broken(30), broken(31)])
    assert is_suggested()
    memory.ingest([broken(32)])
    assert not is_suggested()
    memory.ingest([episode(f"other-{number}", [call("ping", "ok")], True) for number in range(tuning.FADE + 1)])
    assert is_suggested()


def test_patterns_are_in_the_graph_and_in_show(memory, cli):
    memory.ingest([visit(number) for number in range(6)])
    rows = memory.cypher(
        "MATCH (a:Action {task: 'visit-1'})-[:IS]->(p:Pattern {tool: 'get_user'})-[:THEN]->(q:Pattern) "
        "RETURN a.name AS action, q.name AS then_, ':THEN' AS text"
    )
    assert [(row["action"], row["text"]) for row in rows] == [('get_user(user_id="bo_birk_1001")', ":THEN")]
    assert rows[0]["then_"].startswith("get_order(order_id=\"#<get_user's result.orders")
    (procedure,) = cli("show", "--json")
    assert [name.partition("(")[0] for name in procedure["patterns"]] == [
        "find_user",
        "get_user",
        "get_order",
        "exchange",
    ]
    assert "  4. exchange(" in cli("show").stdout
    assert procedure["patterns"][0] in [row["action"] for row in memory.run_query("next_patterns")[:2]]


def test_scopes_share_nothing(db):
    with Memory(db, scope="one") as one, Memory(db, scope="other") as other:
        one.ingest([visit(number, status="pending", task="same") for number in range(8)])
        assert not any(advice.prompt or advice.suggest for _, advice, _ in advice_along(other, visit(1, task="same")))
        assert any(advice.prompt for _, advice, _ in advice_along(one, visit(1, task="same")))


def test_a_large_scope_lags_only_behind_a_few_live_episodes(memory, monkeypatch):
    learned = []
    monkeypatch.setattr(knowing, "SMALL", 100)
    monkeypatch.setattr(
        knowing,
        "learn_scope",
        lambda runs, chosen, learn=knowing.learn_scope: learned.append(len(runs)) or learn(runs, chosen),
    )

    def live(number, memory=memory):
        with memory.episode(f"live-{number}", "Hi", same_problem=True) as attempt:
            attempt.advice()
            for step in visit(number)["steps"]:
                attempt.step(**step)

    memory.ingest([visit(number) for number in range(40)])
    live(40)
    with Memory(memory.path) as other:
        live(41, other)
    assert learned == [40]
    for number in (42, 43, 44):
        live(number)
    assert learned == [40, 44]
    with Memory(memory.path) as other:
        other.forget(task="live-40")
    assert not list(memory.path.parent.glob("*.scope-*"))
    live(45)
    memory.ingest([visit(50)])
    live(46)
    assert learned == [40, 44, 44, 46]


def test_another_process_catches_a_large_scope_up_while_agents_go_on(memory, monkeypatch):
    monkeypatch.setattr(knowing, "SMALL", 100)
    memory.ingest([visit(number) for number in range(60)])
    assert memory.lessons() == []

    def record_and_count_lessons(numbers):
        for number in numbers:
            memory.record(msgspec.convert(visit(number, status="pending"), Trajectory))
        attempt = memory.episode("new", "Hi")
        attempt.discard()
        return len(attempt.advice().lessons)

    monkeypatch.delattr(knowing, "learn_scope")
    assert record_and_count_lessons(range(60, 66)) == 0
    for waiter in catching_up._waiters.get().values():
        waiter.join()
    assert record_and_count_lessons([66]) == 1
    with pytest.raises(NameError, match="learn_scope"):
        record_and_count_lessons(range(67, 95))


def test_what_was_learned_elsewhere_is_not_read(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(knowing, "SMALL", 100)
    memory.ingest([visit(number, status="pending") for number in range(20)])
    assert "not delivered" in memory.lessons()[0].text
    (kept,) = tmp_path.glob("*.scope-*")
    (tmp_path / "sent").write_bytes(kept.read_bytes().replace(b"not delivered", b"NOT DELIVERED"))
    (tmp_path / "sent").replace(kept)
    with Memory(memory.path) as again:
        assert "not delivered" in again.lessons()[0].text
