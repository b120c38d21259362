"""Starting Python afresh: a fork would inherit DuckDB, and `multiprocessing`'s spawn would rerun a user's script."""

import os
import subprocess
import sys


def start_python(*arguments: str, piped: bool) -> "subprocess.Popen[bytes]":
    """It imports what this process would. Ctrl-C does not reach it."""
    stream = subprocess.PIPE if piped else subprocess.DEVNULL
    paths = os.pathsep.join(filter(os.path.isabs, map(str, sys.path)))
    return subprocess.Popen(
        [sys.executable, "-P", "-W", "ignore", *arguments],
        stdin=stream,
        stdout=stream,
        stderr=subprocess.DEVNULL,
        # It shares the cores, and numpy's threads spin while they wait for each other.
        env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,
    )
