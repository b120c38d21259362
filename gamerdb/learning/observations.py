"""Telling whether two observations are the same, although they may hold times and ids that never recur."""

from collections import Counter
from collections.abc import Container
from hashlib import md5

import numpy as np
from xxhash import xxh3_64_intdigest

from gamerdb.learning import tuning
from gamerdb.learning.arrays import Hashes, Ints, Texts, distinct_in, mix, unsigned

LONGEST = 2000
"""The rest of a longer observation is read as its hash."""
BLANK = xxh3_64_intdigest(b"")


def as_read(observation: str | None) -> str:
    """A live observation as queries/learning/steps.sql gives a stored one."""
    text = observation or ""
    if len(text) <= LONGEST:
        return text
    return f"{text[:LONGEST]} {md5(text.encode(), usedforsecurity=False).hexdigest()}"


def fingerprint(text: str, recurring: Container[str] | None = None) -> int:
    """A hash of the text or, in a noisy task, of its `recurring` words."""
    if recurring is not None:
        text = " ".join([word for word in text.split() if word in recurring])
    return xxh3_64_intdigest(text.encode())


def fingerprints(texts: Texts) -> Hashes:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts.tolist())), np.uint64, len(texts))


def noisy_tasks(task: Ints, action: Ints, seen: Hashes, tasks: int) -> Ints:
    """The tasks in which repeating an action hardly ever gives the same observation."""
    steps = np.bincount(task, minlength=tasks)
    repeats = steps - distinct_in(task, unsigned(action), tasks)
    alike = steps - distinct_in(task, mix(unsigned(action), seen), tasks)
    return np.flatnonzero((repeats >= tuning.NOISY_REPEATS) & (alike * 10 < repeats))


def recurring_words(texts: list[str]) -> frozenset[str]:
    """The words that more than one of the texts holds."""
    holders = Counter(word for text in texts for word in set(text.split()))
    return frozenset(word for word, number in holders.items() if number > 1)
