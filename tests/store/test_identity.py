"""One run, one episode: the cases. `test_identity_properties.py` has the laws."""

import shutil
import uuid

import pytest
from support import episode, write_log
from trust.harness import files_holding

from gamerdb import Memory, Step, Trajectory
from gamerdb.store import rewriting


def summary(memory):
    runs = [("".join(step.action for step in run.steps), run.success, run.score) for run in memory.episodes()]
    return sorted(runs, key=str)


@pytest.mark.parametrize("ending", [".jsonl", "\n.csv", ".csv"], ids=repr)
def test_runs_that_differ_only_in_their_scores_both_stay(memory, other, tmp_path, ending):
    logs = [tmp_path / f"{score}{ending.strip()}" for score in (0, 1)]
    for score, log in enumerate(logs):
        write_log(log, [episode("t", "ab", id="1", score=score)])
        if "csv" in ending:
            log.write_text(f"run,task,action,score\n1,t,a,{score}\n1,t,b,{score}{ending[:-4]}")
    for options in ({"success_threshold": 1}, {}, {"success_threshold": 1}):
        memory.ingest(logs, **options)
        assert summary(memory) == [("ab", False, 0), ("ab", True, 1)]
    memory.ingest(logs, outcomes={"1": 0.5})
    other.ingest([memory.export(tmp_path / "out.jsonl").path, *logs])
    assert summary(other) == summary(memory) == [("ab", False, 0.5)] * 2


@pytest.mark.parametrize("way", ["ingest", "record", "episode"])
def test_a_session_that_goes_on_after_its_outcome_is_one_episode(memory, way):
    def store(actions):
        run = Trajectory("t", tuple(Step(action, error=action == "a") for action in actions), "session")
        if way != "episode":
            return getattr(memory, way)(run)
        with memory.episode("t", id="session") as attempt:
            for step in run.steps:
                attempt.step(step.action, error=step.error)
        return None

    store("ab")
    memory.set_outcome("session", True, score=0.5)
    store("abc")
    assert summary(memory) == [("abc", True, 0.5)]
    assert memory.stats()["errors"] == 1


TABLES = {
    "observation": "run,task,success,action,observation\n1,t,false,a,one\n1,t,true,b,two\n2,t,false,a,end\n",
    "success": "run,task,action,success\n1,t,a,0\n1,t,b,0\n1,t,c,1\n2,t,a,1\n2,t,b,1\n",
    "score": "run,task,action,score\n1,t,a,0.25\n1,t,b,0.25\n1,t,c,10.5\n",
    "reward": "run,task,success,action,reward\n1,t,false,a,0.25\n1,t,false,b,12\n",
    "action": "task,success,action\nt,false,go 12\nt,true,take\n",
}


@pytest.mark.parametrize("last_column", TABLES)
def test_a_table_that_is_read_while_it_is_written_ends_as_the_whole_one(memory, other, tmp_path, last_column):
    text, log = TABLES[last_column], tmp_path / "log.csv"
    for end in range(text.index("\n") + 2, len(text) + 1):
        row = text[:end].rpartition("\n")[2]
        has_all_cells = row.count(",") == text.partition("\n")[0].count(",")
        if not row or (has_all_cells and not (last_column == "action" and row.endswith(","))):
            log.write_text(text[:end])
            memory.ingest(log)
    other.ingest(log)
    assert memory.episodes() == other.episodes()


@pytest.mark.parametrize("name", ["run", str(uuid.UUID(int=7))])
@pytest.mark.parametrize("outcomes", [[True, True], [None, None], [None, False]], ids=str)
def test_live_episodes_with_one_id_and_the_same_steps_are_separate(memory, other, tmp_path, outcomes, name):
    for success in outcomes:
        with memory.episode("t", id=name) as attempt:
            attempt.step("a")
            attempt.finish(success)
    other.ingest(memory.export(tmp_path / "out.jsonl").path)
    other.merge(memory.path)
    assert [run.success for run in memory.episodes()] == [run.success for run in other.episodes()] == outcomes


def test_a_file_that_is_written_anew_has_not_grown(memory, tmp_path):
    for runs in (["a", "b"], ["ab", "bc"]):
        memory.ingest(write_log(tmp_path / "log.jsonl", [episode("t", actions) for actions in runs]))
    assert memory.stats()["episodes"] == 4


def test_runs_at_different_times_are_different(memory):
    for day in (1, 2, 1):
        memory.ingest([episode("t", "a", time=f"2024-01-0{day}"), episode("t", "a", id="1", time=f"2024-01-0{day}")])
    assert memory.stats()["episodes"] == 4


@pytest.mark.parametrize("place", ["task", "id", "action", "observation"])
@pytest.mark.parametrize("again", ["same file", "moved", "python", "unnamed"])
def test_a_new_pattern_replaces_the_unredacted_copy(memory, tmp_path, place, again):
    if (again, place) == ("unnamed", "id"):
        place = "goal"

    def run(secret):
        texts = {"task": "t", "id": "run", "goal": "g", "action": "a", "observation": "o"}
        texts[place] += f" ACME-{secret} " + "long enough to be stored as it is " * 3000
        step = {"action": texts.pop("action"), "observation": texts.pop("observation")}
        return episode(texts.pop("task"), [step], True, **texts | ({"id": None} if again == "unnamed" else {}))

    runs = [run(111), run(222), episode("t", "b")]
    (logs := tmp_path / "logs").mkdir()
    log = runs if again == "python" else write_log(logs / "log.jsonl", runs)
    memory.ingest(log)
    assert "ACME-111" in str(memory.episodes())
    assert place == "id" or memory.path.name in files_holding(tmp_path, "ACME-111")  # Ids are compressed.
    memory.configure(redact=["ACME-[0-9]+"])
    report = memory.ingest(shutil.move(log, logs / "moved.jsonl") if again in ("moved", "unnamed") else log)
    assert (report.added, report.updated, memory.stats()["episodes"]) == (0, 2, 3)
    shutil.rmtree(logs)
    assert files_holding(tmp_path, "ACME-111", "ACME-222") == []


@pytest.mark.parametrize("name", ["run", None])
def test_a_log_that_comes_again_without_the_pattern_stays_redacted(memory, tmp_path, name):
    log = write_log(tmp_path / "log.jsonl", [episode("for ACME-1", ["use ACME-1"], id=name)])
    with Memory(memory.path, redact=["ACME-[0-9]+"]) as careful:
        careful.ingest(log)
    assert memory.ingest(log).already_there == 1
    assert summary(memory) == [("use [redacted]", None, None)]


def test_a_rewrite_that_was_cut_short_is_made_up_for(memory, tmp_path, monkeypatch):
    log = [episode("t", ["ACME-1 " + "x" * 100_000], id="run")]
    memory.ingest(log)
    memory.configure(redact=["ACME-[0-9]+"])
    with monkeypatch.context() as killed:
        killed.setattr(rewriting, "purge", lambda file: None)
        memory.ingest(log)
    assert files_holding(tmp_path, "ACME-1")
    assert memory.ingest(log).already_there == 1
    assert files_holding(tmp_path, "ACME-1") == []


def test_many_runs_with_one_id_each_find_their_own(memory):
    def log(length):
        return [episode("t", [{"action": "a", "observation": str(n)}, *"bc"[:length]], id="run") for n in range(150)]

    assert [memory.ingest(log(length)).added for length in (0, 2, 1)] == [150, 0, 0]
    assert memory.stats()["steps"] == 450


@pytest.mark.parametrize(
    ("header", "expected"), [("task", [False, True]), ("id", [True, False]), ("Task ID", [False, True])]
)
def test_a_column_of_verdicts_names_tasks_or_ids_and_not_both(memory, tmp_path, header, expected):
    (outcomes := tmp_path / "outcomes.csv").write_text(f"{header},success\n1,false\n2,true\n3,true\n")
    memory.ingest([episode("1", "a", id="2"), episode("2", "a", id="1")], outcomes=outcomes)
    assert [run.success for run in memory.episodes()] == expected
    memory.ingest([episode("3", "a", id="x") if header == "id" else episode("x", "a", id="3")], outcomes=outcomes)
    assert memory.episodes()[-1].success is None


def test_a_verdict_changes_only_what_it_gives(memory, tmp_path):
    (outcomes := tmp_path / "outcomes.csv").write_text("id,success,score\na,,\nb,,0.5\nc,false,\n")
    memory.ingest([episode("t", name, True, id=name, score=0.9) for name in "abcde"], outcomes=outcomes)
    memory.set_outcome("d", False)
    memory.set_outcome("e", None)
    expected = [("a", True, 0.9), ("b", True, 0.5), ("c", False, 0.9), ("d", False, 0.9), ("e", None, None)]
    assert summary(memory) == expected
    memory.ingest([episode("t", name, True, id=name, score=0.9) for name in "abcde"], outcomes={"b": True})
    assert summary(memory) == expected


@pytest.mark.parametrize("name", ["run", None])
def test_a_newer_verdict_on_a_copy_without_observations_wins(memory, other, tmp_path, name):
    memory.ingest([episode("t", [{"action": "a", "observation": "seen", "error": True}], True, id=name)])
    name = memory.episodes()[0].id
    memory.set_outcome(name, True)
    other.merge(memory.export(tmp_path / "bare.gamerdb", observations=False).path)
    other.set_outcome(name, False)
    before = shutil.copy(memory.path, tmp_path / "before.gamerdb")
    memory.merge(other.path)
    other.merge(before)
    assert memory.episodes() == other.episodes()
    assert [(run.success, run.steps[0].observation) for run in memory.episodes()] == [(False, "seen")]
