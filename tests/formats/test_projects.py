import shutil
import subprocess

import pytest

from gamerdb.formats.projects import project_of


def git(folder, *words):
    settings = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, "-C", folder, *words], check=True, capture_output=True)


def repository(folder):
    if not shutil.which("git"):
        pytest.skip("needs git")
    (folder / "src").mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    return folder.resolve()


def test_subfolders_and_worktrees_agree_on_the_scope(tmp_path):
    shop = repository(tmp_path / "shop")
    git(shop, "worktree", "add", "../fix")
    fix = shop.parent / "fix"
    (fix / "docs").mkdir()
    assert project_of(f"{shop}/src/") == project_of(str(shop)) == (str(shop), str(shop))
    assert project_of(str(fix / "docs")) == (str(shop), str(fix))


def test_a_deleted_worktree_still_belongs_to_its_repository(tmp_path):
    shop = repository(tmp_path / "shop")
    worktree = shop / ".claude/worktrees/fix"
    git(shop, "worktree", "add", worktree)
    before = project_of(str(worktree))
    git(shop, "worktree", "remove", worktree)
    assert project_of(str(worktree / "src")) == before == (str(shop), str(worktree))


def test_a_submodule_is_a_project_of_its_own(tmp_path):
    shop, library = repository(tmp_path / "shop"), repository(tmp_path / "library")
    git(shop, "submodule", "add", library, "vendor")
    assert project_of(str(shop / "vendor")).scope == str(shop / "vendor")


def test_dotfiles_do_not_join_the_folders_of_a_home(tmp_path, monkeypatch):
    home = repository(tmp_path / "home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    assert project_of(str(home / "src")).scope == str(home / "src")


@pytest.mark.parametrize(
    ("cwd", "scope", "folder"),
    [
        ("/no/such/shop/", "/no/such/shop", "/no/such/shop"),
        ("c:/no/shop/", r"C:\no\shop", r"C:\no\shop"),
        (r"\\?\C:\no\shop\.claude\worktrees\fix\src", r"C:\no\shop", r"C:\no\shop\.claude\worktrees\fix"),
        ("tests", "tests", "tests"),
        ("/no\0where", "/no\0where", "/no\0where"),
    ],
)
def test_a_folder_of_another_machine_stands_for_itself(cwd, scope, folder):
    assert project_of(cwd) == (scope, folder)
