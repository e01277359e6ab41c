#!/bin/sh
# usage: stacks.sh COMMAND OPTION...
# Where is a parallel job stuck? Merges the call stacks of all its processes into one tree, which
# says how many threads on which hosts are in each call. COMMAND prints backtraces as gdb and
# eu-stack do, and the OPTIONs tell tbon-spawn where to run:
#
#     stacks.sh 'pgrep -x solver | xargs -n 1 eu-stack -p' -w 'n[1-512]' > stacks.rec
#     tbon-cat stacks.rec
#     tbon-reduce fold --to dot stacks.rec | dot -Tsvg > stacks.svg
#     tbon-reduce fold --to folded stacks.rec | flamegraph.pl > flames.svg
set -eu
command=${1:?which command prints the backtraces?}
shift

# Frames come innermost first, as "#1  0x55d0 in solve (n=3) at a.c:9" or "#1  0x55d0 solve".
# shellcheck disable=SC2016
to_paths='
    /^#0 / && path { print path, 1; path = "" }
    /^#[0-9]+ / {
        sub(/^#[0-9]+ +(0x[0-9a-f]+ *)?(in )?/, "")
        sub(/ \(.*/, "")
        path = ($0 == "" ? "??" : $0) (path ? ";" path : "")
    }
    END { if (path) print path, 1 }'

# shellcheck disable=SC2016
exec tbon-spawn "$@" -q -r 'tbon-reduce fold' -- sh -c \
    'traces=$(sh -c "$1"); status=$?; printf "%s\n" "$traces" | awk "$2"; exit $status' \
    stacks "$command" "$to_paths"
