import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import episode

from gamerdb import Memory
from gamerdb.backtest.scoring import auc


def scores(db, episodes=()):
    with Memory(db) as memory:
        memory.ingest(episodes)
        result = memory.backtest()
    return result, {(score.lacks, score.method): score for score in result.scores}


@given(st.lists(st.tuples(st.sampled_from([0, 0.2, 0.5, 1]), st.booleans()), min_size=1))
def test_auc_is_the_share_of_pairs_in_the_right_order(pairs):
    order = [(high > low) + (high == low) / 2 for high, bad in pairs if bad for low, good in pairs if not good]
    assert auc(*zip(*pairs, strict=True)) == (pytest.approx(sum(order) / len(order)) if order else None)


def test_a_memory_of_repeated_mistakes_would_have_helped(db):
    result, found = scores(db, [episode(task, ["force!", "ask", "open"], True, goal="get in") for task in "tuv" * 4])
    own = found["episode", "situated"]
    assert (own.error_auc, own.false_warnings, own.true_warnings, own.top3_hits) == (1, 0, 1, 1)
    assert found["task", "situated"].top3_hits == 1
    assert result.verdict.startswith("This memory would have helped:")


def test_no_held_out_step_leaks(db):
    """Each episode has actions of its own, so any hit or warning could only come from itself."""
    result, found = scores(db, [episode(f"t{n % 4}", [f"a{n}", f"b{n}!", f"c{n}"], True) for n in range(16)])
    assert len(found) == 8
    assert {(score.top3_hits, score.errors_warned) for score in found.values()} == {(0, 0)}
    assert "helped little" in result.verdict


def test_a_lacking_task_lends_nothing_to_itself(db):
    _, found = scores(db, [episode("only", ["force!", "ask", "open"], True)] * 12)
    assert found["task", "situated"].top3_hits == 0 < found["episode", "situated"].top3_hits


def test_too_little_to_replay_is_said(cli, db):
    scores(db, [episode("t", "ab", True)])
    assert "too early" in cli("backtest").stdout
    assert cli("backtest", "--json")["episodes"] == 1


@pytest.mark.parametrize(
    ("log", "least_auc", "most_false", "least_true"),
    [("tau-bench/gpt-4o-airline.json", 0.95, 0.02, 0.03), ("intercode", 0.85, 0.05, 0.25)],
)
def test_real_logs(db, shared, log, least_auc, most_false, least_true):
    _, found = scores(db, shared / "logs" / log)
    own = found["episode", "situated"]
    assert own.error_auc >= least_auc
    assert own.false_warnings <= most_false
    assert own.true_warnings >= max(least_true, 3 * own.false_warnings)
    assert own.top3_hits >= found["episode", "paper"].top3_hits
    assert found["task", "situated"].top3_hits > found["task", "baseline"].top3_hits
    new = found["task", "situated"]
    assert new.suggested < 0.05 or new.precision > 0.8, "on new tasks it is either right or quiet"
