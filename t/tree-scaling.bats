#!/usr/bin/env bats
# examples/tree-scaling.sh, at a small size. Its bytes are checked, as its times depend on the machine.
load common

setup_file() {
    POINTS=2000 "$ROOT/examples/tree-scaling.sh" "$BATS_FILE_TMPDIR/my results" 8 27 > /dev/null
}

setup() {
    cd "$BATS_FILE_TMPDIR/my results" || return
}

# cells FIRST-CELLS COLUMN: of the rows of runs.csv that begin so.
cells() {
    grep "^$1," runs.csv | cut -d, -f "$2" | xargs
}

@test "every tree has the depth of its name, and finds the 16 peaks" {
    equal "$(cells '[a-z]*,[^,]*,[0-9]*' 5 | tr ' ' '\n' | uniq -c | xargs)" '20 16'
    equal "$(cells 'exact,[^,]*,27' 6)" '0 1 2 3 3'
}

@test "the slowest path takes longer than the root alone" {
    equal "$(awk -F, 'NR > 1 && $6 > 0 && $7 > $8 && $8 > 0' runs.csv | wc -l)" 16
}

@test "points reach the root in proportion to the leaves, and summaries do not" {
    read -r few many <<< "$(cells 'exact,three deep' 9)"
    near $((100 * many / few)) $((100 * 27 / 8)) 10
    read -r _ summaries <<< "$(cells 'summaries,three deep' 9)"
    [ $((2 * summaries)) -lt "$many" ]
}

@test "psi is the first time over each time, and the pictures name every tree" {
    read -r first last <<< "$(cells summaries,flat 7)"
    near "$(grep ^summaries,flat,27, scalability.csv | cut -d, -f9)" \
        "$(awk "BEGIN { print $first / $last }")" 0.001
    xmllint --noout exact.svg summaries.svg scalability.svg
    equal "$(grep -cE '>(one node|flat|two deep|three deep|fan-out 4)<' summaries.svg)" 5
}
