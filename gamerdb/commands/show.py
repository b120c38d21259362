from pathlib import Path
from typing import Any

import click

from gamerdb.commands._options import db_option, json_option, method_option, scope_option
from gamerdb.commands._output import print_json, print_rows, say
from gamerdb.errors import NotFoundError
from gamerdb.memory import Memory
from gamerdb.records import DEFAULT_SCOPE, StoredEpisode
from gamerdb.report.diagrams import dot, mermaid
from gamerdb.text import count, nearest, printable, quote, shorten

_OUTCOMES = {True: "success", False: "failure", None: "unknown"}


@click.command("show")
@click.argument("task", required=False)
@click.option("--action", help="List the steps behind this action's values.")
@click.option("--episode", "episode_id", help="List the steps of this episode, by id or key.")
@click.option("--mermaid", "diagram", flag_value="mermaid", help="Print the action graph for Mermaid.")
@click.option("--dot", "diagram", flag_value="dot", help="Print the action graph for Graphviz.")
@db_option
@scope_option
@method_option
@json_option
def command(
    task: str | None,
    action: str | None,
    episode_id: str | None,
    diagram: str | None,
    db: Path,
    scope: str | None,
    method: str,
    as_json: bool,
) -> None:
    """Show a task's actions, values and episodes or, with no task, each scope's usual procedures.

    \b
    Example: gamerdb show heat-mug --action "open fridge 1"
             gamerdb show heat-mug --dot | dot -Tsvg > heat-mug.svg
    """
    if task is None:
        if diagram or action is not None or episode_id is not None:
            raise click.UsageError("--action, --episode, --mermaid and --dot need a task.")
        with Memory(db, scope=scope, create=False) as memory:
            (print_json if as_json else _list_procedures)(memory.procedures())
        return
    if diagram and (as_json or action is not None or episode_id is not None):
        raise click.UsageError(f"--{diagram} draws the whole task, and takes no --json, --action or --episode.")
    with Memory(db, scope=scope, create=False) as memory:
        memory.task(task)
        scope = memory.scope_of(task)
    with Memory(db, method, scope=scope, create=False) as memory:
        summary = memory.task(task)
        if diagram:
            say((mermaid if diagram == "mermaid" else dot)(memory, task))
            return
        episodes = memory.stored_episodes(task, episode_id)
        if not episodes:
            raise NotFoundError(f"The task has no episode {quote(episode_id or '')}. `gamerdb show TASK` lists them.")
        if action is not None or episode_id is not None:
            print_rows(_step_rows(episodes, action), as_json, empty="The episode has no steps.")
            return
        actions = memory.run_query("actions", {"task": task})
    if as_json:
        print_json(summary | {"actions": actions, "episodes": [_episode_row(episode) for episode in episodes]})
        return
    say(f"Task {printable(task)}: {count(summary['episodes'], 'episode')}, {summary['successes']:,} successful")
    if scope != DEFAULT_SCOPE:
        say(f"Scope: {printable(scope)}")
    if summary["goal"]:
        say(f"Goal: {printable(shorten(summary['goal'], 500))}")
    say()
    print_rows(actions, empty="No actions.")
    say()
    print_rows([_episode_row(episode) for episode in episodes])


def _list_procedures(procedures: list[dict[str, Any]]) -> None:
    if not procedures:
        say("No procedure yet. `gamerdb tasks` lists the tasks to show.", err=True)
    for procedure in procedures:
        say(f"In {printable(procedure['scope'])}, each step at least {count(procedure['uses'], 'time')}:")
        for number, pattern in enumerate(procedure["patterns"], 1):
            say(f"{number:>3}. {printable(shorten(pattern, 300))}")
        say()


def _episode_row(episode: StoredEpisode) -> dict[str, Any]:
    run = episode.trajectory
    return {
        "id": run.id,
        "key": f"{episode.key:016x}",
        "outcome": _OUTCOMES[run.success],
        "score": run.score,
        "steps": len(run.steps),
        "errors": sum(step.error for step in run.steps),
        "inherited": episode.inherited,
        "ran_at": episode.ran_at.replace(microsecond=0),
        "source": episode.source,
        "tags": run.tags,
    }


def _step_rows(episodes: list[StoredEpisode], action: str | None) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [
        {
            "episode": episode.trajectory.id,
            "outcome": _OUTCOMES[episode.trajectory.success],
            "step": number,
            "action": step.action,
            "reward": step.reward,
            "error": step.error,
            "message": step.message,
            "observation": step.observation,
        }
        for episode in episodes
        for number, step in enumerate(episode.trajectory.steps, 1)
    ]
    if action is None:
        return rows
    if matching := [row for row in rows if row["action"] == action]:
        return matching
    near = " or ".join(map(quote, nearest(action, {row["action"] for row in rows})))
    hint = f" Did you mean {near}?" if near else ""
    raise NotFoundError(f"The task has no action {quote(action)}.{hint}")
