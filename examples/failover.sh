#!/bin/sh
# usage: failover.sh PLACED.csv NODES COMMAND [OPTION...]
# One round of a loop that keeps tasks running. It asks which of the NODES answer, places the tasks
# that have no node or whose node is gone, starts those and no others, and updates PLACED.csv. That
# is at first just a table of task,load. COMMAND starts one task, whose name is $1, and returns.
# The OPTIONs go to tbon-spawn. Run it from cron, or as
#
#     while sleep 10; do failover.sh placed.csv 'n[1-8]' 'systemctl start "worker@$1"'; done
#
# A node that does not answer may still run its tasks; fence it if they must not run twice.
set -eu
placed=$1 nodes=$2 command=$3
shift 3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Exit status 3 says that some did not answer.
# shellcheck disable=SC2016
tbon-spawn -w "$nodes" "$@" -r 'tbon-reduce -g _host count' -o "$scratch/answers.csv" -- \
    'echo up; echo 1' || [ $? = 3 ]
tail -n +2 "$scratch/answers.csv" | cut -d, -f1 > "$scratch/alive"
mbfd-place --nodes "^$scratch/alive" -o "$scratch/next.csv" "$placed"

# Rows keep their order, so a task must start where its line differs from the last result's.
tbon-cat --to tsv -c task,node "$scratch/next.csv" > "$scratch/after"
tbon-cat --to tsv -c task,node "$placed" > "$scratch/before" 2> /dev/null || :
awk 'FILENAME == ARGV[1] { before[FNR] = $0; next } FNR == 1 || before[FNR] != $0' \
    "$scratch/before" "$scratch/after" > "$scratch/starts"
if [ "$(wc -l < "$scratch/starts")" -gt 1 ]; then
    # shellcheck disable=SC2016
    tbon-spawn -w "^$scratch/alive" "$@" --stdin by:node -q -- sh -c '
        tail -n +2 | cut -f1 | while IFS= read -r task; do
            sh -c "$0" sh "$task" < /dev/null || exit
        done' "$command" < "$scratch/starts"
fi
cp "$scratch/next.csv" "$placed.new"
mv "$placed.new" "$placed"
