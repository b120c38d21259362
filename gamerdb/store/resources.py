"""The SQL and Cypher files of schema/ and queries/."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from gamerdb.errors import InputError, NotFoundError

_PACKAGE = Path(__file__).parents[1]
# A wheel holds both folders inside the package; a checkout holds them beside it.
ROOT = _PACKAGE if (_PACKAGE / "queries").is_dir() else _PACKAGE.parent


@cache
def read(path: str) -> str:
    return (ROOT / path).read_text(encoding="utf-8")


@cache
def code_stamp(code: tuple[str, ...], queries: tuple[str, ...] = ()) -> str:
    """Changes with the files that these patterns match, so that no release can forget to say that it derives anew."""
    sources = [path for pattern in code for path in _PACKAGE.glob(pattern)]
    sources += [path for pattern in queries for path in ROOT.glob(pattern)]
    return xxh3_64_hexdigest(b"".join(source.read_bytes() for source in sorted(sources)))


@dataclass(frozen=True)
class NamedQuery:
    """A file of queries/. Its first line describes it, and `default NAME = JSON` comments give parameter defaults."""

    name: str
    language: str
    text: str

    @property
    def description(self) -> str:
        return self.text.partition("\n")[0].lstrip("/- ")

    def parameters(self, given: Mapping[str, Any]) -> dict[str, Any]:
        defaults = {name: json.loads(value) for name, value in re.findall(r"default (\w+) = (.+)", self.text)}
        wanted = set(re.findall(r"\$(\w+)", self.text))
        if missing := wanted - defaults.keys() - given.keys():
            raise InputError(f"The query '{self.name}' needs a value for: {', '.join(sorted(missing))}.")
        if unknown := given.keys() - wanted:
            raise InputError(f"The query '{self.name}' takes {', '.join(sorted(wanted))}; not {', '.join(unknown)}.")
        return defaults | dict(given)


@cache
def named_queries() -> dict[str, NamedQuery]:
    files = sorted(path for path in (ROOT / "queries").iterdir() if path.suffix in (".cypher", ".sql"))
    return {path.stem: NamedQuery(path.stem, path.suffix[1:], read(f"queries/{path.name}")) for path in files}


def named_query(name: str) -> NamedQuery:
    queries = named_queries()
    if query := queries.get(Path(name).stem.replace("-", "_")):
        return query
    raise NotFoundError(f"There is no query '{name}'. The named queries are: {', '.join(queries)}.")
