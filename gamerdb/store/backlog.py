"""Writes that keep no caller waiting. A thread makes them, several in one transaction.

Whoever takes a turn on the file first makes those that this process still owes it, so the delay shows only to others.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gamerdb.errors import BusyError
from gamerdb.store.forking import PerProcess
from gamerdb.text import printable

PAUSE = 1.0
"""Seconds between the thread's writes. After a longer silence it writes at once."""

Write = Callable[[Sequence[Any]], None]

_logger = logging.getLogger("gamerdb")
_backlogs: PerProcess[dict[Path, "_Backlog"]] = PerProcess(dict)
_registry = PerProcess(threading.Lock)


def defer(path: Path, job: object, write: Write) -> None:
    """Have `write` called with this job and the others that wait. A job that waits already is not added again."""
    with _registry.get():
        backlog = _backlogs.get().get(path)
        is_new = backlog is None
        backlog = _backlogs.get()[path] = backlog or _Backlog(path, write)
        backlog.jobs[job] = None
    if is_new:
        backlog.start()


def catch_up(path: Path) -> None:
    """Make the writes that wait. Only a BusyError comes through, and they then wait on."""
    if backlog := _backlogs.get().get(path):
        backlog.write()


def log_loss(error: Exception) -> None:
    _logger.warning("gamerdb could not store the episode: %s", printable(str(error)))


class _Backlog:
    """It lasts as long as its thread."""

    def __init__(self, path: Path, write: Write) -> None:
        self.jobs: dict[object, None] = {}
        self._path = path
        self._write = write
        self._writing = threading.RLock()
        self._is_writing = False

    def start(self) -> None:
        # Python waits for a thread that is no daemon, even in a forked worker, which runs no exit handlers.
        try:
            threading.Thread(target=self._work, name="gamerdb backlog", daemon=False).start()
        except RuntimeError:  # No thread starts at exit, or past a limit on memory.
            while self._write_once(may_retry=False):
                pass

    def write(self) -> None:
        with self._writing:
            if self._is_writing:  # The write itself takes turns.
                return
            taken: dict[object, None] = {}
            try:
                self._is_writing = True
                with _registry.get():
                    taken, self.jobs = self.jobs, {}
                if taken:
                    self._write(list(taken))
            except BaseException as error:
                if isinstance(error, Exception) and not isinstance(error, BusyError):
                    log_loss(error)
                    return
                with _registry.get():
                    self.jobs = taken | self.jobs
                raise
            finally:
                self._is_writing = False

    def _work(self) -> None:
        main = threading.main_thread()
        while self._write_once(may_retry=main.is_alive()):
            main.join(PAUSE)  # The end of the program cuts it short.

    def _write_once(self, *, may_retry: bool) -> bool:
        """Whether the thread goes on."""
        with self._writing:
            with _registry.get():
                if not self.jobs:
                    del _backlogs.get()[self._path]
                    return False
            try:
                self.write()
            except BusyError as error:
                if not may_retry:
                    log_loss(error)
                    with _registry.get():
                        self.jobs.clear()
        return True
