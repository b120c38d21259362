import random
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamerdb import GamerError
from gamerdb.formats.actions import call_action
from gamerdb.formats.calls import parse_call
from gamerdb.scaling import Reply, best_of_n
from gamerdb.scaling.environments import toolquery
from gamerdb.scaling.environments.toolquery import ToolQuery

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**60), 2**60) | st.floats(-1e9, 1e9) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


def price(item: str, count: int = 1) -> int:
    """What some items cost."""
    return {"tea": 3, "cake": 5}[item] * count


class Wanderer:
    def act(self, turn):
        return Reply(random.Random(turn.seed).choice(turn.valid_actions()))


@pytest.fixture
def shop():
    return ToolQuery("bill", "What do two teas and a cake cost?", [price], answer=11, evidence=[6, 5])


@given(st.dictionaries(st.sampled_from(["a", "b_2", "größe"]), JSON))
def test_an_action_gives_its_call_back(arguments):
    assert parse_call(call_action("look_up", arguments)) == ("look_up", arguments)


def test_tools_are_described_from_their_signatures(shop):
    assert shop.reset().tools[0]["function"] == {
        "name": "price",
        "description": "What some items cost.",
        "parameters": {
            "type": "object",
            "properties": {"item": {"type": "string"}, "count": {"type": "integer"}},
            "required": ["item"],
            "additionalProperties": False,
        },
    }


def test_success_is_finishing_with_every_gold_value(shop):
    actions = ['price(item = "tea", count="2")', 'price({"item": "cake"})', 'finish(answer="11")']
    steps = [shop.step(action) for action in actions]
    assert [(step.observation, step.progress, step.success) for step in steps] == [
        ("6", 1 / 3, False),
        ("5", 2 / 3, False),
        ("11", 1, True),
    ]
    assert steps[1].action == 'price(item="cake")'
    shop.reset()
    guess = shop.step("finish(answer=11)")
    assert (guess.progress, guess.success, guess.done) == (1 / 3, False, True)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("It costs 11.", "price(item=..., count=...)"),
        ("cost()", "finish(answer=...)"),
        ("price(item=tea)", "JSON"),
        ('price(item="tea" count=2)', "JSON"),
        ('price(item="tea", count=1+1)', "JSON"),
        ("price(item=" + "[" * 100_000 + ")", "JSON"),
        ("price()", "item"),
        ('price(item="tea", size=2)', "size"),
        ('price(item="tea", count=[])', "count"),
        ('price(item="soup")', "KeyError: 'soup'"),
    ],
    ids=range(10),
)
def test_a_faulty_call_is_an_error_that_says_why(shop, action, cause):
    feedback = shop.step(action)
    assert (feedback.error, feedback.progress, feedback.done) == (True, 0, False)
    assert cause in feedback.observation


def test_arguments_arrive_as_their_annotated_types():
    @dataclass
    class Box:
        width: int

    def area(box: Box) -> int:
        return box.width**2

    environment = ToolQuery("area", "How large?", [area], answer=9)
    assert environment.step('area(box={"width": 3})').observation == "9"
    assert "Box" in environment.reset().tools[0]["function"]["parameters"]["$defs"]


def test_unfit_tools_are_refused():
    def anything(*values): ...
    def think(thought: str): ...
    async def later(): ...

    for tools in ([anything], [think], [later], [price, price], [lambda: 1], ["price"]):
        with pytest.raises(GamerError):
            ToolQuery("task", "question", tools, answer=1)


def test_every_shipped_task_can_be_solved_by_its_listed_actions():
    assert "not the paper's" in toolquery.notice(None)
    for task in toolquery.tasks(None):
        environment = toolquery.load(task, None)
        assert best_of_n(environment, Wanderer(), n=3000, steps=10).success, task
