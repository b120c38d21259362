from pathlib import Path

import click

from gamerdb.commands._options import db_option, json_option, scope_option
from gamerdb.commands._output import print_json, print_rows, say
from gamerdb.memory import Memory


@click.command("stats")
@db_option
@scope_option
@json_option
def command(db: Path, scope: str | None, as_json: bool) -> None:
    """Count the memory's episodes, tasks and steps, in all and in each scope.

    Example: gamerdb stats --json
    """
    with Memory(db, scope=scope, create=False) as memory:
        totals, scopes = memory.stats(), memory.scopes()
    if as_json:
        print_json(totals | {"by_scope": scopes})
    else:
        say("\n".join(f"{name.replace('_', ' '):<12}{number:>12,}" for name, number in totals.items()))
        if scopes:
            say()
            print_rows(scopes)
