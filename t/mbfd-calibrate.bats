#!/usr/bin/env bats
# shellcheck disable=SC2016
load common

WORK='head -c 20000000 /dev/zero | md5sum'

# Other tests may keep the machine busy, so these measure with --force.

# calibrated COLUMNS ARGUMENT...
calibrated() {
    mbfd-calibrate --force "${@:2}" | tbon-cat --to csv -c "$1" | tail -n +2
}

# gone PID: waits until the process has ended.
gone() {
    for _ in $(seq 600); do
        [[ $(ps -o stat= -p "$1") =~ ^[^Z] ]] || return 0
        sleep 0.05
    done
    return 1
}

@test "loads, factors and their spread follow from the times" {
    unit calibration
}

@test "each round runs 1, 2, 3 copies at once" {
    mbfd-calibrate --force --copies 3 --repeat 2 --to csv -- 'echo {} >> started; echo noise' > eta.csv
    equal "$(sort started | uniq -c | xargs)" '6 1 4 2 2 3'
    equal "$(head -n 1 eta.csv)" type,streams,factor,copies,measured,measured_sd,use,load,load_sd,runs,host
    equal "$(tail -n +2 eta.csv | cut -d, -f1,2,4,10)" pal,1,1,2 pal,2,2,2 pal,3,3,2
    mkfifo meeting
    timeout 60 mbfd-calibrate --force --copies 2 --repeat 1 -- \
        'if [ ! -e alone ]; then touch alone; elif [ {} = 1 ]; then cat meeting; else echo > meeting; fi' > eta.rec
}

@test "copies that cost more together get a factor, which mbfd-place then applies" {
    # The second copy does eight times the work of the first.
    mbfd-calibrate --force --copies 2 --repeat 2 -o eta.csv -- \
        'head -c $(({} * {} * {}))0000000 /dev/zero | md5sum'
    factor=$(tbon-cat -c factor eta.csv | tail -n 1)
    near "$factor" 6 4.5
    near "$(printf '0.01\n0.01\n' | mbfd-place --nodes 2 --eta eta.csv --to csv | tail -n 1 | cut -d, -f3)" \
        "$(awk "BEGIN { print $factor / 50 }")" 0.00001
}

@test "the load is the share of the processors that the command and its children use" {
    near "$(calibrated load --copies 1 --repeat 1 --processors 1 -- sleep 0.3)" 0 0.1
    near "$(calibrated load --copies 1 --repeat 1 --processors 1000 -- "$WORK")" 0.001 0.001
    fails 0 'too little to measure well' mbfd-calibrate --force --copies 1 -- true
}

@test "--duration stops a command that never ends, and counts the children that it kills" {
    run --separate-stderr -0 calibrated load --copies 1 --repeat 1 --processors 0.001 --duration 1 -- \
        '(yes & echo $! > child; wait) & wait'
    # Over 1% of a processor, even on a busy machine, and more than its shells alone would use.
    awk "BEGIN { exit !($output > 8) }"
    gone "$(cat child)"
}

@test "by default it stops when the node is full" {
    equal "$(calibrated copies --repeat 1 --processors 0.001 -- "$WORK")" 1 2
    equal "$(calibrated copies --repeat 1 --processors 1000000 -- true | tail -n 1)" 32
}

@test "the table has the type and streams that were given, and -q keeps words" {
    equal "$(calibrated type,streams --copies 2 --repeat 1 --stream-type hd --streams-each 3 -q -- \
        touch 'a b;{}')" hd,3 hd,6
    [ -e 'a b;2' ]
}

@test "a failure keeps the smaller counts, with exit 3; one of the first run is exit 1" {
    run --separate-stderr -3 mbfd-calibrate --force --copies 4 --repeat 2 --to csv -- 'test {} != 3'
    equal "$(cut -d, -f4,10 <<< "$output")" copies,runs 1,2 2,2
    contains "${stderr-}" 'with 3 at once, the command exited with 1'
    echo old > eta.csv
    fails 1 'exited with 127' mbfd-calibrate --force -o eta.csv -- no-such-command
    equal "$(cat eta.csv)" old
}

@test "no copy outlives it, even after kill -9" {
    for signal in TERM KILL; do
        run mbfd-calibrate --force -- "sleep 600 & echo \$! > child; sleep 0.2; kill -$signal \$PPID; wait"
        [ "$status" != 0 ]
        gone "$(cat child)"
    done
}

@test "under tbon-spawn each host gives its rows, and mbfd-place takes them together" {
    tbon-spawn -n 2 -q -- mbfd-calibrate --force --copies 2 --repeat 1 "$WORK" > eta.rec
    equal "$(tbon-cat -c host,streams eta.rec | sort | xargs)" \
        'host,streams localhost:0,1 localhost:0,2 localhost:1,1 localhost:1,2'
    near "$(printf '0.005\n0.005\n' | mbfd-place --nodes 1 --eta eta.rec --to csv | tail -n 1 | cut -d, -f3)" \
        "$(tbon-reduce --to csv max:factor eta.rec | awk 'END { print $1 / 100 }')" 0.000001
}

@test "a busy loop beside three others on its processor is refused" {
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    for _ in 1 2 3; do
        taskset -c "$cpu" timeout 20 sh -c 'while :; do :; done' 3>&- &
        loops+=($!)
    done
    run -1 mbfd-calibrate --copies 1 --duration 0.5 -- "exec taskset -c $cpu sh -c 'while :; do :; done'"
    kill "${loops[@]}"
    contains "$output" 'the machine is not idle'
}

@test "wrong usage is exit 2" {
    fails 2 'name the COMMAND' mbfd-calibrate
    fails 2 'pal or hd' mbfd-calibrate --stream-type nil true
    fails 2 'over 0' mbfd-calibrate --duration 0 true
    fails 2 'at most 4096 streams' mbfd-calibrate --copies 1000 --streams-each 5 true
}
