"""The logs that release 0.1.0 ingested into format-1-logs.gz. Its sources are their names, with no folder."""

from store.sessions import FAILS, LISTS, WORKS, claude, codex
from support import episode, write_log

SESSION = "3f2b8c1e-5d47-4a90-b6e3-0c9d1a7f4e52"


def call(action, observation):
    return {"action": action, "observation": observation}


def write_old_logs(folder):
    searches = ("grep -r needle src", "Exit code 1")
    claude(folder / "parent.jsonl", SESSION, [FAILS, searches, WORKS], owners="ppp")
    claude(folder / "fork.jsonl", "fork", [FAILS, searches, WORKS, LISTS], owners="pppf")
    codex(folder / "codex.jsonl", ["c"], [("python scripts/build.py", "Built."), LISTS])
    native = [
        *(episode(f"Reset password: {name}", ["ask"], True) for name in ("alice", "bob")),
        *(episode("train", [call(f"train(num_pass={number})", "ok")]) for number in (1, 3)),
        *(episode("timed", "ab", time=f"2024-01-0{day}", model="m") for day in (1, 2)),
        *[episode("copies", "ab", False, id="run")] * 2,
        episode("leak", [call("redis-cli -a Xq7vLm2pZt ping", "PONG " * 20_000)], id="leak"),
        episode("long", [f"go {number}" for number in range(70)]),
    ]
    write_log(folder / "native.jsonl", native)
    (folder / "table.csv").write_text("run,task,action,success\n1,table,a,false\n1,table,b,false\n")
    return folder
