"""How large a Parquet file is once it is unpacked."""

from collections.abc import Iterator
from typing import Any

import duckdb

from gamerdb.formats.sources import too_large_unpacked


def require_parquet_fits(connection: duckdb.DuckDBPyConnection, pattern: list[str], limit: int) -> None:
    """The sizes that a file states count a repeated value once, so its texts are measured, which copies none."""
    stated = "SELECT greatest(sum(total_uncompressed_size), sum(num_values) * 8) FROM parquet_metadata($1)"
    if (connection.execute(stated, pattern).fetchall()[0][0] or 0) > limit:
        raise too_large_unpacked()
    rows = connection.read_parquet(pattern[0], hive_partitioning=False)
    size = _added(_text_bytes(f"#{number}", kind) for number, kind in enumerate(rows.types, 1))
    (total,) = rows.project(f"{size} AS size").aggregate("sum(size)").fetchall()[0]
    if (total or 0) > limit:
        raise too_large_unpacked()


def _text_bytes(value: str, kind: Any, depth: int = 0) -> str:
    """SQL for the bytes of text in a value of any type, with the names that JSON repeats for each."""
    if kind.id == "struct":
        fields = enumerate(kind.children, 1)
        parts = (
            f"{len(name)} + {_text_bytes(f'struct_extract_at({value}, {n})', each, depth)}"
            for n, (name, each) in fields
        )
        return _added(parts)
    if kind.id == "map":
        return _text_bytes(f"map_entries({value})", duckdb.list_type(duckdb.struct_type(dict(kind.children))), depth)
    if kind.id in ("list", "array"):
        item = _text_bytes(f"item{depth}", kind.children[0][1], depth + 1)
        return f"coalesce(list_sum(list_transform({value}, lambda item{depth}: {item})), 0)"
    measure = {"varchar": "strlen", "blob": "octet_length"}.get(kind.id)
    return f"coalesce({measure}({value}), 0)" if measure else "0"


def _added(terms: Iterator[str]) -> str:
    """A chain of `+` would pass DuckDB's limit on nesting in a wide table."""
    return f"list_sum([{', '.join(terms)}])"
