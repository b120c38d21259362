"""An episode's scope, time, tags and token counts, as a user or a log gives them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import Any

from gamerdb.errors import InputError
from gamerdb.formats.projects import Project, project_of
from gamerdb.records import LARGEST_COUNT, LATEST_TIME
from gamerdb.text import as_text, from_json, storable

EARLIEST_TIME = 1e9
"""2001. A smaller number under the name `time` is a duration, or a date without its hyphens."""


def scope_named(scope: str | os.PathLike[str] | None) -> str | None:
    """A scope as a user names it. A folder that is written as a path, such as `.`, stands for its project."""
    if scope is None:
        return None
    if not isinstance(scope, str | os.PathLike) or not (name := storable(os.fspath(scope))).strip() or "\0" in name:
        raise InputError(f"A scope is a name or a folder, not {scope!r}.")
    path = Path(name)
    is_path = isinstance(scope, os.PathLike) or name[0] in ".~" or name[-1] in "/\\"
    if path.is_absolute() or (is_path and os.path.isdir(os.path.expanduser(name))):  # noqa: PTH111, PTH112
        return project_at(name).scope
    return name


def project_at(folder: str | os.PathLike[str]) -> Project:
    """The project of a folder that a user names. pathlib would raise on odd names."""
    name = storable(os.path.expanduser(folder))  # noqa: PTH111
    return project_of(name if PureWindowsPath(name).is_absolute() else os.path.abspath(name))  # noqa: PTH100


def checked_tags(tags: Mapping[str, object] | None) -> dict[str, str]:
    """Tags as a user gives them. Values are kept as text."""
    if tags is None:
        return {}
    if not isinstance(tags, Mapping):
        raise InputError(f"Tags are a dict of names and values, not {type(tags).__name__}.")
    for name, value in tags.items():
        if not isinstance(name, str) or not name.strip() or value is None:
            raise InputError(f"A tag needs a name and a value, not {name!r} and {value!r}.")
    return _as_tags(tags)


def read_tags(fields: Mapping[str, Any]) -> dict[str, str]:
    """Other tools' `tags`, which are lists of words, are passed over."""
    given, model = from_json(fields.get("tags")), fields.get("model")
    tags = _as_tags(given) if isinstance(given, Mapping) else {}
    return {"model": storable(model)} | tags if isinstance(model, str) and model.strip() else tags


def read_time(value: object, earliest: float = EARLIEST_TIME) -> float | None:
    """Unix time, from a date in ISO 8601 (UTC unless it says otherwise) or from seconds, ms, µs or ns since 1970."""
    if value is None:
        return None
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(value, str) and not value.strip().replace(".", "", 1).isdecimal():
            value = datetime.fromisoformat(value.strip().removesuffix(" UTC"))
        if isinstance(value, datetime):
            seconds = value.replace(tzinfo=value.tzinfo or UTC).timestamp()
            return seconds if 0 <= seconds <= LATEST_TIME else None
        if isinstance(value, int | float | str) and not isinstance(value, bool):
            units = (float(value) / unit for unit in (1, 1e3, 1e6, 1e9))
            return next((seconds for seconds in units if earliest <= seconds <= LATEST_TIME), None)
    return None


def read_count(value: Any) -> int | None:
    if value is None:
        return None
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and 0 <= (number := float(value)) <= LARGEST_COUNT and number.is_integer():
            return int(number)
    return None


def _as_tags(tags: Mapping[Any, object]) -> dict[str, str]:
    return {as_text(name) or "": as_text(value) or "" for name, value in tags.items() if value is not None}
