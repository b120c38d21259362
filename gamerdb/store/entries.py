"""An episode together with all that the store knows about it."""

import os
import threading
import time
from datetime import datetime, timedelta

import msgspec
from msgspec.structs import replace

from gamerdb.records import DEFAULT_SCOPE, Ending, Provenance, Step, StoredEpisode, Trajectory, Verdict

LIVE = "live"
_EPOCH = datetime(1970, 1, 1)


class Fork(msgspec.Struct, frozen=True):
    """Where an episode's beginning is kept: `steps` steps of the whole of `parent`, from `start` on."""

    parent: int
    start: int
    steps: int
    own: dict[int, Step] = {}
    """By their place, the steps that this episode's log tells otherwise, as with another answer to a message."""


class Entry(msgspec.Struct, frozen=True, gc=False):
    """One record of a run. Times are microseconds of Unix time."""

    run: Trajectory
    """Whole, with any steps that it inherits."""
    source: str
    stored_at: int
    via: str | None = None
    named: bool = True
    """False where the id was made from the content."""
    legacy: bool = False
    """As format 1 had it: with no scope and no time, and spelt by the readers of that release."""
    ending: Ending | None = None
    from_memory: bool = False
    """A memory has told it apart from the other episodes of its log."""
    log: int | None = None
    """The number of the log that brings it. None for a stored one."""
    written: int = 0
    """When the log's file last changed, or 0."""
    key: int | None = None
    fork: Fork | None = None
    redactions: int = 0

    @property
    def file(self) -> str | None:
        """Its source, if that is a file."""
        return self.source if os.path.isabs(self.source) else None  # noqa: PTH117 (Path is slow)

    def stored(self) -> StoredEpisode:
        """As a caller sees it. The run must be without its inherited steps."""
        run, stored_at = self.run, _EPOCH + timedelta(microseconds=self.stored_at)
        return StoredEpisode(
            key=self.key or 0,
            source=self.source,
            stored_at=stored_at,
            trajectory=_plain(run),
            via=self.via,
            scope=scope_of(run),
            ran_at=stored_at if run.time is None else _EPOCH + timedelta(microseconds=microseconds(run.time)),
            inherited=self.fork.steps if self.fork else 0,
        )

    def exported(self) -> Trajectory:
        """As a line of the native log, which `entry_of` reads back."""
        return replace(
            _plain(self.run), exported=Provenance(self.stored_at / 1e6, self.named, self.legacy, self.ending)
        )


class Details(msgspec.Struct, frozen=True, omit_defaults=True):
    """The column `details`: what few episodes have, and no query asks for."""

    timed: bool = False
    """The log's time happens to be `stored_at`, which otherwise means that it has none."""
    logged: Verdict | None = None
    ending: Ending | None = None
    start: int = 0
    own: dict[int, Step] = {}


def entry_of(run: Trajectory, source: str, log: int = 0, ending: Ending | None = None, written: int = 0) -> Entry:
    """A run that comes from outside the memory."""
    if (kept := run.exported) is None:
        return Entry(run, source, now(), None, bool(run.id), False, ending, False, log, written)
    return Entry(run, source, microseconds(kept.stored_at), None, kept.named, kept.legacy, kept.ending, True, log)


def scope_of(run: Trajectory) -> str:
    return run.scope or run.project or DEFAULT_SCOPE


def microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


def now() -> int:
    """Never the same twice, so that episodes keep their order, and two live ones never begin together."""
    global _latest
    with _clock:
        _latest = max(_latest + 1, time.time_ns() // 1000)
        return _latest


def _plain(run: Trajectory) -> Trajectory:
    return replace(run, scope=None) if run.scope == DEFAULT_SCOPE and not run.project else run


def _renew_clock() -> None:
    global _clock
    _clock = threading.Lock()


_latest = 0
_clock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_clock)
