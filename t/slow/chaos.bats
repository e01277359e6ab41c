#!/usr/bin/env bats
# Seeded faults against real processes and a real sshd. TBON_CHAOS_SEEDS='1 2 3' chooses the runs.
# shellcheck disable=SC2016,SC2154
load ../common
load ../sshd
load ../spawn
load ../links

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
}

teardown_file() {
    sshd_stop
}

# stall PID: stops it for up to two seconds, which is ten heartbeats.
stall() {
    local seconds=$((RANDOM % 2)).$((RANDOM % 10))
    kill -STOP -- "$1" 2> /dev/null || return 0
    { sleep "$seconds" && kill -CONT -- "$1"; } 2> /dev/null 3>&- &
}

# process_in FILE: its id, unless it has ended, when the id might be another's.
process_in() {
    grep -qsa "$BATS_FILE_TMPDIR" "/proc/$(< "$1")/cmdline" && cat "$1"
}

chaos_run() {
    local killed=() host kind file pid
    RANDOM=$1
    mkdir "seed$1" && cd "seed$1" || return
    PAUSE=0.1 tree_start 7 30 -k $((1 + RANDOM % 3)) --heartbeat 0.2 --grace 20
    for _ in 1 2 3 4 5 6; do
        host=n$((1 + RANDOM % 7)) kind=$((RANDOM % 10))
        echo "seed $1: fault $kind on $host" >&2
        ((kind < 4)) && file=node.$host || file=ssh.$host
        pid=$(process_in "$file") || continue
        case $kind in
        0) ((${#killed[@]} > 1)) || { killed+=("$host") && kill -9 "$pid"; } ;;
        1 | 2 | 3 | 4 | 5) stall "$pid" ;;
        6 | 7 | 8) kill -9 "$pid" || true ;;
        9) stall "-$front" ;;
        esac
        sleep "0.$((RANDOM % 6))"
        ((RANDOM % 3)) || touch go
    done
    tree_check "${killed[@]}" || return
    cat node.* > nodes
    eventually all_gone nodes && cd ..
}

@test "under kills, stalls and broken connections, only the leaves of killed nodes are missing" {
    for seed in ${TBON_CHAOS_SEEDS:-1 2 3 4}; do
        chaos_run "$seed"
    done
}

@test "the checker catches one value that is lost in silence" {
    PLANTED_LOSS='n3 17' run -1 chaos_run 5
    contains "$output" 'n3 is missing from a wave: 111111111111111101111111111111'
}

# The tracer slows each write to the spool, so that a few megabytes take as long as a gigabyte.
@test "a relay that joins a large wave keeps up its heartbeat" {
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 strace -f --seccomp-bpf -o trace -e trace=pwrite64 \
        -e inject=pwrite64:delay_enter=2ms -e quiet=all \
        tbon-spawn --rsh 'sh -c "HOME=$PWD; eval \"\$1\""' -w 'n[1-2]' -k 1 --heartbeat 0.25 --grace 0 \
        -r cat 'head -c 6000000 /dev/zero' > out
    equal "$(wc -c < out)" 12000000
}
