"""Telling a value that could be a secret from a plain one."""

from enum import IntEnum

from gamerdb.redaction.syntax import MARK, Value, compiled


class Needs(IntEnum):
    """What a value must be like to count as a secret. The less its context says, the more it needs."""

    ANYTHING = 0
    """swordfish"""
    MIXTURE = 1
    """hunter2"""
    LONG_MIXTURE = 2
    """my-token-20240131"""
    RANDOMNESS = 3
    """Xq7RbN2kWv9ZtL4m"""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NO_VALUE = words("none null nil undefined true false redacted hidden masked todo tbd n/a placeholder string")
_REFERENCE = (
    r"\\*\$(?:[{(].*|[A-Z_][A-Z_\d]*|[a-z_][A-Za-z_]*|\d|env:\w+)|%\w+%|@[A-Z_]+@"  # the variables of shells and builds
    r"|.*\{\{.*|\{%.*|<%.*|#?\{[\w.\[\]'\"()!: ]*(?:\}.*)?|(?:.*:)?%(?:\(\w+\))?[sr]"  # templates and format strings
    r"|(?:arn:aws|op://|vault:|os\.environ/|env:).*"  # the addresses of secrets that are kept elsewhere
)
_PLACEHOLDER = (
    r"<.*>|<[A-Za-z]+|\[[A-Za-z_ ]+\]|\W+|(?:[\w-]{0,8}[_-])?(?:[xX*•]{3,}|\.{3}|…)|[\w-]{0,8}\.{3}"
    r"|(?i:(?:your|insert|enter|replace)[_ -][a-z_ -]+|[a-z_ -]+[_ -]here)"
)
_PATH = (
    r"(?:~|\.{1,2}|\$\{?\w+\}?)?(?:/[\w.@-]+)+/?|[A-Z]:\\.*|[\w./-]+\.(?:pem|key|json|txt|ya?ml|env|crt|p12|py|html)"
)
_ADDRESS = r"https?://.*"
_SYLLABLE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"


def is_secret(value: Value, needs: Needs) -> bool:
    text = value.text
    if needs == Needs.RANDOMNESS:
        is_enough = len(text) >= 16 and _is_one_word(text) and looks_random(text)
    elif needs == Needs.LONG_MIXTURE:
        is_enough = len(text) >= 12 and _is_mixture(text) and not text.startswith("0x")
    elif needs == Needs.MIXTURE:
        is_enough = len(text) >= 6 and _is_mixture(text)
    else:
        is_enough = bool(text)
    return is_enough and not is_stand_in(text) and not _is_location(text)


def is_stand_in(text: str) -> bool:
    """Whether `text` takes the place of a secret: $TOKEN, {{ key }}, <password>, ****."""
    if text.lower() in _NO_VALUE or text.startswith(MARK[:-1]):
        return True
    return any(compiled(pattern).fullmatch(text) for pattern in (_PLACEHOLDER, _REFERENCE))


def looks_random(text: str) -> bool:
    """Names are made of words and numbers. Random text changes between letters, cases and digits all the time."""
    if len(compiled(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])").findall(text)) >= 4:
        return True
    if compiled(r"(?=.*\d\D)(?:[a-z\d]{20,}|[A-Z\d]{20,})").fullmatch(text):
        return True
    syllables = compiled(_SYLLABLE).findall(text)
    return len(compiled("[a-z][A-Z]").findall(text)) >= 2 and sum(map(len, syllables)) < 3.2 * len(syllables)


def _is_one_word(text: str) -> bool:
    return not compiled(r"[\s(\[{]").search(text)


def _is_mixture(text: str) -> bool:
    if compiled(r"\s").search(text) or not compiled("[A-Za-z]").search(text):
        return False
    return bool(compiled(r"[\d@#$%^&*]|!.").search(text)) or looks_random(text)


def _is_location(text: str) -> bool:
    if compiled(_ADDRESS).fullmatch(text):
        return True
    # Base64 can begin with a slash too.
    return bool(compiled(_PATH).fullmatch(text)) and ("." in text or text.islower() or not looks_random(text))
