"""What `gamerdb init` changes in a project, and taking it back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from gamerdb.errors import InputError
from gamerdb.formats.homes import claude_home
from gamerdb.formats.projects import Project
from gamerdb.integrations import agents_md, claude_code, claude_settings, git_ignore
from gamerdb.records import Lesson
from gamerdb.store import drafts

Originals = dict[str, bytes | None]
"""Each changed file as it was before, by its path. None is for one that was not there."""


def receipt_of(memory: Path) -> Path:
    return Path(f"{memory}.init")


class Installation:
    """Each step can be repeated. Before it first changes a file, it keeps the original in a receipt."""

    def __init__(self, project: Project, memory: Path) -> None:
        self.memory = memory
        self._folder = Path(project.folder)
        self.settings = self._folder / ".claude" / "settings.local.json"
        self.page = self._folder / "AGENTS.md"
        self._receipt = receipt_of(memory)

    def begin(self) -> None:
        """Keep the memory out of git, before anything goes into it."""
        if git_ignore.is_tracked(self.memory):
            raise InputError(
                f"git tracks {self.memory}, so your sessions would be committed. Give another file with --db, or "
                "untrack it with `git rm --cached`."
            )
        if rule := self._memory_rule():
            rule.add()
        if not self._receipt.exists():
            self.memory.parent.mkdir(parents=True, exist_ok=True)
            self._keep({})

    def hooks(self) -> dict[str, list[claude_settings.Record]]:
        return claude_settings.own_hooks(claude_settings.parsed(self._read(self.settings), self.settings))

    def other_settings_with_hook(self) -> Iterator[Path]:
        for path in dict.fromkeys([self.settings.with_name("settings.json"), claude_home() / "settings.json"]):
            with suppress(OSError, InputError):
                if claude_settings.own_hooks(claude_settings.parsed(path.read_bytes(), path)):
                    yield path

    def hook_change(self, method: str, scope: str | None, *, guard: bool) -> bytes | None:
        """The settings file with the hook in it, or None if it has that very hook."""
        before = self._read(self.settings)
        old = claude_settings.parsed(before, self.settings)
        new = claude_settings.with_hook(old, claude_code.settings(self.memory, method, scope, guard=guard))
        return None if new == old else claude_settings.spelt(new, before)

    def page_change(self, lessons: Sequence[Lesson]) -> bytes | None:
        """AGENTS.md with these lessons in it, or None if it has them."""
        before = self._read(self.page)
        after = agents_md.with_lessons(before or b"", lessons, self.page)
        return None if after == before else after

    def write(self, path: Path, content: bytes) -> None:
        before = self._read(path)
        self._keep({str(path): before} | (self._originals() or {}))
        # It names this machine's paths. Claude Code keeps it out of git only where it makes the file itself.
        if path == self.settings and before is None and (rule := git_ignore.rule_for(path, self._folder)):
            rule.add()
        path.parent.mkdir(exist_ok=True)
        agents_md.save(path, content)

    def undo(self) -> list[Path]:
        """Take out the hook and the section, and give the files that changed. The memory stays, and stays ignored."""
        originals = self._originals()
        removals = {self.settings: self._without_hook, self.page: self._without_section}
        # With the receipt lost, the marks still tell what is gamerdb's.
        own = [path for path in removals if originals is None or str(path) in originals]
        changes = {path: self._restored(path, (originals or {}).get(str(path)), removals[path]) for path in own}
        changed = [path for path, content in changes.items() if content != self._read(path)]
        for path in changed:
            if (content := changes[path]) is None:
                path.unlink()
            else:
                agents_md.save(path, content)
        self._tidy({name: content for name, content in (originals or {}).items() if Path(name) not in own})
        return changed

    def _restored(self, path: Path, original: bytes | None, removal: Callable[[bytes], object]) -> bytes | None:
        """The original to the byte, unless the file has been edited since. Then only gamerdb's part goes."""
        if (now := self._read(path)) is None:
            return None
        if (rest := removal(now)) == removal(original or b""):
            return b"" if original is None and path.is_symlink() else original
        if isinstance(rest, dict):
            return claude_settings.spelt(rest, now) if self.hooks() else now
        return agents_md.without_lessons(now, path)

    def _without_hook(self, content: bytes) -> claude_settings.Record:
        return claude_settings.without_hook(claude_settings.parsed(content, self.settings))

    def _without_section(self, content: bytes) -> bytes:
        return agents_md.without_lessons(content, self.page).rstrip()

    def _tidy(self, others: Originals) -> None:
        """`others` are those of the project's other worktrees."""
        if not self.settings.exists():
            with suppress(OSError):
                self.settings.parent.rmdir()
            is_needed = any(Path(name).name == self.settings.name for name in others)
            if not is_needed and (rule := git_ignore.rule_for(self.settings, self._folder)):
                rule.remove()
        if self.memory.exists() or others:
            if self._receipt.exists():
                self._keep(others)
            return
        self._receipt.unlink(missing_ok=True)
        has_side_files = any(path.name.startswith(f"{self.memory.name}.") for path in self.memory.parent.glob("*"))
        if not has_side_files and (rule := self._memory_rule()):
            rule.remove()

    def _memory_rule(self) -> git_ignore.Rule | None:
        return git_ignore.rule_for(self.memory, self._folder, with_side_files=True)

    def _read(self, path: Path) -> bytes | None:
        if not path.resolve().is_relative_to(self._folder):
            raise InputError(f"{path} links to {path.resolve()}, which other projects may use. It was left as it is.")
        return path.read_bytes() if path.exists() else None

    def _originals(self) -> Originals | None:
        with suppress(FileNotFoundError, msgspec.MsgspecError):
            return msgspec.json.decode(self._receipt.read_bytes(), type=Originals)
        return None

    def _keep(self, originals: Originals) -> None:
        with drafts.workspace(self.memory, "init") as folder:
            (folder / "receipt").write_bytes(msgspec.json.encode(originals))
            drafts.install(folder / "receipt", self._receipt)
