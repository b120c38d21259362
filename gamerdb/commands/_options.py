"""Options that several commands share."""

import json
from pathlib import Path
from typing import Any

import click

_ALWAYS_TEXT = ("task", "action", "after", "tool", "scope")

db_option = click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="GAMERDB_DB",
    default="memory.gamerdb",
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
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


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
