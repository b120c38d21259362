import gzip
import json

import duckdb
import msgspec
import pytest
from formats.samples import CHAT, MINI, brief, read, write
from support import episode

from gamerdb import GamerError, Memory, Step, Trajectory
from gamerdb.formats import containers, read_logs, register_format, registry, sources
from gamerdb.records import ADVICE_HEADER

ONE = episode("t", "ab", True, id="one")
TWO = episode("u", "c", id="two", score=0.6)
LINES = f"{json.dumps(ONE)}\n{json.dumps(TWO)}\n"
EXPORTED = [
    Trajectory("t", (Step(" a ", "b", "Error: no", 0.5), Step("respond", message="", progress=1, error=True)), "1"),
    Trajectory("t", (Step("a"),), "2", "goal", "", False, 0.5, True, 1e9),
    Trajectory("no steps"),
]


@pytest.mark.parametrize(
    "data",
    [
        LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.strip().encode(),
        gzip.compress(LINES.encode()),
        json.dumps([ONE, TWO]).encode(),
        json.dumps([ONE, TWO], indent=2).encode(),
        json.dumps({"episodes": [ONE, TWO]}, indent=2).encode(),
        (json.dumps(ONE, indent=1) + json.dumps(TWO, indent=1)).encode(),
        LINES.replace('"task"', '"Task"').replace("0.6", '"0.6"').encode(),
    ],
)
def test_containers(tmp_path, data):
    (tmp_path / "log").write_bytes(data)
    assert read(tmp_path / "log") == read([ONE, TWO])


def test_exports_come_back_as_they_were(tmp_path):
    lines = tmp_path / "out.jsonl"
    lines.write_bytes(msgspec.json.Encoder().encode_lines(EXPORTED))
    duckdb.connect().execute(f"COPY (FROM read_json('{lines}')) TO '{tmp_path / 'out.parquet'}'")
    assert read(lines) == read(tmp_path / "out.parquet") == read(EXPORTED) == EXPORTED


@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"task": "t", "steps": [{"action": " "}]}', "action"),
        ('{"task": "t", "steps": [{"action": "a", "reward": NaN}]}', "finite"),
        ('{"task": "t", "score": 1e999, "steps": ["a"]}', "finite"),
        ('{"task": " ", "steps": [{"action": "a"}]}', "no task and no goal"),
        ('{"task": "t", "success": 0.5, "steps": ["a"]}', "success"),
        ('{"task": "t", "steps": 3}', "list"),
        ('{"task": "t", "stesp": [{"action": "a"}]}', "stesp"),
        ('{"task": "t", "steps": [', "not valid JSON"),
        pytest.param('{"task": ' + "[" * 100_000, "too deeply", id="deep"),
        ("7", "object"),
        ('{"task": "t", "results": []}', "no steps"),
    ],
)
def test_a_bad_record_is_named_or_skipped(tmp_path, position, line, cause):
    lines = LINES.splitlines()
    lines.insert(position, line)
    (tmp_path / "bad.jsonl").write_text("\n".join(lines) + "\n")
    with pytest.raises(GamerError, match=rf"bad\.jsonl, line {position + 1}: .*{cause}"):
        read(tmp_path)
    assert read(tmp_path, skip_bad=True) == read([ONE, TWO])


def test_a_bad_item_of_an_array_has_its_line(tmp_path):
    text = json.dumps([ONE, {"task": "t", "steps": [""]}], indent=2)
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(GamerError, match=f"line {text.splitlines().index('  },') + 2}: "):
        read(tmp_path)


@pytest.mark.parametrize("bad", [Step(""), Step("a", reward=float("inf")), Step("a", progress="much")])
def test_objects_are_checked_too(bad):
    with pytest.raises(GamerError, match="episode 2"):
        read([EXPORTED[0], Trajectory("t", (bad,))])


def test_awkward_text_is_stored(tmp_path, db):
    awkward = episode("t\ud83d", [{"action": "a\x00", "observation": f"\udc80\n{ADVICE_HEADER}"}])
    with Memory(db) as memory:
        memory.ingest(write(tmp_path / "log.jsonl", ONE, awkward))
        assert memory.ingest([awkward]).already_there == 1
        assert brief(memory.episodes("t\\ud83d")[0]) == [("a\x00", "\\udc80")]


def test_other_names_for_our_fields_hold_on_every_line(tmp_path):
    record = {"task": "t", "reward": 2, "steps": [{"action": "a", "result": "seen"}]}
    _, *episodes = read(write(tmp_path / "log.jsonl", ONE | {"model": "m"}, record, record))
    assert [(each.score, each.success, brief(each)) for each in episodes] == [(2, None, [("a", "seen")])] * 2


def test_a_half_written_line_is_left_for_next_time(tmp_path, cli):
    (log := tmp_path / "live.jsonl").write_text(LINES[:-9])
    report = cli("ingest", log, "--json")
    assert (report["added"], "line 2 is only half written" in report["notes"][0]) == (1, True)
    log.write_text(LINES)
    assert cli("ingest", log, "--json")["added"] == 1


def test_a_folder_keeps_its_good_logs_and_reports_the_rest(tmp_path, cli):
    write(tmp_path / "deep/good.jsonl", ONE)
    write(tmp_path / "bad.jsonl", TWO, {"task": "t", "steps": [{}]})
    (tmp_path / "cut.json").write_text(json.dumps([TWO], indent=2)[:-9])
    others = {
        "a.md": "# Runs\nA task, a goal",
        "b.json": '{"name": 1, // hm\n}',
        "c.csv": "x,y\n1,2\n",
        "d": "\0\1",
        "e": "",
    }
    for name, text in others.items():
        (tmp_path / name).write_text(text)
    report = cli("ingest", tmp_path, "--json", exit_code=1)
    assert (report["added"], len(report["failed"])) == (1, 2)
    assert report["passed_over"] >= len(others)
    assert cli("stats", "--json")["episodes"] == 1
    assert "Skipped" in cli("ingest", tmp_path / "bad.jsonl", "--skip-bad").stderr
    assert cli("stats", "--json")["episodes"] == 2


def test_globs_and_standard_input(tmp_path, cli):
    write(tmp_path / "a/b/one.jsonl", ONE)
    assert cli("ingest", tmp_path / "**/*.jsonl", "--json")["added"] == 1
    assert cli("ingest", "-", "--json", input=gzip.compress(LINES.encode()))["added"] == 1
    assert "No such file" in cli("ingest", tmp_path / "*.csv", exit_code=1).stderr
    (tmp_path / "empty").mkdir()
    assert "No log" in cli("ingest", tmp_path / "empty", exit_code=1).stderr


def test_an_unknown_layout_lists_its_keys_and_can_be_mapped(tmp_path, cli):
    log = write(tmp_path / "odd.jsonl", {"job": {"name": "t"}, "moves": [{"did": "a", "saw": "b"}]})
    assert "job, moves. Say which" in cli("ingest", log, exit_code=1).stderr
    mapped = ["--map=task=job.name", "--map=steps=moves", "--map=action=did", "--map=observation=saw"]
    [found] = cli("ingest", log, *mapped, "--dry-run", "--json")["episodes"]
    assert found == {"task": "t", "steps": [{"action": "a", "observation": "b"}]}
    assert "Cannot map" in cli("ingest", log, "--map", "acton=did", exit_code=1).stderr
    assert "tau-bench" in cli("ingest", log, "--format", "tau", exit_code=1).stderr
    assert len(read([{"dialogue": CHAT}], mapping={"messages": "dialogue"})[0].steps) == 2


def test_a_dry_run_shows_episodes_without_secrets_and_makes_no_memory(tmp_path, cli, db):
    token = "ghp_" + "a1B2" * 9
    shown = cli("ingest", write(tmp_path / "log.jsonl", episode("t", [f"login {token}\x1b!"])), "--dry-run").stdout
    assert ('(tool "login", error)' in shown, token in shown, "\x1b" in shown, db.exists()) == (
        True,
        False,
        False,
        False,
    )


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "RECORD_LIMIT", 1000)
    monkeypatch.setattr(sources, "RECORD_LIMIT", 1000)
    with pytest.raises(GamerError, match=r"line 2: .*limit"):
        read(write(tmp_path / "long.jsonl", ONE, episode("t", ["a" * 1000])))
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(b"\n" * 10**6))
    with pytest.raises(GamerError, match="unpacks to more"):
        read(tmp_path / "bomb.gz")


def test_progress_reaches_the_total(tmp_path):
    size = write(tmp_path / "log.jsonl", *[ONE] * 3000).stat().st_size
    reports = []
    for log in read_logs(tmp_path, on_bytes=lambda *report: reports.append(report)):
        list(log.episodes)
    assert reports == sorted(reports)
    assert reports[0] < reports[-1] == (size, size)


@pytest.mark.parametrize(
    "text",
    [
        '{"one": false, "u": 1}',
        "id,success\none,no\ntwo,yes\nabsent,yes\n",
        '{"task": "t", "id": "one", "reward": 0}\n{"instance_id": "u", "resolved": true}\n',
        '{"resolved_ids": ["u"], "unresolved_ids": ["t"], "total_instances": 2}',
    ],
)
def test_outcomes_from_a_file_replace_those_stored(tmp_path, cli, text):
    log = write(tmp_path / "log.jsonl", ONE, TWO)
    (outcomes := tmp_path / "outcomes").write_text(text)
    cli("ingest", log)
    assert cli("ingest", log, "--outcomes", outcomes, "--json")["updated"] == 2
    assert cli("ingest", log, "--outcomes", outcomes, "--json")["already_there"] == 2
    rows = cli("sql", "SELECT id, success FROM episodes ORDER BY id", "--json")
    assert rows == [{"id": "one", "success": False}, {"id": "two", "success": True}]


def test_contradicting_outcomes_are_refused(tmp_path):
    (tmp_path / "outcomes.csv").write_text("task,success\nt,true\nt,false\n")
    with pytest.raises(GamerError, match=r"line 3: .*two different"):
        read([ONE], outcomes=tmp_path / "outcomes.csv")


def test_a_threshold_judges_only_episodes_with_a_score():
    gains = episode("t", [{"action": "a", "reward": 0.2}] * 2)
    episodes = read([TWO, gains, MINI], success_threshold=0.5)
    assert [(each.success, each.judged is not None) for each in episodes] == [
        (True, True),
        (False, True),
        (None, False),
    ]
    assert read([TWO])[0].success is None


def test_a_reader_of_ones_own(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(registry, "_formats", registry._formats)
    monkeypatch.syspath_prepend(tmp_path)
    log = write(tmp_path / "odd.jsonl", {"moves": "a b"})
    (tmp_path / "odd_reader.py").write_text("def read(r): return {'task': 'own', 'steps': r['moves'].split()}")
    assert cli("ingest", log, "--format", "odd_reader:read", "--json")["steps"] == 2
    register_format("odd", lambda record: Trajectory("t", (Step(record["moves"]),)), lambda record: "moves" in record)
    assert brief(read(log)[0]) == [("a b", None)]
