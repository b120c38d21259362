from pathlib import Path

import click

from gamerdb.commands._options import db_option, method_option, scope_option
from gamerdb.memory import Memory


@click.command("mcp")
@click.option("--read-only", is_flag=True, help="Offer advice and queries, and no tool that records.")
@click.option("--show-values", is_flag=True, help="Let the model see what other episodes and people were told.")
@db_option
@scope_option
@method_option
def command(read_only: bool, show_values: bool, db: Path, scope: str | None, method: str) -> None:
    """Serve the memory to an MCP client, over standard input and output.

    Example: gamerdb mcp --db agent.gamerdb
    """
    from gamerdb.integrations.mcp import serve

    serve(Memory(db, method, scope=scope, create=not read_only), read_only=read_only, show_values=show_values)
