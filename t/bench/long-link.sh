#!/usr/bin/env bash
# Lines up and a file down over a link with a round trip of 50 ms, against the bare link.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

cat > rsh << END
export HOME=$PWD XDG_CACHE_HOME=
delay-pipe 25 | sh -c "\$2" | delay-pipe 25
END
lines=$(bench_input lines "seq -f '%099.0f' $(bench_size 300000)")
spawn="tbon-spawn --rsh 'sh rsh' -w far -N"

# excess WHAT OURS BARE
excess() {
    local times
    times=$(bench_in_turn "$2" "$3" 3)
    bench_value "$1, beyond the bare link" s "$(awk '{ print $1 - $2 }' <<< "$times")" '<' 1
}

excess '30 MB as lines' "$spawn cat $lines > answer" "sh rsh far 'cat $lines' < /dev/null"
bench_check lines "$(cksum < "$lines")" "$(cksum < answer)"
excess '30 MB as --file' "$spawn --file $lines 'cksum < \$TBON_FILES/${lines##*/}' > answer" \
    "sh rsh far cksum < $lines"
bench_check file "$(cksum < "$lines")" "$(cat answer)"
