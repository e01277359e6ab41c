# Loaded by the tests of tbon-spawn: waiting for events, and looking at processes.

# eventually COMMAND...: it succeeds within 30 seconds.
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never came true: $*" >&2 && return 1; }
        sleep 0.05
    done
}

# has_lines FILE COUNT
has_lines() {
    [ -e "$1" ] && (($(wc -l < "$1") >= $2))
}

# all_gone FILE: no process whose id is in FILE still runs.
all_gone() {
    local pid state
    while read -r pid; do
        state=$(cut -d' ' -f3 "/proc/$pid/stat" 2> /dev/null) || continue
        [ "$state" = Z ] || return 1
    done < "$1"
}

# parent_of PID
parent_of() {
    awk '$1 == "PPid:" { print $2 }' "/proc/$1/status"
}

# awaited PID STATUS: the background job ends so.
awaited() {
    local status=0
    wait "$1" || status=$?
    equal "exit $status" "exit $2"
}

# columns FILE NAMES: those columns of a table, without the header.
columns() {
    tbon-cat -c "$2" "$1" | tail -n +2
}

# on_terminal COMMAND: prints what the command writes on a terminal.
on_terminal() {
    script -qec "$1" /dev/null < /dev/null | tr -d '\r'
}
