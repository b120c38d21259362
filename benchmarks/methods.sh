#!/usr/bin/env bash
# The stand-in's runs of docs/results.md. They resume: benchmarks/methods.sh DATA OUT [RUN...]
set -euo pipefail
data=$1 out=$2
shift 2

bench() {
    python -m gamerdb bench "$1" --data "$data" --steps 20 --seeds 0,1,2 --tasks "${@:2}"
}

# With --learn-from, halves go by goal. The empty memory must be tested on the same tasks.
by_goal() {
    python - "$@" "$data" <<'END'
import sys
from pathlib import Path
from gamerdb.scaling.environments import goals_of, select_tasks
goals = goals_of(sys.argv[1], Path(sys.argv[3]))
print(*select_tasks(list(goals), sys.argv[2], goals), sep=",")
END
}

for run in ${@:-alfworld pddl pddl-noisy scienceworld pddl-new scienceworld-new}; do
    suite=${run%-*}
    case $suite in
        alfworld) tasks=odd:20 ;;
        pddl) tasks=odd ;;
        scienceworld) tasks=odd:20 ;;
    esac
    case $run in
        *-noisy) bench "$suite" $tasks -n 64 --noisy --methods replay,replay-trimmed,situated --out "$out/$run" ;;
        *-new)
            bench "$suite" "$(by_goal "$suite" $tasks)" -n 16 --methods situated --out "$out/$run-empty"
            bench "$suite" $tasks -n 16 --methods nearest,situated --learn-from even --out "$out/$run"
            ;;
        *) bench "$suite" $tasks -n 64 --out "$out/$run" ;;
    esac
done
