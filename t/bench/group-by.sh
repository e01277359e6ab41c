#!/usr/bin/env bash
# Count and sum by key on 10,000,000 rows of CSV, to CSV: 1,000 keys beside mawk, and 1,000,000
# beside datamash. The answers must agree.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
bench_need mawk datamash
rows=$(bench_size 10000000)

# table KEYS
table() {
    bench_input groups.csv "mawk 'BEGIN {
        srand(1)
        for (i = 0; i < $rows; i++) printf \"key%d,%d\\n\", rand() * $1, rand() * 1000
    }'"
}

ours='tbon-reduce --to csv -g 1 count,sum:2'

# agree FILE ANSWER
agree() {
    $ours "$1" | tail -n +2 | cmp - <(sort -t, -k1,1 "$2")
}

few=$(table 1000)
mawk="mawk -F, -v OFS=, '{ n[\$1]++; s[\$1] += \$2 } END { for (k in n) print k, n[k], s[k] }'"
times=$(bench_in_turn "$ours ${few@Q} > ours" "$mawk ${few@Q} > answer" 9)
agree "$few" answer
bench_faster 'group-by, 1,000 keys' "${times% *}" mawk "${times#* }" 12

many=$(table "$(bench_size 1000000)")
datamash="/usr/bin/time -f %M -o memory datamash -t, -s -g 1 count 2 sum 2"
theirs=$(bench_seconds "$datamash < ${many@Q} > answer" 1)
agree "$many" answer
bench_faster 'group-by, 1,000,000 keys' "$(bench_seconds "$ours ${many@Q} > ours")" datamash \
    "$theirs" 5
megabytes=$(bench_megabytes "$ours ${many@Q}")
bench_value 'group-by, 1,000,000 keys, memory' MB "$megabytes" '<' 250
bench_ratio 'group-by, 1,000,000 keys, memory' MB "$megabytes" datamash \
    "$(awk '{ print $1 * 1024 / 1e6 }' memory)"
