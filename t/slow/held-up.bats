#!/usr/bin/env bats
# Relays that the kernel holds up for seconds.
load ../common

# slowly SECONDS OPTION...: leaves count to three, and starting each holds its node in the kernel.
slowly() {
    # The leak checker cannot run under a tracer.
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 strace -f --seccomp-bpf -o trace -e trace=execve \
        -P "$(command -v seq)" -e "inject=execve:delay_enter=$1s" -e quiet=all \
        tbon-spawn "${@:2}" -r 'tbon-reduce count' --to csv -- seq 3
}

@test "a relay on which each process is slow to start keeps up its heartbeat" {
    run -0 slowly 0.35 -n 32 -k 16 --heartbeat 1 --grace 4
    equal "$output" count 96
}

@test "a relay on its parent's machine that the kernel holds up is not taken for dead" {
    run -0 slowly 3 -n 4 -k 2 --heartbeat 0.5
    equal "$output" count 12
}

@test "a relay that is held up for longer than the grace is given up" {
    run -1 slowly 6 -n 4 -k 2 --heartbeat 0.5 --grace 3
    contains "$output" 'relay:1.0: stopped answering'
    contains "$output" 'lost: localhost:[0-3]'
}
