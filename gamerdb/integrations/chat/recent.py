"""The memories and conversations that a process keeps between requests, whichever recorder serves them."""

import os
import threading
from collections import OrderedDict
from pathlib import Path

from gamerdb.integrations.chat.conversation import Conversation
from gamerdb.integrations.chat.requests import Request
from gamerdb.integrations.link import LONGEST_WAIT
from gamerdb.memory import Memory
from gamerdb.store.forking import PerProcess

_MEMORIES_KEPT = 8
_CONVERSATIONS_KEPT = 512
_ADVISED_AT_ONCE = 128
"""Each may hold a graph of its own."""

Key = tuple[Path, int, str]
"""A memory's path, the mark of a conversation's labels, and its name among the turns."""


class _Recent:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._memories: OrderedDict[Path, Memory] = OrderedDict()
        self._conversations: OrderedDict[Key, Conversation] = OrderedDict()

    def memory(self, path: Path) -> Memory:
        memory = self._memories.get(path)
        if memory is None or not os.path.exists(path):  # noqa: PTH110 (Path is slow)
            memory = Memory(path, timeout=LONGEST_WAIT)
        with self._lock:
            self._memories[path] = memory
            self._memories.move_to_end(path)
            if len(self._memories) > _MEMORIES_KEPT:
                self._memories.popitem(last=False)
        return memory

    def conversation(self, key: Key) -> Conversation | None:
        return self._conversations.get(key)

    def keep(self, key: Key, conversation: Conversation) -> None:
        with self._lock:
            self._conversations[key] = conversation
            self._conversations.move_to_end(key)
            for older in list(self._conversations.values())[-_ADVISED_AT_ONCE - 1 : -_ADVISED_AT_ONCE]:
                older.rest()
            if len(self._conversations) > _CONVERSATIONS_KEPT:
                self._conversations.popitem(last=False)

    def requests(self) -> list[Request]:
        with self._lock:
            return [sent.request for each in self._conversations.values() if (sent := each.sent)]


recent = PerProcess(_Recent)
