"""The patterns of the setting `redact`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import re2  # type: ignore[import-untyped]

from gamerdb.errors import InputError
from gamerdb.redaction.syntax import MARK
from gamerdb.text import quote, shorten

# Patterns can come from a stranger's file. RE2 finds one match in linear time, and these bound the rest.
_LARGEST_PROGRAM = 10_000
_MOST_MATCHES = 10_000
_SEES_ENDS_OF_TEXT = r"\\[Az]|\(\?\w*-\w*m"


class UserPatterns:
    def __init__(self, patterns: Sequence[str]) -> None:
        for pattern in patterns:
            if _checked(pattern).search(b""):
                raise InputError(f"The redaction pattern {_shown(pattern)} matches empty text.")
        either = "|".join(f"(?:{pattern})" for pattern in patterns)
        self._in_text = _checked(f"{re.escape(MARK)}|{either}")
        # Texts are scanned as the lines of one block, in which only ^ and $ can find each text's ends.
        self._in_block = _checked("" if re.search(_SEES_ENDS_OF_TEXT, either) else f"(?m){either}")

    def may_match(self, texts: list[str]) -> bool:
        return bool(self._in_block.search(_encode("\n".join(texts))))

    def redact(self, text: str) -> str:
        data = _encode(text)
        kept, position = [], 0
        for start, end in self._matches(data):
            kept.append(data[position:start])
            position = end
        redacted = MARK.encode().join([*kept, data[position:]])
        return text if redacted == data else redacted.decode(errors="replace")

    def _matches(self, data: bytes) -> Iterator[tuple[int, int]]:
        for number, match in enumerate(self._in_text.finditer(data)):
            if number == _MOST_MATCHES:
                yield match.start(), len(data)
                return
            if match.end() > match.start():
                yield match.span()


def _encode(text: str) -> bytes:
    return text.encode(errors="replace")


def _checked(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        compiled = re2.compile(_encode(pattern), options)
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
