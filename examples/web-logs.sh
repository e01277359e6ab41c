#!/bin/sh
# usage: web-logs.sh LOGS OPTION...
# Percentiles of the response size for each status, and the ten clients that took the most bytes,
# from access logs in the combined format, gzipped or not. LOGS is a pattern for the hosts' shells,
# and the OPTIONs tell tbon-spawn where to run:
#
#     web-logs.sh '/var/log/nginx/access.log*' -w 'web[001-200]'
set -eu
logs=${1:?which logs?}
shift
clients=$(mktemp)
trap 'rm -f "$clients"' EXIT
rows="echo client ident user time zone request status bytes referrer agent; gzip -cdf $logs"
reduce="tbon-reduce --header -d ' '"

status=0
tbon-spawn "$@" --to table -r "$reduce -g status count,median:bytes,p99:bytes,distinct:client" -- \
    "$rows" || status=$?
echo
# The top is taken after the tree: a client may be eleventh on every host and first in all.
tbon-spawn "$@" -r "$reduce -g client count,sum:bytes" -- "$rows" > "$clients" || status=$?
tbon-reduce --to table top:sum_bytes:10 "$clients"
exit "$status"
