# Sourced by every benchmark: the programs on PATH, an empty scratch directory as the current one,
# and these functions. A COMMAND is one string for bash, whose stdout is thrown away; if it fails,
# so does the benchmark. t/bench/NAME.c is built as NAME, which is on the PATH too.
#
#   bench_need PACKAGE...          installs peers that t/setup.sh lists; Python's are for $PYTHON
#   bench_conda PACKAGE...         puts peers from conda-forge on the PATH, after Debian's programs;
#                                  Python's are for $CONDA_PYTHON
#   bench_input NAME COMMAND       prints the path of a file with COMMAND's output, made only once
#   bench_seconds COMMAND [RUNS]   prints the median wall time, after a run to warm up unless RUNS is 1
#   bench_cpu COMMAND [RUNS]       the same for the mean user and system time
#   bench_in_turn OURS THEIRS RUNS prints both medians, of runs made in turn, against drift
#   bench_medians RUNS             the same, of times on stdin: ours, theirs, ours and so on
#   bench_megabytes COMMAND        prints the peak resident memory of its largest process
#   bench_size FULL                prints FULL divided by $BENCH_SHRINK, for a quick trial
#   bench_check WHAT RIGHT GIVEN   fails unless what was timed gave the right answer
#   bench_on_exit COMMAND          adds to the clean-up
#
# Each of these prints one line of results, with `met` or `missed` if it has a TARGET:
#   bench_faster WHAT OURS PEER THEIRS [TARGET]        times in seconds; THEIRS/OURS >= TARGET
#   bench_ratio WHAT UNIT OURS PEER THEIRS [OP TARGET] OURS/THEIRS against the target: '>=' 2, '<' 15
#   bench_value WHAT UNIT OURS [OP TARGET]             a figure of ours alone
set -euo pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TBON_BUILD=${TBON_BUILD:-$ROOT/build}
export PATH=$TBON_BUILD/bin:$TBON_BUILD/t/bench:$TBON_BUILD/t/tools:$PATH LC_ALL=C
export PYTHON=/usr/bin/python3 TBON_DATA=${TBON_DATA:-$ROOT/../shared/data}

BENCH_SCRATCH=$(mktemp -d)
BENCH_CLEAN_UP="rm -rf ${BENCH_SCRATCH@Q}"
trap 'eval "$BENCH_CLEAN_UP"' EXIT
cd "$BENCH_SCRATCH"

bench_on_exit() {
    BENCH_CLEAN_UP="$1 || true; $BENCH_CLEAN_UP"
}

# For peers that Debian 12 lacks, or has only in old versions. They are kept for later runs.
bench_conda() {
    local IFS=+
    local prefix="${XDG_CACHE_HOME:-$HOME/.cache}/tbon-bench/$*"
    if [ ! -d "$prefix/bin" ]; then
        if ! command -v micromamba > /dev/null; then
            echo "bench: install micromamba, to fetch $* with" >&2
            return 1
        fi
        micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2
    fi
    PATH=$PATH:$prefix/bin
    [ ! -x "$prefix/bin/python" ] || export CONDA_PYTHON=$prefix/bin/python
}

bench_need() {
    sh "$ROOT/t/setup.sh" "$@"
}

bench_check() {
    [ "$2" != "$3" ] || return 0
    echo "bench: $1: expected '$2', not '${3:0:200}'" >&2
    return 1
}

bench_size() {
    echo $((($1 + ${BENCH_SHRINK:-1} - 1) / ${BENCH_SHRINK:-1}))
}

# The command is part of the file's path, so that another size or seed makes another file.
bench_input() {
    local path
    path=$TBON_BUILD/bench-inputs/$(cksum <<< "$2" | cut -d' ' -f1)/$1
    if [ ! -e "$path" ]; then
        mkdir -p "${path%/*}"
        bash -o pipefail -c "$2" > "$path.part"
        mv "$path.part" "$path"
    fi
    echo "$path"
}

# bench_measure EXPRESSION COMMAND [RUNS]: the expression is awk's, on hyperfine's columns.
bench_measure() {
    local runs=${3:-5} table=$BENCH_SCRATCH/.times log=$BENCH_SCRATCH/.log
    hyperfine --shell 'bash -o pipefail' --command-name measured --runs "$runs" \
        --warmup $((runs > 1)) --show-output --export-csv "$table" "{ $2
        } > /dev/null" > /dev/null 2> "$log" || {
        echo "bench: failed: $2" >&2
        tail "$log" >&2
        return 1
    }
    awk -F, "NR == 2 { print $1 }" "$table"
}

# shellcheck disable=SC2016
bench_seconds() { bench_measure '$4' "$@"; }
# shellcheck disable=SC2016
bench_cpu() { bench_measure '$5 + $6' "$@"; }

bench_medians() {
    local side
    paste - - > "$BENCH_SCRATCH/.turns"
    for side in 1 2; do
        cut -f$side "$BENCH_SCRATCH/.turns" | sort -g | sed -n "$(($1 / 2 + 1))p"
    done | xargs
}

bench_in_turn() {
    local run
    for ((run = 0; run < $3; run++)); do
        bench_seconds "$1" 1
        bench_seconds "$2" 1
    done | bench_medians "$3"
}

bench_megabytes() {
    /usr/bin/time -f %M -o "$BENCH_SCRATCH/.memory" bash -o pipefail -c "$1" > /dev/null
    awk '{ print $1 * 1024 / 1e6 }' "$BENCH_SCRATCH/.memory"
}

# bench_line WHAT UNIT OURS PEER THEIRS FASTER OP TARGET
bench_line() {
    awk -v what="$1" -v unit="${2:+ $2}" -v ours="$3" -v peer="$4" -v theirs="$5" -v faster="$6" \
        -v op="$7" -v target="$8" '
        function show(x) { return sprintf(x >= 1000 ? "%.0f" : "%.4g", x) }
        BEGIN {
            if (ours != ours + 0 || (peer != "" && theirs != theirs + 0)) {
                print "bench: " what ": nothing was measured" > "/dev/stderr"
                exit 1
            }
            value = ours
            line = what ": " show(ours) unit
            if (peer != "") {
                value = faster ? theirs / ours : ours / theirs
                line = line "; " peer " " show(theirs) unit "; "
                line = line (faster ? show(value) " times as fast" : "ratio " show(value))
            }
            met = (op ~ /</ && value < target) || (op ~ />/ && value > target) ||
                (op ~ /=/ && value == target)
            print line (target == "" ? "" : "; target " op " " target ": " (met ? "met" : "missed"))
        }'
}

bench_faster() { bench_line "$1" s "$2" "$3" "$4" 1 '>=' "${5-}"; }
bench_ratio() { bench_line "$1" "$2" "$3" "$4" "$5" 0 "${6-}" "${7-}"; }
bench_value() { bench_line "$1" "$2" "$3" '' '' 0 "${4-}" "${5-}"; }
