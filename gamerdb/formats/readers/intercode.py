"""InterCode."""

import re
from collections.abc import Iterable
from itertools import accumulate, zip_longest
from pathlib import PurePosixPath

from gamerdb.formats.fields import dig, digest, name_of, number, verdict
from gamerdb.formats.log import Format, Json, Log
from gamerdb.formats.shell import command_tool
from gamerdb.records import Step, Trajectory
from gamerdb.text import as_text

_EXECUTE = re.compile(r"execute\[(.*)\]", re.DOTALL)
_NOTHING = "(nothing)"


def _runs(record: Json) -> Iterable[Json]:
    runs: Json = record["logs"] if isinstance(record.get("logs"), dict) else record
    return [record] if "turn_history" in record else runs.values()


def _episode(run: Json, name: str) -> Trajectory:
    history = run["turn_history"]
    # A reward scores the present state and can fall, but a run is judged by its best.
    scores = (number(reward, "reward") or 0.0 for reward in history.get("rewards", ()))
    best = list(accumulate(scores, max))
    columns = history["actions"], history.get("observations", ()), best, history.get("valid_action", ())
    is_shell = not re.search("sql|python", str(run.get("environment")))
    steps = []
    for written, seen, progress, valid in list(zip_longest(*columns))[: len(history["actions"])]:
        action = (as_text(written) or "").strip()
        action = (wrapped[1].strip() if (wrapped := _EXECUTE.fullmatch(action)) else action) or _NOTHING
        tool = command_tool(action) if is_shell else None
        steps.append(Step(action, tool, as_text(seen), progress=progress, error=valid is False))
    dataset = PurePosixPath(name_of(run.get("dataset") or run.get("environment")) or "intercode").stem
    score = dig(run, "summary", "max_reward")
    outcome = verdict(max(best, default=None) if score is None else score)
    limit = number(dig(run, "summary", "turns_max"), "turns_max")
    return Trajectory(
        task=f"{dataset}/{name_of(run['task_id'])}",
        steps=tuple(steps),
        id=name,
        goal=as_text(run.get("query")),
        truncated=bool(limit and len(steps) >= limit and not outcome["success"] and steps[-1].tool != "submit"),
        **outcome,
    )


def _read(record: Json, log: Log) -> list[Trajectory]:
    """Two models can make the very same attempt. An id that covers the runs before it too tells them apart."""
    so_far = ""

    def read(run: Json) -> Trajectory:
        nonlocal so_far
        so_far = digest(so_far, run)
        return _episode(run, so_far)

    return log.each("episode", _runs(record), read)


INTERCODE = Format("intercode", lambda record: dig(next(iter(_runs(record)), None), "turn_history"), _read)
