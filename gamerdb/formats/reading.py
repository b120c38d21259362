"""From sources to logs: recognising each one's format, and checking what its reader gives."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from typing import Any

from msgspec.structs import replace

from gamerdb.errors import InputError, LogError
from gamerdb.formats.containers import read_records
from gamerdb.formats.fields import name_of, shown
from gamerdb.formats.log import MALFORMED, Format, Log, NotALogError, ReadOptions, Record
from gamerdb.formats.native import checked
from gamerdb.formats.outcomes import Judge
from gamerdb.formats.recognising import RECOGNISED_WITHIN, follower, recognise, unpacked
from gamerdb.formats.registry import format_named
from gamerdb.formats.sources import find_files, is_memory, plain_file
from gamerdb.formats.unread import calls_within
from gamerdb.records import RESPOND, Trajectory
from gamerdb.text import as_text, count

_PYTHON = "<python>"


def read_logs(
    sources: Any, options: ReadOptions | None = None, on_bytes: Callable[[int, int | None], None] | None = None
) -> Iterator[Log]:
    """One log for each file of `sources`: a path, folder, glob or "-", several of them, or an iterable of episodes."""
    options = options or ReadOptions()
    if options.format is not None:
        format_named(options.format)
    judge = Judge(options)
    if isinstance(sources, str | os.PathLike | Mapping | Trajectory):
        sources = [sources]
    if not isinstance(sources, Iterable) or isinstance(sources, bytes) or hasattr(sources, "read"):
        raise InputError(f"Give a path, several paths or an iterable of episodes, not {type(sources).__name__}.")
    for are_paths, group in groupby(sources, lambda source: isinstance(source, str | os.PathLike)):
        for log in _file_logs(group, options, on_bytes) if are_paths else [_python_log(group, options)]:
            if options.outcomes is not None or options.success_threshold is not None:
                log.episodes = _judged(log.episodes, log, judge)
            yield log


def _judged(episodes: Iterator[Trajectory], log: Log, judge: Judge) -> Iterator[Trajectory]:
    missed = 0
    for episode in episodes:
        yield (judged := judge(episode, log))
        missed += judged is episode
    if missed:
        log.note(f"the outcomes or the threshold gave no verdict on {count(missed, 'episode')}")


def _python_log(items: Iterable[Any], options: ReadOptions) -> Log:
    log = Log(_PYTHON, options)
    values = (dict(item) if isinstance(item, Mapping) else item for item in items)
    log.episodes = _episodes((Record(value, label=f"episode {n}") for n, value in enumerate(values, 1)), log)
    return log


def _file_logs(
    paths: Iterable[Any], options: ReadOptions, on_bytes: Callable[[int, int | None], None] | None
) -> Iterator[Log]:
    files = [file for path in paths for file in find_files(path)]
    sizes = [file.size for file in files]
    done, total = 0, sum(sizes)
    report = on_bytes or (lambda done, total: None)
    for file, size in zip(files, sizes, strict=True):

        def advance(share: float, before: int = done, size: int = size) -> None:
            report(before + int(share * size), total or None)

        log = Log(as_text(os.path.realpath(file.path) if file.path else "stdin") or "", options, file.path, file.named)
        log.episodes = file_episodes(log, advance)
        yield log
        advance(1)
        done += size


def file_episodes(log: Log, advance: Callable[[float], None] = lambda share: None) -> Iterator[Trajectory]:
    if decoded := log.decoded and log.decoded():
        yield from decoded
        return
    episode = None
    try:
        if log.path and is_memory(log.path):
            raise NotALogError("this is a memory and not a log. Use gamerdb merge")
        with plain_file(log.path and log.depends_on(log.path)) as path:
            size = path.stat().st_size
            for episode in _episodes(read_records(path, log, lambda read: advance(min(read / size, 1))), log):
                yield episode
        if log.format is None and not log.notes:
            raise NotALogError("there are no records in it")
        if log.format and log.named and episode is None:
            log.note(f"read as {log.format}, it holds no episode")
    except LogError as error:
        if log.named or not isinstance(error, NotALogError):
            raise LogError(error.cause, log.source, error.line) from None


def _episodes(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    records = chain.from_iterable(unpacked(record, log) for record in records)
    found, seen = recognise(records, log)
    if found is None:
        return
    log.format = found.name
    watch = _Watch(log)
    objects = watch.sample(_objects(chain(seen, records), log))
    for each, run in groupby(objects, follower(found, log, mixed=log.source == _PYTHON)):
        for episode in (_read_together if each.read_all else _read_singly)(each, run, log):
            watch.see(episode)
            yield episode
    watch.report()


class _Watch:
    """Notes the signs that a log was not read as it was meant."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._empty = 0
        self._sample: list[object] = []
        """The first records, for as long as none has given a call."""

    def sample(self, records: Iterator[Record]) -> Iterator[Record]:
        for record in islice(records, RECOGNISED_WITHIN):
            if not self._log.has_calls:
                self._sample.append(record.value)
            yield record
        yield from records

    def see(self, episode: Trajectory) -> None:
        if not episode.steps:
            self._empty += 1
        elif not self._log.has_calls:
            self._log.has_calls = any(step.action != RESPOND for step in episode.steps)

    def report(self) -> None:
        log = self._log
        unread = log.unread if log.has_calls else max(log.unread, calls_within(self._sample))
        if unread:
            log.note(f"read as {log.format}, it seems to hold calls, results or messages that gave no step: {unread:,}")
        if self._empty:
            log.note(f"read as {log.format}, it has no steps in {count(self._empty, 'episode')}")


def _read_singly(found: Format, records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    for record in records:
        value, episodes = record.value, []
        if isinstance(value, Trajectory) and log.source != _PYTHON:
            yield value  # It came by the reader's shortcut, which has checked it.
            continue
        with log.reading(record):
            read = [value] if isinstance(value, Trajectory) or not found.read_record else found.read_record(value, log)
            episodes = [_complete(episode, log) for episode in read]
        yield from episodes


def _read_together(found: Format, records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    try:
        episodes = list(found.read_all(records, log)) if found.read_all else []
    except MALFORMED as error:
        raise LogError(log.explained(error), log.source) from None
    for episode in episodes:
        with log.reading(Record(episode, label=episode.id and f"episode {shown(episode.id)}")):
            yield _complete(episode, log)


def _complete(episode: Trajectory, log: Log) -> Trajectory:
    episode = checked(replace(episode, task=log.options.task) if log.options.task else episode)
    if not name_of(episode.task or episode.goal):
        raise LogError("the episode has no task and no goal. Give it one, or use --task NAME or --map task=COLUMN")
    return episode


def _objects(records: Iterator[Record], log: Log) -> Iterator[Record]:
    for record in records:
        if isinstance(record.value, dict | Trajectory):
            yield record
        elif isinstance(record.value, LogError):
            log.reject(record, record.value.cause)
        else:
            log.reject(record, f"a record must be an object, not {shown(record.value)}")
