"""The default method, through the public interface."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import WORKED_EXAMPLE, episode, names

from gamerdb import Memory
from gamerdb.advice import advisors
from gamerdb.advice.place import Place
from gamerdb.advice.situated import SituatedTask
from gamerdb.learning.history import history_from
from gamerdb.learning.situations import Level
from gamerdb.settings import Settings
from gamerdb.store import experience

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


def household(*moves):
    return episode("t", [step(*move) for move in moves], True, observation="A desk 1, a shelf 2 and a sink 1.")


WANDERING = household(
    ("go to desk 1", "On the desk 1 is a pen 1."),
    ("take pen 1 from desk 1", "You take the pen 1."),
    ("go to shelf 2", "On the shelf 2 is a mug 1."),
    ("put pen 1 on shelf 2", "You put the pen 1 on the shelf 2."),
    ("take mug 1 from shelf 2", "You take the mug 1.", 0.5),
    ("inventory", "You carry a mug 1."),
    ("go to desk 1", "On the desk 1 is nothing."),
    ("go to sink 1", "The sink 1 is shut."),
    ("examine sink 1", "The sink 1 is shut."),
    ("open sink 1", "The sink 1 is open."),
    ("put mug 1 on sink 1", "You put the mug 1 on the sink 1.", 0.5),
)
DIRECT = ["go to shelf 2", "take mug 1 from shelf 2", "go to sink 1", "open sink 1", "put mug 1 on sink 1"]


def test_the_reference_keeps_the_steps_that_gained_and_those_that_they_need(memory):
    memory.ingest([WANDERING])
    advice = memory.advise("t")
    assert (advice.reference, names(advice.suggest)[0], advice.proven) == (DIRECT, DIRECT[0], None)


def test_a_thing_that_was_taken_and_kept_is_needed(memory):
    memory.ingest(
        [household(("take key 1", "Taken."), ("open door 1", "Open.", 0.5), ("hum", ""), ("leave by door 1", "", 0.5))]
    )
    assert memory.advise("t").reference == ["take key 1", "open door 1", "leave by door 1"]


def test_each_needed_step_is_taken_where_it_was_taken(memory):
    memory.ingest(
        [
            household(
                ("go to sink 1", "The sink 1 is shut."),
                ("open sink 1", "The sink 1 is open."),
                ("go to desk 1", "On the desk 1 is nothing."),
                ("go to shelf 2", "On the shelf 2 is a mug 1.", 0.5),
                ("take mug 1 from shelf 2", "You take the mug 1."),
                ("go to desk 1", "On the desk 1 is nothing."),
                ("go to sink 1", "In the sink 1 is nothing."),
                ("put mug 1 on sink 1", "You put the mug 1 on the sink 1.", 0.5),
            )
        ]
    )
    assert memory.advise("t").reference == ["go to sink 1", "open sink 1", *DIRECT[:3], DIRECT[-1]]


@pytest.mark.parametrize(
    ("walked", "way"),
    [("hall attic hall cellar vault", "hall cellar vault"), ("north north east", "north north east")],
)
def test_the_way_to_a_place_that_the_start_does_not_show_loses_only_its_loops(memory, walked, way):
    rooms = walked.split() if "hall" in walked else ["hall", "attic", "vault"]
    moves = [step(f"go {to}", f"You are in the {room}.") for to, room in zip(walked.split(), rooms, strict=True)]
    ending = [step("hum", ""), step("take gold", "Taken.", 0.5), step("spend gold", "Spent.", 0.5)]
    memory.ingest([episode("t", moves + ending, True, observation="A door leads north to the hall.")])
    assert memory.advise("t").reference == [*(f"go {place}" for place in way.split()), "take gold", "spend gold"]


def test_a_shortcut_that_errors_is_given_up(memory):
    memory.ingest([WANDERING])
    memory.ingest([episode("t", [f"{DIRECT[0]}!"], False, truncated=True, observation=WANDERING["observation"])] * 3)
    assert memory.advise("t").reference[0] == "go to desk 1"


def test_an_episode_that_strays_is_led_back(memory):
    memory.ingest([WANDERING])
    seen = {each["action"]: each for each in WANDERING["steps"]}
    with memory.episode("t", observation=WANDERING["observation"], same_problem=True) as attempt:
        attempt.step(**seen["go to shelf 2"])
        attempt.step("go to bed 1", "On the bed 1 is nothing.")
        assert names(attempt.advice().suggest) == ["go to shelf 2"]
        for action in DIRECT[:2]:
            attempt.step(**seen[action])
        attempt.step("sing", "A tune.")
        assert names(attempt.advice().suggest) == ["go to sink 1"]


def test_a_key_in_the_pocket_makes_the_same_hall_another_situation(memory):
    rooms = ["go hall", "go shed", "take key", "go hall", "go door", "unlock"]
    memory.ingest([episode("t", [step(action, f"After {action}") for action in rooms], True)])
    assert memory.advise("t").reference == rooms


@pytest.mark.parametrize("noise", ["", " [{}]"], ids=["plain", "with ids"])
def test_two_ways_to_one_state_join(memory, noise):
    chance = random.Random(0)

    def walk(moves, success=False):
        place, steps = 0, []
        for move in moves:
            place += {"hop": 1, "jump": 2, "back": -1}[move]
            steps.append(step(move, f"at {place}" + noise.format(chance.random())))
        return episode("t", steps, success, truncated=not success, observation="at 0")

    memory.ingest([walk(["jump", "back", "jump", "hop", "back", "hop", "hop"], True), walk(["hop", "hop", "jump"])])
    assert len(memory.advise("t").reference) == 3


def test_harm_is_felt_a_step_ahead_where_there_is_no_way_round(memory):
    cliff = [step("walk", "edge", -1), step("jump", "fell", -100)]
    memory.ingest([episode("t", cliff)] * 2 + [episode("t", [step("stay", "home", -1)] * 3)] * 2)
    assert [(item.action, item.value) for item in memory.advise("t").avoid] == [("walk", -0.8)]


def test_looking_is_never_blamed_for_a_lost_episode(memory):
    memory.ingest([episode("t", ["get_order", "wipe"], False)] * 2 + [episode("t", ["fix"], True)])
    assert names(memory.advise("t", ["get_order"]).avoid) == ["wipe"]
    with memory.episode("t") as attempt:
        assert attempt.risk("get_order") < attempt.risk("wipe")


def test_a_new_command_is_not_ruled_out_by_its_programs_record(memory):
    for task, form in (("shell", "ln -s {}"), ("calls", 'link(name="{}")')):
        steps = [{"action": form.format(name), "observation": f"{name} is wrong", "error": True} for name in "abcdef"]
        memory.ingest([episode(task, steps, False, scope=task)])
    with memory.episode("shell", scope="shell") as shell, memory.episode("calls", scope="calls") as calls:
        assert shell.risk("ln -s z") < 0.6 < 0.9 < calls.risk('link(name="z")')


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


@settings(max_examples=25)
@given(EPISODES)
def test_lists_never_overlap_and_the_order_of_ingestion_does_not_matter(tmp_path_factory, records):
    folder = tmp_path_factory.mktemp("order")
    records = [record | {"time": 2e9 + number} for number, record in enumerate(records)]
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
            task = SituatedTask(history_from(*experience.columns(connection, "default", "t")), Settings())
        stored = sorted(memory.stored_episodes(), key=lambda each: (each.ran_at, each.key))
    met = []
    for run in (each.trajectory for each in stored):
        place = Place(task.model, task.graph.values, run.observation)
        for each in run.steps:
            place.advance(each)
            met.append([place.situations[level] for level in Level])
    assert met == task.model.choices.target.T[task.model.paths.is_real].tolist()


def test_a_large_task_is_learned_again_only_when_it_has_grown_or_lost_episodes(memory, monkeypatch):
    monkeypatch.setattr(advisors, "LARGE_TASK", 50)
    memory.ingest([episode("t", ["a", "b", "c"], True, id=str(number)) for number in range(20)])

    def route_after_a_live_success(*actions):
        memory.advise("t")
        with memory.episode("t", id=actions[0]) as attempt:
            for action in actions:
                attempt.step(action)
            attempt.finish(True)
        return memory.advise("t").reference

    assert route_after_a_live_success("x", "y") == ["a", "b", "c"]
    assert route_after_a_live_success("v", "w", "u") == ["x", "y"]
    with Memory(memory.path) as other:
        other.forget(episode="x")
    assert memory.advise("t").reference == ["a", "b", "c"]


def test_the_prompt_rules_out_what_was_tried_in_vain_twice_and_says_so_once(memory):
    memory.ingest([episode("t", [action], False, truncated=True) for action in "aab"])
    line = 'Do NOT choose "a" (tried 2 times here, with no new gain).'
    with memory.episode("t") as attempt:
        advice = attempt.advice()
        assert (names(advice.tried), advice.prompt.splitlines()[1:]) == (["a", "b"], [line])
        assert line in attempt.news() and attempt.news() == ""
        attempt.discard()
    memory.ingest([episode("echo", [step("c", f"Done.\n{advice.prompt}")])])
    assert memory.episodes("echo")[0].steps[0].observation.strip() == "Done."
