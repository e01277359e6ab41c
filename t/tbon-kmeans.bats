#!/usr/bin/env bats
load common
load sshd

teardown() {
    [ -z "${SSHD_DIR-}" ] || sshd_stop
}

# lloyd START POINTS: size,x,y of each centroid, by the algorithm as books give it.
lloyd() {
    awk -F, 'FNR == 1 { next }
        NR == FNR { k++; cx[k] = $1; cy[k] = $2; next }
        { n++; x[n] = $1; y[n] = $2 }
        END {
            do {
                for (c = 1; c <= k; c++)
                    size[c] = sx[c] = sy[c] = changed = 0
                for (i = 1; i <= n; i++) {
                    for (c = 1; c <= k; c++) {
                        d = (x[i] - cx[c]) ^ 2 + (y[i] - cy[c]) ^ 2
                        if (c == 1 || d < least) { least = d; best = c }
                    }
                    changed += of[i] != best
                    size[of[i] = best]++; sx[best] += x[i]; sy[best] += y[i]
                }
                for (c = 1; c <= k; c++)
                    if (size[c]) { cx[c] = sx[c] / size[c]; cy[c] = sy[c] / size[c] }
            } while (changed)
            for (c = 1; c <= k; c++)
                printf "%d,%.6f,%.6f\n", size[c], cx[c], cy[c]
        }' "$@"
}

rounded() {
    awk -F, 'NR > 1 { printf "%d,%.6f,%.6f\n", $2, $3, $4 }'
}

# overlapping POINTS: points.csv, on which Lloyd needs many iterations, and seven of them, start.csv.
overlapping() {
    peaks-synth --points "$1" --sigma 150 -o points.csv
    head -n 8 points.csv > start.csv
}

@test "an iteration agrees with one that has no bounds and no running sums" {
    unit kmeans
}

@test "from the same start, the centroids are those of plain Lloyd" {
    overlapping 1500
    equal "$(tbon-kmeans --start start.csv --to csv points.csv | rounded)" \
        "$(lloyd start.csv points.csv)"
}

@test "its own start finds every one of 40 clusters" {
    peaks-synth --points 12000 --clusters 40 --sigma 3 | tbon-kmeans --clusters 40 -o out.csv
    equal "$(tail -n +2 out.csv | cut -d, -f2 | uniq -c | xargs)" '40 300'
}

@test "the order of the rows and the number of threads change no bit, and the seed does" {
    overlapping 20000
    tbon-kmeans --clusters 9 -j 1 -o one.csv points.csv
    { head -n 1 points.csv && tail -n +2 points.csv | sort; } | tbon-kmeans --clusters 9 -j 3 -o other.csv
    cmp one.csv other.csv
    run -1 cmp <(tbon-kmeans --clusters 9 --iterations 0 --to csv points.csv) \
        <(tbon-kmeans --clusters 9 --iterations 0 --seed 1 --to csv points.csv)
}

@test "columns are chosen, weights count, and an offset costs nothing" {
    printf '%s\n' name,t,w a,1700000000,3 b,1700000001,1 c,1700000030,1 d,5,0 > in.csv
    equal "$(tbon-kmeans --clusters 2 -c t --weight w --to csv in.csv)" \
        peak,size,t 0,4,1700000000.25 1,1,1700000030
}

@test "a start keeps its order, and a centroid without points stays" {
    printf '%s\n' y,x 99,99 0,9 0,0 > start.csv
    equal "$(printf '%s\n' x,y 0,0 1,0 2,0 10,0 | tbon-kmeans --start start.csv --to csv)" \
        peak,size,x,y 0,0,99,99 1,1,10,0 2,3,1,0
}

@test "peaks are a start, and centroids label points" {
    peaks-synth --points 900 --clusters 3 -o points.csv
    meanshift -b 30 points.csv > peaks.rec
    tbon-kmeans --start peaks.rec points.csv > centroids.rec
    equal "$(peaks-label centroids.rec points.csv | tbon-reduce -g peak count --to csv)" \
        peak,count 0,300 1,300 2,300
}

@test "stopping early draws a warning" {
    overlapping 500
    fails 0 'still moving after 2 iterations' tbon-kmeans --start start.csv --iterations 2 points.csv
    equal "$(tbon-kmeans --start start.csv points.csv 2>&1 > /dev/null)" ''
}

@test "bad input is an error that says what is wrong" {
    printf '%s\n' x 1 1 2 > in.csv
    fails 1 'there are only 2' tbon-kmeans --clusters 3 in.csv
    fails 1 'there are no points' tbon-kmeans --clusters 3 < /dev/null
    printf '%s\n' x 1 nan | fails 1 ':3: column x' tbon-kmeans --clusters 1
    printf '%s\n' x 1 1e200 | fails 1 'over the limit' tbon-kmeans --clusters 1
    fails 2 '--clusters is 2, but in.csv has 3' tbon-kmeans --clusters 2 --start in.csv in.csv
    fails 2 'give --clusters or --start' tbon-kmeans in.csv
    fails 2 --clusters tbon-kmeans --clusters 0 in.csv
    tbon-kmeans --clusters 1 in.csv | fails 1 'do not merge' tbon-kmeans
}

# looped KMEANS-OPTIONS SPAWN-OPTION...: the centroids of the files shard.RANK.
looped() {
    set -o pipefail
    tbon-spawn "${@:2}" --loop -r tbon-kmeans -- "tbon-kmeans $1 $PWD/shard.\$TBON_RANK" |
        tbon-kmeans --to csv
}

# deal COUNT: points.csv, unevenly, as shard.0 and so on.
deal() {
    awk -v count="$1" 'NR == 1 { for (i = 0; i < count; i++) print > ("shard." i); next }
        { print > ("shard." int(rand() ^ 2 * count)) }' points.csv
}

@test "any tree over any sharding gives one process's bits, with a leaf that has no points" {
    overlapping 20000
    tbon-kmeans --clusters 9 -o alone.csv points.csv
    for shape in '1 0' '4 0' '8 3' '6 2'; do
        read -r shards fanout <<< "$shape"
        deal "$shards"
        : > "shard.$shards"
        looped '--clusters 9' -n $((shards + 1)) -k "$fanout" > tree.csv
        cmp tree.csv alone.csv
    done
}

@test "over ssh, from a given start, the centroids are those of plain Lloyd" {
    overlapping 1500
    deal 5
    sshd_start "$PWD/sshd"
    looped "--start $PWD/start.csv" -w 'n[1-5]' -k 2 --rsh "$RSH" > tree.csv
    equal "$(rounded < tree.csv)" "$(lloyd start.csv points.csv)"
}

@test "a tree's result as records is one wave, from which another run can start" {
    overlapping 900
    deal 3
    # shellcheck disable=SC2016
    tbon-spawn -n 3 --loop -r tbon-kmeans -- 'tbon-kmeans --clusters 4 shard.$TBON_RANK' |
        tbon-kmeans -o tree.rec
    equal "$(tbon-cat --coverage tree.rec)" wave,leaves,missing 0,3,
    equal "$(tbon-kmeans --start tree.rec --to csv points.csv)" "$(tbon-cat tree.rec)"
}

@test "a leaf that fails is named, and the result is the others', with exit 3" {
    overlapping 900
    deal 3
    run -3 --separate-stderr looped '--clusters 4' -n 4 -k 2
    equal "$output" "$(tbon-kmeans --clusters 4 --to csv points.csv)"
    # shellcheck disable=SC2154
    contains "$stderr" 'localhost:3'
}

@test "leaves that disagree, or that have no points at all, are an error and no result" {
    overlapping 100
    deal 2
    # shellcheck disable=SC2016
    fails 1 'the leaves disagree' looped '--clusters $((2 + TBON_RANK))' -n 2
    sed -i 1s/x/z/ shard.1
    fails 1 'at one leaf and' looped '--clusters 2' -n 2
    : > shard.0
    fails 1 'there are no points' looped '--clusters 2' -n 1
}

@test "of two spellings of a coordinate, the same one is kept whichever leaf has it" {
    for upper in 0 1; do
        printf 'X,y\n1,2\n3,4\n' > "$upper.csv"
        printf 'x,y\n5,6\n7,8\n' > "$((1 - upper)).csv"
        # shellcheck disable=SC2016
        tbon-spawn -n 2 --loop -r tbon-kmeans -- 'tbon-kmeans --clusters 1 -c "x, y" $TBON_RANK.csv' |
            tbon-kmeans --to csv > result.csv
        equal "$(cat result.csv)" $'peak,size,X,y\n0,4,4,5'
    done
}
