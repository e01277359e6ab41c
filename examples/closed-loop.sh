#!/bin/sh
# usage: closed-loop.sh [SECONDS [PASSES [LOSS-LIMIT [COPIES]]]]
# From measurement to launch, with real tasks (frames.c) and this machine's processors as nodes:
# calibrate each node, place as many tasks as bfd and mbfd allow on 1, 2, ... nodes, run them there
# for SECONDS (default 2), gather the frames that they dropped, and compute psi. The first scale is
# half a node, so that there is a reference without loss. PASSES (default 10) sets a task's work,
# and COPIES the most to calibrate at once (by default, as many as fill a node). The machine should
# be idle; with FORCE=1 it goes on even if it is not.
# The correction table goes to stderr; the result can be drawn:
#
#     closed-loop.sh | tbon-plot > psi.svg
#
# On a cluster, give tbon-spawn -w and mbfd-place --nodes the same hosts, and drop the taskset.
set -eu
seconds=${1:-2} passes=${2:-10} loss_limit=${3:-1%} copies=${4:+--copies $4}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${CC:-cc}" -O2 -o "$scratch/frames" "$(dirname "$0")/frames.c"
cd "$scratch"

# Node R is line R + 1: one of the processors that we may use, of which four are enough.
tbon-topo -e -S '\n' "c[$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)]" |
    sed -n '1,4s/c//p' > processors
count=$(wc -l < processors)
# shellcheck disable=SC2016
on_node='taskset -c $(sed -n $((TBON_RANK + 1))p processors)'
task="./frames $seconds $passes"

tbon-spawn -n "$count" -- "$on_node mbfd-calibrate ${FORCE:+--force} $copies --repeat 2 -- $task" > eta.rec
tbon-cat --to table eta.rec >&2
load=$(tbon-reduce --to csv max:load eta.rec | tail -n 1)

# trial ALGORITHM NODES CAPACITY
trial() {
    # More tasks than can fit, so that exit status 3 is expected.
    awk -v load="$load" -v nodes="$2" 'BEGIN {
        print "task,load"
        for (i = 0; i <= nodes / load; i++) print "camera" i "," load
    }' | mbfd-place --algorithm "$1" --nodes "$2" --capacity "$3" --eta eta.rec --partial \
        -o placed.csv 2> refusals || [ $? = 3 ] || { cat refusals >&2; exit 1; }
    awk -F, '$3 != ""' placed.csv > running.csv
    [ "$(wc -l < running.csv)" -gt 1 ] || return 0
    tbon-spawn -n "$2" --stdin by:node -r 'tbon-reduce sum:frames,sum:dropped' -o totals.csv -- "
        echo frames,dropped,with_motion
        read -r header
        while read -r row; do $on_node $task & done
        wait" < running.csv
    awk -F, -v OFS=, -v algorithm="$1" -v nodes="$2" -v capacity="$3" -v seconds="$seconds" \
        'NR == 2 { print algorithm, nodes * capacity, $1 / seconds, $2 / $1 }' totals.csv
}

{
    echo algorithm,scale,throughput,loss
    for algorithm in bfd mbfd; do
        trial $algorithm 1 0.5
        for nodes in $(seq "$count"); do
            trial $algorithm "$nodes" 1
        done
    done
} > results.csv
scalability -g algorithm --loss-limit "$loss_limit" results.csv
