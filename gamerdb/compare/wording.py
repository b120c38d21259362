"""A comparison in plain words."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gamerdb.compare.holdout import ADVISED, NO, YES
from gamerdb.compare.intervals import LEAST_EPISODES, LEAST_TASKS
from gamerdb.compare.reading import Episodes
from gamerdb.compare.results import Difference, Estimate, Group, Measure
from gamerdb.text import count, quote, shorten

_WORTH_KNOWING = 0.1
"""A change in success of this size, which an interval that is wider cannot rule out."""


def shown(estimate: Estimate | None, measure: Measure, *, is_difference: bool = False) -> str:
    """As `62% (55 to 69)`, or for a difference `+8 points (+1 to +15)`."""
    if estimate is None:
        return ""
    scale, digits = {"success": (100, 0), "errors": (1, 2), "steps": (1, 1), "tokens": (1, 0)}[measure]
    style = f"{'+' if is_difference else ''}z,.{digits}f"
    unit = "" if measure != "success" else " points" if is_difference else "%"
    value = f"{estimate.value * scale:{style}}{unit}"
    if estimate.low is None or estimate.high is None:
        return value
    return f"{value} ({estimate.low * scale:{style}} to {estimate.high * scale:{style}})"


def summary(by: str, groups: Sequence[Group], differences: Sequence[Difference]) -> Iterator[str]:
    if not groups:
        yield "There are no episodes to compare."
    elif len(groups) == 1:
        yield f"Too little data: every episode has {_name(groups[0].name)} for {quote(by)}."
    for (baseline, group), own in groupby(differences, lambda each: (each.baseline, each.group)):
        subject = (
            "With advice"
            if by == ADVISED and (baseline, group) == (NO, YES)
            else f"{_name(group)} against {_name(baseline)}"
        )
        yield f"{subject}: {_findings(list(own))}"


def notes(
    by: str,
    episodes: Episodes,
    groups: Sequence[Group],
    differences: Sequence[Difference],
    doubted: Sequence[tuple[str, str]],
) -> Iterator[str]:
    if episodes.untagged:
        yield f"Left out: {count(episodes.untagged, 'episode')} without the tag {quote(by)}."
    if others := len(episodes.members) - len(groups):
        yield f"Left out: {count(others, 'earlier week' if episodes.are_weeks else 'smaller group')}."
    if unknown := sum(group.unknown for group in groups):
        yield f"Success leaves out {count(unknown, 'episode')} with no outcome. `gamerdb outcome` gives one."
    for baseline, group in doubted:
        yield (
            f"{_name(group)} and {_name(baseline)} differ in how many outcomes are unknown. The interval of their "
            "difference in success is widened by as much as that could explain."
        )
    measured = [each for each in differences if each.finding != "too little data"]
    if len(measured) < len(differences):
        yield (
            f"A difference needs {LEAST_EPISODES} episodes on each side, and {LEAST_TASKS} tasks on each unless "
            "the tasks are the same."
        )
    tasks = {group.name: group.tasks for group in groups}
    if any(0 < each.paired_tasks < max(tasks[each.group], tasks[each.baseline]) for each in differences):
        yield "A paired difference is over the tasks that both ran, so it may not match the groups' own means."
    if any(each.few_tasks for each in measured):
        yield "Where a few tasks make up most of the episodes, a difference holds for those tasks only."
    if by != ADVISED and any(not each.paired_tasks for each in measured):
        yield "Where groups are not paired, they ran mostly different tasks, which may be the cause of a difference."


def _findings(differences: list[Difference]) -> str:
    if all(each.finding == "too little data" for each in differences):
        return "too little data to tell."
    clear = [_finding(each) for each in differences if each.finding in ("higher", "lower")]
    text = f"{', '.join(clear) or 'no clear difference'}."
    for each in differences:
        if each.measure == "success" and _may_hide_much(each):
            text += f" Too little data to rule out a change of {_WORTH_KNOWING * 100:.0f} points in success."
    return text


def _finding(difference: Difference) -> str:
    if difference.measure == "success":
        return f"{difference.finding} success"
    return f"{'more' if difference.finding == 'higher' else 'fewer'} {difference.measure}"


def _may_hide_much(difference: Difference) -> bool:
    low, high = difference.estimate.low, difference.estimate.high
    return low is None or high is None or (difference.finding == "unclear" and max(-low, high) > _WORTH_KNOWING)


def _name(group: str) -> str:
    return quote(shorten(group, 80))
