"""Text from logs as the page holds it, and the names by which its addresses know things."""

from typing import Any

from xxhash import xxh3_64_hexdigest

from gamerdb.text import printable_lines

Row = dict[str, Any]

_LONGEST_ADDRESS = 80


def for_page(text: str, width: int = 2000) -> str:
    """Text with no control characters but line feeds. One that is too long keeps both its ends."""
    if len(text) > width:
        end = width // 2
        text = f"{text[:end]}\n[… {len(text) - 2 * end:,} characters are not in this report …]\n{text[-end:]}"
    return text if text.isprintable() else printable_lines(text.replace("\r\n", "\n").replace("\t", "    "))


def address(name: str) -> str:
    """What a link calls something, in this report and in any later one."""
    if len(name) <= _LONGEST_ADDRESS and name.isprintable():
        return name
    return xxh3_64_hexdigest(name.encode())


class Texts:
    """Each distinct text once, known by its number. The first is the empty one."""

    def __init__(self, width: int) -> None:
        self.all = [""]
        self.size = 0
        """In bytes."""
        self._width = width
        self._numbers = {"": 0}

    def add(self, text: str | None) -> int:
        text = text or ""
        if text not in self._numbers:
            self._numbers[text] = len(self.all)
            self.all.append(for_page(text, self._width))
            self.size += len(self.all[-1].encode())
        return self._numbers[text]
