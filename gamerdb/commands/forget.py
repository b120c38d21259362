from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from gamerdb.commands._options import db_option, json_option, moment, pairs, scope_option
from gamerdb.commands._output import print_json, say
from gamerdb.memory import Memory
from gamerdb.store.forgetting import Forgotten
from gamerdb.text import count, quote, shorten

_TASKS_SHOWN = 10


@click.command("forget")
@click.option("--task", help="The episodes of this task.")
@click.option("--episode", metavar="ID", help="The episodes with this id or key.")
@click.option("--source", help="The episodes from this log, folder of logs or merged memory, or `live`.")
@click.option("--older-than", metavar="AGE", callback=moment, help="Those that ran before an age (30d) or a date.")
@click.option("--tag", "tags", multiple=True, metavar="NAME=VALUE", callback=pairs, help="Those with this tag.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show what would be removed.")
@db_option
@scope_option
@json_option
def command(yes: bool, dry_run: bool, db: Path, scope: str | None, as_json: bool, **conditions: Any) -> None:
    """Remove episodes for good: those that meet every condition given.

    Example: gamerdb forget --task refund --older-than 30d
    """
    # A scope in the environment narrows the other conditions. It never stands alone for all of its episodes.
    if click.get_current_context().get_parameter_source("scope") is ParameterSource.COMMANDLINE:
        conditions["scope"] = scope
    with Memory(db, scope=scope, create=False) as memory:
        chosen = memory.forget(**conditions, dry_run=dry_run or not yes)
        if chosen.episodes and not (yes or dry_run):
            say(_summary("This removes", chosen), err=True)
            click.confirm("Forget them for good?", abort=True, err=True)
            chosen = memory.forget(**conditions)
    if as_json:
        print_json(chosen)
    elif chosen.episodes:
        say(_summary("This would remove" if dry_run else "Forgot", chosen))
    else:
        say("No episode matches. Nothing was removed.")


def _summary(verb: str, chosen: Forgotten) -> str:
    lines = [f"  {quote(shorten(task, 80))}: {count(number, 'episode')}" for task, number in chosen.tasks.items()]
    if len(lines) > _TASKS_SHOWN:
        lines[_TASKS_SHOWN:] = [f"  and {count(len(lines) - _TASKS_SHOWN, 'more task')}"]
    return "\n".join([f"{verb} {count(chosen.episodes, 'episode')} ({count(chosen.steps, 'step')}):", *lines])
