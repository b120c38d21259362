"""Replacing the secrets of a text."""

from collections.abc import Sequence
from typing import Any, TypeVar

from gamerdb.redaction.scanning import secrets, texts_with_leads
from gamerdb.redaction.syntax import MARK, Span
from gamerdb.redaction.user_patterns import UserPatterns

Text = TypeVar("Text", str, str | None)

_TEXTS_PER_SCAN = 256
_MOST_PASSES = 8


class Redactor:
    """Replaces the built-in kinds of secret, and matches of `patterns`. Redacting twice changes nothing more."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self.patterns = tuple(patterns)
        self._patterns = UserPatterns(patterns) if patterns else None

    def text(self, text: Text) -> Text:
        """`text` with each secret replaced by "[redacted]"."""
        if not text:
            return text
        return self._changes([text]).get(text, text)

    def texts(self, texts: list[Text]) -> list[Text]:
        """`text` of each, at the cost of one scan where they hold no secret."""
        distinct: list[str] = list(filter(None, set(texts)))
        changes: dict[Any, Any] = {}
        for start in range(0, len(distinct), _TEXTS_PER_SCAN):
            changes |= self._changes(distinct[start : start + _TEXTS_PER_SCAN])
        return list(map(changes.get, texts, texts)) if changes else texts

    def _changes(self, texts: list[str]) -> dict[str, str]:
        first_leads = dict(texts_with_leads(texts))
        suspects = texts if self._patterns and self._patterns.may_match(texts) else first_leads
        redacted = ((text, self._settled(text, first_leads.get(text))) for text in suspects)
        return {text: clean for text, clean in redacted if clean != text}

    def _settled(self, text: str, first_lead: int | None) -> str:
        """A replacement can bring a new match about, so passes go on until one changes nothing."""
        for _ in range(_MOST_PASSES):
            clean = text if first_lead is None else _marked(text, secrets(text, first_lead))
            if self._patterns:
                clean = self._patterns.redact(clean)
            if clean == text:
                return text
            text, first_lead = clean, 0
        return MARK


def _marked(text: str, spans: list[Span]) -> str:
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept.append(text[position:start])
        position = max(position, end)
    return MARK.join([*kept, text[position:]])
