#!/bin/sh
# usage: paper-services.sh [NODES...]
# A SIMULATION of the experiment in Proficz and Krawczyk's paper on MBFD: nothing is run but the
# planner. For each of their four services and each number of NODES (by default 1 to 100, in
# ascending order), it starts as many as bfd or mbfd can place, and computes psi:
#
#     paper-services.sh | tbon-plot > psi.svg
#
# The loads (share/paper-services.csv) and the planner's table (share/eta.csv) are assumed. So is
# what "really" happens, which the planner does not know: a task slows by 4% for each unit of its
# neighbours' memory traffic, or by less if its own is under one unit. A node that is then over its
# capacity loses the excess, and a service loses as much as the worst of its nodes.
#
# The paper reports that the split of fdt into 32 parts removes the non-linear load, so its tasks
# have no traffic here, and mbfd, which still corrects for it, starts fewer than bfd. The cost is
# the whole nodes given, so psi passes 1 where services share nodes better than the first does.
set -eu
share=$(dirname "$0")/../share
# shellcheck disable=SC2046
[ $# -gt 0 ] || set -- $(seq 100)
for most; do :; done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo 'paper-services.sh: a simulation, from assumed loads' >&2

# services_list KIND COUNT
services_list() {
    awk -F, -v OFS=, -v kind="$1" -v count="$2" '
        $1 == kind { for (copy = 0; copy < $3; copy++) tasks[size++] = $2 OFS $4 OFS $5 OFS $6 OFS $7 OFS $8 }
        END {
            print "service,task,load,type,streams,traffic,cameras"
            for (service = 0; service < count; service++)
                for (task = 0; task < size; task++)
                    print service, tasks[task]
        }' "$share/paper-services.csv"
}

# place SERVICES
place() {
    head -n $((1 + $1 * size)) "$scratch/tasks" |
        mbfd-place --algorithm "$algorithm" --nodes "$nodes" --eta "$share/eta.csv" --to csv 2> /dev/null
}

# From a placement, the frames that enter in a second and the share of them that is lost.
simulate() {
    awk -F, '
        NR > 1 {
            service[NR] = $1; load[NR] = $3; traffic[NR] = $6; node[NR] = $8
            cameras += $7; node_traffic[$8] += $6
        }
        END {
            for (i = 2; i <= NR; i++) {
                slowing = 0.04 * (traffic[i] < 1 ? traffic[i] : 1) * (node_traffic[node[i]] - traffic[i])
                demand[node[i]] += load[i] * (1 + slowing)
            }
            for (i = 2; i <= NR; i++) {
                lost = 1 - 1 / demand[node[i]]
                if (lost > loss[service[i]] + 0)
                    loss[service[i]] = lost
            }
            for (s = 0; s <= service[NR]; s++)
                total += loss[s]
            printf "%d,%.6f\n", 25 * cameras, total / s
        }'
}

echo kind,algorithm,scale,throughput,loss > "$scratch/results"
for kind in fd4 fdt fd32 mrg; do
    size=$(($(services_list $kind 1 | wc -l) - 1))
    # No service has a load under 0.5, so these are always too many.
    services_list $kind $((2 * most + 1)) > "$scratch/tasks"
    for algorithm in bfd mbfd; do
        count=0 before=0
        for nodes; do
            step=$((nodes - before)) before=$nodes
            [ "$step" -gt 0 ] || { echo 'paper-services.sh: NODES must ascend from 1' >&2; exit 2; }
            while [ "$step" -gt 0 ]; do
                if place $((count + step)) > /dev/null; then
                    count=$((count + step))
                else
                    step=$((step / 2))
                fi
            done
            [ "$count" -gt 0 ] || continue
            echo "$kind,$algorithm,$nodes,$(place $count | simulate)" >> "$scratch/results"
        done
    done
done
scalability -g kind,algorithm "$scratch/results"
