"""A memory's scopes and tasks, and the nearest names for one that it lacks."""

from collections.abc import Iterable

from gamerdb.errors import InputError, NotFoundError
from gamerdb.records import DEFAULT_SCOPE
from gamerdb.store import reading
from gamerdb.store.file import MemoryFile, sql
from gamerdb.store.table import Table
from gamerdb.text import as_text, nearest, quote, shorten


def stats(file: MemoryFile, scope: str | None) -> reading.Row:
    return _rows(file, "stats", scope=scope)[0]


def scopes(file: MemoryFile, scope: str | None = None) -> Table:
    return _rows(file, "scopes", scope=scope)


def tasks(file: MemoryFile, scope: str | None, name: str | None = None) -> Table:
    return _rows(file, "tasks", scope=scope, task=name)


def task(file: MemoryFile, scope: str | None, name: str) -> reading.Row:
    found = tasks(file, scope, as_text(name) or "")
    if not found:
        require_scope(file, scope)
        raise _unknown("task", str(name), (row["task"] for row in tasks(file, scope)), "tasks")
    if len(found) == 1:
        return found[0]
    counts = [column for column, value in found[0].items() if type(value) is int]
    return found[0] | {column: sum(row[column] for row in found) for column in counts} | {"scope": None}


def scope_of(file: MemoryFile, name: str) -> str:
    found = [row["scope"] for row in tasks(file, None, as_text(name) or "")]
    if len(found) > 1:
        listed = shorten(", ".join(map(quote, found)), 1000)
        raise InputError(f"{len(found)} scopes have the task {quote(name)}. Choose with --scope (scope=): {listed}.")
    return found[0] if found else DEFAULT_SCOPE


def require_scope(file: MemoryFile, scope: str | None) -> None:
    if scope is not None and scope not in (names := [row["scope"] for row in scopes(file)]):
        raise _unknown("scope", scope, names, "stats")


def _unknown(noun: str, name: str, names: Iterable[str], command: str) -> NotFoundError:
    near = " or ".join(map(quote, nearest(name, names)))
    hint = f"Did you mean {near}?" if near else f"`gamerdb {command}` lists them."
    return NotFoundError(f"The memory has no {noun} {quote(name)}. {hint}")


def _rows(file: MemoryFile, query: str, **parameters: object) -> Table:
    with file.reading() as connection:
        return reading.rows(connection, sql(query), parameters)
