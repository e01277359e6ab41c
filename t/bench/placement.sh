#!/usr/bin/env bash
# mbfd-place: how near best comes to the optimum, and how the time of mbfd grows.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=t/place.bash
. "$ROOT/t/place.bash"

# nodes_used OPTION...
nodes_used() {
    mbfd-place --summary "$@" | tbon-cat --to csv -c nodes | tail -n +2
}

# optimal DIRECTORY OPTION...: on how many of its instances the placement has the optimum.
optimal() {
    local name optimum capacity
    tail -n +2 "$1/optima.tsv" | while read -r name optimum; do
        capacity=$(awk 'NR == 2 { print $1 + 0 }' "$1/$name.txt")
        tail -n +3 "$1/$name.txt" > loads
        echo $(($(nodes_used --nodes 1000 --capacity "$capacity" "${@:2}" loads) == optimum))
    done | awk '{ count += $1 } END { print count }'
}

# Falkenauer's triplets, drawn afresh: each node's 1,000 is cut in three, so the optimum is known.
triplets_draw() {
    mkdir triplets
    awk -v count="$1" 'BEGIN {
        print "name\toptimum" > "triplets/optima.tsv"
        for (instance = 0; instance < count; instance++) {
            nodes = instance % 3 == 2 ? 83 : instance % 3 ? 40 : 20
            file = "triplets/" instance ".txt"
            print instance "\t" nodes > "triplets/optima.tsv"
            print 3 * nodes "\n1000" > file
            for (node = 0; node < nodes; node++) {
                first = 380 + (x = (x * 75 + 74) % 65537) % 111
                second = 250 + (x = (x * 75 + 74) % 65537) % int((1000 - first) / 2 - 249)
                print first "\n" second "\n" 1000 - first - second > file
            }
        }
    }'
}

packing_measure() {
    local directory=$TBON_DATA/packing count
    bench_value 'optimal of 60 public instances, best --time-limit 1' '' \
        "$(optimal "$directory" --algorithm best --time-limit 1)" '>=' 57
    bench_value 'the same, bfd' '' "$(optimal "$directory" --algorithm bfd)"
    count=$(bench_size 30)
    triplets_draw "$count"
    bench_value "optimal of $count new triplet instances, best --time-limit 1" '' \
        "$(optimal triplets --algorithm best --time-limit 1)" '>=' $((count * 9 / 10))
}

trace_measure() {
    local trace=(--nodes "$TBON_DATA/trace/nodes.csv" --limits memory_mib "$TBON_DATA/trace/pods.csv")
    bench_value 'nodes for the trace, best' '' "$(nodes_used --algorithm best "${trace[@]}")" '<=' 871
    bench_value 'its time' s "$(bench_seconds "mbfd-place --algorithm best ${trace[*]@Q}" 1)"
    bench_value 'nodes for the trace, mbfd' '' "$(nodes_used "${trace[@]}")"
}

devices_measure() {
    local pods nodes wrong missed bound
    local trace=(--nodes "$TBON_DATA/trace/nodes.csv" --partial --algorithm best "$TBON_DATA/trace/pods.csv")
    read -r pods nodes wrong missed < <(mbfd-place "${trace[@]}" | trace_judge "$TBON_DATA/trace/nodes.csv")
    bench_check 'limits passed, and pods left out that fit' '0 0' "$wrong $missed"
    bound=$(summary lower_bound "${trace[@]}" || [ $? = 3 ])
    bench_value 'pods of 8,152 placed with GPUs device by device, best' '' "$pods"
    bench_ratio 'their nodes' '' "$nodes" 'the lower bound' "$bound" '<=' 1.03
}

fleets_measure() {
    local count seed
    count=$(bench_size 20)
    for seed in $(seq 101 $((100 + count))); do
        fleet_excess "$seed" --time-limit 1
    done | sort -g > excesses
    bench_check 'fleets that CBC solved' "$count" "$(wc -l < excesses)"
    bench_value "bill over CBC's optimum, the worst of $count fleets, --time-limit 1" % "$(tail -n 1 excesses)" '<=' 2
    bench_value 'the same, their mean' % "$(awk '{ sum += $1 } END { print sum / NR }' excesses)"
}

# tasks COUNT: the path of a table in which a tenth of the tasks are hd, and a fifth nil.
tasks() {
    bench_input tasks.csv "awk 'BEGIN {
        srand(1)
        print \"task,load,type,streams\"
        for (i = 0; i < $1; i++) {
            kind = rand()
            printf \"t%d,%.4f,%s,%d\\n\", i, 0.01 + 0.5 * rand(),
                (kind < 0.1 ? \"hd\" : kind < 0.3 ? \"nil\" : \"pal\"), 1 + (rand() < 0.2)
        }
    }'"
}

# placing_seconds COUNT
placing_seconds() {
    local command
    command="mbfd-place --nodes $1 --eta '$ROOT/share/eta.csv' --to csv $(tasks "$1")"
    bench_check 'tasks placed' "$1" "$(eval "$command" | awk -F, 'NR > 1 && $5 != "" && $6 <= 1' | wc -l)"
    bench_seconds "$command"
}

growth_measure() {
    local many most few fewest
    many=$(bench_size 1000000)
    fewest=$(placing_seconds $((many / 100)))
    few=$(placing_seconds $((many / 10)))
    most=$(placing_seconds "$many")
    bench_ratio "mbfd, $((many / 10)) tasks and nodes" s "$few" 'a tenth of them' "$fewest" '<' 15
    bench_ratio "mbfd, $many tasks and nodes" s "$most" 'a tenth of them' "$few" '<' 15
    tail -n +2 "$(tasks "$many")" | cut -d, -f2 > loads
    bench_ratio "mbfd, $many tasks and nodes" s "$most" 'sort -n of their loads' \
        "$(bench_seconds 'sort -n loads')" '<' 5
}

# Every run names its limits on stderr, which would bury the figures.
exec 2> >(grep -v '^mbfd-place: ' >&2)
packing_measure
trace_measure
devices_measure
fleets_measure
growth_measure
