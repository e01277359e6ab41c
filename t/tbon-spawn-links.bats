#!/usr/bin/env bats
# A link is not a host: connections that break or stall, on the hosts of a real sshd.
# shellcheck disable=SC2016,SC2154
load common
load sshd
load spawn
load links

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
}

teardown_file() {
    sshd_stop
}

@test "the whole answer comes though the root's ssh is killed, twice, and every TMPDIR is swept" {
    tree_start 3 4 -k 1
    rm -r tmp.*/*
    for _ in 1 2; do
        killed=$(< ssh.n1)
        kill -9 "$killed"
        eventually grep -qvx "$killed" ssh.n1
    done
    tree_check
}

@test "orphans are adopted though every TMPDIR is swept, and differs between logins" {
    tree_start 3 4 -k 1
    rm -r tmp.*/*
    kill -9 "$(< node.n1)"
    tree_check n1
    contains "$(cat err)" 'n1: its node has died'
}

@test "an ssh that is killed at any point of the launch is started again" {
    for mark in R N; do
        cat > rsh << END
mkdir tried.$mark 2> /dev/null || exec $RSH "\$@"
$RSH "\$@" | { sed -u '/says:$mark/q'; kill -9 \$\$; }
END
        equal "$(tbon-spawn --rsh 'sh rsh' -w n1 'echo once' 2>&1)" 'n1: once'
    done
}

@test "a stalled host has its children adopted, and its own command goes on" {
    tree_start 3 4 -k 1 --heartbeat 0.2
    first=$(< ssh.n2)
    kill -STOP "$(< node.n1)"
    eventually grep -qvx "$first" ssh.n2
    touch go
    eventually grep -q 'line n3 4' err
    kill -CONT "$(< node.n1)"
    tree_check
}

@test "a connection that stalls for good is replaced within the grace" {
    tree_start 2 4 -k 2 --heartbeat 0.2 --grace 4
    kill -STOP "$(< ssh.n2)"
    tree_check
}

@test "a host that stalls for longer than the grace is lost, and ends its command when it wakes" {
    tree_start 2 4 -k 1 --heartbeat 0.2 --grace 2
    kill -STOP "$(< node.n1)"
    tree_check n1
    contains "$(cat err)" 'lost: n1'
    kill -CONT "$(< node.n1)"
    eventually all_gone node.n1
}

@test "suspending tbon-spawn for longer than the grace loses nothing" {
    tree_start 3 4 -k 2 --heartbeat 0.2 --grace 0.5
    kill -STOP -- "-$front"
    sleep 2
    kill -CONT -- "-$front"
    tree_check
}

@test "a relay that wakes does not end a child on its machine that was adopted meanwhile" {
    echo 'localhost:0 => localhost:1; localhost:1 => localhost:2 localhost:3;' > tree.top
    tbon-spawn -T tree.top --heartbeat 0.2 -r cat \
        'echo $PPID > node.$TBON_RANK; until [ -e go ]; do sleep 0.05; done; echo $TBON_RANK' > out 3>&- &
    eventually test -s node.0 -a -s node.1
    relay=$(parent_of "$(< node.0)")
    kill -STOP "$relay" "$(< node.1)"
    sleep 1.5
    kill -CONT "$relay" "$(< node.1)"
    sleep 3.5
    touch go
    awaited $! 0
    equal "$(sort out)" 0 1
}

@test "input that goes through a filter survives a new connection" {
    rsh_write
    mkfifo input
    tbon-spawn --rsh "sh $PWD/rsh" -w n1 -N --down cat cat < input > out 3>&- &
    exec 4> input
    echo before >&4
    eventually has_lines out 1
    kill -9 "$(< ssh.n1)"
    echo after >&4
    exec 4>&-
    awaited $! 0
    equal "$(cat out)" before after
}
