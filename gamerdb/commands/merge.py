from pathlib import Path

import click

from gamerdb.commands._options import db_option, json_option, scope_option
from gamerdb.commands._output import print_json, say
from gamerdb.memory import Memory
from gamerdb.text import count


@click.command("merge")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@db_option
@scope_option
@json_option
def command(files: tuple[Path, ...], db: Path, scope: str | None, as_json: bool) -> None:
    """Add the episodes of other memory files. Merging again adds nothing.

    Example: gamerdb merge laptop.gamerdb server.gamerdb
    """
    with Memory(db, scope=scope) as memory:
        report = memory.merge(files)
    if as_json:
        print_json({name: getattr(report, name) for name in ("added", "updated", "already_there", "steps", "files")})
    else:
        say(
            f"Added {count(report.added, 'episode')} from {count(report.files, 'file')}; "
            f"{report.updated:,} updated, {report.already_there:,} already there."
        )
