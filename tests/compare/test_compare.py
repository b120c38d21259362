from datetime import datetime, timedelta

import pytest
from support import episode

from gamerdb import Memory


def test_groups_differences_and_failures(db):
    failing = {"action": "deploy east", "observation": "Error: region 7 is full", "error": True}
    with Memory(db) as memory:
        memory.ingest([episode(f"t{n}", [failing, "west"], n < 10, tags={"prompt": "v1"}) for n in range(41)])
        memory.ingest([episode(f"t{n}", ["west"], n < 35, tags={"prompt": "v2"}) for n in range(40)])
        found = memory.compare(by="prompt")
    assert [(group.name, group.episodes, group.errors.value) for group in found.groups] == [
        ("v1", 41, 1),
        ("v2", 40, 0),
    ]
    assert found.summary == ('"v2" against "v1": higher success, fewer errors, fewer steps.',)
    assert [(round(each.estimate.value, 9), each.paired_tasks) for each in found.differences][1:] == [
        (-1, 40),
        (-1, 40),
    ]
    assert [(each.error, each.change) for each in found.failures] == [("region 7 is full", "gone")]


def test_a_holdout_shows_that_advice_helps_a_scripted_agent(cli, db):
    """The agent tries the full region first, unless it is warned off."""
    with Memory(db, holdout=0.5) as memory:
        for number in range(36):
            with memory.episode("deploy", id=f"run-{number}", same_problem=True) as live:
                if not live.advice().avoid:
                    live.step("deploy east", "Error: the region is full", error=True)
                live.step("deploy west", "Done.")
                live.finish(True)
    shown = cli("compare").stdout
    assert "With advice: fewer errors, fewer steps." in shown
    assert '`deploy`: "the region is full" (100% in false' in shown
    assert "holds for those tasks only" in shown


def tagged(name, tasks, success=True, **fields):
    return [episode(f"t{task}", ["go"], success, tags={"model": name}, **fields) for task in tasks]


def compared(db, episodes, by="model", **options):
    with Memory(db) as memory:
        memory.ingest(episodes)
        return memory.compare(by, **options)


def test_pairing_undoes_an_easier_choice_of_tasks(db):
    hard, easy = range(40), range(40, 60)
    found = compared(db, tagged("a", hard, False) + tagged("a", easy) + tagged("b", easy))
    assert [group.success.value for group in found.groups] == [pytest.approx(1 / 3), 1]
    assert (found.differences[0].estimate.value, found.differences[0].paired_tasks) == (0, 20)
    assert "tasks that both ran" in found.notes[0]


@pytest.mark.parametrize(("first", "second"), [(range(9), range(9)), ([1, 2] * 50, [3, 4] * 50)])
def test_few_episodes_or_few_separate_tasks_are_too_little(db, first, second):
    found = compared(db, tagged("a", first) + tagged("b", second, False))
    assert {(each.finding, each.estimate.low) for each in found.differences} == {("too little data", None)}
    assert found.summary == ('"b" against "a": too little data to tell.',)


def test_equal_episodes_are_no_certainty(db):
    found = compared(db, tagged("a", range(10)) + tagged("b", range(10)))
    assert found.groups[0].success.low < 0.75
    assert found.differences[0].estimate.high > 0.25
    assert "Too little data to rule out" in found.summary[0]


def test_what_is_unknown_is_left_out_and_not_taken_for_zero(db):
    counted = tagged("a", range(4), input_tokens=90, output_tokens=10)
    found = compared(db, [*counted, *tagged("a", range(4, 9), None), *tagged("b", [0], None), episode("t", ["go"])])
    one, other = found.groups
    assert (one.success.value, one.unknown, one.tokens.value, other.success, other.tokens) == (1, 5, 100, None, None)
    assert [each.measure for each in found.differences] == ["errors", "steps"]
    assert found.notes[0] == 'Left out: 1 episode without the tag "model".'
    assert "6 episodes with no outcome" in found.notes[1]


def test_each_week_is_set_against_the_one_before(cli, db):
    days = [datetime(2025, 10, 5, 23) + timedelta(weeks=week) for week in range(14)]
    found = compared(db, [episode("t", ["go"], time=day.isoformat()) for day in days], "week")
    assert [group.name for group in found.groups] == [*(f"2025-W{week}" for week in range(42, 53)), "2026-W01"]
    assert (found.differences[-1].baseline, found.differences[-1].group) == ("2025-W52", "2026-W01")
    assert found.notes[0] == "Left out: 2 earlier weeks."
    recent = cli("compare", "--by", "week", "--since", "2025-12-20", "--baseline", "2026-W01", "--json")
    assert [group["name"] for group in recent["groups"]] == ["2026-W01", "2025-W51", "2025-W52"]


def test_scopes_and_tags_narrow_it(cli, db):
    compared(db, tagged("a", [1, 2], scope="shop") + tagged("b", [1], scope="desk"))
    for narrowed in (["--scope", "desk"], ["--tag", "model=b"]):
        assert 'Too little data: every episode has "b"' in cli("compare", "--by", "model", *narrowed).stdout
    assert cli("compare", "--by", "model", "--tag", "model=c").stdout == "There are no episodes to compare.\n"


def test_mistakes_name_the_choices(cli, db):
    compared(db, tagged("a", [1]))
    assert 'compare by "model", "week"' in cli("compare", "--by", "modle", exit_code=1).stderr
    assert "holdout=0.1" in cli("compare", exit_code=1).stderr
    assert 'There are: "a"' in cli("compare", "--by", "model", "--baseline", "b", exit_code=1).stderr


def test_a_logs_text_cannot_act_on_the_terminal(cli, db):
    failing = {"action": "go", "observation": "Error: \x07full", "error": True}
    odd = [episode(f"t{n}", [failing], tags={"model": "\x1b[2J\nb"}) for n in range(30)]
    compared(db, tagged("a", range(30)) + odd)
    shown = cli("compare", "--by", "model").stdout
    assert "Failures that changed" in shown
    assert not {"\x1b", "\x07"} & set(shown)
