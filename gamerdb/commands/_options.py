"""Options that several commands share."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_ALWAYS_TEXT = ("task", "action", "after", "tool", "scope")


def _found_from_below(context: click.Context, option: click.Parameter, path: Path) -> Path:
    """A memory that `init` set up is the default in all its project's folders and worktrees."""
    if context.get_parameter_source("db") is not click.core.ParameterSource.DEFAULT or path.exists():
        return path
    folder = project_set_up(path.name)
    return Path(folder, path) if folder else path


def project_set_up(memory_name: str) -> str | None:
    """The current project's main folder, which is also its scope, if `init` has set up such a memory there."""
    from gamerdb.formats.labels import project_at
    from gamerdb.integrations.installation import receipt_of

    folder = project_at(".").scope
    return folder if receipt_of(Path(folder, memory_name)).exists() else None


db_option = click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="GAMERDB_DB",
    default="memory.gamerdb",
    callback=_found_from_below,
    show_default=True,
    show_envvar=True,
    help="The memory file.",
)
scope_option = click.option(
    "--scope",
    envvar="GAMERDB_SCOPE",
    show_envvar=True,
    help="One project's or agent's episodes: a name, or a project's folder such as `.`.",
)
method_option = click.option(
    "--method",
    type=click.Choice(["situated", "paper"]),
    default="situated",
    show_default=True,
    help="How values are learned.",
)
guard_option = click.option(
    "--guard", is_flag=True, help="Hold back, once, a call of Claude Code that a lesson speaks against."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def moment(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        if age := re.fullmatch(r"(\d+(?:\.\d+)?) ?(h|hours?|d|days?|w|weeks?)", text.strip().lower()):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2][0]]: float(age[1])})
        return datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise click.BadParameter("write an age such as 12h, 30d or 8w, or a date such as 2026-01-31") from None


def pairs(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    found: dict[str, str] = {}
    for value in values:
        name, equals, text = value.partition("=")
        if not equals:
            raise click.BadParameter(
                f"write {option.metavar if isinstance(option, click.Option) else 'NAME=VALUE'}, not {value!r}"
            )
        if found.setdefault(name.strip(), text) != text and option.name == "tags":
            raise click.BadParameter(f"{name!r} is given two values")
        found[name.strip()] = text
    return found


def assignments(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, Any]:
    given = pairs(context, option, values)
    return {name: text if name in _ALWAYS_TEXT else _json_or_text(text) for name, text in given.items()}


param_option = click.option(
    "--param",
    "-p",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    callback=assignments,
    help="A value for $NAME. Numbers and other JSON are read as such, except for the names of tasks and actions.",
)


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
