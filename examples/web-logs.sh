#!/bin/sh
# usage: web-logs.sh LOGS OPTION...
# Percentiles of the response size for each status, and the ten clients that took the most bytes,
# from access logs, gzipped or not. LOGS is a pattern of paths on each host, and the OPTIONs tell
# tbon-query where to run:
#
#     web-logs.sh '/var/log/nginx/access.log*' -w 'web[001-200]'
set -eu
logs=$(printf '%s\n' "${1:?which logs?}" | sed "s/'/''/g")
shift

status=0
tbon-query --to table "$@" "
    SELECT status, count(*) AS count, p50(bytes) AS median_bytes, p99(bytes) AS p99_bytes,
        approx_count_distinct(client) AS distinct_client
    FROM '$logs' GROUP BY status" || status=$?
echo
tbon-query --to table "$@" "
    SELECT client, count(*) AS count, sum(bytes) AS sum_bytes
    FROM '$logs' GROUP BY client ORDER BY sum_bytes DESC LIMIT 10" || status=$?
exit "$status"
