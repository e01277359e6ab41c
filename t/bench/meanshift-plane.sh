#!/bin/bash
# Mean shift in two dimensions beside mlpack and scikit-learn; its memory, and how its time grows.
# shellcheck source=t/bench/meanshift.bash
. "$(dirname "$0")/meanshift.bash"
bench_need python3-sklearn

what='1,000,000 points in 2-D'
blobs 1000000 2
mlpack 50 3
beside_mlpack "$what" '--exact --kernel flat --seeds bins -b 50' 20
index_holds "$what, exact"
beside_mlpack "$what" '-j 1 -b 25'
beside_mlpack "$what" '-b 25' 100
index_holds "$what"
tbon-cat -o points.npy points.csv
times=$(bench_in_turn 'meanshift -b 25 --to csv points.npy' 'meanshift -b 25 --to csv points.csv' 9)
bench_faster "$what, -b 25 from .npy" "${times% *}" 'from CSV' "${times#* }" 2

cat > peer.py << 'END'
import numpy, sklearn.cluster
points = numpy.loadtxt("points.csv", delimiter=",")
centres = sklearn.cluster.MeanShift(bandwidth=50, bin_seeding=True).fit(points).cluster_centers_
numpy.savetxt("sklearn.csv", centres, delimiter=",", header="c1,c2", comments="")
END
theirs=$(bench_seconds "$PYTHON peer.py" 1)
bench_faster "$what, -b 25 ($(score ours.csv))" "$our_seconds" \
    "scikit-learn with bin seeding ($(score sklearn.csv))" "$theirs"

# HDBSCAN's time grows faster than its input, so it is given only the first fifth of the points.
bench_conda scikit-learn
head -n "$(bench_size 200000)" points.csv > fifth.csv
cat > peer.py << 'END'
import numpy, sklearn.cluster
labels = sklearn.cluster.HDBSCAN(copy=False).fit_predict(numpy.loadtxt("fifth.csv", delimiter=","))
numpy.savetxt("theirs", labels, fmt="%d")
END
theirs=$(bench_seconds "$CONDA_PYTHON peer.py" 1)
seconds=$(bench_seconds 'meanshift --label points.csv > labelled.rec')
tbon-cat -c peak labelled.rec | tail -n +2 > found
bench_faster "$what, no option, with labels (ARI $(rand-index truth found))" "$seconds" \
    "scikit-learn's HDBSCAN on only the first 200,000" "$theirs" 50

# The same file again and again, since making new points would take longer than clustering them.
piped() {
    echo "for _ in \$(seq $1); do cat points.csv; done | meanshift -b 25"
}
bench_value '100,000,000 points from a pipe, memory' MB "$(bench_megabytes "$(piped 100)")" '<' 32
times=$(bench_in_turn "$(piped 100)" "$(piped 10)" 3)
bench_ratio '100,000,000 points from a pipe' s "${times% *}" 10,000,000 "${times#* }" '<=' 11
bench_value '100,000,000 distinct points from a pipe, memory' MB \
    "$(bench_megabytes "peaks-synth --points $(bench_size 100000000) --to csv | meanshift -b 25")" \
    '<' 32
