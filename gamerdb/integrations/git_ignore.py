"""Keeping a file out of git, without changing what is committed."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

_COMMENT = b"# Added by `gamerdb init`"


class Rule(NamedTuple):
    file: Path
    lines: bytes

    def add(self) -> None:
        before = self.file.read_bytes() if self.file.exists() else b""
        if self.lines not in before.replace(b"\r\n", b"\n"):
            self.file.parent.mkdir(exist_ok=True)
            with self.file.open("ab") as rules:
                rules.write(self.lines if not before or before.endswith(b"\n") else b"\n" + self.lines)

    def remove(self) -> None:
        before = self.file.read_bytes() if self.file.exists() else b""
        if before == self.lines:
            self.file.unlink()
        elif self.lines in before:
            self.file.write_bytes(before.replace(self.lines, b""))


def rule_for(path: Path, project: Path, *, with_side_files: bool = False) -> Rule | None:
    """A rule in the repository's own exclude file. A project that is no repository yet gets it in `.gitignore`."""
    folder = next(parent for parent in path.parents if parent.is_dir())
    if (found := _git(folder, "rev-parse", "--show-prefix", "--git-path", "info/exclude")) is not None:
        prefix, exclude = found.split("\n")[:2]
        file, name = folder / exclude, prefix + path.relative_to(folder).as_posix()
    elif path.is_relative_to(project) and not (project / ".gitignore").is_symlink():
        file, name = project / ".gitignore", path.relative_to(project).as_posix()
    else:
        return None
    pattern = os.fsencode("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", name))
    patterns = [pattern, pattern + b".*"] if with_side_files else [pattern]
    return Rule(file, b"\n".join([_COMMENT, *patterns, b""]))


def is_tracked(path: Path) -> bool:
    return path.exists() and bool(_git(path.parent, "--literal-pathspecs", "ls-files", "--", path.name))


def _git(folder: Path, *arguments: str) -> str | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout)
