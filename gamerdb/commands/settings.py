from pathlib import Path
from typing import Any

import click
from msgspec.structs import asdict

from gamerdb.commands._options import assignments, db_option, json_option, scope_option
from gamerdb.commands._output import print_json, say
from gamerdb.memory import Memory


@click.command("settings")
@click.argument("changes", nargs=-1, metavar="[NAME=VALUE]...", callback=assignments)
@db_option
@scope_option
@json_option
def command(changes: dict[str, Any], db: Path, scope: str | None, as_json: bool) -> None:
    """Show or change the settings stored in the memory, which hold for every scope.

    Example: gamerdb settings gamma=0.9 k=5
    """
    with Memory(db, scope=scope, create=bool(changes)) as memory:
        if changes:
            memory.configure(**changes)
        values = asdict(memory.settings)
    if as_json:
        print_json(values)
    else:
        say("\n".join(f"{name:<16}{list(value) if type(value) is tuple else value}" for name, value in values.items()))
