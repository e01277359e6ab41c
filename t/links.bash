# Loaded by the tests that break a running tree. Their hosts are those of sshd.bash.
# shellcheck disable=SC2016

# A remote shell that notes its process in ssh.HOST, and gives each login a $TMPDIR of its own.
rsh_write() {
    cat > rsh << END
echo \$\$ > $PWD/ssh.\$1
exec $RSH "\$1" "TMPDIR=\\\$(mktemp -d $PWD/tmp.XXXXXX); export TMPDIR; \$2"
END
}

# tree_start HOSTS WAVES OPTION...: leaf R gives waves of 2^R, half of them after `go`.
# The process of its node is in node.HOST, and that of tbon-spawn, a group's leader, in $front.
tree_start() {
    hosts=$1 waves=$2
    rsh_write
    cat > leaf << END
echo \$TBON_HOST >> $PWD/ran
for wave in \$(seq $waves); do
    [ \$wave -le $((waves / 2)) ] || until [ -e $PWD/go ]; do sleep 0.05; done
    [ "\$TBON_HOST \$wave" != '${PLANTED_LOSS-}' ] && echo \$((1 << TBON_RANK)) || echo 0
    echo line \$TBON_HOST \$wave >&2
    ${PAUSE:+sleep $PAUSE}
done
END
    set -m
    tbon-spawn --rsh "sh $PWD/rsh" -w "n[1-$hosts]" "${@:3}" --stats nodes.csv --to csv \
        -r "echo \$PPID > $PWD/node.\$TBON_HOST; exec tbon-reduce --every 1 --no-header sum:1" \
        sh "$PWD/leaf" > out 2> err < /dev/null 3>&- &
    front=$!
    set +m
    eventually has_lines out 2
}

# tree_check KILLED...: every other host has each of its waves and lines, once and in order. One
# that was killed has only its first ones, and is named unless it has all. No command ran twice.
tree_check() {
    local status=0 host count lost=0
    touch go
    wait "$front" || status=$?
    cat err >&2
    equal "$(sort -V ran | xargs)" "$(seq -f n%g "$hosts" | xargs)" || return
    equal "$(cut -d, -f1 out | tail -n +2 | xargs)" "$(seq 0 $((waves - 1)) | xargs)" || return
    for host in $(seq -f n%g "$hosts"); do
        count=$(awk -F, -v bit=$((1 << (${host#n} - 1))) 'NR > 1 { printf "%d", int($3 / bit) % 2 }' out)
        if grep -q "^$host,.*,ok," nodes.csv; then
            [[ $count != *0* ]] || { echo "$host is missing from a wave: $count" >&2 && return 1; }
            equal "$(sed -n "s/.*: line $host //p" err | xargs)" "$(seq "$waves" | xargs)" || return
        else
            [[ " $* " == *" $host "* ]] || { echo "$host was not killed, but is lost" >&2 && return 1; }
            [[ $count != *01* ]] || { echo "$host has a gap: $count" >&2 && return 1; }
            lost=3
        fi
    done
    equal "exit $status" "exit $lost"
}
