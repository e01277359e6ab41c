#!/usr/bin/env bats
# The examples of the README and the tour, typed at a terminal, with hosts on a real sshd.
load common
load sshd

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
    mkdir "$SSHD_DIR/bin"
    printf '#!/bin/sh\nexec %s -F %s "$@"\n' "$(command -v ssh)" "$SSH_CONFIG" |
        install /dev/stdin "$SSHD_DIR/bin/ssh"
}

teardown_file() {
    sshd_stop
}

# examples_run LEAST: runs each "$ COMMAND" on stdin, and compares what is shown under it, if anything.
examples_run() {
    local step steps=$PWD
    awk '
        /^\$ / { step = sprintf("%02d", ++count); continued = 1; sub(/^\$ /, "") }
        /^$/ { step = "" }
        step { print > (step (continued ? ".sh" : ".shown")); continued = continued && /[\\|]$/ }'
    (($(find . -name '*.sh' | wc -l) >= $1))
    cd "$SSHD_HOME" || return
    for step in "$steps"/*.sh; do
        cat "$step"
        PATH=$SSHD_DIR/bin:$PATH script -qec "bash -o pipefail $step 2> $steps/errors" /dev/null \
            < /dev/null > "$steps/output" || { cat "$steps/errors" && false; }
        [ ! -e "${step%sh}shown" ] || equal "$(tr -d '\r' < "$steps/output")" "$(< "${step%sh}shown")"
    done
}

@test "the README's examples run, and print what it shows" {
    examples_run 3 < <(sed 's/^    //' "$ROOT/README")
    grep -q '<svg' peaks.svg
}

@test "the tour's examples run, and print what it shows" {
    examples_run 20 < <(sed 's/^\..*//; s/\\e/\\/g' "$ROOT/man/tbon.7")
}

@test "the README lists every page of the manual" {
    equal "$(grep -oE '^    [a-z-]+\.[1-8] ' "$ROOT/README" | tr -d ' ' | sort)" "$(ls "$ROOT/man")"
}

@test "every file that the map of the source names is there" {
    cd "$ROOT"
    grep -E '^\.(Pq )?Pa ' man/tbon-internals.7 | grep -oE '[a-z.]+/[a-z_./-]+' > "$BATS_TEST_TMPDIR/paths"
    (($(wc -l < "$BATS_TEST_TMPDIR/paths") > 30))
    while read -r path; do
        [ -e "$path" ] || ls "lib/$path"
    done < "$BATS_TEST_TMPDIR/paths"
}
