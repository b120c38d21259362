from pathlib import Path
from typing import Any

import click

from gamerdb.commands._options import db_option, json_option, project_set_up, scope_option
from gamerdb.commands._output import print_json, say
from gamerdb.integrations.agents_md import write_lessons
from gamerdb.memory import Memory
from gamerdb.records import Lesson
from gamerdb.text import count, printable, quote, shorten

_EXAMPLES_SHOWN = 3


@click.group("lessons", invoke_without_command=True, subcommand_metavar="[COMMAND] [ARGS]...")
@click.option("--tool", help="Only those of this tool.")
@click.option(
    "--all", "minor", is_flag=True, help="Also slips and vague failures, which are told only after the error."
)
@click.option(
    "--limit", type=click.IntRange(min=1), help="The most lessons of a scope.  [default: all, or 10 to write]"
)
@click.option(
    "--write",
    "page",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep them in a marked section of this file, such as AGENTS.md or CLAUDE.md.",
)
@db_option
@scope_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    tool: str | None,
    minor: bool,
    limit: int | None,
    page: Path | None,
    db: Path,
    scope: str | None,
    as_json: bool,
) -> None:
    """List what goes wrong here, and what puts it right.

    \b
    Example: gamerdb lessons --write AGENTS.md
             gamerdb lessons add "Run the tests with make check." --tool pytest
             gamerdb lessons mute 3fa81c07
    """
    if context.invoked_subcommand:
        return
    with Memory(db, scope=scope, create=False) as memory:
        lessons = memory.lessons(tool, minor=minor)
        scopes = [memory.scope] if memory.scope else [row["scope"] for row in memory.scopes()]
    if page:
        written = write_lessons(page, lessons, scopes, limit)
        say(f"{page} has {count(written, 'lesson')}.", err=as_json)
    by_scope = {each.scope: [lesson for lesson in lessons if lesson.scope == each.scope][:limit] for each in lessons}
    if as_json:
        print_json([lesson for each in by_scope.values() for lesson in each])
    elif not page:
        _list(by_scope)


@command.command("add")
@click.argument("text")
@click.option("--tool", help="Also tell it when this tool fails, or is about to be called.")
@db_option
@scope_option
@click.pass_context
def add(context: click.Context, /, text: str, **options: Any) -> None:
    """Add a lesson of your own."""
    given = _inherited(context, options)
    with Memory(given["db"], scope=given["scope"] or _first_scope(given["db"])) as memory:
        say(f"Added the lesson {memory.add_lesson(text, given['tool'])}.")


@command.command("mute")
@click.argument("lesson_id", metavar="ID")
@click.option("--undo", is_flag=True, help="Tell it again.")
@db_option
@scope_option
@click.pass_context
def mute(context: click.Context, /, lesson_id: str, undo: bool, **options: Any) -> None:
    """Tell a lesson no more."""
    given = _inherited(context, options)
    with Memory(given["db"], scope=given["scope"], create=False) as memory:
        memory.mute_lesson(lesson_id, not undo)
    say(f"The lesson {printable(lesson_id)} is {'told again' if undo else 'muted'}.")


def _first_scope(db: Path) -> str | None:
    """A memory that `init` set up is its project's, even before it has an episode to say so."""
    if (folder := project_set_up(db.name)) is None or db.resolve().parent != Path(folder):
        return None
    with Memory(db) as memory:
        return None if memory.scopes() else folder


def _inherited(context: click.Context, options: dict[str, Any]) -> dict[str, Any]:
    """An option counts whether it stands before the subcommand or after it."""
    outer = context.parent.params if context.parent else {}
    typed = click.core.ParameterSource.COMMANDLINE
    return {
        name: value if context.get_parameter_source(name) is typed else outer[name] for name, value in options.items()
    }


def _list(by_scope: dict[str, list[Lesson]]) -> None:
    if not by_scope:
        say("No lesson yet. One needs the same kind of error in two sessions, or for two customers.", err=True)
    for scope, lessons in by_scope.items():
        if len(by_scope) > 1:
            say(f"Scope {printable(scope)}\n")
        for lesson in lessons:
            say(f"{lesson.id}  {printable(lesson.text)}\n{' ' * len(lesson.id)}  {_evidence(lesson)}\n")


def _evidence(lesson: Lesson) -> str:
    if lesson.error is None:
        return f"Added on {lesson.last_seen:%Y-%m-%d}."
    examples = (f"{quote(shorten(each.episode, 60))} step {each.step}" for each in lesson.examples[:_EXAMPLES_SHOWN])
    counts = f"{count(lesson.episodes, 'episode')}, {count(lesson.wasted, 'step')} wasted"
    return f"{counts}, last seen {lesson.last_seen:%Y-%m-%d}. See {', '.join(examples)}."
