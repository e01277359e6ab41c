#!/usr/bin/env bats
load ../common
load ../query

@test "two thousand random queries give sqlite3's answers, and a third of them the same bytes on random trees" {
    local count=200
    [ -z "${TBON_SANITIZED-}" ] || count=20
    half() {
        mkdir "$BATS_TEST_TMPDIR/$1" && cd "$BATS_TEST_TMPDIR/$1" || return
        for seed; do
            queries_compare "$seed" $count 3
        done
    }
    half {101..105} 3>&- &
    half {106..110}
    wait $!
}
