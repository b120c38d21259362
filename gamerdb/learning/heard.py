"""Whether an episode has been told a value."""

_LONGEST_VALUE = 200


class Heard:
    """The texts that an episode has seen. Each is searched once for a value, and only when it is asked for."""

    def __init__(self, *texts: str | None) -> None:
        self._texts: list[str] = []
        self._read: dict[str, int] = {}
        self._found: set[str] = set()
        self.add(*texts)

    def add(self, *texts: str | None) -> None:
        self._texts += [text.lower() for text in texts if text]

    def __contains__(self, value: str) -> bool:
        if value not in self._found:
            wanted = value[:_LONGEST_VALUE].lower()
            unread, self._read[value] = self._texts[self._read.get(value, 0) :], len(self._texts)
            if any(_stands_alone(wanted, text) for text in unread):
                self._found.add(value)
        return value in self._found


def _stands_alone(value: str, text: str) -> bool:
    """`12` is not told by `123`. In JSON, a line break before a value is spelt with a letter."""
    start = text.find(value)
    while start >= 0:
        begins = not text[start - 1 : start].isalnum() or text[max(start - 2, 0) : start] in ("\\n", "\\t")
        if begins and not text[start + len(value) : start + len(value) + 1].isalnum():
            return True
        start = text.find(value, start + 1)
    return False
