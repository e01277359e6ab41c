#!/usr/bin/env bats
# The public point sets, with scikit-learn's answers and the classes that their authors gave.
load ../common
load ../peaks
load ../sshd

POINTS=${TBON_DATA:-$ROOT/../shared/data}/points

setup_file() {
    [ -s "$POINTS/bandwidths.tsv" ]
    sshd_start "$BATS_FILE_TMPDIR/sshd"
}

teardown_file() {
    sshd_stop
}

names() {
    awk 'NR > 1 { print $1 }' "$POINTS/bandwidths.tsv"
}

# bandwidth NAME FACTOR: that multiple of the flat kernel's radius.
bandwidth() {
    awk -v name="$1" -v factor="$2" '$1 == name { print $2 * factor }' "$POINTS/bandwidths.tsv"
}

@test "--exact --kernel flat gives scikit-learn's centres, order and labels on every set" {
    for answer in "$POINTS"/*.sklearn-*.centres; do
        IFS=.- read -r seeds _ <<< "${answer##*.sklearn-}"
        name=$(basename "${answer%.sklearn-*}")
        echo "$name, $seeds"
        meanshift --exact --kernel flat --seeds "$seeds" -b "$(bandwidth "$name" 1)" \
            "$POINTS/$name.csv" > peaks.rec
        all_near "$(centres tbon-cat peaks.rec)" "$(cat "$answer")" "$(bandwidth "$name" 1e-9)"
        labels peaks-label peaks.rec "$POINTS/$name.csv" | cmp - "${answer%.centres}.labels"
    done
}

@test "peaks are within 0.02 H of the true Gaussian modes on every set" {
    for name in $(names); do
        for factor in 0.25 0.5 1; do
            echo "$name, $factor"
            true_modes "$(bandwidth "$name" "$factor")" "$POINTS/$name.csv"
        done
    done
}

@test "every set gives the same bytes from shards as from one process" {
    for name in $(names); do
        h=$(bandwidth "$name" 0.5)
        deal 7 1 "$POINTS/$name.csv"
        parallel --halt now,fail=1 meanshift -b "$h" ::: shard*.csv | peaks-merge -o peaks.csv
        meanshift -b "$h" --to csv "$POINTS/$name.csv" | cmp - peaks.csv
    done
}

@test "without a bandwidth, the clusters are those of the sets' authors" {
    for case in s1:0.98 s3:0.67 a3:0.93 d31:0.92 unbalance:0.99 hepta:1 birch1:0.8; do
        name=${case%:*}
        meanshift "$POINTS/$name.csv" > peaks.rec
        labels peaks-label peaks.rec "$POINTS/$name.csv" > found
        near "$(rand-index found "$POINTS/$name.truth")" 1 "$(awk "BEGIN { print 1 - ${case#*:} }")"
    done
}

@test "with no option, the labelled sets have a mean adjusted Rand index of 0.72" {
    for points in "$POINTS"/../labelled/*.csv; do
        labels meanshift --label "$points" | paste -d, - "${points%.csv}.truth" | grep -v ',0$' > both
        rand-index <(cut -d, -f1 both) <(cut -d, -f2 both)
    done > indexes
    equal "$(wc -l < indexes)" 32
    at_least "$(awk '{ sum += $1 } END { print sum / NR }' indexes)" 0.72
}

@test "dropping a twentieth of the rows changes the count of clear clusters by at most a tenth" {
    for set in s1:15 a3:50 d31:31 ../labelled/sipu-s4:15 ../labelled/sipu-r15:15; do
        for phase in 0 7 13; do
            echo "$set, $phase"
            near "$(awk -v phase=$phase 'NR % 20 != phase' "$POINTS/${set%:*}.csv" | count meanshift)" \
                "${set#*:}" $((${set#*:} / 10))
        done
    done
}

@test "birch1 over twelve hosts gives one machine's peaks" {
    over_twelve_hosts "$(bandwidth birch1 0.5)" "$POINTS/birch1.csv"
}

@test "mopsi-joensuu over twelve hosts gives one machine's peaks" {
    over_twelve_hosts "$(bandwidth mopsi-joensuu 0.5)" "$POINTS/mopsi-joensuu.csv"
}
