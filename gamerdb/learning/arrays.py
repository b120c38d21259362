"""Grouping and scanning arrays."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Texts = NDArray[np.object_]
Key = TypeVar("Key", int, Hashes)

ALL_BITS = 2**64 - 1


def mix(key: Key, *parts: Key | int) -> Key:
    """A 64-bit hash, the same for arrays as for Python's integers."""
    state: Any = key
    for part in (*parts, 0):
        state = (state ^ state >> 31) * 0x9E3779B97F4A7C15 + part + 1 & ALL_BITS
    mixed: Key = state
    return mixed


def unsigned(numbers: Ints | Flags) -> Hashes:
    return numbers.astype(np.uint64)


def groups(keys: NDArray[Any]) -> tuple[Ints, Ints]:
    """Each key's rank among the distinct keys, and the index of one member of each group."""
    order = np.argsort(keys)
    starts = run_starts(keys[order])
    group = np.empty(len(keys), dtype=np.int64)
    group[order] = starts.cumsum() - 1
    return group, order[starts]


def distinct_in(group: Ints, keys: Hashes, size: int) -> Ints:
    """How many distinct keys each group has. No key is in two groups."""
    return np.bincount(group[groups(keys)[1]], minlength=size)


def run_starts(values: NDArray[Any]) -> Flags:
    """Whether each value differs from the one before."""
    starts = np.ones(len(values), dtype=np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def total(group: Ints, values: NDArray[Any], size: int) -> Floats:
    return np.bincount(group, values, minlength=size).astype(np.float64, copy=False)


def highest(group: Ints, values: NDArray[Any], size: int, at_least: float = 0.0) -> Floats:
    result = np.full(size, at_least)
    np.maximum.at(result, group, values.astype(np.float64, copy=False))
    return result


def running(operation: np.ufunc, values: NDArray[Any], run: Ints) -> NDArray[Any]:
    """Accumulate within each run of equal `run`, doubling the span on every pass."""
    result, span = values.copy(), 1
    while (same := run[span:] == run[:-span]).any():
        operation(result[span:], result[:-span].copy(), out=result[span:], where=same)
        span *= 2
    return result


def discounted(values: Floats, carry: Floats) -> Floats:
    """Solve x[i] = values[i] + carry[i] * x[i + 1], doubling the span on every pass."""
    values, carry, span = values.copy(), carry.copy(), 1
    while span < len(values) and carry[:-span].any():
        values[:-span] += carry[:-span] * values[span:]
        carry[:-span] *= carry[span:]
        span *= 2
    return values


def previous(values: NDArray[Any], is_first: Flags, initial: NDArray[Any] | int) -> NDArray[Any]:
    """The value before each one, or `initial` at the start of a run."""
    result = np.roll(values, 1)
    result[is_first] = initial
    return result
