import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import click
from click.core import ParameterSource

from gamerdb.commands._options import db_option, method_option, scope_option
from gamerdb.commands._output import say
from gamerdb.errors import InputError
from gamerdb.formats.homes import Sessions, sessions_of
from gamerdb.formats.labels import project_at, scope_named
from gamerdb.integrations.installation import Installation
from gamerdb.memory import Memory
from gamerdb.records import Lesson
from gamerdb.store.engine import absolute
from gamerdb.store.ingesting import IngestError
from gamerdb.text import count, printable

_LESSONS_SHOWN = 5
_FAULTS_SHOWN = 3


@click.command("init")
@click.option("--yes", "-y", is_flag=True, help="Install the hook and the AGENTS.md section without asking.")
@click.option(
    "--guard/--no-guard",
    default=None,
    help="Hold back, once, a call of Claude Code that a lesson speaks against.  [default: as it is, at first off]",
)
@click.option("--undo", is_flag=True, help="Take the hook and the section out again. The memory stays.")
@db_option
@scope_option
@method_option
@click.pass_context
def command(
    context: click.Context, yes: bool, guard: bool | None, undo: bool, db: Path, scope: str | None, method: str
) -> None:
    """Learn from this project's coding sessions, and set its agents up to use the lessons.

    It reads the sessions of Claude Code, Codex, Gemini CLI, Qwen Code, Copilot CLI, OpenCode, pi and Aider. Run it
    again to take in new ones.

    Example: gamerdb init --yes --guard
    """
    project = project_at(".")
    is_usual = context.get_parameter_source("db") is ParameterSource.DEFAULT
    # In the main checkout, so that worktrees share it and it outlives them.
    setup = Installation(project, absolute(Path(project.scope, db) if is_usual and not db.exists() else db))
    if undo:
        _undo(setup)
        return
    scope = scope_named(scope)
    setup.begin()
    with Memory(setup.memory, method, scope=scope or project.scope) as memory:
        _ingest(memory, sessions_of(project), project.scope)
        lessons = memory.lessons()
    _show(lessons, "" if is_usual else f" --db {shlex.quote(str(setup.memory))}")
    steps: list[Callable[[], None]] = [
        lambda: _offer_hook(setup, method, scope, guard, yes),
        lambda: _offer_page(setup, lessons, yes),
    ]
    faults = []
    for step in steps:
        try:
            step()
        except (InputError, OSError) as error:
            faults.append(str(error))
    say(f"The memory is {_shown(setup.memory)}, and git ignores it. `gamerdb init --undo` takes the rest back.")
    if faults:
        raise InputError("\n".join(faults))


def _ingest(memory: Memory, found: Sequence[Sessions], folder: str) -> None:
    if not found:
        say(f"No earlier session of {printable(folder)} was found. `gamerdb ingest` reads logs from anywhere.")
    for sessions in found:
        try:
            report = memory.ingest(sessions.sources, skip_bad=True, progress=True)
        except IngestError as error:
            report = error.report
        total = count(report.added + report.updated + report.already_there, "session")
        say(f"{sessions.agent}: {total}, {report.added:,} new.")
        faults = [*filter(None, [sessions.trouble]), *report.failed, *report.skipped]
        for fault in faults[:_FAULTS_SHOWN]:
            say(f"  Passed over {printable(str(fault))}", err=True)
        if more := len(faults[_FAULTS_SHOWN:]):
            say(f"  and {more:,} more", err=True)


def _show(lessons: Sequence[Lesson], option: str) -> None:
    if not lessons:
        say("\nNo lesson yet. One needs the same kind of error in two sessions.\n")
        return
    say(f"\nWhat goes wrong here. `gamerdb lessons{printable(option)}` has {count(len(lessons), 'lesson')} in all.\n")
    for lesson in lessons[:_LESSONS_SHOWN]:
        say(f"- {printable(lesson.text)}")
    say()


def _offer_hook(setup: Installation, method: str, scope: str | None, guard: bool | None, yes: bool) -> None:
    earlier, name = setup.hooks(), _shown(setup.settings)
    if guard is None:
        guard = "PreToolUse" in earlier
    hook = "the hook and its guard" if guard else "the hook"
    question = f"Put {hook} into {name}" + (", in place of gamerdb's hook there" if earlier else "")
    if setup.hook_change(method, scope, guard=guard) is None:
        say(f"{name} already has {hook}.")
    elif yes or _agrees(f"{question}, so that Claude Code is advised and recorded?"):
        # Worked out anew, because the file may have been edited while the question stood.
        if content := setup.hook_change(method, scope, guard=guard):
            setup.write(setup.settings, content)
        say(f"{name} now has {hook}" + (", in place of the earlier one." if earlier else "."))
    for path in setup.other_settings_with_hook():
        say(f"{_shown(path)} has a gamerdb hook too. Keep only one, or advice comes twice.", err=True)


def _offer_page(setup: Installation, lessons: Sequence[Lesson], yes: bool) -> None:
    name = _shown(setup.page)
    if setup.page_change(lessons) is None:
        say(f"{name} already has the lessons.")
    elif yes or _agrees(f"Write the lessons into {name}, which other agents read?"):
        if content := setup.page_change(lessons):
            setup.write(setup.page, content)
        say(f"{name} now has the lessons. They quote your sessions, so read them before you commit it.")


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question, default=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        say("no, since nobody answered. --yes agrees.")
        return False


def _undo(setup: Installation) -> None:
    changed = setup.undo()
    for path in changed:
        say(f"Took gamerdb out of {_shown(path)}." if path.exists() else f"Removed {_shown(path)}.")
    if not changed:
        say("There was nothing to take back.")
    if setup.memory.exists():
        name = _shown(setup.memory)
        say(f"The memory stays, and git still ignores it. To be rid of it, delete {name} and {name}.*")


def _shown(path: Path) -> str:
    with suppress(ValueError):
        path = path.relative_to(Path.cwd())
    return printable(str(path))
