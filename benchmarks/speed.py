"""The speed benchmark. Run it on an idle machine: python benchmarks/speed.py --work DIR"""

import json
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import baselines
import click
import operations
from shapes import SHAPES, write_log
from tabulate import tabulate
from timing import Seconds

Results = dict[str, Seconds]

_SIZES = {"10k": 10_000, "100k": 100_000, "200k": 200_000, "1M": 1_000_000, "10M": 10_000_000}
_CASES = (
    "small-tasks:10k,small-tasks:1M,small-tasks:10M,huge-task:200k,huge-task:1M,long-observations:100k,"
    "real-logs:100k,real-logs:1M"
)
_ALONE = (baselines.time_mem0, baselines.time_td, baselines.measure_growth)
# Those that write come last, because a write makes the next query rebuild the graph.
_STAGES = (
    baselines.time_read_json,
    operations.time_ingest,
    operations.time_python,
    operations.time_commands,
    operations.time_mcp,
    operations.time_backtest,
    operations.time_recording,
    operations.time_maintenance,
)


@click.command(context_settings={"show_default": True})
@click.option("--work", type=click.Path(path_type=Path), required=True, help="Keeps logs and results, to resume from.")
@click.option("--cases", default=_CASES, help=f"SHAPE:SIZE,... of {', '.join(SHAPES)} and {', '.join(_SIZES)}.")
@click.option("--logs", multiple=True, type=click.Path(exists=True, path_type=Path), help="Logs for real-logs.")
@click.option("--skip", default="", help="Stages to leave out, such as mem0,maintenance.")
def main(work: Path, cases: str, logs: tuple[Path, ...], skip: str) -> None:
    saved = work / "results.json"
    results: Results = json.loads(saved.read_text()) if saved.exists() else {}

    def measure(case: str, stages: list[tuple[Callable[..., Seconds], tuple[Path, ...]]]) -> None:
        found: Seconds = {}
        for stage, arguments in stages:
            if stage.__name__.partition("_")[2] not in skip.split(","):
                click.echo(f"{case}: {stage.__name__}", err=True)
                with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
                    found |= fresh_process.submit(stage, *arguments).result()
        results[case] = found
        saved.write_text(json.dumps(results, indent=1))

    chosen = [case for case in cases.split(",") if logs or not case.startswith("real-logs")]
    for case in (case for case in chosen if not results.get(case)):
        shape, size = case.split(":")
        log, db = work / f"{shape}-{size}.jsonl", _emptied(work / "scratch") / "memory.gamerdb"
        if not log.exists():
            write_log(work / "unfinished", shape, _SIZES[size], logs)
            (work / "unfinished").rename(log)
        measure(case, [(stage, (log, db)) for stage in _STAGES])
    for stage in (stage for stage in _ALONE if not results.get(stage.__name__)):
        measure(stage.__name__, [(stage, (_emptied(work / "scratch"),))])

    click.echo(tabulate(_targets(results), ["Operation", "Measured", "Against", "Ratio", "Target", "Met"], "github"))
    names = dict.fromkeys(name for case in chosen for name in results[case])
    rows = [[name, *(_shown(name, results[case].get(name)) for case in chosen)] for name in names]
    click.echo("\n" + tabulate(rows, ["", *chosen], "github"))


def _targets(results: Results) -> Iterator[list[str]]:
    """A name is that of small-tasks:1M, or has its case after it."""
    known = {f"{name}, {case}": value for case, found in results.items() for name, value in found.items()}
    for case in ("small-tasks:1M", *(stage.__name__ for stage in _ALONE)):
        known |= results.get(case, {})
    imports, answer = "importing duckdb, kuzu, numpy, click", "ingest to first Cypher answer"
    for name, against, is_speedup, target in (
        ("ingest", "DuckDB read_json", False, 3),
        (answer, "DuckDB read_json", False, 8),
        (f"{answer}, small-tasks:10M", answer, False, 11),
        ("ingest, unchanged", "ingest", True, 20),
        ("a step of a new task", "a step of a new task, small-tasks:10k", False, 1.5),
        ("advice", "mem0 search", True, 20),
        ("record", "mem0 add", True, 2),
        ("gamerdb advise", imports, False, 2),
        ("TD, 64 episodes", "plain TD, 64 episodes", True, 50),
        ("TD, 1M steps", "plain TD, 1M steps", True, 200),
        ("advice, small-tasks:10M", "advice", False, 1.5),
        ("record, small-tasks:10M", "record", False, 1.5),
        ("recorded singly", "ingested at once", False, 2),
    ):
        if name in known and against in known:
            ratio = known[against] / known[name] if is_speedup else known[name] / known[against]
            wording, met = ("{:.3g}x faster", ratio >= target) if is_speedup else ("{:.3g}x", ratio <= target)
            measured, baseline = _shown(name, known[name]), f"{against}, {_shown(against, known[against])}"
            yield [name, measured, baseline, wording.format(ratio), wording.format(target), "yes" if met else "no"]
    for name, most in (
        ("peak GB, small-tasks:10M", 4),
        ("first advice, once learned, huge-task:1M", 0.05),
        ("gamerdb backtest, huge-task:200k", 60),
        ("a step of a new task", 0.002),
        ("a step of a task, met first", 0.002),
        ("gamerdb report", 8),
    ):
        if name in known:
            yield [name, _shown(name, known[name]), "", "", _shown(name, most), "yes" if known[name] <= most else "no"]


def _shown(name: str, value: float | None) -> str:
    if value is None or "GB" in name:
        return "" if value is None else f"{value:.2f}"
    if name.endswith(("singly", "at once")):
        return f"{value / 1e6:.3g} MB"
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


if __name__ == "__main__":
    main()
