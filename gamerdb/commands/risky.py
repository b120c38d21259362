from pathlib import Path

import click

from gamerdb.commands._options import db_option, json_option, method_option, scope_option
from gamerdb.commands._output import print_rows
from gamerdb.memory import Memory

_COLUMNS = {"action": ("task", "action", "risk", "reason"), "tool": ("tool", "risk", "tasks", "reason")}


@click.command("risky")
@click.option("--task", help="Only this task.")
@click.option("--by", type=click.Choice(list(_COLUMNS)), default="action", show_default=True, help="What to rank.")
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, help="The most rows.")
@db_option
@scope_option
@method_option
@json_option
def command(task: str | None, by: str, limit: int, db: Path, scope: str | None, method: str, as_json: bool) -> None:
    """List the high-risk actions or tools, with their evidence.

    Example: gamerdb risky --by tool
    """
    with Memory(db, method, scope=scope, create=False) as memory:
        rows = memory.risky(task, by=by, limit=limit)
    shown = rows if as_json else [{column: row[column] for column in _COLUMNS[by]} for row in rows]
    print_rows(shown, as_json, empty="The memory has no evidence of risk.")
