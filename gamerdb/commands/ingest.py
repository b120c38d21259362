import pkgutil
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from gamerdb.commands._options import db_option, json_option, pairs, scope_option
from gamerdb.commands._output import print_json, print_rows, say
from gamerdb.errors import InputError, LogError
from gamerdb.formats import ReadOptions, format_names, read_logs, register_format
from gamerdb.formats.actions import tool_of
from gamerdb.formats.labels import scope_named
from gamerdb.memory import Memory
from gamerdb.records import Trajectory
from gamerdb.redaction import Redactor
from gamerdb.store.ingesting import IngestError, IngestReport
from gamerdb.store.rows import redacted
from gamerdb.text import count, quote, shorten

_EPISODES_SHOWN = 3
_STEPS_SHOWN = 6
_LINES_SHOWN = 50
_OUTCOMES = {True: "success", False: "failure", None: "unknown"}


@click.command("ingest")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--format",
    metavar="NAME",
    help=f"Instead of recognising it: {', '.join(format_names())}, or MODULE:FUNCTION for a reader of your own.",
)
@click.option("--map", "mapping", multiple=True, metavar="FIELD=COLUMN", callback=pairs, help="Where a field is.")
@click.option("--task", help="One task name for every episode.")
@click.option("--tag", "tags", multiple=True, metavar="NAME=VALUE", callback=pairs, help="A tag for every episode.")
@click.option("--outcomes", type=click.Path(dir_okay=False), help="A file of verdicts by episode id or task.")
@click.option("--success-threshold", type=float, help="The least score that counts as success.")
@click.option("--encoding", help="For text that is not Unicode, such as cp1252.")
@click.option("--skip-bad", is_flag=True, help="Keep the good records of a file that has bad ones.")
@click.option("--dry-run", is_flag=True, help="Show how the first episodes are understood, and store nothing.")
@db_option
@scope_option
@json_option
def command(paths: tuple[str, ...], dry_run: bool, db: Path, scope: str | None, as_json: bool, **options: Any) -> None:
    """Store logs: files, folders, globs, or - for standard input.

    A file goes in whole or not at all. If one is refused, the others still go in and the exit status is 1.

    Example: gamerdb ingest logs/ --dry-run
    """
    if ":" in (options["format"] or ""):
        _register_reader(options["format"])
    read_options = ReadOptions(scope=scope_named(scope), **options)
    report = _preview(paths, read_options, as_json) if dry_run else _store(paths, options, db, scope, as_json)
    _list(report.notes)
    _list([f"Skipped {error}" for error in report.skipped])
    if report.failed:
        raise IngestError(report)
    if not report.files and not report.notes:
        raise InputError(f"No log was found in {', '.join(paths)}. Name a file to see why it is not read as one.")


def _register_reader(name: str) -> None:
    sys.path.append(str(Path.cwd()))
    try:
        register_format(name, pkgutil.resolve_name(name))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot load the reader {name}: {error}") from None


def _store(paths: tuple[str, ...], options: dict[str, Any], db: Path, scope: str | None, as_json: bool) -> IngestReport:
    with Memory(db, scope=scope) as memory:
        try:
            report = memory.ingest(paths, progress=True, **options)
        except IngestError as error:
            report = error.report
    if as_json:
        print_json(_as_json(report))
    elif report.files:
        others = {
            f"{report.updated:,} updated": report.updated,
            f"{report.already_there:,} already there": report.already_there,
            f"{count(len(report.skipped), 'bad record')} skipped": report.skipped,
            f"{count(report.passed_over, 'other file')} passed over": report.passed_over,
        }
        added = f"Added {count(report.added, 'episode')} and {count(report.steps, 'step')}"
        say("; ".join([f"{added} from {count(report.files, 'file')}", *filter(others.get, others)]) + ".")
    return report


def _preview(paths: tuple[str, ...], options: ReadOptions, as_json: bool) -> IngestReport:
    report = IngestReport()
    files: list[dict[str, Any]] = []
    examples: list[Trajectory] = []
    for log in read_logs(paths, options):
        outcomes = Counter(dict.fromkeys(_OUTCOMES.values(), 0))
        first: list[Trajectory] = []
        steps = 0
        try:
            for episode in log.episodes:
                outcomes[_OUTCOMES[episode.success]] += 1
                steps += len(episode.steps)
                if len(examples) + len(first) < _EPISODES_SHOWN:
                    first.append(options.labelled(episode))
        except LogError as error:
            report.failed.append(error)
            continue
        report.passed_over += log.format is None
        report.skipped += log.skipped
        report.notes += log.notes
        if log.format:
            report.files += 1
            examples += first
            files.append({"file": log.source, "format": log.format, "episodes": outcomes.total(), "steps": steps})
            files[-1].update(outcomes)
    examples = [redacted(episode, Redactor()) for episode in examples]
    if as_json:
        print_json(_as_json(report) | {"logs": files, "episodes": examples})
    elif files:
        print_rows(files)
        say("\n".join(line for episode in examples for line in _described(episode)))
        say(f"\nNothing was stored. Passed over: {count(report.passed_over, 'other file')}.")
    return report


def _described(episode: Trajectory) -> Iterable[str]:
    score = "" if episode.score is None else f", score {episode.score:g}"
    yield f"\nTask {_brief(episode.task or episode.goal)}: {_OUTCOMES[episode.success]}{score}"
    yield from [f"Goal {_brief(episode.goal)}"] if episode.task and episode.goal else []
    if scope := episode.scope or episode.project:
        yield f"Scope {_brief(scope)}"
    if episode.tags:
        yield f"Tags {', '.join(_brief(f'{name}={value}') for name, value in episode.tags.items())}"
    for number, step in enumerate(episode.steps[:_STEPS_SHOWN], 1):
        facts = [f"tool {_brief(step.tool or tool_of(step.action))}"]
        if step.error:
            facts.append("error")
        facts += [
            f"{name} {value:g}" for name, value in (("reward", step.reward), ("progress", step.progress)) if value
        ]
        yield f"{number:>4}. {_brief(step.action)} ({', '.join(facts)})"
        yield from [f"      -> {_brief(step.observation)}"] if step.observation else []
    if (more := len(episode.steps) - _STEPS_SHOWN) > 0:
        yield f"      and {count(more, 'more step')}"


def _brief(text: str | None) -> str:
    return quote(shorten(text or "", 80))


def _as_json(report: IngestReport) -> dict[str, Any]:
    def places(errors: list[LogError]) -> list[dict[str, Any]]:
        return [{"file": error.source, "line": error.line, "cause": error.cause} for error in errors]

    counts = asdict(replace(report, skipped=[], failed=[]))
    return counts | {"skipped": places(report.skipped), "failed": places(report.failed)}


def _list(lines: list[str]) -> None:
    for line in lines[:_LINES_SHOWN]:
        say(line, err=True)
    if (more := len(lines) - _LINES_SHOWN) > 0:
        say(f"and {more:,} more, which --json lists", err=True)
