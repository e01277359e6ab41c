#!/usr/bin/env bats
# The tree's protocol, driven in one process. TBON_SCHEDULES=10000 makes the first test longer.
load common

@test "under kills, stalls and delays, a result is whole or names just the leaves that were hurt" {
    read -r whole _ partial _ < <(unit tree faults 0 "${TBON_SCHEDULES:-500}")
    equal $((whole + partial)) "${TBON_SCHEDULES:-500}"
    ((whole > 50 && partial > 50))
}

@test "with 100,000 leaves the root's memory and traffic are about what they are with 2,000" {
    [ -z "${TBON_SANITIZED-}" ] || skip 'a sanitizer hides the size of the heap'
    [[ ${CC-} != musl* ]] || skip 'musl does not tell the size of the heap'
    read -r small_heap small_traffic < <(unit tree scale 2000)
    read -r heap traffic < <(unit tree scale 100000)
    echo "heap $small_heap and $heap; traffic $small_traffic and $traffic"
    ((small_heap > 0 && heap > 0 && heap < 2 * small_heap && traffic < 3 * small_traffic))
}

@test "a node that wakes after it was given up does not end its subtree" {
    unit tree late-answer 4
}

@test "a node that was given up is not taken back when its parent dies, but its children are" {
    unit tree given-up 2
    unit tree given-up 4
}

@test "an orphan is adopted though the new connection breaks during the greeting" {
    unit tree broken-greetings 1
    unit tree broken-greetings 6
}

@test "a stalled host has its children adopted, and keeps its own leaf, at every depth" {
    unit tree stall 0
    unit tree stall 2
}

@test "a stalled relay keeps a child that no other node can reach" {
    unit tree gateway 15
    unit tree gateway 45
}

@test "spools and rank sets hold what plain arrays do" {
    unit spool
}
