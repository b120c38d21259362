"""The evidence behind each row of `gamerdb risky`, by kind of failure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from gamerdb.learning.scope.headlines import headline, kind_of_error, shared_wording
from gamerdb.text import count, quote, shorten

Row = dict[str, Any]
_KINDS_SHOWN = 3
_KINDS_KEPT = 20
_ERROR_WIDTH = 80


def explain(rows: Sequence[Row], errors: Iterable[Row]) -> None:
    """Add `kinds` and `reason` to rows of tools or of actions, given what their errors said."""
    names = ("scope", "task", "action") if rows and "action" in rows[0] else ("scope", "tool")
    said: dict[tuple[str, ...], dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for error in errors:
        line = headline(error["observation"])
        said[tuple(error[name] for name in names)][kind_of_error(line)][line] += error["errors"]
    for row in rows:
        kinds = sorted(
            said[tuple(row[name] for name in names)].values(), key=lambda lines: (-lines.total(), min(lines))
        )
        row["kinds"] = [
            {"error": shared_wording(sorted(lines)), "errors": lines.total()} for lines in kinds[:_KINDS_KEPT]
        ]
        row["reason"] = _reason(row)


def _reason(row: Row) -> str:
    """The evidence that accounts for most of the risk."""
    errors, falls, tries = row["errors"], row["falls"], row["tries"]
    if 2 * (errors + falls) < row["harms"]:
        return f"taken {count(row['failures'], 'time')} in failed episodes, {row['successes']:,} in successful ones"
    if falls > errors:
        return f"lowered the score {falls:,} of {count(tries, 'time')}"
    if not errors:
        return f"Q- {row['q_neg']:.2f} over {count(tries, 'step')}"
    kinds = [(quote(shorten(kind["error"], _ERROR_WIDTH)), kind["errors"]) for kind in row["kinds"] if kind["error"]]
    listed = ", ".join(text if number == errors else f"{number:,} {text}" for text, number in kinds[:_KINDS_SHOWN])
    return f"errored {errors:,} of {count(tries, 'time')}{': ' if kinds else ''}{listed}"
