"""Finding one project's sessions in the folders where coding agents keep those of all projects."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gamerdb.errors import LogError
from gamerdb.formats.fields import dig
from gamerdb.formats.log import Json
from gamerdb.formats.projects import Project, project_of
from gamerdb.formats.readers.aider import HISTORY_FILE
from gamerdb.formats.readers.opencode import database_records
from gamerdb.formats.sources import lines_of
from gamerdb.text import from_json

IsOurs = Callable[[object], bool]
"""Whether a session that began in this folder is the project's."""

_LINES_LOOKED_AT = 500
_PLACES_OF_CWD = (("cwd",), ("payload", "cwd"), ("data", "context", "cwd"))


class Sessions(NamedTuple):
    agent: str
    sources: list[Path | Json]
    """Files, or records where one file holds the sessions of all projects."""
    trouble: str | None = None
    """Why they could not be looked for."""


def sessions_of(project: Project) -> list[Sessions]:
    """For each agent that has some. A session that does not say where it ran is nobody's."""
    scope_of = cache(lambda folder: project_of(folder).scope)

    def is_ours(folder: object) -> bool:
        return isinstance(folder, str) and scope_of(folder) == project.scope

    def logs(folder: Path, pattern: str) -> list[Path | Json]:
        return [path for path in sorted(folder.glob(pattern)) if is_ours(_cwd_in(path))]

    codex = _named("CODEX_HOME", "~/.codex")
    qwen = _named("QWEN_RUNTIME_DIR", _named("QWEN_HOME", "~/.qwen"))
    pi = _named("PI_CODING_AGENT_SESSION_DIR", _named("PI_CODING_AGENT_DIR", "~/.pi/agent") / "sessions")
    histories = dict.fromkeys(Path(folder, HISTORY_FILE) for folder in project)
    found = [
        Sessions("Claude Code", logs(claude_home() / "projects", "**/*.jsonl")),
        Sessions("Codex", logs(codex / "sessions", "**/*.jsonl*") + logs(codex / "archived_sessions", "**/*.jsonl*")),
        Sessions("Gemini CLI", list(_gemini_chats(project, is_ours))),
        Sessions("Qwen Code", logs(qwen / "projects", "*/chats/*.jsonl")),
        Sessions("Copilot CLI", logs(_named("COPILOT_HOME", "~/.copilot") / "session-state", "*/events.jsonl")),
        _opencode_sessions(is_ours),
        Sessions("pi", logs(pi, "**/*.jsonl")),
        Sessions("Aider", [path for path in histories if path.is_file() and not path.is_symlink()]),
    ]
    return [each for each in found if each.sources or each.trouble]


def claude_home() -> Path:
    return _named("CLAUDE_CONFIG_DIR", "~/.claude")


def _named(variable: str, usual: str | Path) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or usual))  # noqa: PTH111 (Path raises with no home)


def _cwd_in(path: Path) -> object:
    """The first that the log names, as its reader takes it. A folder's name is no proof: `a/b` and `a-b` share one."""
    with suppress(LogError):
        for line in islice(lines_of(path), _LINES_LOOKED_AT):
            record = from_json(line.decode("utf-8-sig", "replace")) if b'"cwd"' in line else None
            if cwd := next(filter(None, (dig(record, *place) for place in _PLACES_OF_CWD)), None):
                return cwd
    return None


def _gemini_chats(project: Project, is_ours: IsOurs) -> Iterator[Path]:
    """Each project has a folder that holds its path or, in earlier versions, is named by the path's hash."""
    hashes = {hashlib.sha256(os.fsencode(folder)).hexdigest() for folder in project}
    for folder in sorted(_named("GEMINI_CLI_HOME", "~").glob(".gemini/tmp/*")):
        root = None
        with suppress(OSError, ValueError):
            root = (folder / ".project_root").read_text(encoding="utf-8").strip()
        if is_ours(root) or folder.name in hashes:
            yield from sorted(path for path in folder.glob("chats/**/*") if path.suffix in (".json", ".jsonl"))


def _opencode_sessions(is_ours: IsOurs) -> Sessions:
    path = _named("XDG_DATA_HOME", "~/.local/share") / "opencode" / _named("OPENCODE_DB", "opencode.db")
    try:
        records = database_records(path, is_ours) if path.is_file() else ()
        return Sessions("OpenCode", [record.value for record in records])
    except (LogError, OSError) as error:
        return Sessions("OpenCode", [], f"{path}: {error}")
