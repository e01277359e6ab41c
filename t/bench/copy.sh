#!/usr/bin/env bash
# --copy to 64 hosts of a real sshd against `clush --copy`, with the same ssh options for both:
# one file of 20 MB, and a folder of 1,000 small files. Each host has a home of its own.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=t/sshd.bash
. "$ROOT/t/sshd.bash"
bench_need clustershell
# scp speaks SFTP.
sshd_start sshd 'Subsystem sftp internal-sftp'
bench_on_exit sshd_stop

count=$(bench_size 64)
hosts="n[1-$count]"
mapfile -t names < <(tbon-topo -e -S '\n' "$hosts")
sshd_hosts "${names[@]}"
ours="tbon-spawn --rsh '$RSH' -w '$hosts'"
clush="clush -S -o '-F $SSH_CONFIG' -w '$hosts' -p"

bytes=$(bench_size 20000000)
head -c "$bytes" /dev/urandom > large
mkdir folder
seq "$(bench_size 200000)" | split -l 200 -a 3 - folder/

copies_remove() {
    rm -rf "$SSHD_DIR"/home/n*/{large,folder}
}

copies_check() {
    local name
    for name in "${names[@]}"; do
        diff -r "$1" "$SSHD_DIR/home/$name/$1"
    done
}

# seconds PROGRAM PATH: a copy to hosts that lack it.
seconds() {
    copies_remove
    bench_seconds "$1 --copy $2 --dest ." 1
    copies_check "$2" >&2
}

# race PATH RUNS: sets `mine` and `theirs` to the medians of copies made in turn.
race() {
    local run
    for ((run = 0; run < $2; run++)); do
        seconds "$ours" "$1"
        seconds "$clush" "$1"
    done | bench_medians "$2" > medians
    read -r mine theirs < medians
}

# This puts our programs on the hosts; t/bench/ssh.sh times that.
bash -c "$ours true"

race large 5
bench_faster "a file of $((bytes / 1000)) kB to $count hosts" "$mine" clush "$theirs" 1

# ssh says how many bytes it sent, and each of the root's connections passes through this.
copies_remove
cat > counted << EOF
#!/bin/sh
[ -n "\$AT_ROOT" ] && exec $RSH -v -E "$PWD/ssh-\$\$.log" "\$@"
exec $RSH "\$@"
EOF
chmod +x counted
AT_ROOT=1 tbon-spawn --rsh "$PWD/counted" -w "$hosts" -k 8 --copy large --dest .
bench_value "copies of that file sent by a root with 8 children" '' \
    "$(awk -v bytes="$bytes" '/Transferred: sent/ { sum += $3 } END { print sum / bytes }' ssh-*.log)" '<' 8.5

race folder 1
bench_faster "$(find folder -type f | wc -l) small files to $count hosts" "$mine" clush "$theirs" 3

bash -c "$ours --hold held"
bench_on_exit 'tbon-spawn --via held --close'
mine=$(bench_seconds 'tbon-spawn --via held --copy folder --dest .')
copies_check folder
bench_faster "the same again, unchanged, on a held tree" "$mine" clush "$theirs" 10

head -c $((bytes * 10)) /dev/urandom > larger
small=$(bench_megabytes 'tbon-spawn -n 1 --copy large --dest local')
big=$(bench_megabytes 'tbon-spawn -n 1 --copy larger --dest local')
cmp larger local/larger
bench_ratio "memory for a file ten times as large" MB "$big" "the first" "$small" '<' 1.5
