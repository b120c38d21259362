from dataclasses import asdict, replace
from pathlib import Path

import click

from gamerdb.commands._options import db_option, json_option, scope_option
from gamerdb.commands._output import print_json, print_rows, say
from gamerdb.memory import Memory
from gamerdb.text import count

_LEGEND = """\
lacks: the memory was without the replayed episode, or without its whole task (then a hit is the right tool).
A sound step has no error and is in a successful episode. False warnings are on those, true ones on the others.
The baseline goes by each tool's error rate, and suggests what is most frequent."""


@click.command("backtest")
@click.option("--limit", type=click.IntRange(min=1), default=1000, show_default=True, help="The most episodes.")
@click.option("--method", type=click.Choice(["situated", "paper"]), help="Show only this method and the baseline.")
@db_option
@scope_option
@json_option
def command(limit: int, method: str | None, db: Path, scope: str | None, as_json: bool) -> None:
    """Tell whether this memory would have helped, by replaying its episodes against the rest of it.

    Example: gamerdb backtest --limit 200
    """
    with Memory(db, scope=scope, create=False) as memory:
        result = memory.backtest(limit=limit, progress=True)
    if method:
        result = replace(result, scores=[score for score in result.scores if score.method in (method, "baseline")])
    if as_json:
        print_json(result)
        return
    say(result.verdict)
    if result.steps:
        say(f"\n{count(result.episodes, 'episode')}, {count(result.steps, 'tool call')}\n")
        print_rows([asdict(score) for score in result.scores])
        say(f"\n{_LEGEND}")
