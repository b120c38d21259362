"""The store against a plain set of episodes."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support import episode, write_log
from trust.harness import LONG

from gamerdb import Memory, Step, Trajectory

TASKS = st.sampled_from("tu")
ACTIONS = st.text("ab", min_size=1, max_size=3)
OUTCOMES = st.sampled_from([True, False, None])
RUNS = st.tuples(TASKS, st.sampled_from(["x", "y"]), ACTIONS, OUTCOMES)
LOGS = st.lists(RUNS, min_size=1, max_size=4)
SIDES = st.sampled_from([0, 1])


def is_earlier_state(run, other):
    """A run of unknown outcome gives way to one of its task and id that goes further or has a verdict."""
    return run != other and run[:2] == other[:2] and run[3] is None and other[2].startswith(run[2])


def numbered(log):
    """A repeat within one log is another attempt."""
    seen = Counter()
    for run in log:
        seen[run] += 1
        yield run[0], run[1] + f"~{seen[run]}" * (seen[run] > 1), *run[2:]


def contents(memory):
    return Counter((run.task, run.id, "".join(s.action for s in run.steps), run.success) for run in memory.episodes())


class TwoMemories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.memories = [Memory(self.folder / f"{side}.gamerdb") for side in (0, 1)]
        self.models = [{}, {}]

    def add(self, side, runs):
        """`runs` maps each run to its sources. The first to bring all of a run's steps stays its source."""
        model = self.models[side]
        for run, sources in runs.items():
            if run not in model and not any(is_earlier_state(run, other) for other in model):
                earlier = next((other for other in model if is_earlier_state(other, run)), None)
                before = model.pop(earlier, None)
                model[run] = before if earlier and earlier[2] == run[2] else sources

    def keep(self, side, wanted):
        self.models[side] = {run: sources for run, sources in self.models[side].items() if wanted(run, sources)}

    @rule(side=SIDES, log=LOGS, name=st.sampled_from(["one.jsonl", "two.jsonl"]))
    def ingest(self, side, log, name):
        path = write_log(self.folder / name, [episode(task, steps, won, id=run) for task, run, steps, won in log])
        self.memories[side].ingest(path)
        self.add(side, dict.fromkeys(numbered(log), (str(path),)))

    @rule(side=SIDES, run=RUNS, named=st.booleans())
    def record(self, side, run, named):
        task, name, actions, success = run
        if named:
            self.memories[side].record(Trajectory(task, tuple(map(Step, actions)), name, success=success))
        else:
            with self.memories[side].episode(task) as attempt:
                for action in actions:
                    attempt.step(action)
                attempt.finish(success)
            name = attempt.id
        self.add(side, {(task, name, actions, success): ("live",)})

    @rule(side=SIDES)
    def merge(self, side):
        other = self.memories[1 - side].path
        self.memories[side].merge(other)
        self.add(side, {run: (sources[0], str(other)) for run, sources in self.models[1 - side].items()})

    @precondition(lambda self: any(self.models))
    @rule(side=SIDES, place=st.integers(0, 20), by=st.sampled_from(["task", "episode", "source"]))
    def forget(self, side, place, by):
        side = side if self.models[side] else 1 - side
        before = self.models[side]
        (task, name, *_), sources = list(before.items())[place % len(before)]
        forgotten = self.memories[side].forget(**{by: {"task": task, "episode": name, "source": sources[-1]}[by]})
        self.keep(
            side, lambda run, its: {"task": run[0] != task, "episode": run[1] != name}.get(by, sources[-1] not in its)
        )
        assert forgotten.episodes == len(before) - len(self.models[side])

    @precondition(lambda self: any(self.models))
    @rule(side=SIDES, suffix=st.sampled_from(["gamerdb", "jsonl", "parquet"]), whole=st.booleans())
    def export(self, side, suffix, whole):
        side = side if self.models[side] else 1 - side
        tasks = None if whole else [next(iter(self.models[side]))[0]]
        out = self.memories[side].export(self.folder / f"out.{suffix}", tasks=tasks, overwrite=True).path
        with Memory(out if suffix == "gamerdb" else Path(tempfile.mkdtemp(dir=self.folder), "back.gamerdb")) as back:
            if suffix != "gamerdb":
                back.ingest(out)
            assert contents(back) == Counter(run for run in self.models[side] if whole or run[0] in tasks)

    @rule(side=SIDES)
    def reopen(self, side):
        self.memories[side].close()
        self.memories[side] = Memory(self.memories[side].path, create=False)
        assert self.memories[side].check() == []

    @invariant()
    def agrees(self):
        for memory, model in zip(self.memories, self.models, strict=True):
            assert contents(memory) == Counter(list(model))

    def teardown(self):
        for memory in self.memories:
            memory.close()
        shutil.rmtree(self.folder)


TestTwoMemories = TwoMemories.TestCase
TestTwoMemories.settings = settings(max_examples=100 if LONG else 4, stateful_step_count=30 if LONG else 15)
