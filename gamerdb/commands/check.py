from pathlib import Path

import click

from gamerdb.commands._options import db_option, json_option, scope_option
from gamerdb.commands._output import print_json, say
from gamerdb.errors import BusyError, StoreError
from gamerdb.memory import Memory


@click.command("check")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@db_option
@scope_option
@json_option
def command(file: Path | None, db: Path, scope: str | None, as_json: bool) -> None:
    """Verify a memory file, and say what is wrong with it, in any scope. It changes nothing.

    Example: gamerdb check --db agent.gamerdb
    """
    path = file or db
    try:
        with Memory(path, scope=scope, create=False) as memory:
            problems = memory.check()
    except StoreError as error:
        if isinstance(error, BusyError) or not path.exists():
            raise
        problems = [str(error)]
    if as_json:
        print_json({"ok": not problems, "problems": problems})
    else:
        say("\n".join(problems) or f"{path} is sound.")
    click.get_current_context().exit(1 if problems else 0)
