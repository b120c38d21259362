"""Sessions that share a beginning."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from store.sessions import FAILS, LISTS, WORKS, claude, codex
from store.test_identity_properties import memories
from trust.harness import LONG, files_holding

from gamerdb import Step, Trajectory


def session(name, path, start=0, **fields):
    """A path through a tree of calls, of which those before `start` were compacted away."""
    steps = (Step(action, action, "ok", 0.0, id=f"toolu_01AbCdEfGhIj{path[: n + 1]}") for n, action in enumerate(path))
    return Trajectory("t", tuple(steps)[start:], name, "the goal", **fields)


def layout(memory):
    stored = memory.stored_episodes()
    return {
        each.trajectory.id: (each.inherited, "".join(step.action for step in each.trajectory.steps)) for each in stored
    }


def exported(memory, **options):
    out = memory.export(memory.path.with_name("out.jsonl"), overwrite=True, **options).path
    return {run["id"]: run["steps"] for run in map(json.loads, out.read_text().splitlines())}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_fork_counts_its_beginning_once(memory, tmp_path, agent, order):
    parent, fork = tmp_path / "parent.jsonl", tmp_path / "fork.jsonl"
    if agent == "claude":
        claude(parent, "p", [FAILS, WORKS]), claude(fork, "f", [FAILS, WORKS, LISTS], owners="ppf")
    else:
        codex(parent, "p", [FAILS, WORKS]), codex(fork, "fp", [FAILS, WORKS, LISTS])
    assert sum(memory.ingest(log).steps for log in [parent, fork][::order]) == 3
    assert memory.ingest([parent, fork]).already_there == 2
    assert (memory.stats()["steps"], memory.stats()["errors"]) == (3, 1)
    assert memory.sql("SELECT count(*) AS n FROM steps") == [{"n": 3}]
    assert memory.sql("SELECT id, inherited FROM episodes WHERE goal <> '' ORDER BY id") == [
        {"id": "f", "inherited": 2},
        {"id": "p", "inherited": 0},
    ]


@pytest.mark.parametrize("case", ["claude-fork", "codex-fork"])
def test_the_shared_cases(memory, shared, case):
    memory.ingest(shared / "cases" / case / "logs")
    assert (memory.stats()["steps"], memory.stats()["errors"]) == (3, 1)


def test_ids_that_only_count_prove_nothing(memory, tmp_path):
    for day in (1, 2):
        memory.ingest(codex(tmp_path / f"{day}.jsonl", [f"s{day}"], [FAILS, WORKS], start=f"2024-01-0{day}T00:00:00Z"))
    memory.ingest(codex(tmp_path / "3.jsonl", ["s3"], [LISTS, WORKS], start="2024-01-01T00:00:00Z"))
    memory.ingest([session("one", "ab", scope="here"), session("two", "ab", scope="there")])
    assert memory.stats()["steps"] == 10


def test_either_may_grow_and_get_a_verdict(memory):
    memory.ingest([session("p", "ab"), session("f", "abc")])
    assert memory.ingest(session("f", "abcd")).steps == memory.ingest(session("p", "abx")).steps == 1
    memory.record(session("p", "abxy"))
    for name in "pf":
        memory.set_outcome(name, True)
    assert sorted(layout(memory).values()) == [(0, "abcd"), (2, "xy")]


def test_a_sub_agents_calls_and_a_fork_after_compaction_are_found_in_the_middle(memory):
    memory.ingest([session("agent", "abc", start=1), session("compacted", "abcdx", start=3)])
    memory.ingest(session("main", "abcde"))
    assert layout(memory) == {"main": (0, "abcde"), "agent": (2, ""), "compacted": (1, "x")}


def test_two_answers_to_one_message_are_each_their_sessions_own(memory, tmp_path):
    def answered(name, answer):
        asked = Step("respond", "respond", answer * 20_000, message="Which?", id="msg_01AbCdEfGhIjKl")
        return Trajectory("t", (asked,), name)

    memory.ingest([answered("p", "left"), answered("f", "right")])
    assert memory.stats()["steps"] == 1
    assert {name: steps[0]["observation"][:4] for name, steps in exported(memory).items()} == {"p": "left", "f": "righ"}
    memory.forget(episode="f")
    assert memory.episodes()[0].steps[0].observation[:4] == "left"
    assert files_holding(tmp_path, "rightright") == ["out.jsonl"]


def test_an_export_of_the_fork_alone_has_its_beginning(memory):
    fork = Trajectory("renamed", session("f", "abc").steps, "f")
    memory.ingest([session("p", "ab"), fork])
    assert [step["action"] for step in exported(memory, tasks="renamed")["f"]] == list("abc")


@settings(max_examples=100 if LONG else 6)
@given(st.lists(st.text("ab", min_size=1, max_size=4), min_size=2, max_size=5), st.data())
def test_a_tree_of_sessions_is_stored_as_its_calls_in_any_order(paths, data):
    runs = [session(str(number), path) for number, path in enumerate(paths)]
    states = [session(run.id, path[: data.draw(st.integers(1, 4))]) for run, path in zip(runs, paths, strict=True)]
    with memories(4) as (at_once, singly, merged, without):
        at_once.ingest(runs)
        for run in data.draw(st.permutations(runs + states)):
            singly.record(run)
        merged.merge(singly.path)
        assert layout(at_once) == layout(singly) == layout(merged)
        assert singly.stats()["steps"] == len({step.id for run in runs for step in run.steps})
        assert [len(steps) for _, steps in sorted(exported(singly).items())] == list(map(len, paths))
        singly.forget(episode="0")
        without.ingest(runs[1:])
        assert layout(singly) == layout(without)
        assert singly.check() == at_once.check() == []
