"""Advice for a conversation that keeps all it is told: each thing is said once, in a frame that marks it as ours."""

from collections.abc import Iterable

from gamerdb.advice.prompt import untold
from gamerdb.records import ADVICE_CLOSING, ADVICE_OPENING, NEXT_ACTION


class Said:
    """The advice that a conversation holds. Asking what is new costs the same however much that is."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._count = 0
        self._latest: dict[str, tuple[int, str]] = {}
        """For each line, the last text that had it, and that text's number."""
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        self._count += 1
        self._latest.update(dict.fromkeys(map(_topic, text.splitlines()), (self._count, text)))

    def news(self, prompt: str) -> str:
        """What a prompt adds, framed and ready to append to a message, or ""."""
        bearing = {self._latest[topic] for topic in map(_topic, prompt.splitlines()) if topic in self._latest}
        return framed(untold(prompt, [text.removesuffix(f"\n{ADVICE_CLOSING}") for _, text in sorted(bearing)]))


def framed(text: str) -> str:
    if not text:
        return ""
    # Quoted text must not be able to end the frame.
    inside = text.replace(ADVICE_CLOSING, ADVICE_CLOSING.replace("/", "\\/"))
    return f"\n{ADVICE_OPENING}\n{inside}\n{ADVICE_CLOSING}"


def _topic(line: str) -> str:
    return NEXT_ACTION if line.startswith(NEXT_ACTION) else line
