"""File locks, which the system gives back when their holder dies. Each use opens its own, so threads exclude too."""

import os
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from pathlib import Path

_POLL_SECONDS = 0.002
_open_descriptors: set[int] = set()


def locking(path: Path, timeout: float) -> Generator[None]:
    """Hold the lock file at `path`, or raise TimeoutError."""
    descriptor = os.open(path, os.O_CREAT | _OPEN_FLAGS, 0o600)
    try:
        _open_descriptors.add(descriptor)
        if not _try_lock(descriptor) and not (timeout > 0 and _wait(descriptor, timeout)):
            raise TimeoutError
        try:
            yield
        finally:
            _unlock(descriptor)
    finally:
        _close(descriptor)


locked = contextmanager(locking)


def poll(attempt: Callable[[], bool], timeout: float) -> bool:
    """Whether an attempt succeeded in time."""
    deadline = time.monotonic() + timeout
    while not attempt():
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _close(descriptor: int) -> None:
    _open_descriptors.discard(descriptor)
    os.close(descriptor)


if sys.platform == "win32":
    import msvcrt

    _OPEN_FLAGS = os.O_RDONLY

    def _try_lock(descriptor: int) -> bool:
        with suppress(PermissionError):
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            return True
        return False

    def _wait(descriptor: int, timeout: float) -> bool:
        return poll(lambda: _try_lock(descriptor), timeout)

    def _unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    # A lock file that came with a stranger's memory may be a link or a pipe.
    _OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK

    def _try_lock(descriptor: int) -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def _wait(descriptor: int, timeout: float) -> bool:
        """Polling starves waiters, and a blocking call has no timeout, so a thread makes the call."""
        twin = os.dup(descriptor)
        _open_descriptors.add(twin)
        waiter = threading.Thread(target=_queue, args=[twin], daemon=True)
        try:
            waiter.start()
        except RuntimeError:  # No thread starts at exit, or past a limit on memory.
            _close(twin)
            return poll(lambda: _try_lock(descriptor), timeout)
        waiter.join(timeout)
        return _try_lock(descriptor)

    def _queue(twin: int) -> None:
        try:
            fcntl.flock(twin, fcntl.LOCK_EX)
        finally:
            _close(twin)

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)

    def _disown() -> None:
        """A forked child must neither keep nor give back its parent's locks. The numbers stay valid, for `locked`."""
        with open(os.devnull) as nothing:  # noqa: PTH123
            for descriptor in _open_descriptors:
                os.dup2(nothing.fileno(), descriptor, inheritable=False)

    os.register_at_fork(after_in_child=_disown)
