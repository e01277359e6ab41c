# What the tests and benchmarks of mbfd-place share.

# table FILE LINE...
table() {
    printf '%s\n' "${@:2}" > "$1"
}

place() {
    mbfd-place --to csv "$@"
}

# placed COLUMNS ARGUMENT...: those columns of the result, on one line.
placed() {
    mbfd-place "${@:2}" | tbon-cat --to csv -c "$1" | tail -n +2 | paste -sd ' '
}

# summary COLUMNS ARGUMENT...
summary() {
    placed "$1" --summary "${@:2}"
}

# trace_judge NODES.csv: from a placement of the trace, the pods placed, the nodes used, the limits
# of nodes and devices that are passed, and the pods left out that would fit on some node.
trace_judge() {
    tbon-cat --to tsv -c node,cpu_milli,memory_mib,num_gpu,gpu_milli,node_devices | awk -F '\t' '
        FNR == 1 { next }
        NR == FNR { split($0, row, ","); cpu[row[1]] = row[2]; memory[row[1]] = row[3]; gpus[row[1]] = row[4]; next }
        $1 == "" { left[++out] = $0; next }
        {
            pods++; nodes += !used[$1]++
            wrong += ((cpu[$1] -= $2) < 0) + ((memory[$1] -= $3) < 0) + (split($6, devices, ",") != $4)
            for (i = 1; i <= $4; i++) wrong += devices[i] >= gpus[$1] + 0 || (taken[$1, devices[i]] += $5) > 1000
        }
        END {
            for (; out; out--) {
                split(left[out], pod, "\t")
                for (node in cpu) {
                    for (free = i = 0; i < gpus[node] + 0; i++) free += taken[node, i] + pod[5] <= 1000
                    if (cpu[node] + 0 >= pod[2] + 0 && memory[node] + 0 >= pod[3] + 0 && free >= pod[4] + 0) { missed++; break }
                }
            }
            print pods, nodes, wrong + 0, missed + 0
        }' "$1" -
}

# fleet_draw SEED: writes kinds.csv, pods.csv, and fleet.lp, their integer program. That has a
# variable for each way of filling a kind of node, so that a solver soon proves its optimum.
fleet_draw() {
    awk -v x="$1" '
        function draw(below) { return (x = (x * 16807 + 11) % 2147483647) % below }
        function fill(kind, shape, cpu_left, memory_left,    n, i) {
            if (shape < shapes) {
                for (n = 0; n <= replicas[shape] && n * cpu[shape] <= cpu_left && n * memory[shape] <= memory_left; n++) {
                    held[shape] = n
                    fill(kind, shape + 1, cpu_left - n * cpu[shape], memory_left - n * memory[shape])
                }
                return
            }
            for (i = 0; i < shapes; i++)
                if (held[i] < replicas[i] && cpu[i] <= cpu_left && memory[i] <= memory_left) return
            n = "x" ++ways; names = names " " n "\n"
            stock[kind] = stock[kind] " + " n "\n"
            for (i = 0; i < shapes; i++) if (held[i]) cover[i] = cover[i] " + " held[i] " " n "\n"
        }
        BEGIN {
            draw(2); draw(2); shapes = 6 + draw(3)
            print "task,cpu,memory,replicas" > "pods.csv"
            for (i = 0; i < shapes; i++) {
                cpu[i] = 2 + draw(9); memory[i] = cpu[i] * (1 + draw(6)) + draw(4); replicas[i] = 4 + draw(30)
                print "app" i "," cpu[i] "," memory[i] "," replicas[i] > "pods.csv"
            }
            print "type,cpu,memory,price,count" > "kinds.csv"
            for (kind = 0; kind < 7; kind++) {
                cores = kind ? 8 * (1 + draw(4)) : 16; size = cores * (kind ? 2 ^ (1 + draw(3)) : 8)
                price = int((30 * cores + 4 * size) * (kind ? 80 + draw(40) : 125) / 100)
                count[kind] = kind ? 3 + draw(20) : 300
                print "kind" kind "," cores "," size "," price "," count[kind] > "kinds.csv"
                bill = bill " + " price " y" kind "\n"; names = names " y" kind "\n"
                fill(kind, 0, cores, size)
            }
            print "Minimize\nbill:" bill "Subject To" > "fleet.lp"
            for (i = 0; i < shapes; i++) print "cover" i ":" cover[i] " >= " replicas[i] > "fleet.lp"
            for (kind = 0; kind < 7; kind++) print "used" kind ":" stock[kind] " - y" kind " <= 0\nstock" kind ": y" kind " <= " count[kind] > "fleet.lp"
            print "General\n" names "End" > "fleet.lp"
        }'
}

# fleet_excess SEED OPTION...: by how many percent the bill is over the lower bound that CBC proves,
# which is within 0.3% of the optimum.
fleet_excess() {
    fleet_draw "$1"
    cbc fleet.lp preprocess off ratio 0.003 solve | awk -v ours="$(summary price --nodes kinds.csv --price price "${@:2}" pods.csv 2> /dev/null)" '
        /^Result - Optimal/ { proved = 1 }
        /^Objective value/ || /^Lower bound/ { least = $3 }
        END { if (proved && ours) print 100 * (ours / least - 1) }'
}
