from pathlib import Path
from typing import Any

import click

from gamerdb.commands._options import db_option, json_option, method_option, scope_option
from gamerdb.commands._output import print_json, say
from gamerdb.memory import Memory


@click.command("advise")
@click.option("--task", help="The task's name. By default the goal.")
@click.option("--goal", help="For a task that the memory lacks: its goal, from which patterns are filled.")
@click.option("--after", multiple=True, metavar="ACTION", help="An action already taken. Repeat it, in order.")
@click.option("-k", type=click.IntRange(min=1), help="The length of each list.  [default: 3]")
@click.option("--reference/--no-reference", default=True, help="Include the reference trajectory.")
@click.option("--suggest/--no-suggest", default=True, help="Include the suggested actions.")
@click.option("--avoid/--no-avoid", default=True, help="Include the actions to avoid and those already tried.")
@click.option("--budget", type=click.IntRange(min=0), help="The most characters in the prompt.  [default: 2000]")
@db_option
@scope_option
@method_option
@json_option
def command(
    task: str | None,
    goal: str | None,
    after: tuple[str, ...],
    db: Path,
    scope: str | None,
    method: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Say what to do next in a task, and what to avoid.

    Example: gamerdb advise --task heat-mug --after "go to fridge 1"
    """
    if (name := task or goal) is None:
        raise click.UsageError("Give --task, or --goal for a new task.")
    with Memory(db, method, scope=scope, create=False) as memory:
        advice = memory.advise(name, after, goal=goal, **options)
    if as_json:
        print_json(advice)
    elif advice.prompt:
        say(advice.prompt)
    else:
        say("The memory has nothing to say at this point.", err=True)
