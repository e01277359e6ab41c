#!/bin/sh
# usage: tree-scaling.sh DIR [LEAVES...]
# The experiment in Figure 4 of the paper on tree-based overlay networks: mean shift on data that
# grows with the leaves, on one node and in trees that are flat, two deep, three deep, or of
# fan-out 4 and as deep as that takes. It is run with the paper's algorithm (--exact), which passes
# the points up, and with summaries. Past the paper's 324 leaves, --exact has only fan-out 4.
#
# All nodes share this machine's processors, so wall time would say nothing about a cluster. What
# is reported comes from tbon-spawn --stats: the measured CPU time along the slowest path from a
# leaf to the root, and the bytes into the root. No network's delay is in it.
#
# DIR gets runs.csv, scalability.csv and their pictures. $POINTS is the points of each leaf.
set -eu
mkdir -p -- "${1:?which folder gets the results?}"
results=$(cd -- "$1" && pwd)
shift
[ $# -gt 0 ] || set -- 16 64 324 1024
points=${POINTS:-10000}
shards=$(mktemp -d)
trap 'rm -rf "$shards"' EXIT
trap 'exit 1' HUP INT TERM
cd "$shards"

# fanout LEAVES DEPTH: the least with which a tree of that depth has so many leaves.
fanout() {
    awk -v leaves="$1" -v depth="$2" 'BEGIN { for (k = 2; k ^ depth < leaves; k++); print k }'
}

# measure TREE COMMAND OPTION...: runs it, and adds a row to runs.csv.
measure() {
    tree=$1 command=$2
    shift 2
    echo "$leaves leaves, $method, $tree" >&2
    tbon-spawn "$@" --stats stats.csv -- "$command" > peaks.csv
    # The root comes first. A lone node's input is the points themselves.
    awk -F, -v run="$method,$tree,$leaves,$((leaves * points)),$(($(wc -l < peaks.csv) - 1))" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
        NR == 2 { root = $at["host"]; bytes = $at["bytes_in"] }
        { parent[$at["host"]] = $at["parent"]; cpu[$at["host"]] = $at["cpu"] }
        END {
            for (leaf in parent) {
                path = links = 0
                for (node = leaf; node != root; node = parent[node]) {
                    path += cpu[node]
                    links++
                }
                if (path > slowest) slowest = path
                if (links > depth) depth = links
            }
            total = slowest + cpu[root]
            if (NR == 3) printf "%s,0,%.6f,%.6f,%.0f\n", run, total, total, input
            else printf "%s,%d,%.6f,%.6f,%.0f\n", run, depth, total, cpu[root], bytes
        }' input="$input" stats.csv >> runs.csv
}

echo method,tree,leaves,points,peaks,depth,path_cpu,root_cpu,root_bytes > runs.csv
for leaves; do
    # As in the paper, the data is at the leaves before the clock starts.
    rm -f ./*.rec
    tbon-spawn -n "$leaves" -- "peaks-synth --points $points > \$TBON_RANK.rec"
    input=$(cat ./*.rec | wc -c)
    for method in exact summaries; do
        search='meanshift -j 1 -b 50'
        [ $method = summaries ] || search="$search --exact"
        measure 'one node' "cat *.rec | $search --to csv" -n 1 -N
        for shape in flat:0 "two deep:$(fanout "$leaves" 2)" "three deep:$(fanout "$leaves" 3)" \
            'fan-out 4:4'; do
            # A wide root that searches all points from all its children's peaks takes minutes.
            [ $method = summaries ] || [ "$leaves" -le 324 ] || [ "${shape#*:}" = 4 ] || continue
            measure "${shape%:*}" "$search \$TBON_RANK.rec" -n "$leaves" -k "${shape#*:}" \
                -r 'peaks-merge -j 1' --to csv
        done
    done
    cp runs.csv "$results"
done

cd "$results"
for method in exact summaries; do
    grep -E "^(method|$method)," runs.csv |
        tbon-plot --x leaves --y path_cpu,root_bytes -g tree --log xy --size 800x700 -o $method.svg \
            --title "Mean shift, $method: CPU seconds on the slowest path, and bytes into the root"
done
# The work grows with the leaves, so psi is 1 for as long as the time stays constant.
awk -F, 'NR == 1 { print "method,tree,scale,throughput" }
    NR > 1 { print $1 "," $2 "," $3 "," $4 / $7 }' runs.csv |
    scalability -g method,tree -o scalability.csv
tbon-plot -o scalability.svg scalability.csv
tbon-cat --to table runs.csv
