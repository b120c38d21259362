"""Surviving `fork`, which copies the engines' objects into the child but not the threads that they wait for."""

import os
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_LONGEST_WAIT = 60
_holders: "weakref.WeakSet[PerProcess[Any]]" = weakref.WeakSet()
_last_fork = object()
_own = threading.local()
_registry = threading.RLock()
_thread_locks: "weakref.WeakSet[threading.RLock]" = weakref.WeakSet()
_held: "list[threading.RLock]" = []


class PerProcess(Generic[Value]):
    """A value that is made on first use, and made anew in a forked child."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make = make
        self._made: dict[None, Value] = {}
        _holders.add(self)

    def get(self) -> Value:
        try:
            return self._made[None]
        except KeyError:
            # Threads that race here all get the first value.
            return self._made.setdefault(None, self._make())

    def take(self) -> Value | None:
        """Hand over the value, if there is one. The next `get` makes another."""
        return self._made.pop(None, None)


def last_fork() -> object:
    """A mark that changes, in parent and child, with every fork."""
    return _last_fork


def holding_off_forks() -> AbstractContextManager[object]:
    """Makes a fork by another thread wait. A child could never attach a file that was attached when it began."""
    if not hasattr(_own, "lock"):
        with _registry:
            _own.lock = threading.RLock()
            _thread_locks.add(_own.lock)
    lock: AbstractContextManager[object] = _own.lock
    return lock


def _before_fork() -> None:
    global _last_fork
    _registry.acquire()
    _held.append(_registry)
    _last_fork = object()
    _held.extend(lock for lock in list(_thread_locks) if lock.acquire(timeout=_LONGEST_WAIT))


def _after_fork() -> None:
    while _held:
        _held.pop().release()


def _abandon_inherited() -> None:
    _after_fork()
    for holder in list(_holders):
        if (inherited := holder.take()) is not None:
            import ctypes

            # Even destroying an inherited database hangs, so it gets a reference that is never given back.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_abandon_inherited)
