"""The report as one page that needs nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from string import Template

import msgspec

from gamerdb.memory import Memory
from gamerdb.report.contents import contents

_FOLDER = Path(__file__).parent
_SCRIPTS = (
    *("elements", "data", "labels", "alignment", "layout", "graph", "steps"),
    *("lessons", "tools", "procedures", "compare", "tasks", "task", "episode", "search", "main"),
)


def render_report(memory: Memory, tasks: Sequence[str] = (), *, progress: bool = False) -> str:
    """The HTML of a report on these tasks, or on all. `progress` shows a bar on a terminal."""
    dagre = _read("vendor/dagre.min.js").partition("//# sourceMappingURL")[0]
    parts = [f"/*! dagre\n{_read('vendor/dagre.LICENSE')}*/\n{dagre}", *(_read(f"page/{name}.js") for name in _SCRIPTS)]
    script = "\n;".join(parts)
    data = msgspec.json.encode(contents(memory, tasks, progress)).decode()
    return Template(_read("page/page.html")).substitute(
        style=_read("page/style.css"),
        data=data.replace("<", "\\u003c"),  # No text can then end the element that holds it.
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")
