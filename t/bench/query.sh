#!/usr/bin/env bash
# The ten group-by questions of db-benchmark on 10,000,000 rows, from CSV to ordered CSV, beside
# DuckDB and Polars; a pattern filter beside grep; and 30,000,000 groups in 1 GB of address space.
# Every answer is checked against DuckDB's, or grep's.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
bench_need mawk
bench_conda duckdb-cli polars
rows=$(bench_size 10000000) many=$(bench_size 100000)

ln -s "$(bench_input questions.csv "mawk 'function upto(n) { return 1 + int(rand() * n) } BEGIN {
    srand(1)
    print \"id1,id2,id3,id4,id5,id6,v1,v2,v3\"
    for (i = 0; i < $rows; i++)
        printf \"id%03d,id%03d,id%010d,%d,%d,%d,%d,%d,%.6f\\n\", upto(100), upto(100), upto($many),
            upto(100), upto(100), upto($many), upto(5), upto(15), rand() * 100
}'")" x.csv

# The peers round their sums at each step, so numbers need only agree to nine digits.
answers_agree() {
    [ "$(wc -l < ours)" -eq "$(wc -l < theirs)" ] && paste -d, ours theirs | mawk -F, '{
        half = int(length($0) / 2)
        if (substr($0, 1, half) "," substr($0, 1, half) == $0) next
        for (i = 1; i <= NF / 2; i++) {
            a = $i
            b = $(i + NF / 2)
            if (a != b && b != "NULL" a && !(a == a + 0 && (a - b) ^ 2 <= 1e-18 * (1 + b ^ 2))) exit 1
        }
    }'
}

# trial WHO COMMAND: appends its seconds, and the KiB of its largest process, to WHO.trials.
trial() {
    local start=$EPOCHREALTIME
    /usr/bin/time -f %M -o memory bash -c "$2"
    mawk "{ print $EPOCHREALTIME - $start, \$1 }" memory >> "$1.trials"
}

# middle WHO FIELD
middle() {
    cut -d' ' -f"$2" "$1.trials" | sort -g | sed -n 2p
}

# question NAME SQL POLARS [TARGET]: the target is of our speed over that of Polars.
question() {
    local program="import polars as pl
c = pl.col
pl.scan_csv('x.csv').$3.collect().write_csv('polars')"
    rm -f ./*.trials
    for _ in 1 2 3; do
        rm -f ours theirs polars
        trial ours "tbon-query ${2@Q} > ours"
        trial duck "duckdb -c \"COPY ($2) TO 'theirs'\""
        trial polars "$CONDA_PYTHON -W ignore -c ${program@Q}"
    done
    answers_agree || bench_check "$1" "DuckDB's answer" 'another'
    echo "$(middle ours 1) $(middle duck 1)" >> measured
    bench_faster "$1" "$(middle ours 1)" DuckDB "$(middle duck 1)" 1
    bench_faster "$1" "$(middle ours 1)" Polars "$(middle polars 1)" "${4-}"
    bench_ratio "$1, memory" MB $(($(middle ours 2) * 1024 / 1000000)) \
        DuckDB $(($(middle duck 2) * 1024 / 1000000)) '<=' 1
}

# grouped NAME KEYS MEASURES POLARS [TARGET]
grouped() {
    local keys="'${2//, /\', \'}'"
    question "$1" "SELECT $2, $3 FROM 'x.csv' GROUP BY $2 ORDER BY $2" \
        "group_by($keys).agg($4).sort($keys)" "${5-}"
}

grouped 'sum by id1' id1 'sum(v1) AS v1' "c('v1').sum()" 1.5
grouped 'sum by id1, id2' 'id1, id2' 'sum(v1) AS v1' "c('v1').sum()" 1.5
grouped 'sum and mean by id3' id3 'sum(v1) AS v1, avg(v3) AS v3' "c('v1').sum(), c('v3').mean()" 1.5
grouped 'means by id4' id4 'avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3' "c('v1', 'v2', 'v3').mean()" 1.5
grouped 'sums by id6' id6 'sum(v1) AS v1, sum(v2) AS v2, sum(v3) AS v3' "c('v1', 'v2', 'v3').sum()" 1.5
grouped 'median and sd by id4, id5' 'id4, id5' 'median(v3) AS middle, stddev(v3) AS sd' \
    "middle=c('v3').median(), sd=c('v3').std()"
grouped 'range by id3' id3 'max(v1) - min(v2) AS spread' "spread=c('v1').max() - c('v2').min()"
question 'top two by id6' "SELECT id6, v3 FROM 'x.csv'
    QUALIFY row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) <= 2 ORDER BY id6, v3 DESC" \
    "group_by('id6').agg(c('v3').top_k(2)).explode('v3').sort('id6', 'v3', descending=[False, True])"
grouped 'correlation by id2, id4' 'id2, id4' 'pow(corr(v1, v2), 2) AS r2' "r2=pl.corr('v1', 'v2') ** 2"
grouped 'sum and count by all six' 'id1, id2, id3, id4, id5, id6' 'sum(v3) AS v3, count(*) AS n' \
    "c('v3').sum(), n=pl.len()"
read -r ours theirs < <(mawk '{ a += log($1); b += log($2) } END { print exp(a / NR), exp(b / NR) }' measured)
bench_faster 'geometric mean of the ten' "$ours" DuckDB "$theirs" 3

ln -s "$(bench_input access.log "mawk 'BEGIN {
    srand(1)
    split(\"GET POST PUT\", methods)
    split(\"users orders items search\", parts)
    for (i = 0; i < $(bench_size 3000000); i++)
        printf \"10.%d.%d.%d - - [31/Mar/2024:%02d:%02d:%02d +0000] \\\"%s /api/v%d/%s/%d HTTP/1.1\\\" %d %d \\\"-\\\" \\\"Mozilla/5.0 (X11; Linux x86_64) Firefox/124.0\\\"\\n\",
            rand() * 256, rand() * 256, rand() * 256, rand() * 24, rand() * 60, rand() * 60,
            methods[1 + int(rand() * 3)], 1 + rand() * 3, parts[1 + int(rand() * 4)], rand() * 100000,
            rand() < 0.05 ? 503 : 200, rand() * 50000
}'")" access.log
pattern='/api/v[12]/(users|orders)/[0-9]+ HTTP/1.1" 5[0-9][0-9]'
sql="SELECT count(*) FROM 'access.log' WHERE #1 ~ '$pattern'"
times=$(bench_in_turn "tbon-query --from lines --no-header ${sql@Q} > ours" \
    "grep -Ec ${pattern@Q} access.log > theirs" 5)
bench_check 'pattern filter' "$(cat theirs)" "$(tail -n 1 ours)"
bench_faster 'pattern filter' "${times% *}" 'grep -Ec' "${times#* }" 1

groups=$(bench_size 30000000)
sql="SELECT count(*), sum(n) FROM (SELECT #1, count(*) AS n FROM sh('seq $groups') GROUP BY 1)"
seconds=$(bench_seconds "(ulimit -v 1000000; tbon-query ${sql@Q} > ours)" 1)
bench_check 'many groups' "$groups,$groups" "$(tail -n 1 ours)"
bench_value "$groups groups in 1 GB of address space" s "$seconds"
