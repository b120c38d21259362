"""Finding the secrets of a text, and replacing them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

import re2  # type: ignore[import-untyped]

from gamerdb.errors import InputError
from gamerdb.redaction.secret_patterns import RULES, Rule
from gamerdb.text import quote, shorten

Text = TypeVar("Text", str, str | None)
Span = tuple[int, int]

MARK = b"[redacted]"
_TEXTS_PER_SCAN = 256
_LOOK_BACK = 16
# Patterns can come from a stranger's file. RE2 finds one match in linear time, and these bound the rest.
_LARGEST_PROGRAM = 10_000
_MOST_MATCHES = 10_000
_MOST_PASSES = 8
_SEES_ENDS_OF_TEXT = re.compile(r"\\[Az]|\(\?\w*-\w*m")


class Redactor:
    """Replaces the built-in kinds of secret, and matches of `patterns`. Redacting twice changes nothing more."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._own = None
        self._signs = [_any_lead()]
        if patterns:
            for pattern in patterns:
                if _checked(pattern).search(b""):
                    raise InputError(f"The redaction pattern {_shown(pattern)} matches empty text.")
            either = "|".join(f"(?:{pattern})" for pattern in patterns)
            self._own = _checked(f"{re.escape(MARK.decode())}|{either}")
            # Texts are scanned as the lines of one block, in which only ^ and $ can find each text's ends.
            self._signs.append(_checked("" if _SEES_ENDS_OF_TEXT.search(either) else f"(?m){either}"))

    def text(self, text: Text) -> Text:
        if not text or not self._may_hold_secret(original := _encode(text)):
            return text
        data = original
        for _ in range(_MOST_PASSES):
            before, data = data, self._redact_once(data)
            if data == before:
                return text if data == original else data.decode()
            data = data.decode(errors="replace").encode()
        return MARK.decode()

    def texts(self, texts: list[Text]) -> list[Text]:
        """`text` of each, at the cost of one scan where they hold no secret."""
        distinct: list[str] = list(filter(None, dict.fromkeys(texts)))
        changed: dict[Any, Any] = {}
        for start in range(0, len(distinct), _TEXTS_PER_SCAN):
            block = distinct[start : start + _TEXTS_PER_SCAN]
            if self._may_hold_secret(_encode("\n".join(block))):
                changed |= {text: clean for text in block if (clean := self.text(text)) is not text}
        return list(map(changed.get, texts, texts)) if changed else texts

    def _may_hold_secret(self, data: bytes) -> bool:
        return any(sign.search(data) for sign in self._signs)

    def _redact_once(self, data: bytes) -> bytes:
        for rule in RULES:
            data = _marked(data, _secrets(rule, data))
        return _marked(data, _matches(self._own, data)) if self._own else data


def _secrets(rule: Rule, data: bytes) -> Iterator[Span]:
    position = 0
    while lead := _built_in(rule.lead).search(data, position):
        start, position = lead.span()
        if rule.value is None:
            yield lead.span(1)
        elif rule.unless and re.search(rule.unless.encode(), data[max(start - _LOOK_BACK, 0) : start]):
            continue
        elif value := re.compile(rule.value.encode()).match(data, position):
            position = value.end()
            yield value.span(value.lastindex or 0)


def _matches(pattern: Any, data: bytes) -> Iterator[Span]:
    for number, match in enumerate(pattern.finditer(data)):
        if number == _MOST_MATCHES:
            yield match.start(), len(data)
            return
        if match.end() > match.start():
            yield match.span()


def _marked(data: bytes, spans: Iterator[Span]) -> bytes:
    kept, position = [], 0
    for start, end in spans:
        kept.append(data[position:start])
        position = end
    return MARK.join([*kept, data[position:]])


def _encode(text: str) -> bytes:
    return text.encode(errors="replace")


def _compile(pattern: str, **settings: object) -> Any:
    options = re2.Options()
    for name, value in {"log_errors": False, **settings}.items():
        setattr(options, name, value)
    return re2.compile(_encode(pattern), options)


@cache
def _built_in(pattern: str) -> Any:
    return _compile(pattern, encoding=re2.Options.Encoding.LATIN1)


@cache
def _any_lead() -> Any:
    either = "|".join(f"(?:{rule.lead})" for rule in RULES)
    return _compile(either, encoding=re2.Options.Encoding.LATIN1, never_capture=True, max_mem=32 << 20)


def _checked(pattern: str) -> Any:
    try:
        compiled = _compile(pattern, never_capture=True)
    except re2.error as error:
        cause = shorten(error.args[0].decode(errors="replace"), 200)
        raise InputError(
            f"The redaction pattern {_shown(pattern)} is not valid: {cause}. "
            "Patterns have RE2's syntax, which has no lookaround and no backreferences."
        ) from None
    if compiled.programsize > _LARGEST_PROGRAM:
        raise InputError(f"The redaction pattern {_shown(pattern)} is too large. Use fewer or smaller repeats.")
    return compiled


def _shown(pattern: str) -> str:
    return quote(shorten(pattern, 100))
