#!/bin/bash
# Mean shift in three dimensions and more, beside mlpack.
# shellcheck source=t/bench/meanshift.bash
. "$(dirname "$0")/meanshift.bash"

# A photograph has no true clusters, so here the index is against scikit-learn's rule.
pixels "$TBON_DATA/photos/astronaut.png" > points.csv
meanshift --exact --kernel flat --seeds bins -b 25 points.csv > exact.rec
labels exact.rec > truth
mlpack 25 1
beside_mlpack "the astronaut's pixels" '--kernel flat -b 25' 50
beside_mlpack "the astronaut's pixels" '--exact --kernel flat --seeds bins -b 25'

blobs 100000 8
mlpack 100 3
beside_mlpack '100,000 points in 8-D' '--kernel flat -b 100' 4
index_holds '100,000 points in 8-D'
beside_mlpack '100,000 points in 8-D' '-b 50' 4

blobs 100000 32
mlpack 200 3
beside_mlpack '100,000 points in 32-D' '--kernel flat -b 200' 2
index_holds '100,000 points in 32-D'
beside_mlpack '100,000 points in 32-D' '-b 100' 2

blobs 10000 100
for option in --estimate '--sweep auto' --label; do
    bench_value "10,000 points in 100-D, $option" s "$(bench_seconds "meanshift $option points.csv" 3)"
done
