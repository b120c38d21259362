"""Reading a live transcript of Claude Code: whole to store it, and a bounded part of it to advise."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from gamerdb.formats.claude_code import is_turn, read_session
from gamerdb.formats.fields import dig, first
from gamerdb.integrations.claude_bookmarks import Bookmark, SessionFiles
from gamerdb.records import ADVICE_HEADER, Trajectory

Record = dict[str, Any]

# In bytes: what is read after the bookmark before it moves on, and what it then keeps of the latest turns and of
# the calls before them.
_MOST_UNMARKED = 1 << 20
_LATEST_TURNS = 256 << 10
_EARLIER_CALLS = 512 << 10
_SEALED = 4096


class _Line(NamedTuple):
    start: int
    size: int
    record: Record


def whole(path: Path) -> Iterator[Record]:
    with suppress(FileNotFoundError), path.open("rb") as file:
        yield from (line.record for line in _lines_from(file, 0))


def abridged(path: Path, files: SessionFiles) -> list[Record]:
    """What advice needs: the goal, the advice already given, which tools and files were used, and the latest turns."""
    if not path.exists():  # A new session has no transcript yet.
        return []
    with path.open("rb") as file:
        bookmark = files.bookmark()
        if bookmark.end and bookmark.seal != _seal(file, bookmark.end):
            bookmark = Bookmark()
        lines = [line for start in bookmark.starts if (line := _line_at(file, start))]
        lines += _lines_from(file, bookmark.end)
        worked = bookmark.worked
        if lines and (end := lines[-1].start + lines[-1].size) - bookmark.end > _MOST_UNMARKED:
            lines, worked = _still_needed(lines, worked)
            starts = tuple(line.start for line in lines)
            files.keep(replace(bookmark, end=end, seal=_seal(file, end), starts=starts, worked=worked))
    return list(_records(lines, worked))


def advice_given(records: Iterable[Record]) -> list[str]:
    """The advice that hooks have added to the model's context since it was last compacted."""
    texts: list[str] = []
    for record in records:
        if _compacts(record):
            texts.clear()
        texts += _advice_in(record)
    return texts


def calls_in(record: Record) -> dict[str, Record]:
    return {block.get("id", ""): block for block in _blocks(record, "tool_use")}


def answered_in(record: Record) -> set[str]:
    return {block.get("tool_use_id", "") for block in _blocks(record, "tool_result")}


def result_record(call_id: str, content: object) -> Record:
    result = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    return {"type": "user", "message": {"role": "user", "content": [result]}}


def _lines_from(file: IO[bytes], start: int) -> Iterator[_Line]:
    file.seek(start)
    for text in file:
        if line := _parsed(start, text):
            yield line
        start += len(text)


def _line_at(file: IO[bytes], start: int) -> _Line | None:
    file.seek(start)
    return _parsed(start, file.readline())


def _parsed(start: int, text: bytes) -> _Line | None:
    """The last line of a live transcript may be half written."""
    with suppress(ValueError):
        if isinstance(record := json.loads(text), dict):
            return _Line(start, len(text), record)
    return None


def _seal(file: IO[bytes], end: int) -> int:
    file.seek(max(end - _SEALED, 0))
    return xxh3_64_intdigest(file.read(min(end, _SEALED)))


def _records(lines: Iterable[_Line], worked: frozenset[str]) -> Iterator[Record]:
    for line in lines:
        yield line.record
        yield from (result_record(call_id, "") for call_id in calls_in(line.record) if call_id in worked)


def _still_needed(lines: list[_Line], worked: frozenset[str]) -> tuple[list[_Line], frozenset[str]]:
    """The lines to keep, and the calls among them that worked and lose their results."""
    run = read_session(_records(lines, worked))
    turns = [line for line in lines if is_turn(line.record)]
    callers = {call_id: line for line in turns for call_id in calls_in(line.record)}
    latest = [*turns[-1:], *_within(reversed(turns), _LATEST_TURNS)]
    answered = {call_id for line in latest for call_id in answered_in(line.record)}
    earlier = _within(_landmarks(run, callers), _EARLIER_CALLS)
    compacted = max((line.start for line in lines if _compacts(line.record)), default=-1)
    kept = [
        *_opening(turns, run),
        *(line for line in lines if line.start > compacted and _advice_in(line.record)),
        *earlier,
        *(callers[call_id] for call_id in answered & callers.keys()),
        *latest,
    ]
    starts = {line.start for line in kept}
    went_well = {step.id for step in run.steps if not step.error} - answered
    worked = frozenset(call_id for call_id, line in callers.items() if line.start in starts and call_id in went_well)
    return [line for line in lines if line.start in starts], worked


def _opening(turns: list[_Line], run: Trajectory) -> list[_Line]:
    said = (line for line in turns if line.record["type"] == "user" and not answered_in(line.record))
    return next(([line] for line in said if read_session([line.record]).goal == run.goal), [])


def _landmarks(run: Trajectory, callers: dict[str, _Line]) -> Iterable[_Line]:
    """Lessons ask whether a tool has been called, and with which file. So: a call for each tool, then for each file."""
    of_tools: dict[object, _Line] = {}
    of_files: dict[object, _Line] = {}
    for step in reversed(run.steps):
        if step.id in callers and not step.error:
            line = callers[step.id]
            path = first(calls_in(line.record)[step.id].get("input") or {}, "file_path", "notebook_path", "path")
            for shortest, name in ((of_tools, step.tool), (of_files, (step.tool, str(path)))):
                shortest[name] = min(shortest.get(name, line), line, key=lambda each: each.size)
    by_need = [*sorted(of_tools.values(), key=lambda line: line.size), *of_files.values()]
    return {line.start: line for line in by_need if line.size < _EARLIER_CALLS // 8}.values()


def _within(lines: Iterable[_Line], room: int) -> list[_Line]:
    taken = []
    for line in lines:
        if (room := room - line.size) < 0:
            break
        taken.append(line)
    return taken


def _blocks(record: Record, kind: str) -> list[Record]:
    content = dig(record, "message", "content") if is_turn(record) else None
    return [block for block in content if dig(block, "type") == kind] if isinstance(content, list) else []


def _compacts(record: Record) -> bool:
    return record.get("subtype") == "compact_boundary"


def _advice_in(record: Record) -> list[str]:
    if dig(record, "attachment", "type") != "hook_additional_context":
        return []
    return [text for text in record["attachment"]["content"] if ADVICE_HEADER in text]
