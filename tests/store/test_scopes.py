"""Scope, time, tags and notes."""

import json
import pickle
import subprocess
from datetime import UTC, datetime, timedelta

import click
import pytest
from store.sessions import FAILS, WORKS, claude
from support import episode, write_log
from trust.harness import files_holding

from gamerdb import GamerError, Memory
from gamerdb.commands import main
from gamerdb.records import Note
from gamerdb.store import reading
from gamerdb.store.notes import read_notes, write_notes

MAY = datetime(2024, 5, 6, 7, 8, 9)
SECONDS = MAY.replace(tzinfo=UTC).timestamp()


def column(memory, name):
    return [row["value"] for row in memory.sql(f"SELECT {name} AS value FROM episodes ORDER BY ran_at")]


def test_a_scope_is_the_given_one_or_the_logs_or_its_project_or_the_default(memory, cli, tmp_path):
    runs = [episode("t", "a", scope="s", project="/p"), episode("t", "a", project="/p"), episode("t", "a")]
    memory.ingest(runs)
    cli("ingest", write_log(tmp_path / "log.jsonl", runs[:1]), "--scope", "shop")
    assert column(memory, "scope") == ["s", "/p", "default", "shop"]
    assert [row["scope"] for row in cli("tasks", "--json")] == ["/p", "default", "s", "shop"]
    assert [row["scope"] for row in cli("tasks", "--scope", "s", "--json")] == ["s"]
    assert [cli("stats", *more, "--json")["steps"] for more in ([], ["--scope", "s"])] == [4, 1]
    assert "shop" in cli("stats").stdout
    counts = "SELECT count(*) AS n FROM episodes UNION ALL SELECT count(*) FROM steps"
    assert [cli("sql", counts, "--scope", name, "--json") for name in ("s", "s' OR '1")] == [
        [{"n": 1}] * 2,
        [{"n": 0}] * 2,
    ]


def test_every_command_that_opens_a_memory_takes_a_scope():
    root = click.Context(main)
    options = {
        name: {each.name: each for each in main.get_command(root, name).params} for name in main.list_commands(root)
    }
    assert {given["scope"].envvar for given in options.values() if "db" in given} == {"GAMERDB_SCOPE"}


def test_worktrees_and_subfolders_are_one_scope_even_after_they_are_deleted(memory, cli, tmp_path, monkeypatch):
    (repository := tmp_path.resolve() / "atlas").mkdir()
    (repository / "src").mkdir()
    git = ["git", "-C", repository, "-c", "user.name=x", "-c", "user.email=x@example.com"]
    for words in ("init -q", "commit -q --allow-empty -m start", "worktree add -q ../tree"):
        subprocess.run([*git, *words.split()], check=True)
    for name, folder in {"one": repository / "src", "two": repository.with_name("tree")}.items():
        claude(tmp_path / "logs" / f"{name}.jsonl", name, [FAILS], cwd=str(folder))
    memory.ingest(tmp_path / "logs")
    memory.episode("t", project=repository / "src").finish()
    subprocess.run([*git, "worktree", "remove", "../tree"], check=True)
    assert memory.ingest(tmp_path / "logs").added == 0
    assert column(memory, "scope") == [str(repository)] * 3
    monkeypatch.chdir(repository / "src")
    assert cli("stats", "--scope", ".", "--json")["episodes"] == 3
    assert Memory(memory.path, scope="src").scope == "src"


def test_a_folder_that_is_a_scope_stays_one_inside_a_later_repository(memory, tmp_path):
    (part := tmp_path.resolve() / "atlas" / "part").mkdir(parents=True)
    memory.ingest([episode("t", "a", project=str(folder)) for folder in (part, part.parent)])
    (part.parent / ".git").mkdir()
    memory.forget(scope=part)
    assert column(memory, "scope") == [str(part.parent)]


def test_the_hook_stores_a_session_in_its_project_and_its_log_adds_nothing(memory, cli, tmp_path):
    log = claude(tmp_path / "s.jsonl", "s", [FAILS, WORKS])
    for name in ("Stop", "SessionEnd"):
        cli("hook", input=json.dumps({"hook_event_name": name, "session_id": "s", "transcript_path": str(log)}))
    assert memory.ingest(log).added == 0
    assert memory.sql("SELECT scope, ran_at FROM episodes") == [{"scope": "/home/x/atlas", "ran_at": MAY}]
    assert "--scope shop" in cli("hook", "--settings", "--scope", "shop").stdout


def test_the_hook_asks_for_advice_in_the_events_project_before_there_is_a_transcript(memory, cli, monkeypatch):
    starts = []
    advisors = type(memory._advisors.get())
    get = advisors.get
    monkeypatch.setattr(
        advisors, "get", lambda self, start, *more, **named: starts.append(start) or get(self, start, *more, **named)
    )
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "transcript_path": "none", "prompt": "Go."}
    cli("hook", input=json.dumps(event | {"cwd": "/home/x/atlas"}))
    assert {(start.scope, start.project) for start in starts} == {("/home/x/atlas", "/home/x/atlas")}


def test_a_task_finds_its_scope_unless_several_have_it(memory, cli):
    memory.ingest([episode("t", "ab", True, scope="one"), *(episode("u", "a", scope=name) for name in ("one", "two"))])
    assert [memory.scope_of(task) for task in ("t", "new")] == ["one", "default"]
    assert cli("advise", "--task", "t", "--json")["reference"] == ["a", "b"]
    for command in (["advise", "--task"], ["show"]):
        assert '--scope (scope=): "one", "two"' in cli(*command, "u", exit_code=1).stderr
    assert len(cli("show", "u", "--scope", "two", "--json")["episodes"]) == 1
    assert 'Did you mean "two"' in cli("show", "u", "--scope", "twoo", exit_code=1).stderr


def test_a_scoped_memory_changes_only_its_own(memory, cli, tmp_path, monkeypatch):
    memory.ingest([episode("t", "a", id="run", scope=name) for name in ("one", "two", "three")])
    with pickle.loads(pickle.dumps(Memory(memory.path, scope="one"))) as one:
        one.set_outcome("run", True)
        assert column(memory, "success") == [True, None, None]
        assert one.export(tmp_path / "one.jsonl").episodes == len(one.episodes()) == 1
        with pytest.raises(GamerError, match="only there"):
            one.forget(scope="two")
        assert one.forget(task="t").episodes == 1
    monkeypatch.setenv("GAMERDB_SCOPE", "two")
    assert "Say what to forget" in cli("forget", "--yes", exit_code=1).stderr
    cli("forget", "--scope", "three", "--yes")
    assert column(memory, "scope") == ["two"]


def test_a_scoped_merge_takes_one_scope_and_never_mixes_several(memory, other):
    other.ingest([episode("t", "a", scope="theirs")])
    with Memory(memory.path, scope="mine") as mine:
        mine.merge(other.path)
        other.ingest([episode("t", "b", scope="more")])
        with pytest.raises(GamerError, match="2 scopes"):
            mine.merge(other.path)
    assert column(memory, "scope") == ["mine"]


@pytest.mark.parametrize("time", ["2024-05-06T07:08:09Z", "2024-05-06 09:08:09+02:00", SECONDS, int(SECONDS) * 1000])
def test_age_goes_by_the_logs_time(memory, tmp_path, time):
    log = write_log(tmp_path / "log.jsonl", [episode("new", "a"), episode("old", "a", time=time)])
    (table := tmp_path / "log.csv").write_text(f"task,action,Timestamp\ntable,a,{time}\n")
    memory.ingest([log, table])
    assert column(memory, "ran_at")[:2] == [MAY, MAY]
    assert memory.forget(older_than=timedelta(days=30)).tasks == {"old": 1, "table": 1}


@pytest.mark.parametrize("time", [12.5, "12:03", "202405060708", "yesterday", 1e300])
def test_what_is_no_date_does_not_make_an_episode_old(memory, tmp_path, time):
    report = memory.ingest(write_log(tmp_path / "log.jsonl", [episode(task, "a", time=time) for task in "tu"]))
    assert "--map time=" in report.notes[0]
    assert memory.forget(older_than=timedelta(days=1)).episodes == 0


def test_outcomes_leave_age_and_source_alone(memory, tmp_path):
    memory.ingest(write_log(tmp_path / "first.jsonl", [episode("t", "a", id="run")]))
    (before,) = memory.stored_episodes()
    memory.ingest(write_log(tmp_path / "copy.jsonl", [episode("t", "a", id="run")]), outcomes={"run": True})
    (after,) = memory.stored_episodes()
    assert after.trajectory.success
    assert (after.key, after.source, after.ran_at) == (before.key, before.source, before.ran_at)


@pytest.mark.parametrize("suffix", ["gamerdb", "jsonl", "parquet"])
def test_labels_and_the_order_of_a_log_survive_export(memory, other, tmp_path, suffix):
    labels = {"scope": "s", "project": "/p", "time": SECONDS + 0.123456, "input_tokens": 7, "output_tokens": 0}
    memory.ingest([episode("t", [{"action": "a", "id": "c1"}], tags={"user": "ü'\"", "a b": ""}, model="m", **labels)])
    memory.ingest([episode(task, "a") for task in "zyxabc"])
    out = memory.export(tmp_path / f"out.{suffix}").path
    (other.merge if suffix == "gamerdb" else other.ingest)(out)
    assert column(other, "task") == list("tzyxabc")
    assert column(other, "stamp") == column(memory, "stamp")
    (run,) = other.episodes("t")
    assert {name: getattr(run, name) for name in labels} == labels
    assert (run.tags, run.steps[0].id) == ({"user": "ü'\"", "a b": "", "model": "m"}, "c1")


def test_a_table_gives_labels_too(memory, tmp_path):
    rows = ["run,task,action,Scope,Model,input_tokens,output_tokens", "1,t,a,s,m,5,9", "1,t,b,,,6,9", "1,t,a,z,m,,"]
    (log := tmp_path / "log.csv").write_text("\n".join([*rows, ""]))
    memory.ingest(log)
    found = [(run.scope, run.tags, run.input_tokens, run.output_tokens) for run in memory.episodes()]
    assert found == [("s", {"model": "m"}, 11, 9), ("z", {"model": "m"}, None, None)]


def test_forgetting_by_tag_removes_one_customer(memory, cli, tmp_path):
    for user in ("u1", "u2"):
        with memory.episode("t", tags={"user": user, "plan": 7}) as attempt:
            attempt.step("a", f"{user} said so" * 10_000)
            attempt.finish(True, input_tokens=30, output_tokens=4)
    assert column(memory, "[tags['user'], tags['plan'], input_tokens::VARCHAR]") == [
        ["u1", "7", "30"],
        ["u2", "7", "30"],
    ]
    assert "no episode with the tag" in cli("forget", "--tag", "user=u3", "--yes", exit_code=1).stderr
    assert "two values" in cli("forget", "--tag", "user=u1", "--tag", "user=u2", "--yes", exit_code=2).stderr
    assert cli("forget", "--tag", "user=u1", "--tag", "plan=7", "--yes", "--json")["episodes"] == 1
    assert [files_holding(tmp_path, f"{user} said so") for user in ("u1", "u2")] == [[], [memory.path.name]]


def test_later_tags_join_or_correct_and_another_logs_tell_runs_apart(memory, cli, tmp_path):
    first, second = (write_log(tmp_path / name, [episode("t", "a", id="1")]) for name in ("v7.jsonl", "v8.jsonl"))
    cli("ingest", first, "--tag", "prompt=typo")
    assert memory.ingest(first, tags={"prompt": "v7", "team": "a"}).updated == 1
    memory.ingest(second, tags={"prompt": "v8"})
    assert memory.ingest([first, second]).already_there == 2
    assert column(memory, "tags") == [{"prompt": "v7", "team": "a"}, {"prompt": "v8"}]


def test_tags_are_redacted_and_scopes_stay_apart(memory):
    memory.configure(redact=["ACME-[0-9]+"])
    memory.ingest(
        [episode("t", "a", scope=f"ACME-{n}") for n in (1, 2)], tags={"for": "ACME-9", "password": "hunter2x"}
    )
    assert column(memory, "scope") == ["ACME-1", "ACME-2"]
    assert column(memory, "tags")[0] == {"for": "[redacted]", "password": "[redacted]"}


@pytest.mark.parametrize(
    "mistake",
    [
        lambda memory: memory.episode("t", scope=" "),
        lambda memory: memory.episode("t", scope=7),
        lambda memory: memory.episode("t", tags=["user"]),
        lambda memory: memory.ingest([], tags={"user": None}),
        lambda memory: memory.forget(tags={}),
        lambda memory: memory.episode("t").finish(input_tokens=-1),
    ],
)
def test_bad_labels_are_refused(memory, mistake):
    with pytest.raises(GamerError):
        mistake(memory)


def test_the_stamp_follows_every_change_and_the_key_none(memory):
    def state():
        with memory._file.reading() as connection:
            return reading.stamp(connection).memory, reading.find(connection).popitem()[0]

    states = []
    for run in (episode("t", "a"), episode("t", "ab"), episode("t", "ab", tags={"a": "b"}), episode("t", "ab", True)):
        memory.ingest([run | {"id": "run"}])
        states.append(state())
    memory.set_outcome("run", False)
    stamps, keys = zip(*states, state(), strict=True)
    assert (len(set(stamps)), len(set(keys))) == (5, 1)


def note_in(memory, *notes):
    redactor = memory._redactor
    with memory._file.writing() as connection:
        write_notes(connection, notes, redactor)
        return read_notes(connection)


def test_notes_are_redacted_outlive_forget_and_the_later_word_wins(memory, other, cli, tmp_path):
    memory.ingest([episode("t", "a")])
    note_in(memory, Note("s", "1", "old", written_at=1), Note("s", "2", "Use password=hunter2x", "ssh"))
    note_in(other, Note("s", "1", removed=True, written_at=2), Note("s", "2", muted=True, written_at=2), Note("z", "1"))
    memory.forget(task="t")
    out = memory.export(tmp_path / "out.gamerdb").path
    memory.merge(other.path)
    other.merge(out)
    assert note_in(memory) == note_in(other)
    assert [(note.text, note.removed) for note in note_in(other)] == [
        (None, True),
        ("Use password=[redacted]", False),
        (None, False),
    ]
    assert "Left out 2 notes" in cli("export", tmp_path / "out.jsonl").stderr
