"""The caller's side of the worker: starting it, watching it, and stopping it."""

import os
import pickle
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from gamerdb.errors import QueryError
from gamerdb.store.processes import start_python

MEMORY_LIMIT = 2 << 30
_WATCH_INTERVAL = 0.05


class TooSlowError(QueryError):
    """A query passed its time limit."""


class Worker:
    """One process, for one thread at a time."""

    def __init__(self) -> None:
        try:
            self.process = start_python(str(Path(__file__).with_name("worker.py")), piped=True)
        except OSError as error:
            raise QueryError(f"Cannot start the process that runs queries: {error}") from error
        self.stop = weakref.finalize(self, _stop, self.process)
        _workers.add(self)

    @property
    def is_alive(self) -> bool:
        return self.stop.alive and self.process.poll() is None

    def call(self, method: str, seconds: float, *arguments: object) -> Any:
        """Call a method of worker.Session."""
        try:
            request = method, seconds, pickle.dumps(arguments)
        except Exception as error:
            raise QueryError(f"A parameter is not plain data: {error}") from None
        answers: list[tuple[bool, Any]] = []
        exchange = threading.Thread(target=self._exchange, args=[request, answers], daemon=True)
        try:
            exchange.start()
            self._watch(exchange, seconds)
            if not answers:
                raise QueryError("The query crashed its engine, or ran out of memory. The memory file is unharmed.")
        except BaseException:
            self.stop()
            raise
        succeeded, value = answers[0]
        if not succeeded:
            raise QueryError(value)
        return value

    def _exchange(self, request: object, answers: list[tuple[bool, Any]]) -> None:
        assert self.process.stdin and self.process.stdout
        with suppress(OSError, ValueError, EOFError, pickle.UnpicklingError):
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            answers.append(pickle.load(self.process.stdout))

    def _watch(self, exchange: threading.Thread, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        exchange.join(min(seconds, 2 * _WATCH_INTERVAL))
        while exchange.is_alive():
            import psutil

            if time.monotonic() > deadline:
                raise TooSlowError(f"The query was stopped after {seconds:g} s. Narrow it, or give a longer timeout.")
            with suppress(psutil.Error):
                # On Windows a venv's python.exe only launches the worker, as its child.
                launched = psutil.Process(self.process.pid)
                if sum(each.memory_info().rss for each in (launched, *launched.children(True))) > MEMORY_LIMIT:
                    raise QueryError(f"The query was stopped: it needs over {MEMORY_LIMIT >> 20:,} MB of memory.")
            exchange.join(_WATCH_INTERVAL)


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


def _disown_workers() -> None:
    """A forked child must neither stop its parent's workers nor keep their pipes open."""
    for worker in _workers:
        if worker.stop.detach():
            _inherited.append(worker.process)
            with Path(os.devnull).open("r+b") as nowhere:
                for pipe in filter(None, (worker.process.stdin, worker.process.stdout)):
                    os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)


_workers: weakref.WeakSet[Worker] = weakref.WeakSet()
_inherited: list[object] = []  # Closing a pipe would wait for a thread that the child does not have.
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_workers)
