#!/bin/sh
# usage: journal.sh MINUTES OPTION...
# The twenty errors that systemd's journal has had most often in the last MINUTES, and on which
# hosts. Messages that differ only in their numbers count as one. The OPTIONs tell tbon-query where
# to run:
#
#     journal.sh 60 -a --sudo
set -eu
minutes=$(printf %d "${1:?how many minutes?}")
shift

exec tbon-query --from json "$@" "
    SELECT syslog_identifier AS program, regexp_replace(message, '[0-9]+', 'N', 'g') AS error,
        count(*) AS times, hosts() AS hosts
    FROM sh('journalctl --quiet --output json --priority err --since -${minutes}min')
    GROUP BY program, error ORDER BY times DESC LIMIT 20"
