#!/bin/bash
# The paper's Figure 4, from examples/tree-scaling.sh, and its open question: does a bounded
# fan-out keep the time constant? Times are CPU seconds from --stats, not wall time.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

few=16 paper=$(bench_size 324) many=$(bench_size 1024)
results=$TBON_BUILD/tree-scaling
# shellcheck disable=SC2046
"$ROOT/examples/tree-scaling.sh" "$results" $(printf '%s\n' $few "$(bench_size 64)" "$paper" "$many" |
    sort -nu) 2> log || { tail log >&2 && exit 1; }
echo "pictures and tables are in $results"

# figure FILE METHOD TREE LEAVES COLUMN
figure() {
    awk -F, -v row="$2,$3,$4," -v name="$5" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
        index($0, row) == 1 { print $at[name] }' "$results/$1.csv"
}

# growth WHAT UNIT METHOD COLUMN [OP TARGET]: at fan-out 4, from few leaves to many.
growth() {
    bench_ratio "$3, fan-out 4, $1 at $many leaves" "$2" "$(figure runs "$3" 'fan-out 4' "$many" "$4")" \
        "at $few" "$(figure runs "$3" 'fan-out 4' $few "$4")" "${@:5}"
}

growth "the root's CPU" s summaries root_cpu '<=' 2
growth 'bytes into the root' B summaries root_bytes
growth 'the slowest path' s summaries path_cpu
growth "the root's CPU" s exact root_cpu
growth 'bytes into the root' B exact root_bytes
growth 'the slowest path' s exact path_cpu
for method in summaries exact; do
    bench_value "$method, fan-out 4, psi at $many leaves" '' \
        "$(figure scalability $method 'fan-out 4' "$many" psi)"
done

# A level more costs a level's time, so growth like the depth's is the least that a tree can have.
for method in summaries exact; do
    for leaves in $few "$many"; do
        for column in leaves depth path_cpu; do
            figure runs $method 'fan-out 4' "$leaves" $column
        done
    done | xargs | awk -v method=$method '{
        printf "does fan-out 4 keep the time constant? %s: %.3g times the leaves, %.3g times the " \
            "depth, %.3g times the time: it %s\n", method, $4 / $1, $5 / $2, $6 / $3,
            ($6 / $3 > $5 / $2 ? "grows faster than the depth" : "grows no faster than the depth")
    }'
done
