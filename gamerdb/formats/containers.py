"""From a file to its records, whatever holds them: JSON, JSON Lines, CSV, Parquet, a zip or a database."""

import csv
import glob
import io
import json
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from gamerdb.errors import LogError
from gamerdb.formats.fields import COLUMNS, pick, plain_name
from gamerdb.formats.log import TOO_DEEP, Log, NotALogError, Record
from gamerdb.formats.parquet_size import require_parquet_fits
from gamerdb.formats.readers import aider, opencode
from gamerdb.formats.sources import RECORD_LIMIT, too_large_unpacked, unpacked_limit

_HEAD = 2**16
_HEADER_WITHIN = 20
_LINES_PER_REPORT = 1000
_JSON_START = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[{\[\]]|$))')
_LOG_KEY = re.compile(r'"(?:steps|messages|traj|trajectory|turn_history|simulations|conversations|role|spans)"\s*:')
_ARGUMENTS = (*COLUMNS["arguments"], "kwargs")
_STRUCT_ARGUMENTS = re.compile(rf'"(?:{"|".join(_ARGUMENTS)})":\{{')
_UNDECODED = re.compile("[\udc80-\udcff]")
_NOT_SPACE = re.compile(r"\S")
_NOT_UNICODE = "the text is not UTF-8. Save it as UTF-8, or name its encoding, as in --encoding cp1252"
_TOO_LARGE = f"a record is larger than {RECORD_LIMIT >> 20} MB, which is the limit"
_HALF_WRITTEN = "line {} is only half written, and is left for next time"
_lenient = json.JSONDecoder(strict=False)


def read_records(path: Path, log: Log, advance: Callable[[int], None] = lambda _: None) -> Iterator[Record]:
    """`advance` is told how many of the file's bytes have been read."""
    with path.open("rb") as file:
        head = file.read(_HEAD)
        file.seek(0)
        if head.startswith(b"PAR1"):
            yield from _parquet(path, log)
        elif head.startswith(b"PK\x03\x04"):
            yield from _inspect_archive(path)
        elif head.startswith(b"SQLite format 3\0"):
            log.depends_on(Path(f"{path}-wal"))
            yield from opencode.database_records(path)
        else:
            encoding = log.options.encoding or json.detect_encoding(head)
            with io.TextIOWrapper(file, encoding, errors="surrogateescape") as text:
                yield from _text(text, head.decode(encoding, "replace"), log, lambda: advance(file.tell()))


def parse(text: str | bytes) -> Any:
    """One JSON value, or the `LogError` that says why the text is none."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError, msgspec.MsgspecError):
        # Python's parser also takes what Python writes: NaN in a field we ignore, half an emoji in a cut result.
        text = text if isinstance(text, str) else text.decode(errors="surrogateescape")
        value, end = _decode(text, 0)
        return LogError("not valid JSON: more follows the value") if text[end:].strip() else value


def _text(text: io.TextIOWrapper, head: str, log: Log, report: Callable[[], None]) -> Iterator[Record]:
    start = [line.strip() for line in head.splitlines() if line.strip()][:_HEADER_WITHIN]
    name = log.path.name.lower() if log.path else ""
    named_lines = ".jsonl" in name or ".ndjson" in name
    if not start:
        return iter(())
    if start[0].startswith(aider.OPENING):
        return iter([Record({"aider_history": _whole(text)}, 1)])
    if _JSON_START.match(head):
        one_per_line = start[0][0] == "{" and start[0] != "{" and all(line[0] == "{" for line in start[1:2])
        records = _json_lines(text, log, report, named_lines)
        if not (one_per_line or (start[0][-1] in "}]" and not isinstance(parse(start[0]), LogError))):
            records = _json_values(_whole(text), log)
        return records if named_lines or _LOG_KEY.search(head) else _unless_broken(records)
    if named_lines or (".json" in name and _LOG_KEY.search(head)):
        return _json_lines(text, log, report, named_lines)
    return _csv(text, start, log, report)


def _unless_broken(records: Iterator[Record]) -> Iterator[Record]:
    for record in islice(records, 1):
        if isinstance(record.value, LogError):
            raise NotALogError(record.value.cause, line=record.line)
        yield record
    yield from records


def _lines(text: io.TextIOWrapper, report: Callable[[], None]) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, RECORD_LIMIT + 1), ""), 1):
        if len(line) > RECORD_LIMIT:
            raise LogError(_TOO_LARGE, line=number)
        if not number % _LINES_PER_REPORT:
            report()
        yield line


def _whole(text: io.TextIOWrapper) -> str:
    if len(whole := text.read(RECORD_LIMIT + 1)) > RECORD_LIMIT:
        raise LogError(f"{_TOO_LARGE}. JSON Lines, one episode a line, can be of any size")
    return whole


def _json_lines(text: io.TextIOWrapper, log: Log, report: Callable[[], None], named_lines: bool) -> Iterator[Record]:
    for number, line in enumerate(_lines(text, report), 1):
        if line.isspace():
            continue
        value = (log.shortcut and log.shortcut(line)) or parse(line.lstrip("\ufeff"))
        unfinished = isinstance(value, LogError) and line[-1] != "\n" and (number > 1 or named_lines)
        if not (unfinished and _left_for_next_time(line, number, log)):
            yield Record(value, number)


def _json_values(text: str, log: Log) -> Iterator[Record]:
    """One JSON document, or several end to end."""
    line, counted, start = 1, 0, _after_space(text, 0)
    while start < len(text):
        follows_another = counted > 0 or line > 1
        line, counted = line + text.count("\n", counted, start), start
        value, end = _decode(text, start)
        if isinstance(value, LogError):
            if not (follows_another and _left_for_next_time(text[start:].rstrip(), line, log)):
                yield Record(value, value.line or line)
            return
        lines = _lines_of_items(text[start:end], line) if isinstance(value, list) else []
        yield from map(Record, value, lines) if lines and len(lines) == len(value) else [Record(value, line)]
        line, counted = line + text.count("\n", counted, end), end
        start = _after_space(text, end)


def _after_space(text: str, start: int) -> int:
    return found.start() if (found := _NOT_SPACE.search(text, start)) else len(text)


def _lines_of_items(array: str, line: int) -> list[int]:
    """Where the items of an indented array begin."""
    opening = re.match(r"\[\s*\n([ \t]*[{\[])", array)
    rows = enumerate(array.split("\n"), line)
    return [number for number, row in rows if row.startswith(opening[1])] if opening else []


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _lenient.raw_decode(text, _after_space(text, start))
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        return LogError(cause, line=error.lineno), len(text)
    except RecursionError:
        return LogError(TOO_DEEP), len(text)
    except ValueError:
        return LogError("not valid JSON: a number has thousands of digits"), len(text)
    return LogError(_NOT_UNICODE) if _UNDECODED.search(text, start, end) else value, end


def _left_for_next_time(rest: str, line: int, log: Log) -> bool:
    try:
        msgspec.json.decode(rest.encode(errors="replace"), type=msgspec.Raw)
    except (msgspec.MsgspecError, RecursionError) as error:
        if "truncated" in str(error):
            log.note(_HALF_WRITTEN.format(line))
            return True
    return False


def _csv(text: io.TextIOWrapper, start: list[str], log: Log, report: Callable[[], None]) -> Iterator[Record]:
    """The header is the first line that has the most known column names, with whichever separator gives them."""
    csv.field_size_limit(RECORD_LIMIT)
    lines = _lines(text, report)
    head = list(islice(lines, _HEADER_WITHIN))
    choices = [(skip, separator) for skip in range(len(head)) for separator in ",;\t|"]
    skip, separator = max(choices, key=lambda choice: _known_columns(head[choice[0]], choice[1], log))
    if _known_columns(head[skip], separator, log) < (2, 2):
        if log.named and any(re.match(r"Action ?\d*:", line) for line in start):
            yield Record({"transcript": "".join(chain(head, lines))}, 1)
            return
        raise NotALogError("this is not JSON, Parquet or a table with known column names" + _columns_seen(start))
    latest = deque([""], maxlen=1)
    rows = csv.reader(
        _remembered(chain(head[skip:], lines), latest), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = skip + 1
    try:
        header = [name.strip() for name in next(rows)]
        line = skip + rows.line_num + 1
        for row in rows:
            if 0 < len(row) < len(header) and "".join(row).strip() and latest[0][-1] != "\n":
                log.note(_HALF_WRITTEN.format(line))
            elif "".join(row).strip() and row != header:
                log.unended_line = None if latest[0][-1] == "\n" else line
                yield Record(_row(header, row), line)
            line = skip + rows.line_num + 1
    except csv.Error as error:
        yield Record(LogError(f"not valid CSV: {error}. Is a quotation mark unpaired?"), line)


def _remembered(lines: Iterator[str], latest: deque[str]) -> Iterator[str]:
    for line in lines:
        latest.append(line)
        yield line


def _known_columns(line: str, separator: str, log: Log) -> tuple[int, int]:
    cells = [cell.strip().strip('"') for cell in line[:_HEAD].split(separator)]
    mapped = {plain_name(name) for columns in (log.options.mapping or {}).values() for name in columns.split(",")}
    known = len(pick(dict.fromkeys(cells, ""))) + len(mapped.intersection(map(plain_name, cells)))
    return (known, len(cells)) if len(cells) > 1 else (0, 0)


def _columns_seen(start: list[str]) -> str:
    rows = (line for line in start if re.search("[,;\t|]", line) and line.replace("\t", "").isprintable())
    return next((f". Its first row is {row[:300]!r}. {MAPPING_HINT}" for row in rows), "")


def _row(header: list[str], row: list[str]) -> dict[str, str | None] | LogError:
    if _UNDECODED.search("".join(row)):
        return LogError(_NOT_UNICODE)
    if "".join(row[len(header) :]).strip():
        return LogError(f"the row has {len(row)} cells and the header {len(header)}. Is a separator unquoted?")
    cells = chain(row, [""] * len(header))
    return {name: cell.strip(" ") or None for name, cell in zip(header, cells, strict=False) if name}


def _parquet(path: Path, log: Log) -> Iterator[Record]:
    pattern = [glob.escape(str(path.resolve()))]
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(config=settings) as connection:
            require_parquet_fits(connection, pattern, unpacked_limit(path.stat().st_size))
            connection.execute("SELECT to_json(_row) FROM read_parquet($1, hive_partitioning = false) _row", pattern)
            rows = chain.from_iterable(iter(partial(connection.fetchmany, _LINES_PER_REPORT), []))
            for number, (row,) in enumerate(rows, 1):
                yield Record((log.shortcut and log.shortcut(row)) or _parquet_row(row), label=f"row {number}")
    except (MemoryError, duckdb.OutOfMemoryException):
        raise LogError("its rows are too large for this machine's memory. Save it as JSON Lines") from None
    except duckdb.Error as error:
        raise LogError(f"not a readable Parquet file: {str(error).splitlines()[0]}") from None


def _parquet_row(row: str) -> Any:
    """A column of structs gives each call the arguments of every other tool, as nulls."""
    value = parse(row)
    return _without_filling(value) if _STRUCT_ARGUMENTS.search(row) else value


def _without_filling(value: Any, in_arguments: bool = False) -> Any:
    if isinstance(value, list):
        return [_without_filling(item, in_arguments) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: item for key, item in value.items() if item is not None} if in_arguments else value
    return {key: _without_filling(item, in_arguments or key in _ARGUMENTS) for key, item in kept.items()}


def _inspect_archive(path: Path) -> Iterator[Record]:
    """Each sample, as an Inspect log of that one sample."""
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename: member for member in archive.infolist()}
            header = members.get("header.json") or members.get("_journal/start.json")
            if not header:
                raise NotALogError("this zip file is not an Inspect log. Unpack it first")
            samples = [member for name, member in members.items() if re.match(r"samples/.*\.json$", name)]
            sizes = [member.file_size for member in (header, *samples)]
            if max(sizes) > RECORD_LIMIT or sum(sizes) > unpacked_limit(path.stat().st_size):
                raise too_large_unpacked()
            values = (parse(archive.open(member).read(member.file_size)) for member in (header, *samples))
            run = next(values)["eval"]
            for member, sample in zip(samples, values, strict=True):
                whole = sample if isinstance(sample, LogError) else {"eval": run, "samples": [sample]}
                yield Record(whole, label=member.filename)
    except LogError:
        raise
    except Exception as error:  # Each compression method has errors of its own.
        raise LogError(f"not a readable zip file: {error}") from None


MAPPING_HINT = (
    "Say which of them hold what, as in --map action=COLUMN --map task=COLUMN --map id=COLUMN. "
    f"The fields are: {', '.join(COLUMNS)}"
)
