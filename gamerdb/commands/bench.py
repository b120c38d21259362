from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from gamerdb.commands._options import json_option
from gamerdb.commands._output import print_json, say
from gamerdb.commands._scaling import results_only, scaling_options, task_counter
from gamerdb.scaling.methods import METHODS
from gamerdb.scaling.plan import Plan
from gamerdb.scaling.policies import PolicySpec
from gamerdb.scaling.schedule import Workers
from gamerdb.scaling.settings import FEEDBACK, Settings


def _listed(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str | int]:
    """Values given between commas or by repeating the option, each once."""
    kind: Any = click.INT if option.name == "seeds" else click.Choice(METHODS, case_sensitive=False)
    parts = ",".join(values).split(",")
    return list(dict.fromkeys(kind.convert(part.strip(), option, context) for part in parts))


@click.command("bench", context_settings={"show_default": True})
@click.argument("suite")
@click.option(
    "--methods",
    multiple=True,
    default=["none,replay,replay-trimmed,paper,situated"],
    callback=_listed,
    metavar="A,B",
    help=f"\b\nAny of: {', '.join(METHODS[:6])},\n{', '.join(METHODS[6:12])},\n{', '.join(METHODS[12:])}.",
)
@click.option("--seed", "--seeds", "seeds", multiple=True, default=["0"], callback=_listed, help="One, or 0,1,2.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="bench",
    help="The folder for the attempts, the table and the plot. What it already holds is not run again.",
)
@click.option(
    "--feedback",
    type=click.Choice(FEEDBACK),
    default="steps",
    help="Learn from the gains and errors of all steps, only from the final score, or only from errors.",
)
@click.option("--noisy", is_flag=True, help="Add an id and a time to every observation, so that none repeats.")
@click.option(
    "--learn-from",
    metavar="WHICH",
    help="First fill the memory from these tasks, or from the `rest`, leaving out every tested goal. "
    "`same` gives each task one success of its own.",
)
@click.option("--learn-policy", default="scripted", help="Who plays the tasks that are learned from.")
@click.option("--learn-n", type=click.IntRange(min=1), default=64, help="The most attempts at each of them.")
@scaling_options
@json_option
def command(
    plan: Plan,
    settings: Settings,
    workers: Workers,
    methods: list[str],
    seeds: list[int],
    out: Path,
    learn_from: str | None,
    learn_policy: str,
    learn_n: int,
    as_json: bool,
) -> None:
    """Compare methods by Best-of-N on a suite of tasks.

    SUITE is pddl, alfworld, scienceworld, toolquery or module:factory. Each task starts with an empty memory,
    unless --learn-from fills it.

    Example: gamerdb bench pddl --methods none,replay,situated -n 16 --out bench
    """
    from gamerdb.scaling.bench import compare
    from gamerdb.scaling.bench.report import table
    from gamerdb.scaling.bench.transfer import Transfer

    if "nearest" in methods and learn_from is None:
        raise click.UsageError("The method nearest needs --learn-from, the tasks that it takes its example from.")
    with results_only():
        learner = PolicySpec() if learn_policy == "scripted" else replace(plan.policy, name=learn_policy)
        transfer = None if learn_from is None else Transfer.of(plan, learn_from, learner, learn_n)
        tasks, learned = (transfer.tested, transfer.learned) if transfer else (plan.tasks(), [])
        with task_counter(len(learned) + len(tasks) * len(methods) * len(seeds)) as on_done:
            comparison = compare(
                plan,
                tasks,
                settings,
                methods=methods,
                seeds=seeds,
                out=out,
                workers=workers,
                on_done=on_done,
                transfer=transfer,
            )
    if as_json:
        print_json(comparison)
    else:
        say(table(comparison))
        say(f"The table and the plot are in {out}.", err=True)
