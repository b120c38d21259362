"""Which project a coding session belongs to, from the folder that it ran in."""

import os
import re
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import NamedTuple

_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_WORKTREE_INSIDE = re.compile(r"(.+?)[\\/]\.(?:(?:claude|gemini|qwen)[\\/])?worktrees[\\/][^\\/]+")
_LONGEST_LINK = 4096


class Project(NamedTuple):
    scope: str
    """The main repository's folder, on which all its worktrees and subfolders agree."""
    folder: str
    """The top folder of the checkout."""


def project_of(cwd: str) -> Project:
    """The project of a working directory. One that is not on this machine, or in no repository, stands for itself."""
    path = _spelt(cwd)
    if Path(path).is_absolute() and os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on odd names)
        path = Path(path).resolve()
        if top := _checkout(path):
            return Project(str(_main_repository(top)), str(top))
    if worktree := _WORKTREE_INSIDE.match(str(path)):  # Agents delete their worktrees, but the name tells whose it was.
        return Project(project_of(worktree[1]).scope, worktree[0])
    return Project(str(path), str(path))


def _spelt(cwd: str) -> PurePath:
    """A log may come from another system, and Windows programs disagree on slashes and on the drive letter's case."""
    if not _WINDOWS_PATH.match(cwd):
        return PurePosixPath(cwd)
    cwd = cwd.removeprefix("\\\\?\\")
    return PureWindowsPath(cwd[0].upper() + cwd[1:])


def _checkout(folder: Path) -> Path | None:
    """A repository of dotfiles in the home folder does not make one project of everything below it."""
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (Path.home raises where there is none)
    for candidate in (folder, *folder.parents):
        if home.is_relative_to(candidate):
            break
        if os.path.exists(candidate / ".git"):  # noqa: PTH110
            return candidate
    return None


def _main_repository(top: Path) -> Path:
    """A worktree's `.git` is a file that points to `REPOSITORY/.git/worktrees/NAME`. A submodule is its own project."""
    if not (top / ".git").is_file():
        return top
    try:
        with (top / ".git").open("rb") as link:
            target = os.fsdecode(link.readline(_LONGEST_LINK)).removeprefix("gitdir:").strip()
        private = (top / target).resolve()
    except (OSError, ValueError):
        return top
    if private.parent.name != "worktrees":
        return top
    common = private.parent.parent
    return common.parent if common.name in (".git", ".bare") else common
