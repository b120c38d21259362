"""The hook in a settings file of Claude Code. Everything else in the file stays, and so does its way of indenting."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

from gamerdb.errors import InputError

Record = dict[str, Any]

# Only a command that is the hook and no more. A line that also does something else is the user's own.
_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s;&|'"])++"""
_HOOK = re.compile(rf"(?:{_WORD} )*(?:[^\s;&|]*[/\\])?gamerdb(?:\.exe)? hook(?: {_WORD})*")


def parsed(content: bytes | None, path: Path) -> Record:
    try:
        settings = json.loads((content or b"").decode("utf-8-sig").strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). It was left as it is.") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(groups, list) for groups in hooks.values()):
        raise InputError(f"{path} must be an object whose `hooks` has a list for each event. It was left as it is.")
    return dict(settings)


def spelt(settings: Record, like: bytes | None) -> bytes:
    like = like or b""
    indent = re.search(rb'(?m)^([ \t]+)"', like)
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    content = text.replace("\n", "\r\n" if b"\r\n" in like else "\n").encode(errors="backslashreplace")
    return codecs.BOM_UTF8 + content if like.startswith(codecs.BOM_UTF8) else content


def own_hooks(settings: Record) -> dict[str, list[Record]]:
    """gamerdb's hooks, by event."""
    found = {
        event: [hook for group in groups for hook in _hooks_in(group) if _is_ours(hook)]
        for event, groups in settings.get("hooks", {}).items()
    }
    return {event: hooks for event, hooks in found.items() if hooks}


def with_hook(settings: Record, ours: Record) -> Record:
    """`ours` takes the place of any earlier hook of gamerdb's."""
    if own_hooks(settings) == own_hooks(ours):
        return settings
    hooks = without_hook(settings).get("hooks", {})
    added = {event: [*hooks.get(event, ()), *groups] for event, groups in ours["hooks"].items()}
    return settings | {"hooks": hooks | added}


def without_hook(settings: Record) -> Record:
    """Whatever is left empty goes too."""
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        if kept := [rest for group in groups if (rest := _without_ours(group)) is not None]:
            hooks[event] = kept
    return {name: hooks if name == "hooks" else value for name, value in settings.items() if name != "hooks" or hooks}


def _without_ours(group: Any) -> Any:
    others = [hook for hook in _hooks_in(group) if not _is_ours(hook)]
    if others == _hooks_in(group):
        return group
    return group | {"hooks": others} if others else None


def _hooks_in(group: Any) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: Any) -> bool:
    if not isinstance(hook, dict):
        return False
    if isinstance(arguments := hook.get("args"), list):
        return arguments[:4] == ["-P", "-m", "gamerdb", "hook"]
    return bool(_HOOK.fullmatch(str(hook.get("command"))))
