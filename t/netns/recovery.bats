#!/usr/bin/env bats
# Links are cut under a running tree:  root => relay c;  relay => a b.
load ../common
load ../netns

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    netns_start hosts relay a b c
    echo 'root:0 => relay:0 c:0 ; relay:0 => a:0 b:0 ;' > tree.top
    # Each leaf has a digit of its own in the sums, so that one lost or counted twice shows.
    cat > leaf.sh << 'EOF'
echo "$TBON_HOST" >> started
case $TBON_HOST in a) unit=100 ;; b) unit=10 ;; c) unit=1 ;; esac
for wave in 1 2 3; do
    until [ -e "release-$wave" ]; do sleep 0.05; done
    echo $((wave * unit))
done
EOF
}

teardown() {
    netns_stop
    cat messages || true
}

eventually() {
    for _ in $(seq 600); do
        ! "$@" || return 0
        sleep 0.1
    done
    echo "never: $*" >&2
    return 1
}

has_wave() {
    grep -q "^$(($1 - 1))," result
}

# release N: lets the leaves write their Nth wave, and waits for it at the root.
release() {
    touch "release-$1"
    eventually has_wave "$1"
}

# Nothing but its sshd is left on a host.
is_idle() {
    ! ip netns pids "$NETNS_PREFIX$1" | xargs ps -o comm= | grep -qv sshd
}

tree_start() {
    netns_run timeout 200 tbon-spawn --rsh "$RSH" -T tree.top --heartbeat 0.5 --connect-timeout 5 \
        "$@" -r 'tbon-reduce --no-header --every 1 sum:1' --to csv -- "cd '$PWD' && sh leaf.sh" \
        > result 2> messages 3>&- &
    tree=$!
    release 1
}

# tree_ends STATUS ROW...: with those waves, and with no command started twice.
tree_ends() {
    local status=0
    release 3
    wait "$tree" || status=$?
    equal "$(tail -n +2 result)" "${@:2}"
    equal "exit $status" "exit $1"
    equal "$(sort started)" a b c
}

tree_ends_whole() {
    tree_ends 0 0,3,111 1,3,222 2,3,333
}

@test "a cut that is shorter than the heartbeats allow only delays a wave" {
    tree_start --heartbeat 10
    netns_cut root relay
    touch release-2
    sleep 1
    run -1 has_wave 2
    netns_restore root relay
    tree_ends_whole
    equal "$(cat messages)" ''
}

@test "the children of a relay that is cut off from the root are adopted" {
    tree_start
    netns_cut root relay
    release 2
    tree_ends_whole
    contains "$(cat messages)" relay
}

@test "a fenced relay that comes back with a wave in hand changes nothing, and ends" {
    tree_start
    netns_cut root relay
    release 2
    netns_restore root relay
    eventually is_idle relay
    tree_ends_whole
}

@test "a relay that is cut off on all sides, and comes back, changes nothing" {
    tree_start
    for host in root a b; do netns_cut relay $host; done
    release 2
    for host in root a b; do netns_restore relay $host; done
    eventually is_idle relay
    tree_ends_whole
    for host in a b c; do eventually is_idle $host; done
}

@test "a host that its relay cannot reach at launch is reached from further up" {
    netns_cut relay a
    tree_start
    release 2
    tree_ends_whole
}

@test "a host that nobody can reach is named as missing, and stops its command by itself" {
    tree_start --grace 3 --failed failed
    netns_cut relay a
    netns_cut root a
    release 2
    eventually is_idle a
    tree_ends 3 0,3,111 1,2,22 2,2,33
    equal "$(cat failed)" a
}
