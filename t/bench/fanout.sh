#!/usr/bin/env bash
# A thousand local leaves against clush, and the memory that a tree needs.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
bench_need clustershell

count=$(bench_size 1000)
sum='tbon-reduce sum:v'

# classes_compare WHAT LIMIT: `uname -r` at every leaf, with so many files open at most.
classes_compare() {
    local limit="ulimit -n $2;" times
    times=$(bench_in_turn "$limit tbon-spawn -n $count -r 'tbon-reduce classes' -- uname -r > answer" \
        "$limit clush -S --worker=exec -b -w 'n[1-$count]' uname -r" 5)
    bench_check classes "$count,$(uname -r)" "$(tbon-cat --to csv -c count,output answer | tail -n +2)"
    bench_faster "$1" "${times% *}" clush "${times#* }" 3
}

descendants() {
    local child
    for child in $(pgrep -P "$1"); do
        echo "$child"
        descendants "$child"
    done
}

# megabytes FIELD PID...: the sum of that field of /proc/PID/status.
megabytes() {
    local pid
    for pid in "${@:2}"; do
        cat "/proc/$pid/status"
    done | awk -v field="$1:" '$1 == field { sum += $2 } END { print sum * 1024 / 1e6 }'
}

# The tree is held, so that its relay is still there to be measured.
relay_measure() {
    local children relay
    tbon-topo -t b:1x32 -o relay.top
    tbon-spawn -T relay.top --hold held
    bench_on_exit 'tbon-spawn --via held --close'
    tbon-spawn --via held -r "$sum" -- array-leaf "$(bench_size 10000)" 0 > /dev/null
    # shellcheck disable=SC2016
    tbon-spawn --via held -N -- 'ps -o ppid= -p $PPID' | uniq -c > grandparents
    read -r children relay < grandparents
    bench_check 'children of the relay' 32 "$children"
    bench_value 'peak memory of a relay with 32 children' MB "$(megabytes VmHWM "$relay")" '<' 5
}

# waves_megabytes WAVES: the peak of the largest process, with two relays over four leaves.
waves_megabytes() {
    /usr/bin/time -f %M -o kilobytes tbon-spawn -n 4 -k 2 -r "$sum" -- array-leaf "$1" 0 > sums
    bench_check waves "$1 4 10" "$(tbon-cat --to tsv sums | tail -n +2 | cut -f2,3 | uniq -c | xargs)"
    awk '{ print $1 * 1024 / 1e6 }' kilobytes
}

# The leaves have endless arrays to send, and nothing reads the result.
stopped_reader_measure() {
    local root early processes
    mkfifo result
    tbon-spawn -n 4 -k 2 -r "$sum" -- array-leaf 1000000000 1024 > result &
    root=$!
    bench_on_exit "kill $root 2> /dev/null"
    exec 3< result
    sleep 3
    mapfile -t processes < <(descendants $root)
    early=$(megabytes VmRSS $root "${processes[@]}")
    sleep 12
    bench_ratio 'memory of all processes, 15 s behind a stopped reader' MB \
        "$(megabytes VmRSS $root "${processes[@]}")" 'after 3 s' "$early" '<' 1.1
    exec 3<&-
    wait $root
}

classes_compare "$count local leaves in classes" "$(ulimit -Hn)"
classes_compare 'the same under ulimit -n 1024' 1024
relay_measure
# How full the windows get depends on scheduling, so equal runs differ by up to a fifth.
many=$(bench_size 1000000) few=$(bench_size 100000)
bench_ratio "memory of the largest process over $many waves" MB "$(waves_megabytes "$many")" \
    "over $few" "$(waves_megabytes "$few")" '<' 1.25
stopped_reader_measure
