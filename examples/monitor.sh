#!/bin/sh
# usage: monitor.sh SECONDS SAMPLES OPTION...
# A live view of a cluster: every SECONDS, one row with the load and the memory use of all its
# hosts. It stops after SAMPLES rows, or never if that is 0. The OPTIONs tell tbon-spawn where to run:
#
#     monitor.sh 2 0 -w 'n[1-512]'
#
# A host that is 5 seconds late holds nothing up: `leaves` then counts the others.
set -eu
seconds=${1:?how many seconds between samples?} samples=${2:?how many samples?}
shift 2

# shellcheck disable=SC2016
sampler='
    echo load,memory
    n=0
    while :; do
        awk "$3" /proc/loadavg /proc/meminfo
        [ $((n += 1)) != "$2" ] || break
        sleep "$1"
    done'
# shellcheck disable=SC2016
sample='
    NR == 1 { load = $1 }
    /^MemTotal:/ { total = $2 }
    /^MemAvailable:/ { printf "%s,%.0f\n", load, 100 * (1 - $2 / total) }'

exec tbon-spawn --to table --sync timeout:5000 "$@" -q \
    -r 'tbon-reduce --every 1 median:load,p95:load,max:load,median:memory,max:memory' -- \
    sh -c "$sampler" sampler "$seconds" "$samples" "$sample"
