from pathlib import Path

import click

from gamerdb.commands._options import db_option, scope_option
from gamerdb.commands._output import say
from gamerdb.memory import Memory
from gamerdb.text import quote

_VERDICTS = {"success": True, "failure": False, "unknown": None}


@click.command("outcome")
@click.argument("episode_id", metavar="EPISODE")
@click.argument("verdict", type=click.Choice(list(_VERDICTS), case_sensitive=False))
@click.option("--score", type=float, help="The episode's score.")
@click.option("--task", help="The episode's task, where several episodes have its id.")
@db_option
@scope_option
def command(episode_id: str, verdict: str, score: float | None, task: str | None, db: Path, scope: str | None) -> None:
    """Give a stored episode its outcome, by id or key.

    Example: gamerdb outcome run-17 failure --score 0.4
    """
    with Memory(db, scope=scope, create=False) as memory:
        memory.set_outcome(episode_id, _VERDICTS[verdict], score=score, task=task)
    say(f"Episode {quote(episode_id)}: {verdict}.")
