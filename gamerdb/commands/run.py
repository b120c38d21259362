from pathlib import Path
from typing import Any

import click

from gamerdb.commands._options import db_option, json_option, method_option, scope_option
from gamerdb.commands._output import print_json, print_rows, say
from gamerdb.commands._scaling import results_only, scaling_options, task_counter
from gamerdb.memory import Memory
from gamerdb.scaling.plan import Plan
from gamerdb.scaling.schedule import Workers
from gamerdb.scaling.settings import Result, Settings
from gamerdb.scaling.suite_run import run_tasks
from gamerdb.text import count


@click.command("run", context_settings={"show_default": True})
@click.argument("suite", default="pddl")
@scaling_options
@click.option("--seed", default=0, help="The same seed and memory give the same attempts.")
@click.option("--keep-going", is_flag=True, help="Use all attempts, even after a success.")
@click.option("--autopilot", is_flag=True, help="Take the steps of a proven route without calling the model.")
@db_option
@scope_option
@method_option
@json_option
def command(
    plan: Plan, settings: Settings, workers: Workers, db: Path, scope: str | None, method: str, as_json: bool
) -> None:
    """Attempt each task until it is solved, learning into the memory.

    SUITE is pddl (the default), alfworld, scienceworld, toolquery, or module:factory for your own environment.

    Example: gamerdb run pddl --tasks "vault/*" -n 16
    """
    with results_only():
        tasks = plan.tasks()
        with Memory(db, method, scope=scope) as memory, task_counter(len(tasks)) as on_done:
            results = run_tasks(plan, tasks, settings, memory, workers, on_done)
    rows = [_row(result) for result in results]
    totals = {name: sum(row[name] for row in rows) for name in ("attempts", "model_calls", "tokens", "seconds")}
    solved = sum(result.success for result in results)
    if as_json:
        for row, result in zip(rows, results, strict=True):
            row["best"] = [step.action for step in result.best.episode.steps]
        print_json({"tasks": rows, "solved": solved, **totals, "notices": plan.notices()})
    else:
        print_rows(rows)
        cost = f"{count(totals['attempts'], 'attempt')} and {count(totals['model_calls'], 'model call')}"
        say("\n".join(["", f"Solved {solved} of {count(len(rows), 'task')} in {cost}.", *plan.notices()]))


def _row(result: Result) -> dict[str, Any]:
    return {
        "task": result.task,
        "success": result.success,
        "progress": result.progress,
        "attempts": len(result.attempts),
        "model_calls": result.model_calls,
        "tokens": result.tokens,
        "seconds": result.seconds,
    }
