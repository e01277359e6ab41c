#!/bin/sh
# usage: top.sh SECONDS OPTION...
# A live top of a cluster: every SECONDS, the fifteen programs that have the most memory over all
# its hosts, and the host of the largest process of each. The OPTIONs tell tbon-query where to run:
#
#     top.sh 2 -w 'n[1-512]'
set -eu
seconds=${1:?how many seconds between samples?}
shift

exec tbon-query --watch "$seconds" "$@" "
    SELECT command, user, count(*) AS processes, round(sum(\"%CPU\"), 1) AS cpu,
        format_bytes(sum(rss) * 1K) AS memory, arg_max(_host, rss) AS largest_on
    FROM sh('ps -eo user:32,pcpu,rss,comm')
    GROUP BY command, user ORDER BY sum(rss) DESC LIMIT 15"
