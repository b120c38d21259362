import gzip
import json
import sqlite3
import sys
from contextlib import closing

import pytest
from formats.samples import brief, read, write
from formats.sessions import (
    CLAUDE,
    CODEX,
    CODEX_OPENING,
    COPILOT,
    CWD,
    GEMINI,
    GOAL,
    MODEL,
    OPENCODE,
    PI_HEADER,
    SESSIONS,
    UNIX_TIME,
    chained,
    claude,
    claude_runs,
    codex,
    codex_runs,
    pi,
    pi_runs,
)

from gamerdb import GamerError, Memory
from gamerdb.formats import read_logs
from gamerdb.formats.shell import script_in


def commands(episode):
    return [(script_in(step.action) or step.action) + "!" * step.error for step in episode.steps]


def claude_commands(*records):
    [episode] = read(chained(records, "uuid", "parentUuid"))
    return commands(episode)


@pytest.mark.parametrize("agent", SESSIONS)
def test_a_session_has_its_project_time_model_tokens_and_step_ids(agent, tmp_path):
    log = next(read_logs(write(tmp_path / "log", *SESSIONS[agent])))
    [episode] = log.episodes
    assert (log.format, log.notes, episode.id, episode.goal) == (agent, [], "s1", GOAL)
    assert commands(episode) == ["ls attic!", "ls hall"]
    assert [step.id for step in episode.steps] == ["a", "c"]
    assert (episode.scope, episode.project, episode.time, episode.tags) == (CWD, CWD, UNIX_TIME, {"model": MODEL})
    assert (episode.input_tokens, episode.output_tokens) == (100, 10)


def test_a_pi_turn_is_known_by_its_message_however_its_type_is_spelt():
    header, *entries = SESSIONS["pi"]
    [episode] = read([header, *(entry | {"type": "Message "} for entry in entries)])
    assert (episode.goal, commands(episode)) == (GOAL, ["ls attic!", "ls hall"])


@pytest.mark.parametrize("agent", SESSIONS)
def test_a_session_read_after_every_line_stays_one_episode(agent, tmp_path, db):
    records = SESSIONS[agent]
    with Memory(db) as memory:
        for end in range(1, len(records) + 1):
            memory.ingest(write(tmp_path / "live.jsonl", *records[:end]))
        assert list(map(commands, memory.episodes())) == [["ls attic!", "ls hall"]]


@pytest.mark.parametrize("spelling", [str, float])
@pytest.mark.parametrize("agent", SESSIONS)
def test_numbers_as_an_export_writes_them(agent, spelling):
    assert read(json.loads(json.dumps(SESSIONS[agent]), parse_int=spelling)) == read(SESSIONS[agent])


def test_copilots_tokens_at_shutdown_count_once():
    shutdown = {"type": "session.shutdown", "data": {"modelMetrics": {MODEL: {"usage": COPILOT[3]["data"]["usage"]}}}}
    assert read([*COPILOT, shutdown]) == read([*COPILOT[:3], *COPILOT[4:], shutdown]) == read(COPILOT)


def test_a_request_to_codex_may_open_with_a_tag():
    asked = codex("message", role="user", content="<p>Why is this blank?</p>")
    assert read([*CODEX[:2], asked, *CODEX[3:]])[0].goal == "<p>Why is this blank?</p>"


def test_a_session_in_a_subfolder_belongs_to_the_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "docs").mkdir()
    [episode] = read([record | {"cwd": str(tmp_path / "docs")} for record in CLAUDE])
    assert episode.scope == episode.project == str(tmp_path.resolve())


def test_a_compressed_session(tmp_path):
    zstd = pytest.importorskip("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    plain = write(tmp_path / "a.jsonl", *CODEX).read_bytes()
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(plain))
    (packed := tmp_path / "c.jsonl.zst").write_bytes(zstd.compress(plain[:99]) + zstd.compress(plain[99:]))
    assert read(tmp_path) == read(CODEX) * 3
    packed.write_bytes(packed.read_bytes()[:-9])
    with pytest.raises(GamerError, match="damaged"):
        read(packed)


def test_a_branch_that_the_user_went_back_on_is_left_out():
    start = [claude("user", GOAL), *claude_runs("a", "ls")]
    detour = [claude("user", "Try the attic"), *claude_runs("b", "ls attic")]
    assert claude_commands(*start, *detour, claude("user", "No", parentUuid="r2"), *claude_runs("c", "pwd")) == [
        "ls",
        "pwd",
    ]
    assert claude_commands(*start, claude("user", "Or this", parentUuid=None), *claude_runs("c", "pwd")) == ["pwd"]


def test_parallel_calls_compaction_and_lost_links_are_no_abandoned_branches():
    (a, for_a), (b, for_b) = claude_runs("a", "ls"), claude_runs("b", "pwd")
    parallel = [claude("user", GOAL), a, b, for_b, for_a | {"parentUuid": "r1"}]
    boundary = {"type": "system", "subtype": "compact_boundary", "parentUuid": None, "logicalParentUuid": "r4"}
    later = [boundary, claude("user", "So far", isCompactSummary=True), claude("user", "On"), *claude_runs("c", "make")]
    lost = [claude("user", "More", parentUuid="never written"), *claude_runs("d", "id")]
    assert claude_commands(*parallel, *later, *lost) == ["ls", "pwd", "make", "id"]


def test_a_fork_after_compaction_keeps_a_goal(tmp_path):
    boundary = {"type": "system", "subtype": "compact_boundary", "content": "Compacted", "isSidechain": False}
    opening = [boundary, claude("user", "So far", isCompactSummary=True), claude("assistant", "Done.")]
    for rest, goal in [([claude("user", GOAL)], GOAL), ([], "So far")]:
        records = chained([*opening, *claude_runs("a", "ls"), *rest], "uuid", "parentUuid")
        [episode] = read(write(tmp_path / "fork.jsonl", *records))
        assert (episode.goal, commands(episode)) == (goal, ["ls"])


@pytest.mark.parametrize("opening", [{"type": "system", "content": "/model"}, {"id": 1, "command": "/model"}])
@pytest.mark.parametrize("agent", ["claude-code", "copilot-cli", "codex"])
def test_an_odd_first_record_does_not_choose_the_format(agent, opening, tmp_path):
    records = [opening, *SESSIONS[agent]]
    assert read(write(tmp_path / "lines", *records)) == read(write(tmp_path / "list", records)) == read(SESSIONS[agent])


def test_a_fork_repeats_the_ids_of_its_parents_steps():
    answer = [codex("message", role="assistant", content="Not there."), codex("task_complete", "event_msg")]
    more = [CODEX_OPENING[-1], *codex_runs("d", "exec_command", "ok", cmd="pwd")]
    [parent], [fork] = read([*CODEX, *answer]), read([codex(None, "session_meta", id="s2"), *CODEX[1:], *answer, *more])
    names = [step.id for step in fork.steps]
    assert [step.id for step in parent.steps] == names[:3] and len(set(filter(None, names))) == 4


def test_a_long_commands_end_is_its_own():
    started = codex_runs("a", "exec_command", "Process running with session ID 7\nOutput:\nbegun\n", cmd="make")
    waits = codex_runs("b", "write_stdin", "Process running with session ID 7\nOutput:\n", session_id=7, chars="")

    def ending(chars):
        return codex_runs("c", "write_stdin", "Process exited with code 1\nOutput:\nbad", session_id=7, chars=chars)

    [episode] = read([*CODEX_OPENING, *started, *waits, *ending("")])
    assert brief(episode) == [("exec_command(make)!", "Process exited with code 1\nOutput:\nbegun\nbad")]
    assert commands(read([*CODEX_OPENING, *started, *ending("y\n")])[0]) == ["make!", 'write_stdin(chars="y\\n")']
    assert commands(read([*CODEX_OPENING, *started, *ending("\x03")])[0])[0] == "make"
    assert commands(read([*CODEX_OPENING, *started, codex("task_complete", "event_msg")])[0]) == ["make"]


def script(source, *outputs, state="completed", ran=()):
    blocks = [{"type": "input_text", "text": text} for text in (f"Script {state}\nWall time 1 s\nOutput:\n", *outputs)]
    items = [
        {"type": "CommandExecution", "id": command, "command": ["sh", "-lc", command], "exit_code": code}
        for command, code in ran
    ]
    return [
        codex("custom_tool_call", call_id="js", name="exec", input=source),
        *(codex("item_completed", "event_msg", item=item | {"cwd": f"file://{CWD}"}) for item in items),
        codex("custom_tool_call_output", call_id="js", output=blocks),
    ]


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (
            script(
                "// tools.no()\nconst c = 'ls \\'a\\'';\nawait tools.exec_command({cmd: c, login: false,});"
                'tools.exec_command({"cmd": `echo tools.no()`})',
                '{"exit_code": 2, "output": "no"}',
                '{"exit_code": 0, "output": "ok"}',
            ),
            ["ls 'a'!", "echo tools.no()"],
        ),
        (
            script("await tools.apply_patch('P'); all.map(cmd => tools.exec_command({cmd}))", ran=[("a", 1), ("b", 0)]),
            ["apply_patch(P)", "a!", "b"],
        ),
        (
            script("tools.apply_patch('P'); tools.view()", "Script error:\napply_patch went wrong", state="failed"),
            ["apply_patch(P)!"],
        ),
        (script("text(x)", "Script error:\nReferenceError", state="failed"), ['javascript(code="text(x)")!']),
        (
            [
                *script("tools.exec_command({cmd: 'make'})", state="running with cell ID 3"),
                *codex_runs("w", "wait", 'Script completed\nOutput:\n{"exit_code": 2, "output": "no"}', cell_id="3"),
            ],
            ["make!"],
        ),
    ],
)
def test_the_steps_of_a_script_are_its_calls(records, expected):
    assert commands(read([*CODEX_OPENING, *records])[0]) == expected


def test_a_scripts_computed_command_is_reported():
    log = next(read_logs([*CODEX, *script("tools.exec_command({cmd: `ls ${room}`})", "ok")]))
    assert commands(next(log.episodes)) == ["ls attic!", "ls hall"] and not list(log.episodes)
    assert "gave no step: 1" in log.notes[0]


def test_turns_that_were_undone_are_left_out():
    again = [CODEX_OPENING[-1], *codex_runs("d", "exec_command", "ok", cmd="pwd")]
    assert read([*CODEX, *again, codex("thread_rolled_back", "event_msg", num_turns=1)]) == read(CODEX)
    assert commands(read([*GEMINI, {"$rewindTo": "mb"}])[0]) == ["ls attic!"]
    assert read([OPENCODE | {"info": OPENCODE["info"] | {"revert": {"messageID": "m2"}}}]) == []
    entries = [pi("user", GOAL), *pi_runs("a", "no"), pi("user", GOAL) | {"parentId": None}, *pi_runs("c", "ok")]
    assert commands(read([PI_HEADER, *chained(entries, "id", "parentId")])[0]) == ["ls hall"]


def test_gemini_as_one_document_whose_project_is_named_beside_it(tmp_path):
    messages = {message["id"]: message for message in GEMINI[2:] if "id" in message}
    log = write(tmp_path / "house/chats/session.json", GEMINI[0] | {"messages": list(messages.values())})
    (tmp_path / "house/.project_root").write_text(CWD)
    assert read(log) == read(GEMINI)


def test_opencodes_database_reads_as_its_export_and_is_left_as_it_was(tmp_path):
    with closing(sqlite3.connect(tmp_path / "opencode.db")) as database, database:
        database.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE session (id, directory, time_created, revert);"
            "CREATE TABLE message (id, session_id, time_created, data); CREATE TABLE part (id, message_id, data)"
        )
        database.execute("INSERT INTO session VALUES ('s1', ?, ?, NULL)", [CWD, UNIX_TIME * 1000])
        for message in OPENCODE["messages"]:
            name = message["info"]["id"]
            database.execute("INSERT INTO message VALUES (?, 's1', 0, ?)", [name, json.dumps(message["info"])])
            parts = [(number, name, json.dumps(part)) for number, part in enumerate(message["parts"])]
            database.executemany("INSERT INTO part VALUES (?, ?, ?)", parts)
        database.commit()
        assert read(tmp_path) == read([OPENCODE])
    assert read(tmp_path) == read([OPENCODE])
    assert [path.name for path in tmp_path.iterdir()] == ["opencode.db"]


AIDER = f"""
# aider chat started at 2030-01-01 00:00:00

> Main model: {MODEL} with diff edit format$

#### /add hall.py$
> Added hall.py to the chat$

#### {GOAL}$

hall.py
```
#### A heading
> Applied edit to quoted.py
>>>>>>> REPLACE
```

> Tokens: 1.5k sent, 10 received.$
> The LLM did not conform to the edit format.$
> # 1 SEARCH/REPLACE block failed to match!

## SearchReplaceNoExactMatch: This SEARCH block failed to exactly match lines in hall.py$

Again.

> Applied edit to hall.py$
> Running python hall.py$

# aider chat started at 2030-01-02 00:00:00

#### /ask Why?$

Because.

> Tokens: 5 sent, 1 received.$
""".replace("$", "  ")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_aiders_history_is_found_in_its_project(tmp_path, ending):
    (tmp_path / ".aider.chat.history.md").write_text(AIDER, newline=ending)
    first, second = read(tmp_path)
    assert commands(first) == ['edit(path="hall.py")!', 'edit(path="hall.py")', "python hall.py"]
    assert (first.goal, first.scope, first.time) == (GOAL, str(tmp_path.resolve()), UNIX_TIME)
    assert (first.tags, first.input_tokens, first.output_tokens) == ({"model": MODEL}, 1500, 10)
    assert (second.goal, [step.message for step in second.steps]) == ("Why?", ["Because."])
