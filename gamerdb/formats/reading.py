"""From sources to logs: recognising each one's format, and checking what its reader gives."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from typing import Any

from msgspec.structs import replace

from gamerdb.errors import InputError, LogError
from gamerdb.formats.containers import MAPPING_HINT, read_records
from gamerdb.formats.fields import listed_keys, name_of, pick, shown
from gamerdb.formats.log import MALFORMED, Format, Json, Log, NotALogError, ReadOptions, Record
from gamerdb.formats.messages import is_message
from gamerdb.formats.native import checked
from gamerdb.formats.outcomes import Judge
from gamerdb.formats.registry import format_named, format_of
from gamerdb.formats.sources import find_files, is_memory, plain_file
from gamerdb.records import Trajectory
from gamerdb.text import as_text, count, from_json

_PYTHON = "<python>"
_RECOGNISED_WITHIN = 200
_WRAPPERS = ("episodes", "trajectories", "runs", "results", "rollouts", "traces", "data", "rows", "records")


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
        log.episodes = _file_episodes(log, advance)
        yield log
        advance(1)
        done += size


def _file_episodes(log: Log, advance: Callable[[float], None]) -> Iterator[Trajectory]:
    episode = None
    try:
        if log.path and is_memory(log.path):
            raise NotALogError("this is a memory and not a log. Use gamerdb merge")
        with plain_file(log.path) as path:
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
    records = chain.from_iterable(_unpacked(record, log) for record in records)
    seen, found = [], None
    for record in islice(records, _RECOGNISED_WITHIN):
        seen.append(record)
        if found := _format_for(record.value, log):
            break
    if not seen:
        return
    if found is None:
        raise _unknown_layout(seen, log)
    log.format = found.name
    for each, run in groupby(_objects(chain(seen, records), log), _follower(found, log)):
        yield from (_read_together if each.read_all else _read_singly)(each, run, log)


def _follower(current: Format, log: Log) -> Callable[[Record], Format]:
    """Tells each record's format. A session's file is all of one, and a record that fits none is of the last."""

    def format_of_next(record: Record) -> Format:
        nonlocal current
        if log.source == _PYTHON:
            current = _format_for(record.value, log) or current
        elif not current.read_all and (own := _format_for(record.value, log)) and not own.read_all:
            current = own
        return current

    return format_of_next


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


def _unpacked(record: Record, log: Log) -> Iterable[Record]:
    """The records inside a list, or inside an object that only wraps a list. A list of messages is one record."""
    value = record.value
    if isinstance(value, dict):
        value = _wrapped_list(value, log)
    if not isinstance(value, list | tuple):
        return (record,)
    if _is_conversation(value):
        return [record._replace(value={"messages": list(value)})]
    items = ({"messages": item} if _is_conversation(item) else item for item in value)
    return (Record(item, record.line, f"record {number}") for number, item in enumerate(items, 1))


def _wrapped_list(record: Json, log: Log) -> list[Any] | None:
    lists = (items for items in map(record.get, _WRAPPERS) if isinstance(items, list) and items)
    items = next((items for items in lists if isinstance(items[0], dict)), None)
    if items and log.options.format:
        return items if format_of(items[0]) and not format_of(record) else None
    return items if items and not _format_for(record, log) else None


def _is_conversation(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and is_message(value[0])


def _objects(records: Iterator[Record], log: Log) -> Iterator[Record]:
    for record in records:
        if isinstance(record.value, dict | Trajectory):
            yield record
        elif isinstance(record.value, LogError):
            log.reject(record, record.value.cause)
        else:
            log.reject(record, f"a record must be an object, not {shown(record.value)}")


def _format_for(value: object, log: Log) -> Format | None:
    if log.options.format and isinstance(value, dict):
        named = format_named(log.options.format)
        own = format_of(value) if named.name == "chat" else None
        return own if own and own.name in ("verifiers", "messages") else named
    if log.options.mapping and isinstance(value, dict):
        fields = pick(value, log.options.mapping)
        layout = {name: fields[name] for name in fields if name != "steps" or isinstance(from_json(fields[name]), list)}
        if "steps" in layout and (found := format_of(layout)):
            return found
        return format_of(value) or format_of(layout) or (format_named("native") if "steps" in layout else None)
    return format_of(value)


def _unknown_layout(seen: list[Record], log: Log) -> LogError:
    value, line, _ = seen[0]
    if isinstance(value, LogError):
        return LogError(value.cause, log.source, line)
    if not isinstance(value, dict):
        return NotALogError(f"a record must be an object, not {shown(value)}", log.source, line)
    return NotALogError(
        f"the layout is not known. The keys are: {listed_keys(value)}. {MAPPING_HINT}", log.source, line
    )
