"""Worker processes, for the large jobs of an ingest, a graph or a backtest."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from gamerdb.store.processes import start_python

Result = TypeVar("Result")

_MOST_WORKERS = 4
_SERVE = "from gamerdb.store.pool import serve; serve()"


class Pool:
    """Workers that start when they are first needed, and end with their parent."""

    def __init__(self) -> None:
        self.size = min(os.cpu_count() or 1, _MOST_WORKERS)
        self._threads = ThreadPoolExecutor(self.size)
        self._workers: dict[int, subprocess.Popen[bytes]] = {}

    def submit(self, function: Callable[..., Result], *arguments: object) -> "Future[Result | None]":
        """A job that fails gives None. The caller then does it itself, and so meets any error in the usual way."""
        return self._threads.submit(self._run, function, arguments)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._workers.values()):
            worker.terminate()
        self._threads.shutdown()
        for worker in self._workers.values():
            _stop(worker)

    def _run(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        thread = threading.get_ident()
        try:
            if thread not in self._workers:
                self._workers[thread] = start_python("-c", _SERVE, piped=True)
            worker = self._workers[thread]
            assert worker.stdin and worker.stdout
            pickle.dump((function, arguments), worker.stdin)
            worker.stdin.flush()
            return pickle.load(worker.stdout)
        except Exception:
            if thread in self._workers:
                _stop(self._workers[thread])  # What is left in its pipes must not pass for another job's.
            return None


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), worker:
        worker.terminate()


def serve() -> None:
    """A worker's loop."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that an unpacked log is removed.
    gc.set_threshold(100_000)  # Jobs make many objects and few cycles.
    jobs, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    while jobs.peek(1):  # type: ignore[union-attr]
        function, arguments = pickle.load(jobs)
        answer = pickle.dumps(None)
        with suppress(Exception):
            answer = pickle.dumps(function(*arguments))
        answers.write(answer)
        answers.flush()
