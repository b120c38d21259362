from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import click

from gamerdb.commands._options import db_option, json_option, moment, pairs, scope_option
from gamerdb.commands._output import print_json, print_rows, say
from gamerdb.compare.results import MEASURES, Comparison, Difference, FailureChange
from gamerdb.compare.wording import shown
from gamerdb.memory import Memory
from gamerdb.text import code, count, printable, quote


@click.command("compare")
@click.option("--by", metavar="TAG", default="advised", show_default=True, help="A tag such as model, or week.")
@click.option(
    "--baseline",
    metavar="VALUE",
    help="What the others are set against.  [default: no advice, the week before, or the largest group]",
)
@click.option(
    "--tag", "tags", multiple=True, metavar="NAME=VALUE", callback=pairs, help="Only the episodes with this tag."
)
@click.option("--since", metavar="AGE", callback=moment, help="Only the episodes since an age (30d) or a date.")
@db_option
@scope_option
@json_option
def command(
    by: str,
    baseline: str | None,
    tags: dict[str, str],
    since: datetime | None,
    db: Path,
    scope: str | None,
    as_json: bool,
) -> None:
    """Tell whether advice, a model or a prompt makes a difference.

    \b
    Example: gamerdb settings holdout=0.1, and later gamerdb compare --by advised
             gamerdb compare --by model --since 30d
    """
    with Memory(db, scope=scope, create=False) as memory:
        found = memory.compare(by, baseline=baseline, tags=tags, since=since)
    if as_json:
        print_json(found)
        return
    if found.groups:
        _print_groups(found)
    if found.differences:
        _print_differences(found.differences)
    if found.failures:
        _print_failures(found.failures)
    say("\n".join(found.summary))
    if found.notes:
        say("\n" + "\n".join(found.notes))


def _print_groups(found: Comparison) -> None:
    measures = [measure for measure in MEASURES if any(getattr(group, measure) for group in found.groups)]
    say(f"Means per episode by {quote(found.by)}, with 95% intervals\n")
    print_rows(
        [
            {"group": group.name, "episodes": group.episodes, "tasks": group.tasks}
            | {measure: shown(getattr(group, measure), measure) for measure in measures}
            for group in found.groups
        ],
    )
    say()


def _print_differences(differences: Sequence[Difference]) -> None:
    say("Differences, with intervals that hold together at 95%\n")
    print_rows(
        [
            {
                "group": each.group,
                "against": each.baseline,
                "measure": each.measure,
                "difference": shown(each.estimate, each.measure, is_difference=True),
                "finding": each.finding,
                "paired on": count(each.paired_tasks, "task") if each.paired_tasks else "",
            }
            for each in differences
        ],
    )
    say()


def _print_failures(failures: Sequence[FailureChange]) -> None:
    say("Failures that changed, by the share of episodes that met them\n")
    for each in failures:
        shares = f"{each.baseline_share:.0%} in {printable(each.baseline)}, {each.share:.0%} in {printable(each.group)}"
        say(f"{each.change:<8}{code(each.tool)}: {quote(each.error)} ({shares})")
    say()
