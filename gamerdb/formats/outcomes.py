"""Verdicts that are kept apart from a log: in a file that the user names, or in files beside the log."""

import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gamerdb.errors import InputError, LogError
from gamerdb.formats.containers import parse, read_records
from gamerdb.formats.fields import dig, name_of, number, pick, success_in, verdict
from gamerdb.formats.log import Json, Log, ReadOptions
from gamerdb.formats.sources import RECORD_LIMIT, plain_file
from gamerdb.records import Trajectory, Verdict, gain

Key = tuple[str | None, str | None]
"""A task and an id, of which one may be missing. A name that could be either stands as an id of the task `_EITHER`."""

_EITHER = ""
_SWE_BENCH_LISTS = {"unresolved_ids": False, "empty_patch_ids": False, "resolved_ids": True, "resolved": True}
_VERDICT_FIELDS = {"success", "outcome", "score", "reward"}
_FOLDERS_ABOVE = 3
_INSTANCE = re.compile(r"\w[\w.-]{0,200}", re.ASCII)


class Judge:
    """Gives episodes the verdicts of `outcomes` and of `success_threshold`."""

    def __init__(self, options: ReadOptions) -> None:
        self._threshold = options.success_threshold
        self._verdicts = {} if options.outcomes is None else _load(options)
        self._now = time.time()

    def __call__(self, episode: Trajectory, log: Log) -> Trajectory:
        task = episode.task or episode.goal
        instance = file_instance(log)
        keys = [(task, episode.id), (None, episode.id), (_EITHER, episode.id), (task, None), (_EITHER, task)]
        keys += [(instance, None), (_EITHER, instance)] if instance else []
        given = next((self._verdicts[key] for key in keys if key in self._verdicts), {})
        score = given.get("score", _score(episode))
        if self._threshold is not None and score is not None:
            given = given | {"success": score >= self._threshold - 1e-9}
        elif "implied" in given and (episode.success is None or not given["blank"]):
            given = given | {"success": given["implied"]}
        if not (changes := {name: given[name] for name in ("success", "score") if name in given}):
            return episode
        own = Verdict(episode.success, episode.score) if episode.judged is None else episode.logged
        return replace(episode, judged=self._now, logged=None if own == Verdict() else own, **changes)


def file_instance(log: Log) -> str:
    """SWE-agent may name the instance only in the file's name."""
    return log.path.name.partition(".traj")[0] if log.path else ""


def beside(log: Log, path: Path, mentioning: str = "") -> Any:
    """The JSON of a small file near a log, or None if there is none that concerns it."""
    data = path.read_bytes() if log.depends_on(path).is_file() and path.stat().st_size <= RECORD_LIMIT else b""
    if not data.strip() or mentioning.encode() not in data:
        return None
    if isinstance(value := parse(data), LogError):
        raise LogError(f"{path}, which belongs to it, cannot be read: {value.cause}")
    return value


def swe_bench_verdict(log: Log, instance: str) -> Json:
    """The verdict of SWE-bench's report on an instance, beside the log or in a `logs` tree near it."""
    if not log.path or not _INSTANCE.fullmatch(instance):
        return {}
    folders = log.path.absolute().parents[:_FOLDERS_ABOVE]
    paths = [folders[0] / "report.json", *(folder / "logs" / instance / "report.json" for folder in folders)]
    for path in paths + [folder / "results.json" for folder in folders[:2]]:
        report = beside(log, path, "resolved" if path.name == "report.json" else instance)
        own = path.parent.name == instance and isinstance(dig(report, "resolved"), bool)
        if isinstance(resolved := report["resolved"] if own else dig(report, instance, "resolved"), bool):
            return {"success": resolved}
        for name, success in _SWE_BENCH_LISTS.items():
            if isinstance(listed := dig(report, name), list) and instance in listed:
                return {"success": success}
    return {}


def harbor_verdict(log: Log) -> Json:
    """The reward of the Harbor trial whose `agent` folder holds the log."""
    if not log.path or log.path.absolute().parent.name != "agent":
        return {}
    trial = log.path.absolute().parents[1]
    rewards = dig(beside(log, trial / "result.json"), "verifier_result", "rewards")
    for found in (rewards, beside(log, trial / "verifier/reward.json"), beside(log, trial / "verifier/reward.txt")):
        if isinstance(found, dict):
            found = next(iter(found.values())) if len(found) == 1 else found.get("reward")
        if found is not None:
            return verdict(found)
    return {}


def _score(episode: Trajectory) -> float | None:
    if episode.score is not None or all(step.progress is None and step.reward is None for step in episode.steps):
        return episode.score
    score = 0.0
    for step in episode.steps:
        _, score = gain(step, score)
    return score


def _load(options: ReadOptions) -> dict[Key, Json]:
    source, line = options.outcomes, None
    verdicts: dict[Key, Json] = {}
    try:
        for value, line in _values(options):  # noqa: B007
            if isinstance(value, LogError):
                raise value
            for key, given in _verdicts_in(value):
                if given and verdicts.setdefault(key, given) != given:
                    raise LogError(f"{key[1] or key[0]!r} has two different verdicts. Name each episode by its id")
    except (LogError, TypeError, RecursionError) as error:
        cause = error.cause if isinstance(error, LogError) else str(error)
        raise InputError(
            str(LogError(cause, "outcomes" if isinstance(source, Mapping) else str(source), line))
        ) from None
    return verdicts


def _values(options: ReadOptions) -> Iterator[tuple[Any, int | None]]:
    if isinstance(options.outcomes, Mapping):
        yield dict(options.outcomes), None
    elif options.outcomes is not None:
        with plain_file(Path(options.outcomes)) as path:
            log = Log(str(options.outcomes), ReadOptions(encoding=options.encoding))
            yield from ((record.value, record.line) for record in read_records(path, log))


def _verdicts_in(value: Any) -> Iterator[tuple[Key, Json]]:
    if isinstance(value, list):
        yield from (pair for item in value for pair in _verdicts_in(item))
        return
    if not isinstance(value, dict):
        raise LogError("expected rows with an id or task and a success or score, or an object of verdicts by name")
    fields = pick(value)
    task, run = name_of(fields.get("task")), name_of(fields.get("id"))
    if lists := [name for name in _SWE_BENCH_LISTS if isinstance(value.get(name), list)]:
        yield from (
            ((_EITHER, name_of(each)), {"success": _SWE_BENCH_LISTS[name]}) for name in lists for each in value[name]
        )
    elif (task or run) and (fields.keys() & _VERDICT_FIELDS or str in map(type, value.values())):
        yield (task, run), _verdict(value)
    else:
        yield from (((_EITHER, name_of(name)), _verdict(given)) for name, given in value.items())


def _verdict(given: Any) -> Json:
    """Only what is given, so that a blank cell changes nothing."""
    if not isinstance(given, dict):
        is_score = isinstance(given, int | float) and not isinstance(given, bool)
        given = {"score" if is_score else "success": given}
    fields = pick(given)
    if not fields.keys() & _VERDICT_FIELDS:
        raise LogError("a verdict needs a success or a score")
    score = number(fields.get("score", fields.get("reward")), "score")
    success = success_in(fields)
    found: Json = {} if score is None else {"score": score}
    if success is not None:
        return found | {"success": success}
    return found and found | {"implied": verdict(score)["success"], "blank": "success" in fields}
