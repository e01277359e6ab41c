#!/usr/bin/env bats
# Held trees, on the hosts of a real sshd.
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

teardown() {
    via --close 2> /dev/null || true
}

hold() {
    tbon-spawn --hold tree --rsh "$RSH" "$@"
}

via() {
    tbon-spawn --via tree "$@"
}

logins() {
    grep -c Accepted "$SSHD_DIR/log"
}

@test "runs on a held tree log in no more, and --close leaves nothing" {
    hold -w 'n[1-5]' -k 2
    before=$(logins)
    equal "$(stat -c %a tree)" 700
    equal "$(via -r 'tbon-reduce count' --to csv "echo \$PPID >> $PWD/pids; seq 3")" count 15
    equal "$(via -w 'n[2,5]' 'echo $TBON_RANK of $TBON_SIZE' | sort)" 'n2: 0 of 2' 'n5: 1 of 2'
    equal "$(via -x 'n[1-4]' --stats nodes.csv echo)" 'n5: '
    equal "$(columns nodes.csv host,rank,parent)" root,, n4,,root n5,0,n4
    equal "$(logins)" "$before"
    fails 1 'not in the tree: n[6-7]' via -w 'n[5-7]' true
    fails 1 'held there already' hold -w n1
    fails 2 '-k goes with --hold' via -k 3 true
    via --close
    [ ! -e tree ]
    eventually all_gone pids
    fails 1 'no tree is held there' via true
}

@test "streams run at once on overlapping hosts, and one that is stuck or cancelled holds up no other" {
    hold -w 'n[1-4]' -k 2
    mkfifo stuck
    exec 7<> stuck
    tbon-spawn --via tree -w 'n[1-3]' "echo \$\$ >> $PWD/pids; exec yes" > stuck 3>&- &
    flood=$!
    eventually has_lines pids 3
    via -w 'n[2-4]' --sync none -r 'tbon-reduce --every 1 sum:1' --to csv seq 50 > each &
    equal "$(via -r 'sort -n | tail -1' 'seq $TBON_RANK')" 3
    awaited $! 0
    equal "$(wc -l < each)" 151
    kill "$flood"
    eventually all_gone pids
    equal "$(via -N echo on | uniq)" on
}

@test "hosts join and leave, and one that has left still relays" {
    hold -w 'n[1-3]' -k 1
    run -3 via --add 'm1,down1,n2'
    contains "$output" '1 of 2 leaves are not up: down1'
    equal "$(via --list)" host,rank,state n1,0,up n2,1,up n3,2,up m1,3,up down1,4,unreachable
    run -3 via true
    via --drop n1,down1
    equal "$(via -r cat 'echo $TBON_RANK $TBON_HOST')" '0 n2' '1 n3' '2 m1'
    via --add n1
    equal "$(via -w n1 'echo $TBON_HOST')" 'n1: n1'
    fails 1 'not in the tree: absent' via --drop absent
}

@test "a held tree heals between runs, and a lost host can be added again" {
    hold -w 'n[1-3]' -k 1
    kill -9 "$(via -w n2 -N 'echo $PPID')"
    run -3 --separate-stderr via -r cat 'echo $TBON_HOST'
    equal "$output" n1 n3
    via --add n2
    equal "$(via -r cat 'echo $TBON_HOST')" n1 n3 n2
}

@test "a filter sent through a held tree stays for later runs" {
    hold -w 'n[1-3]' -k 2
    printf '#!/bin/sh\nawk "{ s += \\$1 } END { print s }"\n' | install /dev/stdin total
    via --file total
    equal "$(via -r total seq 4)" 30
}

@test "a file for some hosts is not given to the relays above them" {
    hold -w 'n[1-3]' -k 1
    printf '#!/bin/sh\necho old\n' | install /dev/stdin job
    via --file job
    printf '#!/bin/sh\necho new\n' | install /dev/stdin job
    printf '#!/bin/sh\ncat\n' | install /dev/stdin pass
    via --file job --file pass -w n2
    equal "$(via -r cat 'job; ls $TBON_FILES')" old job new job pass old job
    touch more
    via --file more
    equal "$(via -r cat 'echo $(job; ls $TBON_FILES)')" 'old job more' 'new job more pass' 'old job more'
    equal "$(via -w n2 -r pass job)" new
}

@test "half a file is not kept when its run is cancelled" {
    TMPDIR=$PWD tbon-spawn --hold tree -n 1
    tbon-spawn --via tree --file /dev/stdin < <(while seq 20000; do sleep 0.1; done) 3>&- &
    eventually compgen -G 'tbon-*/tbon-run-*/stdin'
    kill $!
    awaited $! 143
    equal "$(via -N 'echo "${TBON_FILES-none}"; ls tbon-*/tbon-run-* 2> /dev/null; true')" none
}

@test "a held local tree runs commands in the caller's directory, and ends when idle" {
    tbon-spawn --hold tree -n 3 -k 2 --idle 2
    mkdir elsewhere
    equal "$(cd elsewhere && tbon-spawn --via ../tree -N pwd | uniq)" "$PWD/elsewhere"
    eventually test ! -e tree
}

@test "an empty file of hosts to try again does not mean all of them" {
    tbon-spawn --hold tree -n 2
    via --failed again true
    fails 2 'list of hosts is empty' via --hostfile again touch ran
    [ ! -e ran ]
}

@test "a run that overfills the root's spool does not end the tree" {
    TBON_SPOOL_LIMIT=4M tbon-spawn --hold tree -n 2
    fails 1 'root: more than 4194304 bytes' via -r cat seq 1000000
    equal "$(via -r cat seq 200000 | cksum)" "$({ seq 200000 && seq 200000; } | cksum)"
}

@test "a tree that ends leaves alone the socket of one that has taken its name" {
    tbon-spawn --hold tree -n 1
    mv tree old
    tbon-spawn --hold tree -n 2
    tbon-spawn --via old --close
    equal "$(via -N echo up)" up up
}

@test "a tree with no host up is not held, and a dead root's socket is taken over" {
    fails 1 'not up: down[1-2]' hold -w 'down[1-2]'
    [ ! -e tree ]
    kill -9 "$(tbon-spawn --hold tree -n 1 -N 'echo $PPID')"
    eventually tbon-spawn --hold tree -n 2
    equal "$(via -N echo 1)" 1 1
    echo precious > file
    fails 1 'is not a socket' tbon-spawn --hold file -n 1
}

@test "another user cannot use a held tree, even through a socket that was opened to all" {
    [ "$(id -u)" = 0 ] || skip 'changing user needs root'
    tbon-spawn --hold tree -n 1
    chmod 777 . tree
    cp "$TBON_BUILD/bin/tbon" .
    fails 1 'Permission denied' setpriv --reuid 65534 ./tbon tbon-spawn --via tree touch ran
    [ ! -e ran ]
}
