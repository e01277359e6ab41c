#!/bin/bash
# k-means beside scikit-learn's, from the same start until nothing moves: our whole process, which
# reads CSV, against its call to fit alone.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
bench_need python3-sklearn

count=$(bench_size 1000000)
for dimensions in 2 8; do
    points=$(bench_input points.csv \
        "peaks-synth --points $count --dimensions $dimensions --sigma 80 --to csv")
    head -n 17 "$points" > start.csv
    ours=$(bench_seconds "tbon-kmeans --start start.csv -o ours.csv ${points@Q}" 3)
    "$PYTHON" - "$points" > peer << 'END'
import sys, time, numpy
from sklearn.cluster import KMeans
points, ours = (numpy.loadtxt(path, delimiter=",", skiprows=1) for path in (sys.argv[1], "ours.csv"))
start = time.perf_counter()
theirs = KMeans(16, init=points[:16], n_init=1, tol=0).fit(points)
print(time.perf_counter() - start, abs(theirs.cluster_centers_ - ours[:, 2:]).max())
END
    read -r theirs gap < peer
    bench_faster "$count points in $dimensions-D, 16 clusters" "$ours" scikit-learn "$theirs"
    bench_value "the largest difference in a centroid" '' "$gap" '<' 1e-6
done
