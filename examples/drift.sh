#!/bin/sh
# usage: drift.sh COMMAND OPTION...
# Configuration drift: which hosts agree on what COMMAND prints, and how the rest differ from the
# majority. The OPTIONs tell tbon-spawn where to run:
#
#     drift.sh 'cat /etc/ssh/sshd_config' -w 'n[1-512]'
#     drift.sh 'dpkg-query -W' -w 'n[1-512]'
#
# Each different output crosses a link once, however many hosts have it.
set -eu
command=${1:?which command shows the configuration?}
shift
exec tbon-spawn --to table "$@" -r 'tbon-reduce --diff classes' -- "$command"
