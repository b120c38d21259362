"""Telling what an earlier release derived from a memory."""

from functools import cache
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from gamerdb.store import resources

_DERIVING = (
    "graph/*.py",
    "learning/**/*.py",
    "formats/actions.py",
    "formats/calls.py",
    "formats/errors.py",
    "formats/shell*.py",
    "store/experience.py",
)


@cache
def code_stamp() -> str:
    """Changes with the graph's schema and with the code that fills it, so that no release can forget to say so."""
    package = Path(__file__).parents[1]
    sources = [path for pattern in _DERIVING for path in package.glob(pattern)]
    for pattern in ("schema/graph.cypher", "queries/build/*", "queries/learning/*"):
        sources += resources.ROOT.glob(pattern)
    return xxh3_64_hexdigest(b"".join(source.read_bytes() for source in sorted(sources)))
