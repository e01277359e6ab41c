#!/usr/bin/env bats
# examples/failover.sh, on hosts behind a real sshd.
# shellcheck disable=SC2016
load common
load place
load spawn
load sshd

teardown() {
    cat "$BATS_TEST_TMPDIR"/*.pids 2> /dev/null | xargs -r kill 2> /dev/null || :
    sshd_stop
}

round() {
    "$ROOT/examples/failover.sh" placed.csv 'n[1-4]' \
        "sleep 60 > /dev/null 2>&1 & echo \$! >> $PWD/\$TBON_HOST.pids; echo \$1,\$TBON_HOST >> $PWD/started" \
        --rsh "$RSH"
}

@test "when a node dies, its tasks are placed anew and started, and no other task moves" {
    sshd_start "$BATS_TEST_TMPDIR/sshd"
    table placed.csv task,load a,0.6 b,0.5 c,0.4 d,0.3 e,0.7
    round
    equal "$(sort started | xargs)" 'a,n2 b,n3 c,n2 d,n1 e,n1'
    rm started
    sshd_down n2
    xargs kill < n2.pids
    rm n2.pids
    round
    equal "$(sort started | xargs)" 'a,n4 c,n4'
    equal "$(columns placed.csv task,node,from | xargs)" 'a,n4,n2 b,n3, c,n4,n2 d,n1, e,n1,'
    rm started
    sshd_down
    round
    [ ! -e started ]
    cat ./*.pids | xargs kill -0
}
