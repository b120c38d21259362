import numpy as np
import pytest

from gamerdb import Advice, Memory

gymnasium = pytest.importorskip("gymnasium")

from gamerdb.integrations.gymnasium import RecordAndAdvise  # noqa: E402

LEFT, DOWN, RIGHT = 0, 1, 2


def lake(**options):
    return gymnasium.make("FrozenLake-v1", desc=["SH", "GF"], is_slippery=False, max_episode_steps=2, **options)


def play(env, *moves):
    env.reset()
    for move in moves:
        env.step(np.int64(move))
    return env.episode_id


def test_every_way_to_end_is_told_apart(db):
    with RecordAndAdvise(lake(), db) as env:
        ids = [play(env, *moves) for moves in ([DOWN], [RIGHT], [LEFT, LEFT], [LEFT], [], [LEFT])]
    with Memory(db) as memory:
        stored = {run.id: (run.success, run.truncated, run.score) for run in memory.episodes("FrozenLake-v1")}
    assert [stored.get(episode_id) for episode_id in ids] == [
        (True, False, 1),
        (False, False, None),
        (False, True, None),
        (None, True, None),
        None,
        (None, True, None),
    ]


def test_advice_names_actions_of_the_space(db):
    with RecordAndAdvise(lake(), db, task=lambda observation, info: f"from {observation}") as env:
        play(env, DOWN)
        assert int(env.reset()[1]["advice"].suggest[0].action) == DOWN
    with Memory(db) as memory:
        assert [row["task"] for row in memory.tasks()] == ["from 0"]


def test_frames_are_stored_as_digests(db):
    space = gymnasium.spaces.Box(0, 255, (84, 84, 3), np.uint8)
    frames = gymnasium.wrappers.TransformObservation(lake(), lambda cell: np.full(space.shape, cell, np.uint8), space)
    with Memory(db) as memory, RecordAndAdvise(frames, memory, success=lambda total, info: None) as env:
        play(env, LEFT, DOWN)
        (run,) = memory.episodes()
    assert run.success is None
    assert run.observation == run.steps[0].observation != run.steps[1].observation
    assert len(run.observation) < 40


def test_vector_environments_and_specs(db):
    envs = gymnasium.vector.SyncVectorEnv([lambda: gymnasium.make(RecordAndAdvise(lake(), db).spec)] * 2)
    envs.reset()
    *_, info = envs.step([DOWN, RIGHT])
    envs.close()
    assert all(isinstance(advice, Advice) for advice in info["advice"])
    with Memory(db) as memory:
        assert sorted(run.success for run in memory.episodes()) == [False, True]


def test_a_broken_memory_is_logged_and_the_game_goes_on(db, caplog):
    db.write_text("not a memory")
    with RecordAndAdvise(lake(), db) as env:
        assert env.reset()[1]["advice"] == Advice()
        assert env.step(DOWN)[1] == 1
    assert "not a gamerdb memory" in caplog.text


def played(db, name, policy, episodes=1, **options):
    with RecordAndAdvise(gymnasium.make(name), db, **options) as env:
        for seed in range(episodes):
            (observation, _), is_over = env.reset(seed=seed), False
            while not is_over:
                observation, _, terminated, truncated, _ = env.step(policy(observation))
                is_over = terminated or truncated
    with Memory(db) as memory:
        return memory.episodes()


def swing(observation):
    """It is slow, because it coasts near each turn."""
    return 1 if 0 < abs(observation[1]) < 0.004 else 2 if observation[1] >= 0 else 0


def test_the_best_taxi_ride_succeeds_however_far_it_has_to_go(db):
    name = max(name for name in gymnasium.registry if name.startswith("Taxi-"))
    moves, values = gymnasium.make(name).unwrapped.P, [0.0] * 500

    def worth(state, action):
        ((_, after, reward, ends),) = moves[state][action]
        return reward + (0 if ends else values[after])

    for _ in range(25):
        values = [max(worth(state, action) for action in range(6)) for state in moves]
    rides = played(db, name, lambda state: max(range(6), key=lambda action: worth(state, action)), episodes=6)
    assert min(ride.score for ride in rides) < gymnasium.spec(name).reward_threshold
    assert [ride.success for ride in rides] == [True] * 6


@pytest.mark.parametrize("judge", [None, lambda total, info: False])
def test_the_step_that_reaches_the_hilltop_is_no_error(db, judge):
    (run,) = played(db, "MountainCar-v0", swing, success=judge)
    assert run.score < gymnasium.spec("MountainCar-v0").reward_threshold
    assert (run.success, run.truncated, run.steps[-1].error) == (judge is None, False, False)


@pytest.mark.parametrize("name", ["CartPole-v1", "MountainCar-v0"])
def test_a_pole_that_falls_and_a_car_that_never_arrives_fail(db, name):
    (run,) = played(db, name, lambda observation: 0, scope="games")
    assert (run.success, run.scope) == (False, "games")
