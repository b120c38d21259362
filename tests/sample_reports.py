"""Memories to report on, and the addresses of a report's views."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import shop
from support import episode

from gamerdb import Memory
from gamerdb.report import render_report

EXAMPLE = Path(__file__).parents[1] / "examples" / "support-desk.jsonl"
SCRIPT = "cat > check.py <<EOF\n" + "".join(f"print('line {number} of the script')\n" for number in range(200)) + "EOF"
TRACEBACK = "Traceback (most recent call last):\n" + '  File "check.py", line 1\n' * 200 + "KeyError: 'tiller'"
PATCH = "".join(f"+added line {number}\n" for number in range(300)).strip()
BOOKINGS = [
    f'book(cabin="economy", note="{"long " * 20}", seat="{seat}", remark="{"long " * 20}", pay="{pay}", to="Oslo")'
    for seat in ("1A", "2B", "3C")
    for pay in ("card", "voucher")
]


class Written(NamedTuple):
    page: Path
    db: Path

    def memory(self, scope=None):
        return Memory(self.db, scope=scope)


def written(memory, tasks=()):
    page = memory.path.with_name("-".join([memory.path.stem, *tasks]) + ".html")
    page.write_text(render_report(memory, tasks), encoding="utf-8")
    return Written(page, memory.path)


def at(scope, **parts):
    return "#" + urlencode({"scope": scope, **parts})


def desk_memory(db):
    with Memory(db, scope="desk") as memory:
        memory.ingest(EXAMPLE)
    with Memory(db, scope="shop") as memory:
        memory.ingest([shop.visit(number) for number in range(24)], tags={"prompt": "old"})
        late = [shop.visit(number, status="pending", success=False) for number in range(24, 48)]
        memory.ingest(late, tags={"prompt": "new"})
        memory.add_lesson("Greet the customer by name.")
    with Memory(db, scope="code") as memory:
        memory.ingest(_code_episodes())
    return Memory(db)


def _code_episodes():
    run = {"action": "python check.py", "observation": "fine"}
    steps = [
        run,
        {"action": SCRIPT},
        run | {"observation": TRACEBACK, "error": True},
        {"action": SCRIPT.replace("line 77 of", "the mended line of")},
        run,
        {"action": 'write(path="a.py", text="def f():\\n    return \\"x\\"")'},
        {"action": "git diff", "observation": PATCH},
    ]
    hub = [[step for spoke in range(15) for step in ("respond", f"look at part-{n}-{spoke}")] for n in range(2)]
    return [
        episode("mend", steps, True, id="mend-1", goal="Mend it. " * 500 + "Mind the zeppelin. " + "Thanks. " * 500),
        episode("hub", hub[0], True),
        episode("hub", hub[1], False),
        episode("book", BOOKINGS, True),
        episode("refund-lamp", ["a namesake"], True),
    ]
