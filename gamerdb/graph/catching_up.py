"""Learning a large scope anew in a process of its own, since that takes seconds and an agent should not wait."""

import threading
from contextlib import suppress
from pathlib import Path

from gamerdb.store.forking import PerProcess
from gamerdb.store.locking import locked
from gamerdb.store.processes import start_python

_PROGRAM = "import sys; from gamerdb.graph.knowing import catch_up; catch_up(*sys.argv[1:])"
_waiters: PerProcess[dict[Path, threading.Thread]] = PerProcess(dict)


def start(memory: Path, scope: str, lock: Path) -> None:
    """Unless one is at it already. It outlives a caller as brief as a hook. If it fails, a later call does the work."""
    waiters = _waiters.get()
    if lock in waiters and waiters[lock].is_alive():
        return
    with suppress(OSError, RuntimeError, ValueError):
        with locked(lock, timeout=0):
            pass
        process = start_python("-c", _PROGRAM, str(memory), scope, piped=False)
        waiters[lock] = threading.Thread(target=process.wait, daemon=True)
        waiters[lock].start()
