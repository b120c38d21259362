from pathlib import Path

import click

from gamerdb.commands._options import db_option, method_option, scope_option
from gamerdb.commands._output import say
from gamerdb.errors import InputError
from gamerdb.memory import Memory
from gamerdb.report import render_report
from gamerdb.store import drafts


@click.command("report")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--task", "tasks", multiple=True, help="Only this task. Can be repeated.")
@click.option("--overwrite", is_flag=True, help="Replace OUT even if it is not an earlier report.")
@db_option
@scope_option
@method_option
def command(out: Path, tasks: tuple[str, ...], overwrite: bool, db: Path, scope: str | None, method: str) -> None:
    """Write one HTML page of lessons, procedures, comparisons and tasks, which works offline.

    Example: gamerdb report report.html
    """
    out = out.expanduser().resolve()
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, so its name must end in .html, unlike {out.name}.")
    if out.exists() and not overwrite and not _is_report(out):
        raise InputError(f"{out} exists and is not a report. Choose another name, or give --overwrite.")
    with Memory(db, method, scope=scope, create=False) as memory:
        page = render_report(memory, tasks, progress=True).encode()
    out.parent.mkdir(parents=True, exist_ok=True)
    with drafts.workspace(out, "report") as folder:
        (folder / "page").write_bytes(page)
        drafts.install(folder / "page", out)
    say(f"Wrote {out} ({len(page) / 1e6:.1f} MB).", err=True)


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    return not start or b'<meta name="generator" content="gamerdb">' in start
