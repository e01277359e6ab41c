# Shared by the benchmarks of mean shift. Times are of whole processes, from a CSV file without a
# header to a file of centres. Labels are made afterwards in the same way for every program, by the
# nearest centre, and compared by the adjusted Rand index.
# shellcheck source=t/bench/common.bash
. "$(dirname "${BASH_SOURCE[0]}")/common.bash"
bench_conda mlpack

# blobs POINTS DIMENSIONS: points.csv and truth; 16 blobs of sigma 20 in a field of 1000.
blobs() {
    local synth
    synth="peaks-synth --points $(bench_size "$1") --dimensions $2 --truth --to csv | tail -n +2"
    ln -sf "$(bench_input points.csv "$synth | cut -d, -f1-$2")" points.csv
    ln -sf "$(bench_input truth "$synth | cut -d, -f$(($2 + 1))")" truth
}

# labels CENTRES
labels() {
    peaks-label "$1" points.csv | tbon-cat -c peak | tail -n +2
}

# score CENTRES: the number of clusters, and the index against the file `truth`.
score() {
    labels "$1" > found
    echo "$(tbon-cat "$1" | tail -n +2 | wc -l) clusters, ARI $(rand-index truth found)"
}

# mlpack RADIUS RUNS: sets peer_seconds, and leaves its centres in mlpack.csv.
mlpack() {
    peer_seconds=$(bench_seconds "mlpack_mean_shift -i points.csv -r $1 -C centres.csv" "$2")
    { seq -s, -f c%g "$(awk -F, '{ print NF; exit }' points.csv)" && cat centres.csv; } > mlpack.csv
}

# beside_mlpack WHAT OPTIONS [TARGET]: sets our_seconds, and leaves our peaks in ours.csv.
beside_mlpack() {
    our_seconds=$(bench_seconds "meanshift $2 --to csv points.csv > ours.csv" 9)
    bench_faster "$1, $2 ($(score ours.csv))" "$our_seconds" "mlpack ($(score mlpack.csv))" \
        "$peer_seconds" "${3-}"
}

# index_holds WHAT: the last run of ours recovers the blobs.
index_holds() {
    labels ours.csv > found
    bench_value "$1, adjusted Rand index" '' "$(rand-index truth found)" '>=' 0.99
}
