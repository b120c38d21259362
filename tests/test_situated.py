"""The default method, through the public interface."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import WORKED_EXAMPLE, episode, names

from gamerdb import Memory
from gamerdb.advice.knowledge import Knowledge
from gamerdb.advice.place import Place
from gamerdb.errors import InputError
from gamerdb.learning.history import history_from
from gamerdb.learning.situations import Level
from gamerdb.settings import Settings
from gamerdb.store import reading

STEPS = st.fixed_dictionaries(
    {
        "action": st.sampled_from(["go a", "go b", "take a", "take b", "use a"]),
        "observation": st.sampled_from(["x", "y", "z"]),
        "reward": st.sampled_from([0, 0, 0, 0.25, -0.1]),
        "error": st.sampled_from([False, False, True]),
    }
)
EPISODES = st.lists(
    st.fixed_dictionaries(
        {
            "task": st.just("t"),
            "observation": st.just("start"),
            "steps": st.lists(STEPS, min_size=1, max_size=8),
            "success": st.sampled_from([True, False, None]),
            "truncated": st.booleans(),
        }
    ),
    min_size=1,
    max_size=8,
)


@pytest.fixture
def memory(db):
    with Memory(db) as opened:
        yield opened


def step(action, observation="", reward=0, error=False):
    return {"action": action, "observation": observation, "reward": reward, "error": error}


def advice_along(memory, record):
    attempt, found = memory.episode(record["task"], observation=record["observation"]), []
    for each in record["steps"]:
        found.append((attempt.advice(), round(attempt.risk(each["action"]), 9)))
        attempt.step(**each)
    attempt.discard()
    return found


def test_the_only_action_that_ever_won_is_suggested_and_not_warned_against(memory):
    memory.ingest(WORKED_EXAMPLE)
    advice = memory.advise("t", ["a"])
    assert (names(advice.suggest), names(advice.avoid)) == (["b"], ["d"])
    assert advice.reference == ["a", "b", "c"]


def test_the_reference_joins_pieces_of_episodes_and_drops_errors_and_detours(memory):
    slow_start = [step("walk", "hall"), step("wander", "yard"), step("jump", error=True), step("walk", "hall")]
    slow_end = [step("door", "room", 0.5), step("nap", "room"), step("door", "room"), step("grab", "won", 0.5)]
    memory.ingest([episode("t", slow_start + slow_end, True)])
    assert memory.advise("t").reference == ["walk", "door", "grab"]


def test_an_error_is_explained_with_its_text_and_what_worked_instead(memory):
    refused = step("pay card", "<returncode>1</returncode><output>Card declined</output>", error=True)
    memory.ingest([episode("t", [refused, step("pay cash", "Paid")])] * 3)
    (item,) = memory.advise("t").avoid
    assert item.reason == 'errored 3 of 3 times: "Card declined"; "pay cash" worked in its place'
    assert (item.action, item.tries, item.value) == ("pay card", 3, -1)


def test_an_action_that_fails_only_too_early_is_judged_by_the_situation(memory):
    memory.ingest([episode("t", ["push!", "commit", "push"], True)] * 3)
    assert names(memory.advise("t").avoid) == ["push"]
    later = memory.advise("t", ["commit"])
    assert (names(later.suggest), later.avoid) == (["push"], [])


@pytest.mark.parametrize("ending", [{"success": None}, {"success": False, "truncated": True}])
def test_an_unknown_outcome_or_a_step_limit_is_no_dead_end(memory, ending):
    memory.ingest([episode("t", "ab", **ending)] * 5 + [episode("t", "c", True)])
    assert memory.advise("t").avoid == memory.advise("t", ["a"]).avoid == []


def test_fruitless_actions_are_listed_only_until_the_task_is_solved(memory):
    memory.ingest([episode("t", "ab", False, truncated=True)])
    assert names(memory.advise("t").tried) == ["a"]
    memory.ingest([episode("t", "c", True)])
    assert memory.advise("t").tried == []


def test_observations_that_never_repeat_do_not_hide_the_route(memory):
    memory.ingest([episode("t", [step(action, f"{action} at {run}") for action in "abc"], True) for run in range(3)])
    with memory.episode("t", observation="new") as attempt:
        attempt.step("a", "a at 99")
        advice = attempt.advice()
    assert (names(advice.suggest)[0], advice.proven) == ("b", None)


@pytest.mark.parametrize("blank", ["", "ok"])
def test_blank_observations_are_not_taken_for_one_state(memory, blank):
    memory.ingest([episode("t", [step(action, f"{action} at {run}") for action in "abc"], True) for run in range(2)])
    memory.ingest([episode("t", [step(action, blank) for action in "abc"], True)] * 4)
    assert memory.advise("t").reference == ["a", "b", "c"]


def test_a_final_score_is_placed_on_the_action_that_earned_it(memory):
    chance = random.Random(0)
    runs = [chance.sample("abcdefg", 4) for _ in range(12)]
    memory.ingest([episode("t", run, False, score=0.5 * ("c" in run), truncated=True) for run in runs])
    assert memory.advise("t").reference[-1] == "c"


def test_a_route_is_proven_until_the_first_surprise(memory):
    memory.ingest([episode("t", [step("a", "A"), step("b", "B"), step("c", "C")], True, observation="start")])
    with memory.episode("t", observation="start") as attempt:
        assert attempt.advice().proven == "a"
        attempt.step("a", "A")
        assert attempt.advice().proven == "b"
        attempt.step("b", "something else")
        assert attempt.advice().proven is None


def test_an_explored_local_best_gives_way_to_the_states_seen_least(memory):
    def walk(*moves):
        return episode("t", [step(*move) for move in moves], False, truncated=True, observation="hall")

    pacing = [("east", "shrine", 0.5), *[("west", "hall"), ("east", "shrine"), ("wait", "shrine")] * 2]
    memory.ingest([walk(*pacing), walk(("west", "cellar"), ("east", "hall"), ("wait", "hall"))])
    assert names(memory.advise("t").suggest) == ["east"]
    memory.ingest([walk(*pacing)] * 8)
    advice = memory.advise("t")
    assert (names(advice.suggest), advice.reference, advice.proven) == (["west"], ["east"], None)


def test_one_unlucky_try_does_not_top_the_risks(memory):
    memory.ingest([episode("t", ["once!"])] + [episode("u", ["often!", "often", "often", "often"])] * 4)
    assert [row["action"] for row in memory.risky()] == ["often", "once"]
    assert [row["tool"] for row in memory.risky(by="tool")] == ["often", "once"]


@pytest.mark.parametrize(
    ("cheap", "dear"),
    [
        (episode("t", [step(name, reward=-1) for name in "abc"], True), episode("t", [step("x", reward=-99)], True)),
        (episode("t", "abc", True, score=-3), episode("t", "x", True, score=-100)),
        (episode("t", "abc", score=-1), episode("t", "x", score=-10)),
        (episode("t", "abc", True, score=0.6), episode("t", "x", False, score=0.9)),
        (episode("t", "abc", True), episode("t", [step("x", reward=5), step("y", reward=-99)], False)),
        (episode("t", "abc", True), episode("t", ["x!"] * 10 + ["x"], True)),
    ],
    ids=["step costs", "negative scores", "no verdicts", "a failure scores more", "bait", "many retries"],
)
def test_a_short_route_does_not_win_by_being_short(memory, cheap, dear):
    memory.ingest([cheap, dear] * 3)
    advice = memory.advise("t")
    assert (names(advice.suggest)[0], advice.reference) == ("a", ["a", "b", "c"])


def test_unknown_outcomes_do_not_count_against_a_route(memory):
    memory.ingest([episode("t", "a", won) for won in [True] + [None] * 9] + [episode("t", "bc", True)])
    best = memory.advise("t").suggest[0]
    assert (best.action, best.reason) == ("a", "led to success 1 of 1 time here")


@pytest.mark.parametrize(("stored", "listed_in"), [(["pay"], "avoid"), (["pay!", "pay"], "suggest")])
def test_what_has_just_errored_is_suggested_again_only_if_retrying_has_worked(memory, stored, listed_in):
    memory.ingest([episode("t", stored, True)])
    with memory.episode("t") as attempt:
        attempt.step("pay", error=True)
        assert names(getattr(attempt.advice(), listed_in)) == ["pay"]


@pytest.mark.parametrize("by", ["action", "tool"])
def test_harm_without_an_error_is_a_risk(memory, by):
    walk = episode("grid", [step("walk", reward=-1)] * 3)
    memory.ingest([episode("t", ["wipe"], False), episode("t", ["fix"], True)] * 9)
    memory.ingest([walk, episode("grid", [step("cliff", reward=-100)])] * 3)
    assert {row[by]: row["reason"] for row in memory.risky(by=by)} == {
        "wipe": "taken 9 times in failed episodes, 0 in successful ones",
        "cliff": "lowered the score 3 of 3 times",
    }


@pytest.mark.parametrize("action", ["click[B07XK9]", "/refund/1042", "refund 42", "pay 10-20-33", 'undo(id="A-7")'])
def test_no_id_is_lent(memory, action):
    memory.ingest([episode("old", [action], True, goal="refund a lamp")])
    lent = names(memory.advise("new", goal="refund a lamp bought 7 days ago").suggest)
    assert set(lent) <= {"click", "refund", "pay", "undo"}


def refund(order):
    actions = [f'wire(order="{order}")!', f'get_order(order="{order}")', f'refund(order="{order}")']
    return episode(f"refund-{order}", actions, True, goal=f"Refund the order {order}")


def test_a_new_task_borrows_tools_and_never_another_tasks_arguments(memory):
    memory.ingest([refund(order) for order in ("W1001", "W1002", "W1003")] + [episode("tea", ["boil"], True)])
    with memory.episode("new", "Refund the order W2000") as attempt:
        first = attempt.advice()
        assert attempt.risk('wire(order="W2000")') > attempt.risk('get_order(order="W2000")')
        attempt.step('get_order(order="W2000")', "Delivered")
        second = attempt.advice()
    assert [names(first.suggest)[0], names(second.suggest)[0], *names(first.avoid)] == ["get_order", "refund", "wire"]
    assert all(item.borrowed and "borrowed" in item.reason for item in first.suggest + first.avoid)
    assert "W100" not in first.prompt + second.prompt


def test_an_embedder_decides_which_goals_are_alike(db):
    def embed(texts):
        return [[1, 0] if "tea" in text or "cuppa" in text else [0, 1] for text in texts]

    with Memory(db, embedder=embed) as memory:
        memory.ingest([episode("a", ["boil"], True, goal="brew tea"), episode("b", ["sweep"], True, goal="a room")])
        assert names(memory.advise("new", goal="a cuppa").suggest) == ["boil"]
    with Memory(db, embedder=lambda texts: [[1]]) as memory, pytest.raises(InputError, match="one vector for each"):
        memory.advise("new", goal="a cuppa")


@settings(max_examples=25)
@given(EPISODES)
def test_lists_never_overlap_and_the_order_of_ingestion_does_not_matter(tmp_path_factory, records):
    folder = tmp_path_factory.mktemp("order")
    with Memory(folder / "one") as one, Memory(folder / "other") as other:
        one.ingest(records)
        other.ingest(records[::-1])
        found = advice_along(one, records[0])
        assert found == advice_along(other, records[0])
    for advice, risk in found:
        listed = advice.suggest + advice.avoid + advice.tried
        assert len(set(names(listed))) == len(listed)
        assert all(item.reason for item in listed)
        assert all(-1 <= item.value <= 0 for item in advice.avoid)
        assert 0 <= risk <= 1


@settings(max_examples=40)
@given(EPISODES)
def test_a_running_episode_meets_the_situations_that_its_stored_twin_did(tmp_path_factory, records):
    with Memory(tmp_path_factory.mktemp("place") / "memory") as memory:
        memory.ingest(records)
        with memory._file.reading() as connection:
            knowledge = Knowledge(history_from(*reading.history_columns(connection, "t")), Settings())
        stored = sorted(memory.stored_episodes(), key=lambda each: each.key)
    met = []
    for run in (each.trajectory for each in stored):
        place = Place(knowledge, run.observation)
        for each in run.steps:
            place.advance(each)
            met.append([place.situations[level] for level in Level])
    assert met == knowledge.learned.choices.target.T.tolist()
