#!/usr/bin/env bats
# The public bin-packing instances, a production cluster's trace, and measured throughputs.
load ../common
load ../place

DATA=${TBON_DATA:-$ROOT/../shared/data}

# optimal OPTION...: on how many instances the placement is sound and has the optimum.
optimal() {
    tail -n +2 "$DATA/packing/optima.tsv" | while read -r name optimum; do
        file=$DATA/packing/$name.txt
        capacity=$(awk 'NR == 2 { print $1 + 0 }' "$file")
        tail -n +3 "$file" | mbfd-place --nodes 1000 --capacity "$capacity" --to csv "$@" |
            awk -F, -v capacity="$capacity" -v optimum="$optimum" -v count="$(head -n 1 "$file")" '
                NR > 1 { nodes += !($2 in held); unsound += (held[$2] += $1) > capacity || $2 == "" }
                END { print unsound || NR - 1 != count + 0 || nodes < optimum ? "wrong" : nodes == optimum }'
    done > outcomes
    equal "$(grep -cx '[01]' outcomes)" 60 &&
        grep -cx 1 outcomes
}

# trace_nodes OPTION...: the nodes used, if every pod is placed and no node is over a limit.
trace_nodes() {
    mbfd-place --nodes "$DATA/trace/nodes.csv" --limits memory_mib "$@" "$DATA/trace/pods.csv" |
        tbon-cat --to csv -c node,cpu_milli,memory_mib | awk -F, '
            FNR == 1 { next }
            NR == FNR { cpu[$1] = $2; memory[$1] = $3; next }
            { nodes += !used[$1]++; over += (cpu[$1] -= $2) < 0 || (memory[$1] -= $3) < 0; pods++ }
            END { print over || pods != 8152 ? "wrong" : nodes }' "$DATA/trace/nodes.csv" -
}

# fitted COLUMN FILE
fitted() {
    scalability --fit usl "$2" | tbon-cat --to csv -c "$1" | tail -n +2
}

@test "bfd is optimal on 16 of the 60 instances, and best on at least 57" {
    equal "$(optimal --algorithm bfd)" 16
    # Steps, and not seconds, so that a busy machine gives the same result.
    [ "$(optimal --algorithm best --steps 200)" -ge 57 ]
}

@test "the trace fits by processor and memory, on at most 871 nodes with best" {
    equal "$(trace_nodes)" 1173
    [ "$(trace_nodes --algorithm best --steps 200)" -le 871 ]
    contains "$(mbfd-place --nodes "$DATA/trace/nodes.csv" --limits memory_mib --summary --to csv \
        "$DATA/trace/pods.csv")" 8152,0,1173,843,
}

@test "with GPUs device by device, no pod that fits is left out, within 3% of the bound on nodes" {
    options=(--nodes "$DATA/trace/nodes.csv" --partial "$DATA/trace/pods.csv")
    equal "$(mbfd-place "${options[@]}" | trace_judge "$DATA/trace/nodes.csv" | cut -d' ' -f3,4)" '0 0'
    mbfd-place "${options[@]}" --algorithm best | trace_judge "$DATA/trace/nodes.csv" > verdict
    read -r pods nodes wrong missed < verdict
    equal "$wrong $missed" '0 0'
    # The pods ask for more GPUs than there are, once shares that cannot be paired are counted.
    [ "$pods" -ge 8137 ]
    [ $((100 * nodes)) -le $((103 * $(summary lower_bound "${options[@]}" --algorithm best))) ]
}

@test "the bill of seeded fleets is within 2% of the optimum that CBC proves" {
    for seed in 1 2 3 4 5 6; do
        near "$(fleet_excess "$seed" --steps 200)" 0.95 1.05
    done
}

@test "the law fitted to SPEC SDM91 peaks at 96.5 users, with or without scale 1" {
    file=$DATA/scaling/specsdm91.csv
    near "$(fitted alpha "$file")" 0.027728 0.000001
    near "$(fitted beta "$file")" 0.00010437 0.00000001
    near "$(fitted gamma "$file")" 89.995 0.001
    near "$(fitted peak "$file")" 96.5 0.05
    near "$(fitted peak <(sed 2d "$file"))" 96.6 0.05
}

@test "the law fitted to the ray tracer has beta on its bound, and no peak" {
    file=$DATA/scaling/raytracer.csv
    near "$(fitted alpha "$file")" 0.05777 0.00001
    near "$(fitted gamma "$file")" 21.849 0.001
    equal "$(fitted beta,peak "$file")" 0,
}
