"""Writing a memory, or a part of it, as one file to share."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import msgspec

from gamerdb.errors import InputError
from gamerdb.records import StoredEpisode
from gamerdb.redaction import Redactor
from gamerdb.store import drafts, forgetting, ingesting, reading, writing
from gamerdb.store.checking import require_sound
from gamerdb.store.engine import Connection, absolute, literal, sql, translated_errors
from gamerdb.store.file import MemoryFile
from gamerdb.store.rows import without_observations

_KINDS = {".gamerdb": "memory", ".jsonl": "log", ".ndjson": "log", ".parquet": "parquet"}


@dataclass(frozen=True)
class Exported:
    path: Path
    episodes: int
    steps: int


def export(
    file: MemoryFile, out: Path, redactor: Redactor, *, tasks: list[str] | None, observations: bool, overwrite: bool
) -> Exported:
    """Every kind of export starts as a new memory, so that all are redacted, keyed and counted alike."""
    kind = _KINDS.get(out.suffix.lower())
    if kind is None:
        raise InputError(f"{out} must end in one of: {', '.join(_KINDS)}.")
    with translated_errors(out):
        out = absolute(out)
        _require_free(out, file, overwrite)
        out.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(out.parent, os.W_OK):
            raise InputError(f"{out.parent} is read-only.")
        with (
            drafts.workspace(out, "export") as folder,
            closing(MemoryFile.open(folder / "memory", create=True, timeout=file.timeout)) as new,
        ):
            with file.scratch("copy") as (_, copies), file.snapshot(copies) as connection:
                require_sound(connection, file.path)
                report = ingesting.copy(new, _episodes(connection, tasks, observations), redactor)
            if kind == "memory":
                # A pattern may be the very secret that it stands for.
                shared = {name: value for name, value in file.settings().items() if name != "redact"}
                with new.writing(settings=True) as connection:
                    writing.store_settings(connection, shared)
            else:
                _write_log(new, folder, as_parquet=kind == "parquet")
            _require_free(out, file, overwrite)
            if kind == "memory" and out.exists():
                with MemoryFile(out, file.timeout).turn(writing=True):
                    forgetting.replace(out, folder / kind)
            else:
                drafts.install(folder / kind, out)
    return Exported(out, report.added, report.steps)


def _require_free(out: Path, file: MemoryFile, overwrite: bool) -> None:
    if not out.exists():
        return
    if out.samefile(file.path):
        raise InputError(f"{out} is the memory itself. Export it under another name.")
    if not out.is_file():
        raise InputError(f"{out} is not a file.")
    if not overwrite:
        raise InputError(f"{out} exists. Choose another name, or overwrite it with --force (overwrite=True).")


def _episodes(connection: Connection, tasks: list[str] | None, observations: bool) -> Iterator[StoredEpisode]:
    for stored in chain.from_iterable(reading.batches(connection, tasks)):
        yield stored if observations else replace(stored, trajectory=without_observations(stored.trajectory))


def _write_log(memory: MemoryFile, folder: Path, *, as_parquet: bool) -> None:
    with closing(MemoryFile(memory.path, memory.timeout, folder)) as own, own.reading() as connection:
        longest = 1 << 24
        with (folder / "log").open("wb") as log:
            for stored in _episodes(connection, None, observations=True):
                longest = max(longest, log.write(msgspec.json.encode(stored.trajectory) + b"\n"))
        if as_parquet:
            connection.execute(
                f"COPY ({sql('parquet')}) TO {literal(folder / 'parquet')} "
                "(FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 2048)",
                {"log": str(folder / "log"), "longest": longest + 1},
            )
