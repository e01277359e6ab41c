#!/usr/bin/env bats
# The examples of reductions, and tbon-reduce in real trees.
# shellcheck disable=SC2016
load common
load sshd

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
    sshd_hosts n1 n2 n3 n4
}

teardown_file() {
    sshd_stop
}

# example NAME ARGUMENT...: its output, with single blanks between the columns.
example() {
    "$ROOT/examples/$1.sh" "${@:2}" | sed -E 's/^ +//; s/ +/ /g; s/ $//'
    return "${PIPESTATUS[0]}"
}

# request CLIENT STATUS BYTES
request() {
    echo "$1 - - [25/Dec/2026:10:00:01 +0000] \"GET /a?b,c HTTP/1.1\" $2 $3 \"-\" \"curl/8 (x; y)\""
}

@test "the monitor gives a row for each sample of all hosts" {
    example monitor 0.1 3 -n 5 -k 2 > rows
    equal "$(cut -d ' ' -f 1-2 rows)" 'wave leaves' '0 5' '1 5' '2 5'
    near "$(awk 'END { print $NF }' rows)" \
        "$(free | awk '/^Mem:/ { print 100 * (1 - $NF / $2) }')" 10
}

@test "drift names the hosts that differ, and shows how" {
    for host in n1 n2 n3 n4; do
        printf '%s\n' 'server a' 'server b' 'maxpoll 10' > "$SSHD_DIR/home/$host/ntp.conf"
    done
    sed -i 's/server b/server c/' "$SSHD_DIR/home/n3/ntp.conf"
    equal "$(example drift 'cat ntp.conf' -w 'n[1-4]' -k 2 --rsh "$RSH")" 'hosts count diff' \
        'n[1-2,4] 3' 'n3 1 @@ -2 +2 @@' '-server b' '+server c'
}

@test "web-logs gives percentiles, and a top talker that leads on no host" {
    for rank in 0 1 2; do
        { request "10.0.0.$rank" 200 $((300 + rank)); request 10.9.9.9 200 200; } > "$rank.log"
        request 10.9.9.9 304 - | gzip > "$rank.log.1.gz"
    done
    equal "$(example web-logs '$TBON_RANK.log*' -n 3 -k 2)" \
        'status count median_bytes p99_bytes distinct_client' '200 6 200 302 4' '304 3 - - 1' '' \
        'client count sum_bytes' '10.9.9.9 6 600' '10.0.0.2 1 302' '10.0.0.1 1 301' '10.0.0.0 1 300'
}

@test "stacks shows the one process that is elsewhere" {
    printf '%s\n' 'TID 7:' '#0  0x00007f5e2d4f0545 barrier' '#1  0x000055d0a1b01190 main' |
        tee 0.trace 1.trace > 3.trace
    printf '%s\n' 'Thread 2 (LWP 9):' '#0  0x00007f5e2d4f0545 in ?? () from /lib/libc.so.6' \
        'Thread 1 (LWP 8):' '#0  solve (n=3) at a.c:9' '#1  0x000055d0a1b01190 in main () at a.c:20' \
        > 2.trace
    "$ROOT/examples/stacks.sh" 'cat $TBON_RANK.trace' -n 4 -k 2 > stacks.rec
    equal "$(tbon-cat --to tsv stacks.rec | tail -n +2 | cut -f 1,2,5 | tr '\t' ' ')" \
        '?? 1 localhost:2' 'main 4 localhost:[0-3]' 'main;barrier 3 localhost:[0-1,3]' \
        'main;solve 1 localhost:2'
    contains "$(tbon-reduce fold --to dot stacks.rec)" 'label="solve\n1 on localhost:2"'
    run -3 "$ROOT/examples/stacks.sh" 'cat $TBON_RANK.trace' -n 5 --to csv
}

@test "a tree wired by hand gives the whole answer, or none" {
    for n in 1 2 3 4; do
        { echo ms; seq "$n" 4 99; } > "$SSHD_DIR/home/n$n/app's log"
    done
    export REDUCE=$TBON_BUILD/bin/tbon-reduce
    equal "$(example by-hand "app's log" ms n1 n2 n3 n4)" 'count mean_ms median_ms max_ms' '99 50 50 99'
    fails 1 'covers 3 leaves' example by-hand "app's log" ms n1 n2 n3 down4
}

@test "a batch under GNU parallel gives the whole answer, or none" {
    printf '%s\n' path,ms /a,1 /b,2 > 'one day.csv'
    printf '%s\n' ms,path 4,/a | gzip > two.csv.gz
    equal "$(example batch path count,sum:ms 'one day.csv' two.csv.gz)" 'path count sum_ms' \
        '/a 2 5' '/b 1 2'
    run -1 --separate-stderr example batch path count 'one day.csv' absent.csv
    equal "$output" ''
}

@test "the largest rows of a tree keep their hosts through a second top" {
    equal "$(tbon-spawn -n 5 -k 2 -r 'tbon-reduce -g _host top:v:2' -- 'echo v; seq $TBON_RANK 5 22' |
        tbon-reduce --to csv top:v:2)" _host,v localhost:2,22 localhost:1,21
}

@test "with --clocks, align puts the samples of hosts with skewed clocks in the same intervals" {
    printf '#!/bin/sh\nexec %s "$1" "export TBON_CLOCK_SHIFT=${1#ahead}; $2"\n' "$RSH" > rsh
    equal "$(tbon-spawn --rsh "sh $PWD/rsh" -w 'ahead[100,300,700]' -k 2 --clocks --to csv \
        -r 'tbon-reduce align:t:100:0' -- 'echo t,v; echo $((1050 + ${TBON_HOST#ahead})),1')" \
        t,sum_v 1000,3
}

@test "every shape of a real tree gives one process's bytes" {
    awk 'BEGIN { srand(1); for (i = 0; i < 6000; i++) print i % 7 "," rand() * 1e4 > i % 13 ".csv" }'
    for ops in count,sum:2,mean:2,sd:2,min:2,p90:2,distinct:2 hist:2:500 top:2:3 align:2:700,count; do
        cat ./*.csv | tbon-reduce --to csv -g 1 "$ops" > expected
        for fanout in 0 2 5; do
            tbon-spawn -n 13 -k "$fanout" --to csv -r "tbon-reduce -g 1 $ops" -- 'cat $TBON_RANK.csv' |
                cmp - expected
        done
    done
}
