from dataclasses import replace

import numpy as np
import pytest

from gamerdb import Memory
from gamerdb.errors import InputError, NotFoundError
from gamerdb.records import Advice, Item, Step, Trajectory
from gamerdb.scaling import Feedback, ModelError, Reply, Settings, TaskError, best_of_n
from gamerdb.scaling.environments import select_tasks
from gamerdb.scaling.guides import Guide, Reflexion, Replay
from gamerdb.scaling.methods import open_guide
from gamerdb.scaling.runner import make_attempts


class Reciter:
    """Gives these replies in order, and raises those that are errors."""

    def __init__(self, *replies):
        self.replies, self.turns = iter(replies), []

    def act(self, turn):
        self.turns.append(turn)
        if isinstance(reply := next(self.replies), Exception):
            raise reply
        return Reply(reply, 10) if isinstance(reply, str) else reply


class Fixed(Guide):
    def __init__(self, advice, risky=()):
        super().__init__()
        self._advice, self._risky = advice, risky

    def risk(self, action):
        return float(action in self._risky)


def play(game, policy, guide, **settings):
    return list(make_attempts(game.Lock(), policy, guide, Settings(**settings)))


def actions(attempt):
    return "".join(step.action for step in attempt.episode.steps)


def test_it_stops_at_success_and_records_and_counts_every_attempt(game, db):
    with Memory(db) as memory:
        result = best_of_n(game.Lock(), Reciter(*"311312"), memory, n=9, steps=3)
        stored = memory.episodes("lock-312")
    assert (result.task, result.success, result.model_calls, result.tokens) == ("lock-312", True, 6, 60)
    assert [attempt.progress for attempt in result.attempts] == [2 / 3, 1]
    assert result.seconds > 0
    assert [(episode.success, episode.truncated) for episode in stored] == [(False, True), (True, False)]
    assert [(step.reward, step.error) for step in stored[0].steps] == [(1 / 3, False), (1 / 3, False), (0, True)]


def test_it_can_keep_going(game):
    assert len(best_of_n(game.Lock(), Reciter(*"312" * 3), n=3, keep_going=True).attempts) == 3


def test_paper_warms_up_for_half_the_budget_and_a_later_run_carries_on(game, db):
    first, second = Reciter(*"3" * 4), Reciter("3")
    with Memory(db, "paper") as memory:
        best_of_n(game.Lock(), first, memory, n=4, steps=1)
    with Memory(db, "paper") as memory:
        best_of_n(game.Lock(), second, memory, n=1, steps=1)
        assert memory.stats()["episodes"] == 5
    assert [bool(turn.advice.prompt) for turn in first.turns + second.turns] == [False, False, True, True, True]
    assert len({turn.seed for turn in first.turns + second.turns}) == 5


def test_a_failed_model_call_keeps_finished_episodes_and_is_not_learned(game, db):
    with Memory(db) as memory, pytest.raises(ModelError, match="TimeoutError: slow"):
        best_of_n(game.Lock(), Reciter("1", "2", "3", TimeoutError("slow")), memory, steps=2)
    with Memory(db) as memory:
        assert [[step.action for step in episode.steps] for episode in memory.episodes()] == [["1", "2"]]


def test_an_empty_reply_costs_a_step(game, db):
    with Memory(db) as memory:
        (attempt,) = best_of_n(game.Lock(), Reciter(" \n"), memory, n=1, steps=1).attempts
    assert attempt.episode.steps[0].error


@pytest.mark.parametrize("reply", [None, Reply(None), Reply("1", None)])
def test_a_policy_that_breaks_its_protocol_is_told_so(game, reply):
    with pytest.raises(ModelError, match="The policy must"):
        best_of_n(game.Lock(), Reciter(reply))


@pytest.mark.parametrize("answer", [("seen", 0, False), Feedback("", 7), Feedback("", float("nan")), Feedback("", "1")])
def test_an_environment_that_breaks_its_protocol_is_told_so(game, answer):
    lock = game.Lock()
    lock.step = lambda action: answer
    with pytest.raises(TaskError, match="must"):
        best_of_n(lock, Reciter("1"))


def test_structured_observations_and_numpy_values_become_plain_data(game):
    lock = game.Lock()
    lock.step = lambda action: Feedback({"pins": [1]}, np.float32(0.5), success=np.True_)
    (attempt,) = best_of_n(lock, Reciter("1")).attempts
    assert attempt.success is True
    assert attempt.episode.steps == (Step("1", observation='{"pins":[1]}', reward=0.5),)


@pytest.mark.parametrize("bad", [{"n": 0}, {"n": 10**9}, {"steps": 1.5}, {"penalty": -1}, {"feedback": "x"}])
def test_bad_settings_are_refused(game, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        best_of_n(game.Lock(), Reciter(), **bad)


def test_the_barrier_draws_again_and_the_last_draw_stands(game):
    guide = Fixed(Advice(avoid=[Item("1", -1, 1, "")]), risky=["2"])
    (attempt,) = play(game, Reciter(*"123", *"111"), guide, n=1, steps=2, redraws=2)
    assert (actions(attempt), attempt.model_calls) == ("31", 6)


def test_the_barrier_penalises_what_is_warned_against_unless_it_is_also_suggested(game):
    one, two = Item("1", -1, 1, ""), Item("2", -1, 1, "")
    policy = Reciter("3")
    play(game, policy, Fixed(Advice(suggest=[two], avoid=[one, two]), risky=["4"]), n=1, steps=1, penalty=3)
    assert [policy.turns[0].penalty(action) for action in "1234"] == [3, 0, 0, 3]


@pytest.mark.parametrize(("autopilot", "expected"), [(True, ("3", 0)), (False, ("1", 1))])
def test_autopilot_takes_a_proven_step_without_the_model(game, autopilot, expected):
    (attempt,) = play(game, Reciter("1"), Fixed(Advice(proven="3")), n=1, steps=1, autopilot=autopilot)
    assert (actions(attempt), attempt.model_calls) == expected


@pytest.mark.parametrize(
    ("feedback", "errors", "outcome"),
    [("final", [False, False], (False, 1 / 3)), ("errors", [False, True], (None, None))],
)
def test_scarce_feedback_is_hidden_from_the_memory_but_not_from_the_score(game, feedback, errors, outcome):
    (attempt,) = play(game, Reciter(*"33"), Guide(), n=1, steps=2, feedback=feedback)
    assert [(step.reward, step.progress, step.error) for step in attempt.episode.steps] == [
        (None, None, error) for error in errors
    ]
    assert (attempt.episode.success, attempt.episode.score, attempt.progress) == (*outcome, 1 / 3)


def test_noisy_observations_never_repeat(game):
    attempts = play(game, Reciter(*"1" * 9), Guide(), n=3, steps=3, noisy=True)
    seen = {each.observation for attempt in attempts for each in (attempt.episode, *attempt.episode.steps)}
    assert len(seen) == 12


def test_replay_shows_the_best_episode_without_errors_cut_at_its_last_gain():
    replay = Replay()
    steps = (Step("a"), Step("oops", error=True), Step("b", reward=0.5), Step("c"))
    replay.finish(Trajectory(steps=(Step("x"),), score=0))
    assert replay.advice() == Advice()
    replay.finish(Trajectory(steps=steps, score=0.5))
    replay.finish(Trajectory(steps=(Step("x", reward=0.25),), score=0.25))
    assert replay.advice().reference == ["a", "b"]
    replay.finish(Trajectory(steps=(Step("y"), Step("z")), score=0.75))
    assert replay.advice().reference == ["y", "z"]


def test_reflexion_shows_the_latest_notes_and_counts_their_calls(game):
    policy = game.Guesser()
    attempts = play(game, policy, Reflexion(), n=5, steps=1)
    assert [turn.advice.prompt.count("I took") for turn in policy.turns] == [0, 1, 2, 3, 3]
    assert [(attempt.model_calls, attempt.tokens) for attempt in attempts] == [(1, 10)] + [(2, 15)] * 4


def test_a_note_that_fails_loses_no_episode(game):
    policy = game.Guesser()
    policy.reflect = lambda *arguments: 1 / 0
    attempts = make_attempts(game.Lock(), policy, Reflexion(), Settings(steps=1))
    assert next(attempts).steps == 1
    with pytest.raises(ModelError):
        next(attempts)


@pytest.mark.parametrize("kept", ["s", "a", "t", "sa", "st", "at"])
def test_an_ablation_keeps_the_parts_that_it_names(game, kept):
    policy = Reciter(*"33")
    with open_guide(f"paper-{kept}", 2, {}) as guide:
        play(game, policy, guide, n=2, steps=1)
    advice = policy.turns[1].advice
    assert [bool(part) for part in (advice.suggest, advice.avoid, advice.reference)] == [x in kept for x in "sat"]


def test_methods_share_their_luck(game):
    settings = Settings(n=3, steps=1)
    seeds = []
    for guide, seed in ((Guide(), 0), (Reflexion(), 0), (Guide(), 1)):
        list(make_attempts(game.Lock(), policy := game.Guesser(), guide, replace(settings, seed=seed)))
        seeds.append([turn.seed for turn in policy.turns])
    assert seeds[0] == seeds[1] != seeds[2]


NAMES = ["a/1", "a/2", "b/1", "b/2", "2", "c[1]"]


@pytest.mark.parametrize(
    ("selection", "chosen"),
    [
        (None, NAMES),
        ("even", NAMES[::2]),
        ("odd", NAMES[1::2]),
        ("even:2", ["a/1", "b/1"]),
        ("3", NAMES[::2]),
        ("99", NAMES),
        ("2", ["2"]),
        ("b/*, c[1],a/1", ["a/1", "b/1", "b/2", "c[1]"]),
    ],
)
def test_selecting_tasks(selection, chosen):
    assert select_tasks(NAMES, selection) == chosen


@pytest.mark.parametrize("selection", ["0", "odd:0", "", "a/1,z*"])
def test_selecting_nothing_is_an_error(selection):
    with pytest.raises(NotFoundError):
        select_tasks(NAMES, selection)
