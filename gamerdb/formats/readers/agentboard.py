"""AgentBoard."""

from collections.abc import Iterator

from msgspec.structs import replace

from gamerdb.formats.chat import bare_step
from gamerdb.formats.fields import digest, flag, name_of, number
from gamerdb.formats.log import Format, Json, Log
from gamerdb.records import Trajectory
from gamerdb.text import as_text


def _read(record: Json, log: Log) -> Iterator[Trajectory]:
    turns = [turn for _, turn in sorted(record["trajectory"].items(), key=lambda item: int(item[0].split()[-1]))]
    steps = []
    for turn in (turn for turn in turns if "Action" in turn):
        step = bare_step(name_of(turn["Action"]) or "(nothing)", as_text(turn.get("Observation")))
        steps.append(replace(step, progress=number(turn.get("Progress Rate"), "Progress Rate")))
    start = turns[0] if turns else {}
    goal = as_text(start.get("Goal") or record.get("goal"))
    yield Trajectory(
        # Ids restart in each environment, which only the file's name tells.
        task=f"{name_of(record.get('task_name')) or 'agentboard'}/{name_of(record['id'])}-{digest(goal)}",
        steps=tuple(steps),
        goal=goal,
        # The logger writes the first action's result over the opening observation.
        observation=None if "Action" in start else as_text(start.get("Observation")),
        success=flag(record.get("is_done"), "is_done"),
        score=number(record.get("progress_rate"), "progress_rate"),
    )


AGENTBOARD = Format(
    "agentboard", lambda record: isinstance(record.get("trajectory"), dict) and "is_done" in record, _read
)
