# Loaded by every bats file: the programs on PATH, a scratch directory, and assertions.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TBON_BUILD=${TBON_BUILD:-$ROOT/build}
export PATH=$TBON_BUILD/bin:$TBON_BUILD/t/tools:$PATH:$ROOT/build/unpacked/usr/bin LC_ALL=C
# A sanitizer's report must not pass for one of our own exit statuses.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
# By default every program that has started a thread would sleep for a second as it exits.
export TSAN_OPTIONS=exitcode=99:atexit_sleep_ms=0

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# equal ACTUAL LINE...: ACTUAL is those lines.
equal() {
    local actual=$1 expected
    shift
    expected=$(printf '%s\n' "$@")
    [ "$actual" = "$expected" ] && return
    printf 'expected:\n%s\nactual:\n%s\n' "$expected" "$actual" >&2
    return 1
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'expected to find:\n%s\nin:\n%s\n' "$2" "$1" >&2
    return 1
}

# near ACTUAL EXPECTED TOLERANCE
near() {
    awk -v a="$1" -v e="$2" -v t="$3" 'BEGIN { exit !(a ~ /[0-9]/ && a - e <= t && e - a <= t) }' &&
        return
    printf 'expected %s within %s, not %s\n' "$2" "$3" "$1" >&2
    return 1
}

# fails STATUS MESSAGE COMMAND...: the command exits so, with MESSAGE in its stderr.
fails() {
    local expected=$1 message=$2 actual=0 said
    shift 2
    said=$("$@" 2>&1 > /dev/null) || actual=$?
    contains "$said" "$message" && equal "exit $actual" "exit $expected"
}

# unit NAME [ARGUMENT...]: runs t/unit/NAME.c.
unit() {
    "$TBON_BUILD/t/unit/$1" "${@:2}"
}
