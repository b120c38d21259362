"""What the browser tests ask of a report's page."""

import re
from functools import cache

import pytest

GRAPH_FAULTS = """() => {
    const frame = document.querySelector(".frame").getBoundingClientRect();
    const nodes = [...document.querySelectorAll(".node")], boxes = nodes.map((node) => node.getBoundingClientRect());
    const labels = nodes.map((node) => node.querySelector("code").innerText);
    const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const isIn = (box, outer) => box.left >= outer.left - 1 && box.right <= outer.right + 1;
    const size = parseFloat(getComputedStyle(nodes[0].querySelector("code")).fontSize);
    return Object.entries({
        "cut off": boxes.some((box) => !isIn(box, frame) || box.top < frame.top || box.bottom > frame.bottom + 1),
        "too wide": !isIn(frame, { left: 0, right: innerWidth }),
        "small text": size * boxes[0].width / nodes[0].offsetWidth < 10.5,
        "overlapping": boxes.some((a) => boxes.some((b) => overlap(a, b))),
        "labels alike": new Set(labels).size < labels.length,
    }).filter(([, isSo]) => isSo).map(([fault]) => fault);
}"""
SCROLLS_SIDEWAYS = "() => document.documentElement.scrollWidth > document.documentElement.clientWidth"


def whole_actions(page, selector):
    """The actions that some links lead to."""
    return page.each(
        selector,
        """(link) => {
            const to = new URLSearchParams(link.hash.slice(1));
            const { detail } = byId(byId(report.scopes, to.get("scope")).tasks, to.get("task"));
            return texts[byId(detail.actions, to.get("action")).text];
        }""",
    )


@cache
def advised(report, scope, task):
    with report.memory(scope) as memory:
        route = memory.advise(task).reference
        along = (memory.advise(task, route[:done]) for done in range(len(route) + 1))
        return route, {item.action for advice in along for item in advice.avoid}


def check_advice(page, report, scope, task):
    """Gives the actions to avoid."""
    route, avoid = advised(report, scope, task)
    assert whole_actions(page, "#route ol > li > a") == route != []
    assert set(whole_actions(page, "#avoid li > a")) == avoid
    return avoid


@cache
def riskiest(report, scope):
    with report.memory(scope) as memory:
        return memory.risky(by="tool"), memory.risky(by="action")


def check_risks(page, report, scope):
    tools, actions = riskiest(report, scope)
    names, risks = page.texts("#risky-tools a"), page.texts("#risky-tools .number")
    shown = {name: float(risk.split()[-1]) for name, risk in zip(names, risks, strict=True) if risk != "risk 0.00"}
    assert shown == pytest.approx({row["tool"]: row["risk"] for row in tools if row["risk"] >= 0.005}, abs=0.0051)
    assert all(row["reason"] in page.text("#risky-tools") for row in tools if not row["errors"])
    assert whole_actions(page, "#risky-actions .what > a") == [row["action"] for row in actions] != []
    assert page.texts("#risky-actions li p") == [f"{row['task']} · {row['reason']}" for row in actions]


def numbers_on_graph(page):
    """The label of the node that has each number."""
    badges = page.each(".node .badge", "(badge) => [badge.title, badge.nextSibling.innerText]")
    found = {int(number): label for title, label in badges for number in re.findall(r"\d+", title)}
    return [found[number] for number in sorted(found)]


def is_in_view(page, selector):
    return 0 <= page.boxes(selector)[0]["top"] < page.run("() => innerHeight") - 40
