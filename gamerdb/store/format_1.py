"""Files of format version 1. One is read through views and left as it is, until the first write replaces it."""

from pathlib import Path

from gamerdb.store import engine
from gamerdb.store.engine import TABLES, Connection, identifier, sql

DATABASE = "format_1"
_TABLES = ("settings", "episodes", "steps")


def views(connection: Connection) -> str:
    """The SQL that shows the file that is attached as `format_1` as a database `file` of today's format."""
    own = (
        f"CREATE VIEW file.main.{new} AS FROM {DATABASE}.main.{old};" for old, new in _own_tables(connection).items()
    )
    return sql("from_format_1") + "".join(own)


def draft(connection: Connection, folder: Path) -> Path:
    """Copy the file, which is attached as `format_1` for writing, into today's format."""
    # Takes in a log that another DuckDB program left, which must not outlive the file that it belongs to.
    connection.execute(f"CHECKPOINT {DATABASE}; {views(connection)}")
    with engine.drafting(connection, folder / "draft"):
        connection.execute(sql("copy_all"))
        for table in _own_tables(connection).values():
            connection.execute(f"CREATE TABLE draft.main.{table} AS FROM file.main.{table}")
    return folder / "draft"


def _own_tables(connection: Connection) -> dict[str, str]:
    """The quoted names of the user's tables, and what they are called now: `notes` makes way for ours."""
    names = engine.other_tables(connection, DATABASE, _TABLES)
    taken = {name.lower() for name in (*names, *TABLES)}
    renamed = {}
    for old in names:
        new = old
        while old.lower() in TABLES and new.lower() in taken:
            new = f"own_{new}"
        renamed[identifier(old)] = identifier(new)
    return renamed
