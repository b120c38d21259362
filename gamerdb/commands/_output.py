"""Printing results. Everything that can hold text from a log goes through here."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click
import msgspec

from gamerdb.text import printable, printable_lines, shorten

_NARROWEST_COLUMN = 24
_WIDTH_WITHOUT_TERMINAL = 200


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(printable_lines(text), err=err)


def print_json(value: object) -> None:
    say(msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=2).decode())


def print_rows(rows: Sequence[Mapping[str, Any]], as_json: bool = False, *, empty: str = "No rows.") -> None:
    """Print rows as JSON, or as a table whose widest columns are shortened to fit the terminal."""
    if as_json:
        print_json(rows)
    elif not rows:
        say(empty, err=True)
    else:
        from tabulate import tabulate

        headers = [printable(name) for name in rows[0]]
        cells = [[_cell(value) for value in row.values()] for row in rows]
        width = _column_limit([max(map(len, column)) for column in zip(headers, *cells, strict=True)])
        cells = [[shorten(cell, width) for cell in row] for row in cells]
        align = ["right" if type(value) in (int, float) else "left" for value in rows[0].values()]
        click.echo(tabulate(cells, headers, disable_numparse=True, colalign=align))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value + 0.0:.3f}"
    if isinstance(value, dict):
        value = ", ".join(f"{name}={each}" for name, each in value.items())
    return "" if value is None else printable(str(value))


def _column_limit(widths: list[int]) -> int:
    """The largest column width at which the table fits."""
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_WITHOUT_TERMINAL
    limit = max(min(max(widths), room), _NARROWEST_COLUMN)
    while limit > _NARROWEST_COLUMN and sum(min(width, limit) + 3 for width in widths) > room:
        limit -= 1
    return limit
