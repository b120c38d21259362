"""Telling whether two texts or steps can be one, read in two ways."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence

from gamerdb.records import Step
from gamerdb.redaction.syntax import MARK

_RANDOM = re.compile(r"(?=[A-Za-z]{0,11}[0-9])[0-9A-Za-z]{12}|[0-9A-Za-z]{22}")
_COPY_NUMBER = re.compile(r"(?:~[0-9]+)+\Z")
_WORD = re.compile(r"\w+")
_STEPS_SKIPPED = 200
_TEXTS_TRIED = 1000


def alike(one: str | None, other: str | None) -> bool:
    """Whether two texts are equal but for redaction."""
    return one == other or hides(one, other) or hides(other, one)


def hides(redacted: str | None, text: str | None) -> bool:
    """Whether the first text is the second with more of it redacted."""
    if redacted is None or text is None or MARK not in redacted or redacted == text:
        return False
    first, *middle, last = redacted.split(MARK)
    position, end = len(first), len(text) - len(last)
    if position > end or not (text.startswith(first) and text.endswith(last)):
        return False
    for part in middle:
        if (position := text.find(part, position, end)) < 0:
            return False
        position += len(part)
    return True


def hidden_by(redacted: Collection[str], texts: Collection[str]) -> Iterator[tuple[str, str]]:
    """Pairs of a redacted text and a text that it hides, sought among those that begin or end as it does."""
    if not redacted:
        return
    forwards, backwards = sorted(texts), sorted(text[::-1] for text in texts)
    for pattern in redacted:
        first, last = pattern.partition(MARK)[0], pattern.rpartition(MARK)[2]
        ordered, known, way = (forwards, first, 1) if len(first) >= len(last) else (backwards, last[::-1], -1)
        start = bisect_left(ordered, known)
        for text in ordered[start : start + _TEXTS_TRIED]:
            if not text.startswith(known):
                break
            if hides(pattern, text[::way]):
                yield pattern, text[::way]


def unwrapped(new: str | None, old: str | None) -> bool:
    """Whether a text is an older reading's, perhaps without the tagged blocks that an agent put around it."""
    return alike(new, old) or bool(new and old and old.lstrip().startswith("<") and new in old)


def most_redacted(one: str | None, other: str | None) -> str | None:
    """The first text, unless it is missing or the second hides more of it."""
    return other if one is None or hides(other, one) else one


def is_unique(name: str | None) -> bool:
    """Whether a name looks drawn at random, as a UUID does, and not counted, as `run-1` and `call_0` do."""
    return bool(name and _RANDOM.search(name))


def stem(name: str | None) -> str:
    """An id without the number that tells equal attempts of one log apart."""
    return _COPY_NUMBER.sub("", name or "")


def respelt(new: Step, old: Step) -> bool:
    """Whether two readers could have made these of one step, with their own error flags, tools and spellings."""
    if not alike(new.message, old.message):
        return False
    if new.observation is None or old.observation is None:
        return alike(new.action, old.action)
    if not alike(new.observation, old.observation) or new.reward != old.reward:
        return False
    if alike(new.action, old.action):
        return True
    one, other = _arguments(new.action), _arguments(old.action)
    return bool(one and other) and (one <= other or other <= one)


def covered_steps(new: Sequence[Step], old: Sequence[Step]) -> int:
    """How many of the new steps are among the old ones, in order, by their action or by their result."""
    found = position = 0
    for step in new:
        for place in range(position, min(position + _STEPS_SKIPPED, len(old))):
            other = old[place]
            same_call = alike(step.action, other.action) and alike(step.message, other.message)
            if same_call or (step.observation and alike(step.observation, other.observation)):
                found, position = found + 1, place + 1
                break
    return found


def _arguments(action: str) -> set[str]:
    """The words of a call's arguments. Any other action has none, because readers keep it as it is."""
    return set(_WORD.findall(action.partition("(")[2]))
