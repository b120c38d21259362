"""Having workers decode the next files of a large ingest, while the earlier ones are stored."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from gamerdb.errors import LogError
from gamerdb.formats.log import Log, ReadOptions
from gamerdb.formats.reading import file_episodes
from gamerdb.formats.registry import has_own_formats
from gamerdb.formats.sources import File
from gamerdb.records import Ending, Trajectory
from gamerdb.store.pool import Pool

BYTES_READ_ALONE = 32 << 20
"""Less does not repay the start of a worker."""
_BYTES_PER_JOB = 4 << 20
_LARGEST_FILE = 128 << 20
_PACKING = 8
_decode = msgspec.msgpack.Decoder(tuple[Trajectory, Ending | None]).decode


class _Decoded(NamedTuple):
    episodes: list[bytes]
    format: str | None
    skipped: list[LogError]
    notes: list[str]
    states: dict[bytes, int]


_Job = Future[list[_Decoded | None] | None]


def read_ahead(logs: Iterable[Log], pool: Pool) -> Iterator[Log]:
    """The same logs in the same order."""
    if pool.size < 2 or has_own_formats():
        yield from logs
        return
    waiting: deque[list[Log]] = deque()
    for batch, is_for_worker in _batches(logs):
        if is_for_worker:
            job = pool.submit(_decode_all, [(log.source, log.options, log.path, log.named) for log in batch])
            for place, log in enumerate(batch):
                log.decoded = partial(_adopt, log, job, place)
        waiting.append(batch)
        # Any other log may share a stream with those after it, so it is read before they are asked for.
        while len(waiting) > (2 * pool.size if is_for_worker else 0):
            yield from waiting.popleft()
    for batch in waiting:
        yield from batch


def _batches(logs: Iterable[Log]) -> Iterator[tuple[list[Log], bool]]:
    batch: list[Log] = []
    seen = in_batch = 0
    for log in logs:
        size = File(log.path).size * (_PACKING if log.path and log.path.suffix in (".gz", ".zst") else 1)
        is_for_worker = seen >= BYTES_READ_ALONE and 0 < size <= _LARGEST_FILE
        seen += size
        if is_for_worker:
            batch.append(log)
            in_batch += size
        if batch and (in_batch >= _BYTES_PER_JOB or not is_for_worker):
            yield batch, True
            batch, in_batch = [], 0
        if not is_for_worker:
            yield [log], False
    if batch:
        yield batch, True


def _decode_all(files: list[tuple[str, ReadOptions, Path | None, bool]]) -> list[_Decoded | None]:
    return [_decode_one(Log(*file)) for file in files]


def _decode_one(log: Log) -> _Decoded | None:
    """None for a bad log, and for one that is too large to hold at once."""
    episodes, size = [], 0
    try:
        for episode in file_episodes(log):
            episodes.append(msgspec.msgpack.encode((episode, log.endings.get(episode.id))))
            if (size := size + len(episodes[-1])) > _LARGEST_FILE:
                return None
    except LogError:
        return None
    return _Decoded(episodes, log.format, log.skipped, log.notes, log.states)


def _adopt(log: Log, job: _Job, place: int) -> Iterator[Trajectory] | None:
    log.decoded = None
    if not ((results := job.result()) and (decoded := results[place])):
        return None
    log.format, log.skipped, log.notes, log.states = decoded[1:]
    return _episodes(log, decoded.episodes)


def _episodes(log: Log, packed: list[bytes]) -> Iterator[Trajectory]:
    for episode, ending in map(_decode, packed):
        if ending:
            log.endings[episode.id] = ending
        yield episode
