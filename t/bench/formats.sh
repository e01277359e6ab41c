#!/usr/bin/env bash
# Beside DuckDB: a filtered group-by on 2,000,000 JSON lines of 200 bytes, and a group-by on an access
# log of as many lines. The answers must agree. Then the memory on a stream five times as long.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
bench_need mawk
bench_conda duckdb-cli
rows=$(bench_size 2000000)

# lines NAME FORMAT VALUES: a file of what awk's printf makes of these.
lines() {
    bench_input "$1" "mawk 'BEGIN {
        srand(1)
        split(\"200 200 200 200 200 200 304 404 500 503\", codes)
        for (i = 0; i < $rows; i++) {
            status = codes[1 + int(rand() * 10)]
            printf \"${2//\"/\\\"}\\n\", $3
        }
    }'"
}

# compare WHAT OURS SQL
compare() {
    local times
    echo "$3" > query.sql
    times=$(bench_in_turn "$2 > ours" 'duckdb -csv -noheader < query.sql > answer' 7)
    [ -s answer ]
    tail -n +2 ours | sort | cmp - <(sort answer)
    bench_faster "$1" "${times% *}" DuckDB "${times#* }" 2
}

json=$(lines events.json '{"time":"2024-03-01T10:%02d:%02d.%03dZ","level":"info","host":"web%02d",'\
'"method":"GET","path":"/api/items/%d","status":%d,"bytes":%d,"ms":%.2f,"user":{"id":%d,"plan":"free"},'\
'"trace":"%08x%08x"}' 'i / 60 % 60, i % 60, i % 1000, rand() * 40, rand() * 1000, status, '\
'rand() * 50000, rand() * 900, rand() * 100000, rand() * 2e9, rand() * 2e9')
compare 'JSON lines, filtered group-by' \
    "tbon-reduce --to csv --where 'status >= 500' -g path count,sum:bytes ${json@Q}" \
    "SELECT path, count(*), sum(bytes) FROM read_ndjson('$json') WHERE status >= 500 GROUP BY path"

log=$(lines access.log '10.0.%d.%d - - [01/Mar/2024:10:%02d:%02d +0000] "GET /api/items/%d HTTP/1.1" %d %d '\
'"https://example.org/start" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"' \
    'rand() * 256, rand() * 256, i / 60 % 60, i % 60, rand() * 1000, status, rand() * 50000')
compare 'access log, group-by' "tbon-reduce --to csv -g path count,sum:bytes ${log@Q}" \
    "SELECT split_part(column5, ' ', 2) path, count(*), sum(column7)
    FROM read_csv('$log', delim = ' ', quote = '\"', header = false) GROUP BY path"

once=$(bench_megabytes "cat ${json@Q} | tbon-reduce -g host count")
longer=$(bench_megabytes "for _ in 1 2 3 4 5; do cat ${json@Q}; done | tbon-reduce -g host count")
bench_ratio 'JSON lines, memory on a stream five times as long' MB "$longer" 'the short one' "$once" '<' 1.2
