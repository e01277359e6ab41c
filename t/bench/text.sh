#!/usr/bin/env bash
# The reader alone: CPU time of `tbon-cat --check` on one thread, which parses every field, for
# 1,000,000 points as several programs save them; beside mawk adding up the same two columns.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
bench_need mawk
rows=$(bench_size 1000000)

# points WHAT SEPARATOR FORMAT: the separator is mawk's, and the format makes a row.
points() {
    local file
    file=$(bench_input points.txt "mawk -v format=${3@Q} 'BEGIN {
        srand(1)
        for (i = 0; i < $rows; i++) printf format, rand() * 1000, rand() * 1000
    }'")
    bench_faster "reading $1, CPU" "$(bench_cpu "tbon-cat -j1 --check ${file@Q}")" mawk \
        "$(bench_cpu "mawk -F ${2@Q} '{ x += \$1; y += \$2 } END { print x, y }' ${file@Q}" 3)"
}

points CSV , '%.6f,%.6f\n'
points 'CSV with CRLF' , '%.6f,%.6f\r\n'
points 'CSV of 17 digits' , '%.17g,%.17g\n'
points 'columns lined up with blanks' ' ' '%12.6f %12.6f\n'
points "NumPy's exponents" ' ' '%.18e %.18e\n'

bench_value 'reading 20,000,000 rows from a pipe, memory' MB \
    "$(bench_megabytes "seq $((20 * rows)) | tbon-cat --check")" '<' 32
