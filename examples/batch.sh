#!/bin/sh
# usage: batch.sh GROUPS OPS FILE...
# One answer from many files, gzipped or not, with a process for each under GNU parallel:
#
#     batch.sh path count,p99:ms archive/*.csv.gz
#
# With PARALLEL='--sshlogin n1,n2' the work goes to other hosts that see the same files.
set -eu
groups=${1:?which columns make the groups?} ops=${2:?which ops?}
shift 2

# parallel writes each job's records whole. If a job fails, --expect refuses to give a part.
printf '%s\0' "${@:?which files?}" |
    parallel --null --quote --halt now,fail=1 tbon-reduce -j 1 -g "$groups" -- "$ops" |
    tbon-reduce --to table --expect $# -g "$groups" -- "$ops"
