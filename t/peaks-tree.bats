#!/usr/bin/env bats
# Mean shift from end to end: under tbon-spawn, here and over a real sshd.
load common
load peaks
load sshd

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
}

teardown_file() {
    sshd_stop
}

@test "twelve hosts that have nothing installed give one machine's peaks" {
    rows peaks-synth --points 60000 > points.csv
    over_twelve_hosts 25 points.csv
}

@test "a tree wired by hand over ssh gives the same bytes, and fails with a host" {
    rows peaks-synth > points.csv
    deal 2 1 points.csv
    leaf="$TBON_BUILD/bin/meanshift -b 25 $PWD/shard"
    peaks-merge -o peaks.csv <($RSH a "${leaf}0.csv") <($RSH b "${leaf}1.csv")
    meanshift -b 25 --to csv points.csv | cmp - peaks.csv
    fails 1 empty peaks-merge <($RSH a "${leaf}0.csv") <($RSH down1 "${leaf}1.csv" 2> refused)
}

# shellcheck disable=SC2016
@test "trees of any shape give the same bytes, with meanshift as the leaf or as the reducer" {
    for dimensions in 2 5; do
        rows peaks-synth --points 6000 --dimensions "$dimensions" > points.csv
        meanshift -b 40 --sample 999 --to csv points.csv > whole.csv
        for fanout in 0 2 3; do
            deal 7 "$fanout" points.csv
            tbon-spawn -n 7 -k "$fanout" --to csv -r peaks-merge \
                -- 'meanshift -b 40 --sample 999 shard$TBON_RANK.csv' | cmp - whole.csv
        done
        tbon-spawn -n 7 -k 3 --to csv -r 'meanshift -b 40 --sample 999' \
            -- 'cat shard$TBON_RANK.csv' | cmp - whole.csv
    done
}

# shellcheck disable=SC2016
@test "a leaf with no points changes nothing; one with a bad row is named, and the status is 3" {
    printf '%s\n' x 1 1 > shard0.csv
    printf '%s\n' x > shard1.csv
    printf '%s\n' x 9 > shard2.csv
    command=(tbon-spawn -n 3 -k 2 --to csv -r peaks-merge -- 'meanshift -b 1 shard$TBON_RANK.csv')
    equal "$("${command[@]}")" peak,size,density,x 0,2,2,1 1,1,1,9
    echo nan >> shard2.csv
    run -3 --separate-stderr "${command[@]}"
    equal "$output" peak,size,density,x 0,2,2,1
    # shellcheck disable=SC2154
    contains "$stderr" 'localhost:2: meanshift: shard2.csv:3: '
}

# shellcheck disable=SC2016
@test "a tree agrees on one bandwidth first, and then labels its points where they are" {
    rows peaks-synth --points 3000 --clusters 5 > points.csv
    deal 4 1 points.csv
    h=$(tbon-spawn -n 4 -r peaks-merge --to csv -- 'meanshift --estimate shard$TBON_RANK.csv' |
        tail -n 1)
    equal "$h" "$(rows meanshift --estimate points.csv)"
    tbon-spawn -n 4 -r peaks-merge -- "meanshift -b $h shard\$TBON_RANK.csv" > peaks.rec
    equal "$(tbon-spawn -n 4 --file peaks.rec --to csv -r 'tbon-reduce -g peak count' \
        -- 'peaks-label "$TBON_FILES/peaks.rec" shard$TBON_RANK.csv')" \
        peak,count 0,600 1,600 2,600 3,600 4,600
}

@test "the case study shows the sixteen centres, and draws them" {
    "$ROOT/examples/case-study.sh" -n 16 -k 4 > shown
    contains "$(cat shown)" 'of 16 leaves'
    awk '$1 ~ /^[0-9]+$/ { print $4 "," $5 }' shown > peaks.csv
    equal "$(peaks-synth --centres | labels peaks-label --max-distance 3 peaks.csv | sort -n)" \
        "$(seq 0 15)"
    equal "$(wc -l < peaks.csv)" 16
    xmllint --noout peaks.svg
}
