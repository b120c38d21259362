from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import WORKED_EXAMPLE, episode, names

from gamerdb import Memory

VALUES = "MATCH (a:Action) RETURN a.task AS task, a.name AS name, a.q_pos AS q_pos, a.q_neg AS q_neg"


def node_values(memory):
    return {(row["task"], row["name"]): (row["q_pos"], row["q_neg"]) for row in memory.cypher(VALUES)}


def plain_loop(episodes, alpha=0.05, gamma=0.95, epsilon=1e-6, sweeps=100):
    """One update for each recorded step, with nothing vectorised and no closed form."""
    gains, successors = defaultdict(list), defaultdict(set)
    for record in episodes:
        nodes = [(record["task"], step["action"]) for step in record["steps"]]
        rewards = [step.get("reward", 0) for step in record["steps"]]
        if record["success"] and nodes and sum(rewards) < 1:
            rewards[-1] += 1 - sum(rewards)
        for node, reward in zip(nodes, rewards, strict=True):
            gains[node].append(reward)
        for index in range(1, len(nodes)):
            successors[nodes[index - 1]].add(nodes[index])
    q_pos, q_neg = dict.fromkeys(gains, 0.0), dict.fromkeys(gains, 0.0)
    for _ in range(sweeps):
        old_pos, old_neg = dict(q_pos), dict(q_neg)
        for node, seen in gains.items():
            r_pos, r_neg = sum(seen) / len(seen), -sum(gain < epsilon for gain in seen) / len(seen)
            best = max((old_pos[other] for other in successors[node]), default=0)
            worst = min((old_neg[other] for other in successors[node]), default=0)
            for _ in seen:
                q_pos[node] += alpha * (r_pos + gamma * best - q_pos[node])
                q_neg[node] += alpha * (r_neg + gamma * worst - q_neg[node])
    return {node: (q_pos[node], q_neg[node]) for node in gains}


@pytest.fixture
def example(db):
    with Memory(db, "paper") as memory:
        memory.ingest(WORKED_EXAMPLE)
        yield memory


def test_worked_example(example):
    expected = {"a": (0.887555, -9.562160), "b": (0.938490, -9.390385), "c": (0.994079, 0), "d": (0, -0.999965)}
    assert node_values(example) == {("t", name): pytest.approx(pair, abs=5e-7) for name, pair in expected.items()}


def test_advice_ranks_the_successors(example):
    assert names(example.advise("t").suggest) == ["a"]
    advice = example.advise("t", ["a"])
    assert names(advice.suggest) == names(advice.avoid) == ["b", "d"]
    assert advice.reference == ["a", "b", "c"]
    assert names(example.advise("t", ["a", "b"], k=1).suggest) == ["c"]
    assert names(example.advise("t", ["a", "b"], k=1).avoid) == ["a"]
    assert example.advise("t", ["never seen"]).suggest == []


def test_risk_is_scaled_q_neg(example):
    with example.episode("t") as attempt:
        assert attempt.risk("a") == pytest.approx(9.562160 * 0.05, abs=1e-6)
        assert attempt.risk("never seen") == 0


def test_ties_go_by_name(db):
    with Memory(db, "paper") as memory:
        memory.ingest([episode("t", [name], False) for name in "dbca"])
        advice = memory.advise("t")
    assert names(advice.suggest) == names(advice.avoid) == ["a", "b", "c"]


def test_edges_count_transitions_within_episodes(example):
    rows = example.cypher("MATCH (a:Action)-[n:NEXT]->(b:Action) RETURN a.name + b.name AS edge, n.count AS count")
    assert {row["edge"]: row["count"] for row in rows} == {"ab": 2, "bc": 1, "ad": 2, "ba": 1}


steps = st.fixed_dictionaries({"action": st.sampled_from("abcde"), "reward": st.sampled_from([0, 0, 0.25, -0.5, 1e-7])})
records = st.builds(episode, st.sampled_from("xyz"), st.lists(steps, max_size=8), st.sampled_from([True, False, None]))
tunings = st.sampled_from([{}, {"alpha": 0.3, "gamma": 0.5, "epsilon": 0.3, "sweeps": 7}])


@settings(max_examples=25)
@given(st.lists(records, min_size=1, max_size=12), tunings, st.data())
def test_values_equal_a_plain_loop_in_any_order(tmp_path_factory, episodes, tuning, data):
    shuffled = data.draw(st.permutations([record | {"id": str(number)} for number, record in enumerate(episodes)]))
    cut = data.draw(st.integers(0, len(shuffled)))
    with Memory(tmp_path_factory.mktemp("loop") / "m.gamerdb", "paper", **tuning) as memory:
        memory.ingest(shuffled[:cut])
        memory.ingest(shuffled[cut:])
        expected = plain_loop(episodes, **tuning)
        assert node_values(memory) == {node: pytest.approx(pair, abs=1e-9) for node, pair in expected.items()}
        for item in memory.advise(episodes[0]["task"]).suggest:
            assert item.value == pytest.approx(expected[episodes[0]["task"], item.action][0], abs=1e-9)
