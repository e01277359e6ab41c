#!/usr/bin/env bats
# The other tests here mean nothing unless a cut really is one.
load ../common
load ../netns

teardown() {
    netns_stop
}

@test "a cut parts two hosts and no others, until it is restored" {
    netns_start hosts a b
    reach="$RSH -o ConnectTimeout=2"
    netns_cut a b
    # shellcheck disable=SC2086
    {
        fails 255 'timed out' netns_run $RSH a $reach b true
        equal "$(netns_run $RSH b pwd)" "$SSHD_DIR/home/b"
        netns_restore a b
        equal "$(netns_run $RSH a $RSH b pwd)" "$SSHD_DIR/home/b"
    }
}
