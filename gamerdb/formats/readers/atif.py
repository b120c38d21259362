"""Harbor's Agent Trajectory Interchange Format."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from gamerdb.formats.chat import read_events
from gamerdb.formats.events import Event, Result
from gamerdb.formats.facts import with_facts
from gamerdb.formats.fields import dig, name_of
from gamerdb.formats.log import Format, Json, Log
from gamerdb.formats.messages import events
from gamerdb.formats.outcomes import harbor_verdict
from gamerdb.records import Trajectory

_SUB_AGENT_FILE = re.compile(r"trajectory\.(?!cont-\d+\.|json)")


def _events(step: Json) -> Iterator[Event]:
    if step["source"] == "system":
        return
    said = list(events({"role": step["source"], "content": step.get("message"), "tool_calls": step.get("tool_calls")}))
    results = (step.get("observation") or {}).get("results") or ()
    yield from said
    for result in results if step["source"] == "agent" else ():
        # Harbor has put the flag on the result, and earlier on a step that had one call.
        flags = (dig(part, "extra", "tool_result_is_error") for part in (result, step if len(results) == 1 else None))
        error = next((bool(flag) for flag in flags if flag is not None), None)
        yield Result(result.get("content") or "", name_of(result.get("source_call_id")), error)


def _read(record: Json, log: Log) -> Iterator[Trajectory]:
    # Of a context that was copied from an earlier part, only the task counts.
    asked = [step for step in record["steps"] if step["source"] == "user"][:1]
    own = [step for step in record["steps"] if not step.get("is_copied_context") and step not in asked]
    chat = read_events([event for step in asked + own for event in _events(step)], log=log)
    parts = [{**step, "usage": step.get("metrics")} for step in asked + own]
    chat = with_facts(chat, parts, model=dig(record, "agent", "model_name"))
    continued = bool(record.get("continued_trajectory_ref"))
    judged = not continued and log.path and not _SUB_AGENT_FILE.match(log.path.name)
    run = name_of(record.get("session_id"))
    task = "" if chat.goal else f"atif/{run}"
    yield replace(chat, task=task, id=run, truncated=continued, **(harbor_verdict(log) if judged else {}))


ATIF = Format("atif", lambda record: str(record.get("schema_version")).startswith("ATIF"), _read)
