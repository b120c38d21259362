"""Checking that a memory file holds data and nothing that runs."""

from collections.abc import Callable
from pathlib import Path

from duckdb import DuckDBPyConnection

from gamerdb.errors import StoreError
from gamerdb.store import resources
from gamerdb.text import quote, shorten

_expected: dict[str, str] = {}


def audit(connection: DuckDBPyConnection, database: str, path: Path, check_version: Callable[[], object]) -> None:
    """Refuse an attached file that is more or other than a memory's tables, before anything in it is queried.

    `check_version` is called once `settings` is safe to read, so that a later format is refused as such.
    """
    if not _expected:
        _expected.update(_model_tables(connection))
    found = _contents(connection, database)
    tables = {name: definition for kind, name, definition in found if kind == "table"}
    if tables.get("settings") == _expected["settings"]:
        check_version()
    if not tables.keys() >= _expected.keys() and all(kind == "table" for kind, _, _ in found):
        raise StoreError(f"{path} is not a gamerdb memory. It was left as it is.")
    for kind, name, definition in found:
        if kind != "table":
            fault = f"it holds the {kind} {quote(shorten(name, 80))}, and a memory holds only tables"
        elif definition != _expected.get(name, definition):
            fault = f"its table {quote(name)} does not have a memory's columns"
        else:
            continue
        raise StoreError(f"{path} is not a gamerdb memory that is safe to open: {fault}. It was left as it is.")


def _contents(connection: DuckDBPyConnection, database: str) -> list[tuple[str, str, str]]:
    return connection.execute(resources.read("queries/store/audit.sql"), {"database": database}).fetchall()


def _model_tables(connection: DuckDBPyConnection) -> dict[str, str]:
    """The tables of a new memory, as this version of DuckDB spells them."""
    with connection.cursor() as cursor:
        cursor.execute(f"ATTACH ':memory:' AS model; USE model; {resources.read('schema/memory.sql')}")
        tables = cursor.execute("SELECT table_name, sql FROM system.main.duckdb_tables() WHERE database_name = 'model'")
        definitions = dict(tables.fetchall())
        cursor.execute("USE memory; DETACH model")
    return definitions
