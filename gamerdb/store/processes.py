"""Starting Python afresh: a fork would inherit DuckDB, and `multiprocessing`'s spawn would rerun a user's script."""

import os
import subprocess
import sys


def start_python(*arguments: str, piped: bool) -> "subprocess.Popen[bytes]":
    """It imports what this process would. Ctrl-C does not reach it."""
    stream = subprocess.PIPE if piped else subprocess.DEVNULL
    return subprocess.Popen(
        [sys.executable, "-P", "-W", "ignore", *arguments],
        stdin=stream,
        stdout=stream,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, map(str, sys.path)))},
        start_new_session=True,
    )
