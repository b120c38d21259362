from pathlib import Path

import click

from gamerdb.commands._options import db_option, json_option, scope_option
from gamerdb.commands._output import print_json, say
from gamerdb.memory import Memory
from gamerdb.text import count


@click.command("export")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--task", "tasks", multiple=True, help="Only this task. Can be repeated.")
@click.option("--no-observations", "--without-observations", is_flag=True, help="Leave out what the agent saw.")
@click.option("--force", is_flag=True, help="Overwrite OUT.")
@db_option
@scope_option
@json_option
def command(
    out: Path, tasks: tuple[str, ...], no_observations: bool, force: bool, db: Path, scope: str | None, as_json: bool
) -> None:
    """Write the memory as one .gamerdb, .jsonl or .parquet file.

    Example: gamerdb export team.gamerdb --no-observations
    """
    with Memory(db, scope=scope, create=False) as memory:
        exported = memory.export(out, tasks=tasks or None, observations=not no_observations, overwrite=force)
    if as_json:
        print_json(exported)
    else:
        say(f"Wrote {count(exported.episodes, 'episode')} ({count(exported.steps, 'step')}) to {out}.")
    if exported.notes_left_out:
        say(
            f"Left out {count(exported.notes_left_out, 'note')} on lessons, which only a .gamerdb file holds.", err=True
        )
