from pathlib import Path
from typing import Any

import click

from gamerdb.commands._options import db_option, json_option, method_option, param_option, scope_option
from gamerdb.commands._output import print_rows
from gamerdb.commands._timeout import timeout_option
from gamerdb.memory import Memory
from gamerdb.store.resources import named_queries


@click.command("query")
@click.argument("cypher", required=False)
@click.option("--name", help="Run a named query instead.")
@click.option("--list", "listing", is_flag=True, help="List the named queries.")
@click.option("--task", help="Short for --param task=TASK.")
@param_option
@timeout_option
@db_option
@scope_option
@method_option
@json_option
def command(
    cypher: str | None,
    name: str | None,
    listing: bool,
    task: str | None,
    parameters: dict[str, Any],
    timeout: float,
    db: Path,
    scope: str | None,
    method: str,
    as_json: bool,
) -> None:
    """Query the action graph in Cypher, read-only.

    \b
    Example: gamerdb query "MATCH (a:Action) RETURN a.name, a.q_neg ORDER BY a.q_neg LIMIT 5"
             gamerdb query --name loops --task heat-mug
    """
    if listing:
        print_rows([{"name": q.name, "description": q.description} for q in named_queries().values()], as_json)
        return
    if (cypher is None) == (name is None):
        raise click.UsageError("Give either a Cypher query or --name. --list shows the named queries.")
    if task is not None:
        parameters["task"] = task
    with Memory(db, method, scope=scope, create=False) as memory:
        if name is None:
            rows = memory.cypher(cypher or "", parameters, timeout=timeout)
        else:
            rows = memory.run_query(name, parameters)
    print_rows(rows, as_json)
