#!/usr/bin/env bats
# Relays that die or stop in the middle of a run, on the hosts of a real sshd.
# shellcheck disable=SC2016
load common
load sshd
load spawn

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
}

teardown_file() {
    sshd_stop
}

# run_start LEAVES OPTION...: each leaf says a line and gives 20 waves, and 20 more after `go`.
# Its node's process id is in node.HOST.
run_start() {
    cat > leaf << END
echo \$TBON_HOST >> $PWD/ran
echo before \$TBON_HOST >&2
seq 20
until [ -e $PWD/go ]; do sleep 0.05; done
seq 21 40
echo after \$TBON_HOST >&2
END
    tbon-spawn --rsh "$RSH" "${@:2}" --stats nodes.csv --to csv \
        -r "echo \$PPID > $PWD/node.\$TBON_HOST; exec tbon-reduce --every 1 --no-header sum:1" \
        sh "$PWD/leaf" > out 2> err 3>&- &
    front=$!
    eventually has_lines out 21
    equal "$(wc -l < ran)" "$1"
}

# run_end STATUS LEAVES_BEFORE LEAVES_AFTER: no wave is lost or counted twice, no command ran twice.
run_end() {
    touch go
    awaited "$front" "$1"
    equal "$(tail -n +2 out)" "$(awk -v before="$2" -v after="$3" 'BEGIN {
        for (i = 0; i < 40; i++) { n = i < 20 ? before : after; print i "," n "," n * (i + 1) } }')"
    equal "$(wc -l < ran) $(grep -c ': before ' err) $(grep -c ': after ' err)" "$2 $2 $3"
}

deep_tree() {
    echo 'top:0 => upper:0 e:0; upper:0 => lower:0 d:0; lower:0 => a:0 b:0 c:0;' > tree.top
}

@test "the whole answer comes though a relay under the root is killed" {
    deep_tree
    run_start 5 -T tree.top
    kill -9 "$(< node.upper)"
    run_end 0 5 5
    equal "$(columns nodes.csv host,state | grep -v ,ok)" upper,lost
}

@test "the whole answer comes though two relays, one above the other, are killed together" {
    deep_tree
    run_start 5 -T tree.top
    kill -9 "$(< node.lower)" "$(< node.upper)"
    run_end 0 5 5
}

@test "a stopped relay is noticed by its heartbeat, and changes nothing when it wakes" {
    deep_tree
    run_start 5 -T tree.top --heartbeat 0.75
    stopped=$(< node.lower)
    kill -STOP "$stopped"
    eventually grep -q 'lower: stopped answering' err
    kill -CONT "$stopped" || true
    run_end 0 5 5
    eventually all_gone <(echo "$stopped")
}

@test "a relay on its parent's machine that waits for a processor is not unreachable" {
    run -0 tbon-spawn -n 64 -k 2 --connect-timeout 1ms -r 'tbon-reduce count' --to csv -- seq 3
    equal "$output" count 192
}

@test "a relay on its parent's machine that is stopped does not get the grace" {
    run_start 8 -n 8 -k 2 --heartbeat 0.75 --grace 1h
    kill -STOP "$(< node.relay:1.4)"
    eventually grep -q 'relay:1.4: stopped answering' err
    run_end 0 8 8
}

@test "a host that relays and is killed costs its own leaf and no other" {
    run_start 6 -w 'n[1-6]' -k 2
    kill -9 "$(< node.n4)"
    run_end 3 6 5
    contains "$(cat err)" '1 of 6 leaves did not succeed: lost: n4'
}

@test "a connection that breaks between two live nodes is made again" {
    run_start 3 -w 'n[1-3]' -k 1
    # The parent of a node is its sshd.
    kill -9 "$(parent_of "$(< node.n2)")"
    run_end 0 3 3
}

@test "a loop goes on through a relay's death" {
    tbon-spawn -n 8 -k 2 --loop --to csv -r 'echo $PPID > node.$TBON_HOST; exec tbon-reduce max:v' \
        array-leaf 3000 0 loop > out 2> err 3>&- &
    eventually has_lines out 10
    kill -9 "$(< node.relay:1.4)"
    awaited $! 0
    seq -f '%.0f,8,8' 0 2999 | cmp - <(tail -n +2 out)
}

@test "orphans that no one adopts end their commands after the grace" {
    tbon-spawn --rsh "$RSH" -w n1,n2 -k 1 --heartbeat 0.5 --grace 1 \
        "echo \$PPID > $PWD/node.\$TBON_HOST; echo \$\$ >> $PWD/pids; exec sleep 600" 2> err 3>&- &
    front=$!
    eventually has_lines pids 2
    root=$(tr -d ' ' < "/proc/$front/task/$front/children")
    kill -STOP "$root"
    kill -9 "$(< node.n1)"
    eventually all_gone pids
    kill -CONT "$root"
    awaited "$front" 1
    contains "$(cat err)" 'lost: n[1-2]'
}
