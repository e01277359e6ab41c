# What the commands of records.tsv and commands.txt may call, and how they are run.

# part RANK INPUT COMMAND: that leaf's records, from its own input.
# shellcheck disable=SC2030
part() {
    (cd "$1" && export TBON_RANK=$1 TBON_HOST=h$1 && eval "$3 $2")
}

# rounds ARGUMENT...: what this leaf's tbon-kmeans sends up in a loop with the other.
# shellcheck disable=SC2031 # part calls it, in the subshell
rounds() {
    local rank=$TBON_RANK
    env -u TBON_RANK -u TBON_HOST tbon-spawn -n 2 --loop -r tbon-kmeans \
        -- "cd ../\$TBON_RANK && tbon-kmeans $* | tee rounds.rec" > /dev/null &&
        cat "../$rank/rounds.rec"
}

# one_line: the input, with \n for the ends of its lines.
one_line() {
    awk '{ printf "%s%s", (NR > 1 ? "\\n" : ""), $0 }'
}

# drawn: the words of an SVG picture, and how many of each shape it has.
drawn() {
    local svg
    svg=$(cat)
    sed -n 's/.*>\([^<>]*\)<\/text>.*/\1/p' <<< "$svg" | paste -sd '|'
    grep -oE '<(circle|rect|path|polyline|line|/svg)\b' <<< "$svg" | sort | uniq -c | tr -d '<' | xargs
}

# replay LIST: the list again, with what its commands print now.
replay() {
    local line
    while IFS= read -r line; do
        case $line in
        '#'*) printf '%s\n' "$line" ;;
        '$ '*)
            printf '%s\n' "$line"
            (set -o pipefail && eval "${line#??}") < /dev/null || echo "exit $?"
            ;;
        esac
    done < "$1"
}
