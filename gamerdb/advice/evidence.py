"""Evidence in plain words."""

from gamerdb.learning.scope.headlines import telling_line
from gamerdb.text import count, quote, shorten

_ERROR_WIDTH = 100


def errored(errors: int, tries: int, error_text: str = "") -> str:
    evidence = f"errored {errors:,} of {count(tries, 'time')}"
    said = telling_line(error_text)
    return f"{evidence}: {quote(shorten(said, _ERROR_WIDTH))}" if said else evidence
