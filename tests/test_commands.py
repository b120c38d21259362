import pytest
from support import WORKED_EXAMPLE, episode, write_log

from gamerdb.store.resources import named_queries


@pytest.fixture
def filled(cli, tmp_path):
    mug = [episode("heat-mug", ["look", "heat mug!"], False, id=f"run-{n}") for n in range(3)]
    cli("ingest", write_log(tmp_path / "log.jsonl", [*WORKED_EXAMPLE, *mug]))
    return cli


def test_stats_and_tasks(filled):
    totals = {"episodes": 6, "tasks": 2, "steps": 15, "tool_calls": 15, "successes": 1, "failures": 5, "unknown": 0}
    assert filled("stats", "--json").items() >= totals.items()
    assert [(row["task"], row["episodes"]) for row in filled("tasks", "--json")] == [("heat-mug", 3), ("t", 3)]


def test_show_goes_down_to_the_steps_behind_a_value(filled):
    assert "run-2" in filled("show", "heat-mug").stdout
    assert [row["action"] for row in filled("show", "t", "--method", "paper", "--json")["actions"]] == list("cbad")
    rows = filled("show", "heat-mug", "--action", "heat mug", "--json")
    assert [(row["episode"], row["error"]) for row in rows] == [(f"run-{n}", True) for n in range(3)]
    assert len(filled("show", "heat-mug", "--episode", "run-1", "--json")) == 2


def test_advise(filled):
    advice = filled("advise", "--task", "t", "--after", "a", "--json")
    assert advice["suggest"][0]["action"] == "b"
    assert advice["reference"] == list("abc")
    assert filled("advise", "--task", "t", "--after", "a").stdout.strip() == advice["prompt"]
    assert filled("stats", "--json")["episodes"] == 6


def test_risky_shows_its_evidence(filled):
    assert "errored 3 of 3 times" in filled("risky", "--task", "heat-mug").stdout
    assert [row["tool"] for row in filled("risky", "--by", "tool", "--json")] == ["heat", "d"]


@pytest.mark.parametrize("command", [["show"], ["advise", "--task"], ["risky", "--task"]])
def test_a_mistyped_task_gets_its_nearest_names(filled, command):
    assert 'Did you mean "heat-mug"?' in filled(*command, "heat_mgu", exit_code=1).stderr


def test_query_and_sql_take_parameters(filled):
    cypher = "MATCH (a:Action {task: $task}) WHERE a.tries >= $n RETURN a.name AS name"
    assert filled("query", cypher, "--task", "t", "-p", "n=4", "--json") == [{"name": "a"}]
    assert filled("sql", "SELECT count(*) AS n FROM steps WHERE step = $n", "-p", "n=4", "--json") == [{"n": 1}]


@pytest.mark.parametrize(
    ("name", "arguments", "column", "expected"),
    [
        ("successors", ["-p", "after=a"], "action", ["b", "d"]),
        ("suggestions", ["-p", "after=b"], "action", ["c", "a"]),
        ("avoid", ["-p", "after=b"], "action", ["a", "c"]),
        ("high-risk-actions", ["-p", "k=2"], "action", ["a", "b"]),
        ("dead_ends", [], "action", ["d"]),
        ("loops", [], "partner", ["b"]),
        ("best_route", [], "action", ["a", "b", "c"]),
    ],
)
def test_named_queries(filled, name, arguments, column, expected):
    rows = filled("query", "--name", name, "--task", "t", *arguments, "--method", "paper", "--json")
    assert [row[column] for row in rows] == expected


def test_named_queries_are_listed_and_name_what_they_lack(filled):
    assert [row["name"] for row in filled("query", "--list", "--json")] == list(named_queries())
    assert "needs a value for: task" in filled("query", "--name", "successors", exit_code=1).stderr


@pytest.mark.parametrize("command", [["query", "MATCH (a RETURN"], ["sql", "SELECT nope FROM steps"]])
def test_a_bad_query_gets_a_message(filled, command):
    assert filled(*command, exit_code=1).stderr.startswith("Error: ")


@pytest.mark.parametrize("command", [["stats"], ["tasks"], ["risky"], ["sql", "SELECT 1"], ["advise", "--task", "t"]])
def test_reading_creates_no_memory(cli, tmp_path, command):
    assert "There is no memory" in cli(*command, exit_code=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_settings_are_stored(filled):
    filled("settings", "k=1")
    assert len(filled("advise", "--task", "t", "--after", "a", "--method", "paper", "--json")["suggest"]) == 1
    assert "gamma" in filled("settings", "gamma=7", exit_code=1).stderr


def test_outcome(filled):
    filled("outcome", "run-1", "success")
    assert filled("stats", "--json")["successes"] == 2
