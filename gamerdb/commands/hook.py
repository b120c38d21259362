import gc
import json
import sys
from pathlib import Path

import click

from gamerdb.commands._options import db_option, guard_option, method_option, scope_option
from gamerdb.commands._output import print_json
from gamerdb.formats.labels import scope_named
from gamerdb.integrations import claude_code
from gamerdb.integrations.link import Link, failsafe
from gamerdb.text import from_json


class _NeverBlocks(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            # Its exit status, 2, would make Claude Code block the user's prompt.
            raise click.ClickException(error.format_message()) from error


@click.command("hook", cls=_NeverBlocks)
@click.option("--settings", is_flag=True, help="Print the settings that make Claude Code call this command.")
@guard_option
@db_option
@scope_option
@method_option
def command(settings: bool, guard: bool, db: Path, scope: str | None, method: str) -> None:
    """Advise and record Claude Code, which sends each event on standard input.

    Example: gamerdb hook --settings --db agent.gamerdb
    """
    if settings:
        print_json(claude_code.settings(db, method, scope_named(scope), guard=guard))
    elif sys.stdin.isatty():
        raise click.ClickException("Claude Code runs this command. `gamerdb hook --settings` prints how to set it up.")
    else:
        gc.set_threshold(100_000)  # By default, looking for cycles takes a twelfth of an event's time.
        with failsafe("handle the event"):
            event = from_json(sys.stdin.buffer.read().decode(errors="replace"))
            if answer := claude_code.answer(event, Link(db, method, scope), guard=guard):
                click.echo(json.dumps(answer))
