"""What gamerdb is measured against."""

import os
import random
import statistics
from collections import defaultdict
from pathlib import Path

import duckdb
import msgspec
from operations import record
from shapes import write_log
from timing import Seconds, once, typical

from gamerdb import Memory
from gamerdb.learning import paper
from gamerdb.learning.history import History, history_from
from gamerdb.learning.model import Moves
from gamerdb.records import Trajectory
from gamerdb.settings import Settings
from gamerdb.store import experience
from gamerdb.store.file import MemoryFile

_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
_MEM0_ENTRIES = 1000


def time_read_json(log: Path, db: Path) -> Seconds:
    def load() -> None:
        with duckdb.connect() as connection:
            connection.execute("SET enable_progress_bar = false")
            connection.execute("CREATE TABLE episodes AS FROM read_json($1)", [str(log)])

    return {"DuckDB read_json": typical(load)}


def time_mem0(folder: Path) -> Seconds:
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
    register_embedder()
    import mem0

    store = {"path": str(folder / "qdrant"), "embedding_model_dims": 384, "on_disk": True}
    memory = mem0.Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": _EMBEDDER, "embedding_dims": 384}},
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": {"api_key": "never-used"}},
            "history_db_path": str(folder / "history.db"),
        }
    )
    runs = _episodes(folder, "small-tasks", _MEM0_ENTRIES)
    texts = [f"To {run.goal}, {run.steps[0].action}: {run.steps[0].observation}" for run in runs]
    adds = [once(memory.add, text, user_id="agent", infer=False) for text in texts]
    queries = [str(run.goal) for run in random.Random(0).sample(runs, 100)]
    searches = [once(memory.search, query, filters={"user_id": "agent"}, top_k=3) for query in queries]
    return {"mem0 add": statistics.median(adds), "mem0 search": statistics.median(searches)}


def register_embedder() -> None:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(_EMBEDDER, PoolingType.MEAN, True, ModelSource(hf=_EMBEDDER), dim=384)


def time_td(folder: Path) -> Seconds:
    times = {}
    for name, shape, steps in (("64 episodes", "huge-task", 640), ("1M steps", "small-tasks", 1_000_000)):
        write_log(log := folder / f"{steps}.jsonl", shape, steps)
        with Memory(log.with_suffix(".gamerdb")) as memory:
            memory.ingest(log)
        with MemoryFile(memory.path, timeout=60).reading() as connection:
            history = history_from(*experience.columns(connection))
        model = paper.Paper(history, Settings())
        choices, step = model.choices, model.choices.step_of_move
        moves = Moves(choices.situation[choices.of_step[0, step]], choices.target[0, step])
        times[f"TD, {name}"] = typical(model.learn, moves)
        # Every sweep does the same work, so a few stand for all where they take minutes.
        sweeps = Settings().sweeps if steps < 10_000 else 3
        times[f"plain TD, {name}"] = _plain_td(history, sweeps) * Settings().sweeps / sweeps
    return times


def _plain_td(history: History, sweeps: int) -> float:
    """The time for the paper's update, applied to one transition after another."""
    settings, steps = Settings(), history.steps
    transitions = list(zip(steps.action.tolist(), steps.gain.tolist(), strict=True))
    successors = defaultdict(set)
    for source, target in zip(
        steps.action[~steps.is_last].tolist(), steps.action[~steps.is_first].tolist(), strict=True
    ):
        successors[source].add(target)
    q_pos, q_neg = [0.0] * len(history.actions.name), [0.0] * len(history.actions.name)

    def sweep() -> None:
        for action, gain in transitions:
            best = max((q_pos[other] for other in successors[action]), default=0)
            worst = min((q_neg[other] for other in successors[action]), default=0)
            q_pos[action] += settings.alpha * (gain + settings.gamma * best - q_pos[action])
            q_neg[action] += settings.alpha * (-(gain < settings.epsilon) + settings.gamma * worst - q_neg[action])

    return sum(once(sweep) for _ in range(sweeps))


def measure_growth(folder: Path) -> dict[str, float]:
    with Memory(folder / "singly.gamerdb") as singly, Memory(folder / "at-once.gamerdb") as at_once:
        for run in _episodes(folder, "small-tasks", 10_000):
            record(singly, run)
        at_once.ingest(singly.episodes())
    return {"recorded singly": singly.path.stat().st_size, "ingested at once": at_once.path.stat().st_size}


def _episodes(folder: Path, shape: str, number: int) -> list[Trajectory]:
    write_log(folder / "log.jsonl", shape, number * 10)
    return msgspec.json.Decoder(Trajectory).decode_lines((folder / "log.jsonl").read_bytes())
