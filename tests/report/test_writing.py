"""Writing a report, without a browser."""

from sample_reports import EXAMPLE
from support import episode

from gamerdb import Memory
from gamerdb.report import limits, render_report


def test_a_report_replaces_only_a_report(cli, tmp_path):
    cli("ingest", EXAMPLE)
    out = tmp_path / "page.html"
    out.write_text("my page")
    assert "--overwrite" in cli("report", out, exit_code=1).stderr
    assert "must end in .html" in cli("report", tmp_path / "test.gamerdb", "--overwrite", exit_code=1).stderr
    assert "Did you mean" in cli("report", out, "--overwrite", "--task", "refund-lamb", exit_code=1).stderr
    assert "no scope" in cli("report", out, "--overwrite", "--scope", "elsewhere", exit_code=1).stderr
    assert out.read_text() == "my page"
    cli("report", out, "--overwrite", "--task", "unlock-account")
    cli("report", out, "--task", "change-address", "--method", "paper")
    page = out.read_text(encoding="utf-8")
    assert "change-address" in page and "unlock-account" not in page and "exchange-jacket" not in page
    assert "Permission is hereby granted" in page
    assert cli("stats", "--json")["episodes"] == 40


def test_a_report_of_a_scope_holds_nothing_of_another(desk):
    with desk.memory("code") as memory:
        page = render_report(memory)
    assert "a namesake" in page and "get_order" not in page


def test_a_page_keeps_to_its_size_and_a_chosen_task_is_whole(db, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_MEMORY", limits.Limits(size=50_000))
    texts = [f"{n} " * 10_000 + f"the middle of {n} " + "end " * 5000 for n in range(20)]
    with Memory(db) as memory:
        empty = len(render_report(memory))
        memory.ingest([episode(f"t{n % 2}", [{"action": "a", "observation": text}]) for n, text in enumerate(texts)])
        assert 50_000 < len(render_report(memory)) - empty < 80_000
        page = render_report(memory, ["t0"])
    assert all(text.strip() in page for text in texts[::2])
