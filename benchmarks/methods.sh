#!/usr/bin/env bash
# The stand-in's runs of docs/results.md. They resume: benchmarks/methods.sh DATA OUT [SUITE...]
set -euo pipefail
data=$1 out=$2
shift 2

bench() {
    local name=$1 tasks=odd:20
    shift
    [ "$suite" = pddl ] && tasks=odd
    python -m gamerdb bench "$suite" --data "$data" --tasks $tasks -n 64 --steps 20 --seeds "${SEEDS:-0,1,2}" \
        --out "$out/$suite-$name" "$@"
}

for suite in ${@:-pddl alfworld scienceworld}; do
    bench plain --methods none,replay,replay-trimmed,paper,situated
    bench noisy --methods replay,replay-trimmed,situated --noisy
done
