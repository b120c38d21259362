"""Storing one episode, as quickly as a durable write allows."""

from gamerdb.records import Trajectory
from gamerdb.redaction import Redactor
from gamerdb.store import rewriting, writing
from gamerdb.store.file import MemoryFile
from gamerdb.store.forking import last_fork
from gamerdb.store.rows import Origin, to_rows


class Recorder:
    """Stores one episode. Trying again, or from both sides of a fork, never stores it twice."""

    def __init__(self, file: MemoryFile, redactor: Redactor, *, has_new_id: bool) -> None:
        self._file = file
        self._redactor = redactor
        self._new_since = last_fork() if has_new_id else None

    def store(self, run: Trajectory) -> None:
        rows = to_rows([run], [Origin("live")], self._redactor)
        # An episode may outlive its Memory, when the store failed or another thread closed it.
        file = MemoryFile(self._file.path, self._file.timeout) if self._file.closed else self._file
        with file.writing() as connection:
            is_new, self._new_since = self._new_since is last_fork(), None
            (writing.append if is_new else writing.add)(connection, *rows)
        if rewriting.is_due(rows[0]):
            rewriting.tidy(file)
