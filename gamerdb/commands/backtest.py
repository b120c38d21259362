from dataclasses import asdict, replace
from pathlib import Path

import click

from gamerdb.backtest.results import BASELINES
from gamerdb.commands._options import db_option, json_option, scope_option
from gamerdb.commands._output import print_json, print_rows, say
from gamerdb.memory import Memory
from gamerdb.text import count

_SUGGESTING = ("method", "first_choice", "top3_hits", "suggested", "precision", "calls_saved", "saved_wrongly")
_WARNING = ("error_auc", "errors_warned", "false_warnings")
_TITLES = {"task": "New tasks", "episode": "Repeated tasks"}
_LEGEND = """\
suggested: calls before which the prompt named one. precision: it was the call made.
calls_saved: model calls that autopilot would have made itself. saved_wrongly: the agent did something else.
The bigram suggests what followed the last action, and the baseline what is most frequent."""


@click.command("backtest")
@click.option("--limit", type=click.IntRange(min=1), default=1000, show_default=True, help="The most episodes.")
@click.option("--method", type=click.Choice(["situated", "paper"]), help="Show only this method and the baselines.")
@click.option("--hold-out", metavar="TAG", help="Hold out by this tag, such as model, and not by task and customer.")
@db_option
@scope_option
@json_option
def command(limit: int, method: str | None, hold_out: str | None, db: Path, scope: str | None, as_json: bool) -> None:
    """Tell whether this memory would have helped, by replaying its episodes against the rest of it.

    Example: gamerdb backtest --limit 200
    """
    with Memory(db, scope=scope, create=False) as memory:
        result = memory.backtest(limit=limit, hold_out=hold_out, progress=True)
    if method:
        result = replace(result, scores=[score for score in result.scores if score.method in (method, *BASELINES)])
    if as_json:
        print_json(result)
        return
    say(result.verdict)
    if not result.steps:
        return
    say(f"\n{count(result.episodes, 'episode')}, {count(result.steps, 'tool call')}")
    for lacks, title in _TITLES.items():
        if scores := [asdict(score) for score in result.scores if score.lacks == lacks]:
            say(f"\n{title}")
            print_rows([{name: score[name] for name in (*_SUGGESTING, *_WARNING)} for score in scores])
    if any(score.errors for score in result.lessons):
        say("\nLessons")
        print_rows([asdict(score) for score in result.lessons])
    say(f"\n{_LEGEND}")
