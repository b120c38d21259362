"""The things that a text names: `mug 1` and `shelf 2` in `take mug 1 from shelf 2`."""

import re
from functools import lru_cache

THING = re.compile(r"[^\W\d][\w-]* \d{1,3}\b(?![.:/-]\d)|\w+(?:[-./@]\w+)*")
LINKS = frozenset(
    {"a", "an", "and", "at", "down", "from", "in", "in/on", "into", "of", "on", "the", "to", "up", "with"}
)


def things_in(text: str) -> list[str]:
    return [thing for thing in THING.findall(text.lower()) if thing not in LINKS]


@lru_cache(maxsize=4096)
def things_acted_on(action: str) -> frozenset[str]:
    """All but the verb."""
    return frozenset(things_in(re.sub(r"^\W*\w[\w-]*", "", action)))


@lru_cache(maxsize=16384)
def kind_of(thing: str) -> str:
    """`mug` for `mug 1` and for `mug1`."""
    return thing.rstrip("0123456789").rstrip() or thing


@lru_cache(maxsize=16384)
def shape_of(word: str) -> str:
    """`a_a_9` for `mia_li_3668`, `Aa` for a name, and `Xx6` for any code of six capitals and digits."""
    if "@" in word:
        return "a@a"
    if word.isalnum() and word.upper() == word and len(word) > 1:
        return f"{'9' if word.isdigit() else 'X'}x{len(word)}"
    if extension := re.search(r"\.[a-z]{1,4}$", word):
        return f"*{extension[0]}"
    return form_of(word)


def form_of(word: str) -> str:
    """`a.a9@a.a` for an email address: one sign for each run of letters or of digits."""
    return re.sub(r"(.)\1+", r"\1", re.sub(r"\d", "9", re.sub(r"[A-Z]", "A", re.sub(r"[^\W\dA-Z_]", "a", word))))


@lru_cache(maxsize=4096)
def things_of(text: str) -> tuple[str, ...]:
    """Those near the start of a text, as it spells them."""
    return tuple(dict.fromkeys(THING.findall(text, 0, 1500)))


def is_numbered(thing: str) -> bool:
    kind = kind_of(thing)
    return kind != thing and kind.isalpha() and kind.islower()


def is_id(text: str) -> bool:
    return "@" in text or (len(text) >= 4 and " " not in text and any(map(str.isdigit, text)))
