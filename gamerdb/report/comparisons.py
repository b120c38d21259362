"""What `compare` shows of a scope, by each tag that splits it into a few groups and by week."""

from gamerdb.compare.results import MEASURES, Comparison, Estimate, Measure
from gamerdb.compare.wording import shown
from gamerdb.report.texts import Row, address, for_page


def describe_comparison(comparison: Comparison) -> Row:
    groups = [
        {"name": for_page(group.name), "episodes": group.episodes, "tasks": group.tasks}
        | {measure: _estimate(getattr(group, measure), measure) for measure in MEASURES}
        for group in comparison.groups
    ]
    differences = [
        {
            "group": for_page(each.group),
            "baseline": for_page(each.baseline),
            "measure": each.measure,
            "text": shown(each.estimate, each.measure, is_difference=True),
            "finding": each.finding,
            "paired_tasks": each.paired_tasks,
        }
        for each in comparison.differences
    ]
    failures = [
        {name: for_page(getattr(each, name)) for name in ("group", "baseline", "tool", "error", "change")}
        | {"share": each.share, "baseline_share": each.baseline_share}
        for each in comparison.failures
    ]
    return {
        "id": address(comparison.by),
        "by": for_page(comparison.by),
        "summary": comparison.summary,
        "notes": comparison.notes,
        "groups": groups,
        "differences": differences,
        "failures": failures,
    }


def _estimate(estimate: Estimate | None, measure: Measure) -> Row | None:
    if estimate is None:
        return None
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high, "text": shown(estimate, measure)}
