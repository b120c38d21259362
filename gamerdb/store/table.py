"""Results as lists of dicts."""

from collections.abc import Iterable, Sequence
from typing import Any

from gamerdb.text import count, printable, shorten

_ROWS_SHOWN = 100
_CELL_WIDTH = 200


class Table(list[dict[str, Any]]):
    """A list of rows that a notebook shows as a table."""

    @classmethod
    def of(cls, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> "Table":
        """A repeated column name, as a join gives, gets a number so that no value is lost."""
        names: list[str] = []
        for column in columns:
            name, number = column, 0
            while name in names or (number and name in columns):
                name = f"{column}_{(number := number + 1)}"
            names.append(name)
        return cls(dict(zip(names, values, strict=True)) for values in rows)

    def _repr_html_(self) -> str:
        from html import escape

        def cell(value: object) -> str:
            text = "" if value is None else f"{value + 0.0:.3f}" if isinstance(value, float) else str(value)
            side = "right" if type(value) in (int, float) else "left"
            return f'<td style="text-align: {side}">{escape(printable(shorten(text, _CELL_WIDTH)))}</td>'

        shown = self[:_ROWS_SHOWN]
        names = list(dict.fromkeys(name for row in shown for name in row))
        head = "".join(f'<th style="text-align: left">{escape(printable(name))}</th>' for name in names)
        body = "".join(f"<tr>{''.join(cell(row.get(name)) for name in names)}</tr>" for row in shown)
        total = count(len(self), "row")
        if len(shown) < len(self):
            total = f"The first {len(shown)} of {total}"
        # The classes keep a notebook from reading the text between two dollar signs as mathematics.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table><p>{total}</p>"
        )
