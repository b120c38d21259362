"""Writing a memory, or a part of it, as one file to share."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gamerdb.errors import InputError
from gamerdb.redaction import Redactor
from gamerdb.store import chats, drafts, ingesting, reading, rewriting, writing
from gamerdb.store.checking import require_sound
from gamerdb.store.engine import Connection, absolute, literal, sql, translated_errors
from gamerdb.store.entries import Entry
from gamerdb.store.file import MemoryFile
from gamerdb.store.notes import read_notes
from gamerdb.store.rows import without_observations

_KINDS = {".gamerdb": "memory", ".jsonl": "log", ".ndjson": "log", ".parquet": "parquet"}


@dataclass(frozen=True)
class Exported:
    path: Path
    episodes: int
    steps: int
    notes_left_out: int = 0
    """Only a .gamerdb file holds notes on lessons."""


def export(
    file: MemoryFile,
    out: Path,
    redactor: Redactor,
    *,
    tasks: list[str] | None,
    scope: str | None,
    observations: bool,
    overwrite: bool,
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
                notes = read_notes(connection, scope)
                if tasks is not None:
                    rows = reading.rows(connection, sql("tasks"), {"task": None, "scope": scope})
                    scopes = {row["scope"] for row in rows if row["task"] in tasks}
                    notes = [note for note in notes if note.scope in scopes]
                report = ingesting.copy(new, _entries(connection, tasks, scope, observations), notes, redactor)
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
                    chats.remove(out)
                    rewriting.replace(out, folder / kind)
            elif kind == "memory":
                rewriting.replace(out, folder / kind)  # A deleted memory may have left its log under this name.
            else:
                drafts.install(folder / kind, out)
    left_out = 0 if kind == "memory" else sum(not note.removed for note in notes)
    return Exported(out, report.added, report.steps, left_out)


def _require_free(out: Path, file: MemoryFile, overwrite: bool) -> None:
    if not out.exists():
        return
    if out.samefile(file.path):
        raise InputError(f"{out} is the memory itself. Export it under another name.")
    if not out.is_file():
        raise InputError(f"{out} is not a file.")
    if not overwrite:
        raise InputError(f"{out} exists. Choose another name, or overwrite it with --force (overwrite=True).")


def _entries(connection: Connection, tasks: list[str] | None, scope: str | None, observations: bool) -> Iterator[Entry]:
    for entry in reading.all_entries(connection, tasks, scope):
        yield entry if observations else replace(entry, run=without_observations(entry.run))


def _write_log(memory: MemoryFile, folder: Path, *, as_parquet: bool) -> None:
    with closing(MemoryFile(memory.path, memory.timeout, folder)) as own, own.reading() as connection:
        longest = 1 << 24
        with (folder / "log").open("wb") as log:
            for entry in reading.all_entries(connection):
                longest = max(longest, log.write(msgspec.json.encode(entry.exported()) + b"\n"))
        if as_parquet:
            connection.execute(
                f"COPY ({sql('parquet')}) TO {literal(folder / 'parquet')} "
                "(FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 2048)",
                {"log": str(folder / "log"), "longest": longest + 1},
            )
