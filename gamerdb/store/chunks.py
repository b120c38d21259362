"""Redacting, keying and staging the episodes of an ingest, a chunk at a time. Workers share a large one."""

from collections import deque
from concurrent.futures import Future
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from gamerdb.redaction import Redactor
from gamerdb.store import engine, rewriting
from gamerdb.store.entries import Entry
from gamerdb.store.pool import Pool
from gamerdb.store.rows import Rows, number_copies, to_rows
from gamerdb.store.staged import stage_episodes, stage_step_files, stage_steps, steps_to_stage

_decode = msgspec.msgpack.Decoder(list[Entry]).decode
_redactor_for = lru_cache(maxsize=1)(Redactor)


class _Chunk(NamedTuple):
    entries: list[Entry]
    first_row: int
    job: "Future[Rows | None] | None"


class Chunks:
    """They are staged in the order in which they came."""

    def __init__(self, connection: engine.Connection, folder: Path, redactor: Redactor, pool: Pool) -> None:
        self._connection = connection
        self._folder = folder
        self._redactor = redactor
        self._pool = pool
        self._waiting: deque[_Chunk] = deque()
        self._rows = 0
        self._files: list[Path] = []
        self.copies: dict[int, dict[int, int]] = {}
        self.tidying_is_due = False

    def add(self, entries: list[Entry], *, is_full: bool) -> None:
        job = None
        if is_full and self._rows and self._pool.size > 1:
            packed, path = msgspec.msgpack.encode(entries), self._steps_file(self._rows)
            job = self._pool.submit(_prepare, packed, self._redactor.patterns, self._rows, path)
        self._waiting.append(_Chunk(entries, self._rows, job))
        self._rows += len(entries)
        self.stage(leaving=self._pool.size + 1 if is_full else 0)

    def stage(self, leaving: int = 0) -> None:
        while len(self._waiting) > leaving:
            entries, first_row, job = self._waiting.popleft()
            if job and (rows := job.result()):
                self._files.append(self._steps_file(first_row))
                stage_step_files(self._connection, self._files)
            else:
                rows = to_rows(entries, self._redactor)
                stage_steps(self._connection, steps_to_stage(rows, first_row), rows.has_step_ids)
            number_copies(rows, self.copies)
            stage_episodes(self._connection, rows, first_row)
            self.tidying_is_due |= rewriting.is_due(rows.episodes)

    def clear(self) -> None:
        """Once what was staged is stored."""
        self.copies = {}
        while self._files:
            self._files.pop().unlink()

    def _steps_file(self, first_row: int) -> Path:
        return self._folder / f"steps-{first_row}.parquet"


def _prepare(packed: bytes, patterns: tuple[str, ...], first_row: int, path: Path) -> Rows:
    """In a worker. The steps go into a file, which DuckDB loads several times sooner than Python's strings."""
    rows = to_rows(_decode(packed), _redactor_for(patterns))
    with closing(engine.connect(workspace=path.parent)) as connection:
        engine.write_parquet(connection, steps_to_stage(rows, first_row), str(path))
    return rows._replace(steps={})
