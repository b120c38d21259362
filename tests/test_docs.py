"""The manual's examples run: each page's `sh` and `python` blocks, in order, in a folder of their own."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from gamerdb import Episode, Memory
from gamerdb.commands import main
from gamerdb.settings import SettingKeywords, Settings
from gamerdb.store import resources

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE_STARTS = (
    "<!-- Below is the commands' own help. To renew it: GAMERDB_WRITE_DOCS=1 pytest tests/test_docs.py -->"
)


def blocks(page):
    return re.findall(r"(?ms)^```(sh|python|cypher)\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("GAMERDB_DB", raising=False)
    imports = ""
    for language, code in blocks(page):
        # This environment stands in for the one that a line would install.
        code = re.sub(r"(?m)^python3 -m venv .*pytest.*|^python3 -m venv .*? pip install \S+ \S+ && ", "", code)
        command = {
            "sh": ["sh", "-ec", code],
            "python": [sys.executable, "-c", imports + code],
            "cypher": ["gamerdb", "query", code, "--json"],
        }[language]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        assert language != "cypher" or "{" in done.stdout, f"No rows: {code}"
        imports += "".join(re.findall(r"(?m)^from .*\n", code)) * (language == "python")


@pytest.mark.parametrize(
    "example",
    [each for owner in (Memory, Episode) for each in doctest.DocTestFinder().find(owner) if each.examples],
    ids=lambda example: example.name,
)
def test_docstring_examples_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example.globs = {"Memory": Memory}
    assert doctest.DocTestRunner().run(example).failed == 0


def test_every_setting_is_a_typed_keyword():
    assert tuple(SettingKeywords.__annotations__) == Settings.__struct_fields__


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_every_setting_and_named_query_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    queries = [file.stem for file in resources.ROOT.glob("queries/*.*")]
    assert [name for name in (*Settings.__struct_fields__, *queries) if f"`{name}`" not in manual] == []


def help_sections(group):
    for name in group.command.list_commands(group):
        command = group.command.get_command(group, name)
        context = click.Context(command, group, name)
        title = f"{group.info_name} {name}" if group.parent else name
        yield f"\n\n## {title}\n\n```text\n{command.get_help(context)}\n```"
        if isinstance(command, click.Group):
            yield from help_sections(context)


def test_the_command_reference_is_the_commands_own_help():
    root = click.Context(main, info_name="gamerdb", terminal_width=110, **main.context_settings)
    reference = "".join(help_sections(root))
    page = ROOT / "docs/commands.md"
    expected = page.read_text(encoding="utf-8").partition(REFERENCE_STARTS)[0] + REFERENCE_STARTS + reference + "\n"
    if os.environ.get("GAMERDB_WRITE_DOCS"):
        page.write_text(expected, encoding="utf-8")
    assert page.read_text(encoding="utf-8") == expected
