#!/usr/bin/env bats
# The release's records still open and merge, and the manual's examples give the release's results.
# What is in samples/release was written by the release: do not make it anew to pass a test.
# A result there is edited only for a change that tbon-changes(7) lists.
load common
load samples/release/common

RELEASE=$ROOT/t/samples/release

setup() {
    cd "$BATS_TEST_TMPDIR" && sh "$RELEASE/inputs.sh"
}

# each_sample CHECK: calls it for every row of the table, and names all that fail.
each_sample() {
    local name input maker merger shown merged now failed=0
    set -o pipefail
    while IFS=$'\t' read -r name input maker merger shown merged now; do
        "$1" < /dev/null || { echo "in $name.rec, made by $maker $input" >&2 && failed=1; }
    done < <(grep -v '^#' "$RELEASE/records.tsv")
    return "$failed"
}

opens() {
    local text
    text=$(tbon-cat "$RELEASE/$name.rec" | one_line) && equal "$text" "$shown"
}

is_made_again() {
    local text
    text=$(part 0 "$input" "$maker" | tbon-cat | one_line) && equal "$text" "${now:-$shown}"
}

# shellcheck disable=SC2016 # eval expands it
merges() {
    local text
    [ "$merger" != - ] || return 0
    [ "$merger" != same ] || merger=$maker
    part 1 "$input" "$maker" > fresh.rec &&
        text=$(eval "$merger"' --to csv "$RELEASE/$name.rec" fresh.rec' | one_line) &&
        equal "$text" "$merged"
}

@test "the table lists every stored sample" {
    equal "$(sed -n 's/^\([^#][^\t]*\)\t.*/\1.rec/p' "$RELEASE/records.tsv" | sort)" \
        "$(cd "$RELEASE" && printf '%s\n' *.rec)"
}

@test "the release's records open" {
    each_sample opens
}

@test "the commands that made them give the same rows" {
    each_sample is_made_again
}

@test "the release's records merge with fresh parts" {
    each_sample merges
}

@test "the manual's examples give the release's results" {
    cp 0/* .
    replay "$RELEASE/commands.txt" > now.txt
    diff -u "$RELEASE/commands.txt" now.txt
}
