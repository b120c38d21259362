"""From what a user names to plain files: folders, globs, gzip, zstd and standard input."""

import glob
import gzip
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, NamedTuple

from gamerdb.errors import LogError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

RECORD_LIMIT = 256 * 2**20
UNPACKED_RATIO = 200
_MEMORY_FILE = re.compile(r"\.gamerdb(\.|$)")
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_HIDDEN_LOGS = (".aider.chat.history.md",)
_UNSEARCHED = ("node_modules", "__pycache__")


class File(NamedTuple):
    path: Path | None
    """None for standard input."""
    named: bool = True

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path and os.path.isfile(self.path) else 0  # noqa: PTH113


def find_files(source: str | os.PathLike[str]) -> list[File]:
    if source == "-":
        return [File(None)]
    name = os.path.expanduser(source)  # noqa: PTH111
    if os.path.isdir(name):  # noqa: PTH112
        return _search(name)
    matches = [] if os.path.lexists(name) else sorted(glob.glob(name, recursive=True))  # noqa: PTH207
    found = [file._replace(named=False) for match in matches for file in find_files(Path(match))]
    return list(dict.fromkeys(found)) if matches else [File(Path(name))]


def unpacked_limit(packed: int) -> int:
    return max(RECORD_LIMIT, UNPACKED_RATIO * packed)


def too_large_unpacked() -> LogError:
    return LogError(
        f"unpacks to more than {RECORD_LIMIT >> 20} MB and {UNPACKED_RATIO} times its size, which is the limit"
    )


def is_memory(path: Path) -> bool:
    """Told by name, because opening and closing a memory's file would drop this process's lock on it."""
    return bool(_MEMORY_FILE.search(path.name))


@contextmanager
def plain_file(path: Path | None) -> Iterator[Path]:
    """The source as an unpacked file that can be read more than once. A failure to read it becomes a `LogError`."""
    with _as_log_error(), ExitStack() as stack:

        def scratch() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gamerdb-")), "log")

        if not (path and path.is_file()):
            stream = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
            with (path := scratch()).open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        yield _unpacked(path, scratch)


def lines_of(path: Path) -> Iterator[bytes]:
    """A file's lines, of which no more is unpacked than is read. A very long one comes in parts."""
    with _as_log_error(), path.open("rb") as source:
        unpack = _unpacker(source)
        with unpack(source) if unpack else source as stream:
            yield from iter(lambda: stream.readline(RECORD_LIMIT), b"")


@contextmanager
def _as_log_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LogError(error.strerror or str(error)) from None
    except (EOFError, zlib.error, zstd.ZstdError, UnicodeError) as error:
        raise LogError(f"the file is damaged: {error}") from None


def _unpacker(source: IO[bytes]) -> Callable[[IO[bytes]], BufferedIOBase] | None:
    head = source.read(4)
    source.seek(0)
    return next((unpack for magic, unpack in _UNPACKERS.items() if head.startswith(magic)), None)


def _search(top: str) -> list[File]:
    found = []
    unreadable: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=unreadable.append):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _UNSEARCHED)
        if Path(folder).name == "agent" and "trajectory.json" in names:
            # Beside a trial's trajectory, Harbor keeps the agent's own logs of the same run.
            folders[:], names = [], [name for name in names if name.startswith("trajectory.")]
        paths = (Path(folder, name) for name in sorted(names) if name[0] != "." or name in _HIDDEN_LOGS)
        found += [File(path, named=False) for path in paths if os.path.isfile(path)]  # noqa: PTH113
    return found + [File(Path(error.filename)) for error in unreadable]


def _unpacked(path: Path, scratch: Callable[[], Path]) -> Path:
    with path.open("rb") as source:
        if (unpack := _unpacker(source)) is None:
            return path
        with unpack(source) as stream, (target := scratch()).open("wb") as copy:
            while chunk := stream.read(2**20):
                copy.write(chunk)
                if copy.tell() > unpacked_limit(source.tell()):
                    raise too_large_unpacked()
    return target
