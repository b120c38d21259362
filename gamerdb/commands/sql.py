from pathlib import Path
from typing import Any

import click

from gamerdb.commands._options import db_option, json_option, param_option, scope_option
from gamerdb.commands._output import print_rows
from gamerdb.commands._timeout import timeout_option
from gamerdb.memory import Memory


@click.command("sql")
@click.argument("query")
@param_option
@timeout_option
@db_option
@scope_option
@json_option
def command(query: str, parameters: dict[str, Any], timeout: float, db: Path, scope: str | None, as_json: bool) -> None:
    """Query the tables `episodes`, `steps` and `notes` in SQL, read-only. A scope narrows them to its rows.

    Example: gamerdb sql "SELECT tool, count(*) FROM steps WHERE error GROUP BY tool"
    """
    with Memory(db, scope=scope, create=False) as memory:
        print_rows(memory.sql(query, parameters, timeout=timeout), as_json)
