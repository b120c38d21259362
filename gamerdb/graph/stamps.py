"""Telling what an earlier release derived from a memory."""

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


def code_stamp() -> str:
    """Changes with the graph's schema and with the code that fills it."""
    return resources.code_stamp(_DERIVING, ("schema/graph.cypher", "queries/build/*", "queries/learning/*"))
