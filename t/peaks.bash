# Shared by the tests of mean shift.

# rows COMMAND...: its result as csv, without the header.
rows() {
    "$@" --to csv > rows.csv && tail -n +2 rows.csv
}

# centres COMMAND...: just the coordinates of the peaks that it gives.
centres() {
    rows "$@" > centres.csv && cut -d, -f4- centres.csv
}

# labels COMMAND...: just the last column.
labels() {
    rows "$@" > labels.csv && sed 's/.*,//' labels.csv
}

# all_near ACTUAL EXPECTED TOLERANCE: two lists of numbers agree, one by one.
all_near() {
    paste <(tr ', ' '\n' <<< "$1") <(tr ', ' '\n' <<< "$2") | awk -F '\t' -v most="$3" '
        $1 !~ /[0-9]/ || $2 !~ /[0-9]/ || $1 - $2 > most || $2 - $1 > most {
            print "number " NR ": expected " $2 " within " most ", not " $1 > "/dev/stderr"
            exit 1
        }'
}

# true_modes H POINTS: meanshift's peaks and the brute-force modes are within 0.02 H of each other.
true_modes() {
    local peak_to_mode mode_to_peak
    centres meanshift -b "$1" "$2" > found.csv
    read -r _ peak_to_mode mode_to_peak < <(gaussian-modes "$1" "$2" found.csv)
    near "$peak_to_mode" 0 0.02 && near "$mode_to_peak" 0 0.02
}

# deal COUNT SEED FILE: scatters a headerless file's rows unevenly over shard0.csv, shard1.csv, ...
deal() {
    rm -f shard*.csv
    awk -v count="$1" -v seed="$2" '
        BEGIN { srand(seed); for (i = 0; i < count; i++) printf "" > "shard" i ".csv" }
        { print > "shard" int(count * rand() ^ 2) ".csv" }' "$3"
}

# over_twelve_hosts H POINTS: the points, shared out over hosts that have nothing installed, give
# one machine's peaks through a tree of ssh connections that is three deep. Needs sshd_start.
over_twelve_hosts() {
    local rank
    deal 12 1 "$2"
    for rank in $(seq 0 11); do
        [ -d "$SSHD_DIR/home/h$rank" ] || sshd_hosts "h$rank"
        mv "shard$rank.csv" "$SSHD_DIR/home/h$rank/points.csv"
    done
    $RSH h0 '! command -v meanshift' < /dev/null
    tbon-spawn --rsh "$RSH" -w 'h[0-11]' -k 2 -r peaks-merge --stats nodes.csv \
        -- meanshift -b "$1" points.csv > tree.rec
    equal "$(tbon-cat tree.rec)" "$(meanshift -b "$1" --to csv "$2")"
    equal "$(tbon-cat --coverage tree.rec)" wave,leaves,missing 0,12,
    [ "$(tbon-cat -c parent nodes.csv | grep '^h[0-9]' | sort -u | wc -l)" -ge 3 ]
}

# draw SEED PROGRAM: runs awk's statements, with u() uniform in (0, 1) and g() standard normal.
# The numbers are the same with any awk.
draw() {
    awk -v state="$1" '
        function u() { state = state * 48271 % 2147483647; return state / 2147483647 }
        function g() { return sqrt(-2 * log(u())) * cos(6.283185307 * u()) }
        BEGIN { OFS = ","; state = state * 7919 + 12345; u(); u(); '"$2"' }'
}

# sizes COMMAND...: the sizes of the peaks that it gives, largest first, on one line.
sizes() {
    rows "$@" > sizes.csv && cut -d, -f2 sizes.csv | sort -gr | xargs
}

# count COMMAND...: how many rows it gives.
count() {
    rows "$@" > count.csv && wc -l < count.csv
}

# at_least ACTUAL LEAST
at_least() {
    awk -v a="$1" -v least="$2" 'BEGIN { exit !(a ~ /[0-9]/ && a >= least) }' && return
    printf 'expected at least %s, not %s\n' "$2" "$1" >&2
    return 1
}

# cases WORD...: the words, one a line. A sanitizer, which is slow, gets only the last.
cases() {
    [ -z "${TBON_SANITIZED-}" ] || shift $(($# - 1))
    printf '%s\n' "$@"
}

# only_statistics: a test that takes the paths of others, on more points or seeds, needs no sanitizer.
only_statistics() {
    [ -z "${TBON_SANITIZED-}" ] || skip 'other tests take the same paths'
}

# amount FULL SMALL: the second under a sanitizer, and otherwise the first.
amount() {
    [ -z "${TBON_SANITIZED-}" ] || shift
    echo "$1"
}
