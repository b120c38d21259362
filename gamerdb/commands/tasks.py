from pathlib import Path

import click

from gamerdb.commands._options import db_option, json_option, scope_option
from gamerdb.commands._output import print_rows
from gamerdb.memory import Memory


@click.command("tasks")
@db_option
@scope_option
@json_option
def command(db: Path, scope: str | None, as_json: bool) -> None:
    """List the tasks, with their outcomes.

    Example: gamerdb tasks
    """
    with Memory(db, scope=scope, create=False) as memory:
        print_rows(memory.tasks(), as_json, empty="The memory is empty." if scope is None else "The scope is empty.")
