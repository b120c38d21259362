"""What the hook remembers of a session between events: places in its transcript and hashes, never its text."""

import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from xxhash import xxh3_64_hexdigest

from gamerdb.text import storable

_KEPT_FOR = 30 * 86_400
_OURS = re.compile(r"[0-9a-f]{16}(-\w+)?")


class Bookmark(msgspec.Struct, frozen=True):
    """Stands for the beginning of a long transcript."""

    end: int = 0
    """The bytes that it stands for."""
    seal: int = 0
    """A hash of the last of them, which tells whether the transcript was written anew."""
    starts: tuple[int, ...] = ()
    """Where the lines among them begin that advice still needs."""
    worked: frozenset[str] = frozenset()
    """The ids of the calls in those lines that worked, and whose results are left out."""
    stored: int = 0
    """The transcript's size when it was last stored."""


class SessionFiles:
    """A session's files in a folder beside the memory. One that is short and was never held back has none."""

    def __init__(self, memory: Path, session: str) -> None:
        self._folder = Path(f"{memory}.sessions")
        self._name = _hash(session)

    def bookmark(self) -> Bookmark:
        with suppress(OSError, msgspec.MsgspecError):
            return msgspec.json.decode((self._folder / self._name).read_bytes(), type=Bookmark)
        return Bookmark()

    def keep(self, bookmark: Bookmark) -> None:
        """It only saves time, so failing is fine. Hooks that run at once each write a whole one."""
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with tempfile.NamedTemporaryFile(prefix=f"{self._name}-", dir=self._folder, delete=False) as draft:
                draft.write(msgspec.json.encode(bookmark))
            Path(draft.name).replace(self._folder / self._name)

    def mark_held(self, action: str) -> bool:
        """Whether the call may be held back: it never was, and it is now on record, so it never will be again."""
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            (self._folder / f"{self._name}-{_hash(action)}").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def sweep(self) -> None:
        """Remove the files of all sessions that are too old to be resumed."""
        with suppress(OSError):
            for path in self._folder.iterdir():
                if _OURS.fullmatch(path.name) and path.stat().st_mtime < time.time() - _KEPT_FOR:
                    path.unlink()


def _hash(text: str) -> str:
    return xxh3_64_hexdigest(storable(text).encode())
