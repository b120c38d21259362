"""Checking that a memory file holds data and nothing that runs."""

from collections.abc import Callable
from pathlib import Path

from duckdb import DuckDBPyConnection

from gamerdb.errors import StoreError
from gamerdb.store import resources
from gamerdb.store.engine import FORMAT_VERSION
from gamerdb.text import quote, shorten

_SCHEMAS = {1: "schema/format_1.sql", FORMAT_VERSION: "schema/memory.sql"}
_models: dict[int, dict[str, str]] = {}


def audit(connection: DuckDBPyConnection, database: str, path: Path, read_version: Callable[[], int]) -> None:
    """Refuse an attached file that is more or other than a memory's tables, before anything in it is queried.

    `read_version` is called once `settings` is safe to read, so that a later format is refused as such.
    """
    found = _contents(connection, database)
    tables = {name: definition for kind, name, definition in found if kind == "table"}
    expected = _model_tables(connection, FORMAT_VERSION)
    if tables.get("settings") == expected["settings"]:
        expected = _model_tables(connection, read_version())
    if not tables.keys() >= expected.keys() and all(kind == "table" for kind, _, _ in found):
        raise StoreError(f"{path} is not a gamerdb memory. It was left as it is.")
    for kind, name, definition in found:
        if kind != "table":
            fault = f"it holds the {kind} {quote(shorten(name, 80))}, and a memory holds only tables"
        elif definition != expected.get(name, definition):
            fault = f"its table {quote(name)} does not have a memory's columns"
        else:
            continue
        raise StoreError(f"{path} is not a gamerdb memory that is safe to open: {fault}. It was left as it is.")


def _contents(connection: DuckDBPyConnection, database: str) -> list[tuple[str, str, str]]:
    return connection.execute(resources.read("queries/store/audit.sql"), {"database": database}).fetchall()


def _model_tables(connection: DuckDBPyConnection, version: int) -> dict[str, str]:
    """The tables of a new memory, as this version of DuckDB spells them."""
    if version not in _models:
        with connection.cursor() as cursor:
            cursor.execute(f"ATTACH ':memory:' AS model; USE model; {resources.read(_SCHEMAS[version])}")
            cursor.execute("SELECT table_name, sql FROM system.main.duckdb_tables() WHERE database_name = 'model'")
            _models[version] = dict(cursor.fetchall())
            cursor.execute("USE memory; DETACH model")
    return _models[version]
