"""The known formats, and telling which one a record is in."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from gamerdb.errors import InputError
from gamerdb.formats import claude_code, native, table
from gamerdb.formats.log import MALFORMED, Format, Json, Log
from gamerdb.formats.readers import (
    agentboard,
    aider,
    atif,
    codex,
    conversations,
    copilot,
    gemini,
    inspect_ai,
    intercode,
    langfuse,
    langsmith,
    opencode,
    openhands,
    otel,
    pi,
    swe_agent,
    tau,
)
from gamerdb.records import Trajectory

# The particular come before the general.
_BUILT_IN = (
    tau.TAU,
    tau.TAU2,
    intercode.INTERCODE,
    inspect_ai.INSPECT,
    atif.ATIF,
    swe_agent.SWE_AGENT,
    swe_agent.DATA_SET,
    swe_agent.MINI_SWE_AGENT,
    openhands.EVALUATION,
    openhands.EVENTS,
    agentboard.AGENTBOARD,
    gemini.QWEN_CODE,
    gemini.GEMINI_CLI,
    claude_code.CLAUDE_CODE,
    copilot.COPILOT_CLI,
    opencode.OPENCODE,
    pi.PI,
    aider.AIDER,
    codex.CODEX,
    langfuse.LANGFUSE,
    langsmith.LANGSMITH,
    otel.OTEL,
    conversations.NEMO_GYM,
    conversations.VERIFIERS,
    conversations.CHAT,
    native.NATIVE,
    table.TABLE,
    conversations.MESSAGES,
)
_OTHER_NAMES = {
    **dict.fromkeys(("openai", "openai-chat", "anthropic", "sharegpt", "react"), "chat"),
    **dict.fromkeys(("adk", "agentdojo", "autogen", "cline", "gemini", "pydantic-ai", "vercel"), "chat"),
    **dict.fromkeys(("csv", "flat-steps"), "table"),
    "openai-responses": "nemo-gym",
    "openclaw": "pi",
    **dict.fromkeys(("mlflow", "openinference"), "otel"),
}
_formats = {each.name: each for each in _BUILT_IN}


def register_format(name: str, read: Callable[[Json], Any], recognises: Callable[[Json], object] | None = None) -> None:
    """Add a reader. `read` turns a record into an episode (a `Trajectory` or a native dict), several, or None.

    `recognises` is asked before the built-in formats. Without it, the reader is used only by name.
    """
    global _formats

    def read_record(record: Json, log: Log) -> Iterable[Trajectory]:
        found = read(record)
        for episode in [found] if isinstance(found, Trajectory | Mapping) else found or ():
            yield episode if isinstance(episode, Trajectory) else native.read_episode(dict(episode))

    others = {other: each for other, each in _formats.items() if other != name}
    _formats = {name: Format(name, recognises or (lambda _: False), read_record), **others}


def has_own_formats() -> bool:
    """Whether this program has registered any, which no other process would know."""
    return tuple(_formats.values()) != _BUILT_IN


def format_names() -> list[str]:
    return sorted(_formats)


def format_named(name: str) -> Format:
    if found := _formats.get(name) or _formats.get(_OTHER_NAMES.get(str(name).lower(), str(name).lower())):
        return found
    raise InputError(f"There is no format {name!r}. The formats are: {', '.join(format_names())}.")


def format_of(record: object) -> Format | None:
    if isinstance(record, Trajectory):
        return native.NATIVE
    return next((each for each in _formats.values() if _recognises(each, record)), None)


def _recognises(candidate: Format, record: object) -> bool:
    try:
        return isinstance(record, dict) and bool(candidate.recognises(record))
    except MALFORMED:
        return False
