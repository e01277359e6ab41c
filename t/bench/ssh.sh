#!/usr/bin/env bash
# `uname -r` on 128 hosts of a real sshd, with equal answers folded, against clush and pdsh.
# All three use the same ssh options and their own default fan-out. The root's processor time is
# that of the program and of the ssh clients that it starts.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=t/sshd.bash
. "$ROOT/t/sshd.bash"
bench_need clustershell pdsh
sshd_start sshd
bench_on_exit sshd_stop

count=$(bench_size 128)
hosts="n[1-$count]"
mapfile -t names < <(tbon-topo -e -S '\n' "$hosts")
sshd_hosts "${names[@]}"

job="-r 'tbon-reduce classes' --to tsv -- uname -r"
cold="tbon-spawn --rsh '$RSH' -w '$hosts' $job"
clush="clush -S -b -o '-F $SSH_CONFIG' -w '$hosts' uname -r"
pdsh="PDSH_SSH_ARGS='-F $SSH_CONFIG %h' pdsh -S -R ssh -w '$hosts' uname -r | dshbak -c"

# one_class FILE: it has every host in it.
one_class() {
    bench_check "$1" "$hosts $(uname -r)" "$(grep -oF -e "$hosts" -e "$(uname -r)" "$1" | xargs)"
}

# seconds COMMAND RUNS
seconds() {
    bench_seconds "$1 > answer" "$2"
    one_class answer
}

first=$(seconds "$cold" 1)
times=$(bench_in_turn "$cold > ours" "$clush > theirs" 7)
one_class ours
one_class theirs
ours=${times% *} clush_seconds=${times#* }
pdsh_seconds=$(seconds "$pdsh" 3)
bench_faster "$count hosts, first contact" "$first" clush "$clush_seconds"
bench_faster "$count hosts, programs cached" "$ours" clush "$clush_seconds" 1
bench_faster "$count hosts, programs cached" "$ours" pdsh "$pdsh_seconds"

ours=$(bench_cpu "$cold" 1)
bench_faster "$count hosts, processor time at the root" "$ours" clush "$(bench_cpu "$clush" 1)" 3
bench_faster "$count hosts, processor time at the root" "$ours" pdsh "$(bench_cpu "$pdsh" 1)"

tbon-spawn --rsh "$RSH" -w "$hosts" --hold held
bench_on_exit 'tbon-spawn --via held --close'
ours=$(seconds "tbon-spawn --via held $job" 5)
bench_faster "$count hosts, held tree" "$ours" clush "$clush_seconds" 10
