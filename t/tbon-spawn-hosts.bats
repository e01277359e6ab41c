#!/usr/bin/env bats
# tbon-spawn on the hosts of a real sshd, which have nothing installed.
# shellcheck disable=SC2016
load common
load sshd
load spawn

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
}

teardown_file() {
    sshd_stop
}

spawn() {
    tbon-spawn --rsh "$RSH" "$@"
}

# A remote shell to hosts on which `uname` names another kind of machine, if they are called odd*.
odd_rsh() {
    mkdir odd
    printf '#!/bin/sh\necho Plan9 mips\n' > odd/uname
    cat > rsh << END
#!/bin/sh
case \$1 in
odd*) exec $RSH "\$1" "PATH=$PWD/odd:\\\$PATH; export PATH; \$2" ;;
*) exec $RSH "\$@" ;;
esac
END
    chmod +x rsh odd/uname
}

@test "the programs copy themselves through a deep tree, and ranks follow the hosts' order" {
    sshd_hosts fresh{1..5}
    run -0 spawn -w 'fresh[5,1-4]' -k 2 --stats nodes.csv -r 'tbon-reduce concat' --to csv \
        'echo rank,size,home; echo $TBON_RANK,$TBON_SIZE,${PWD##*/}'
    equal "$output" _host,rank,size,home fresh5,0,5,fresh5 fresh1,1,5,fresh1 fresh2,2,5,fresh2 \
        fresh3,3,5,fresh3 fresh4,4,5,fresh4
    equal "$(columns nodes.csv host,parent)" root, fresh5,root fresh1,fresh5 fresh2,fresh5 \
        fresh3,root fresh4,fresh3
    cmp "$TBON_BUILD/bin/tbon" "$SSHD_DIR"/home/fresh4/.cache/tbon/*/tbon
    equal "$(stat -c %a "$SSHD_DIR/home/fresh4/.cache/tbon")" 700
}

@test "hosts come from lists, files and WCOLL, less those of -x, with -n leaves on each" {
    printf 'a[1-3] # rack one\r\n\nb\n' > hosts
    equal "$(spawn -w ^hosts -x 'a[1-2]' -n 2 'echo $TBON_RANK' | sort)" 'a3: 0' 'a3: 1' 'b: 2' 'b: 3'
    equal "$(WCOLL=hosts spawn -x 'a[1-3]' echo)" 'b: '
    sshd_hosts alice bob
    equal "$(spawn -l alice -w a,bob@b 'echo ${HOME##*/}' | sort)" 'a: alice' 'bob@b: bob'
}

@test "a topology file's inner nodes relay and run no command" {
    echo 'top:0 => mid:0 c:0; mid:0 => a:0 b:0 ;' > tree.top
    equal "$(spawn -T tree.top -r cat --stats nodes.csv 'echo $TBON_HOST')" a b c
    equal "$(columns nodes.csv host,rank,parent)" top,, mid,,top a,0,mid b,1,mid c,2,top
}

@test "a host that is down costs only its own leaf, and is told from a command's exit 255" {
    run -3 --separate-stderr spawn -w 'down1,a,b,c,down2,d' -k 2 --stats nodes.csv --failed again \
        -r 'tbon-reduce count' --to csv 'echo 1; [ $TBON_HOST != b ] || exit 255'
    equal "$output" count 4
    contains "${stderr?}" 'down1: ssh: connect to host'
    contains "$stderr" '3 of 6 leaves did not succeed: failed (exit 255): b; unreachable: down[1-2]'
    equal "$(columns nodes.csv host,state,exit | grep -v ,ok,)" down1,unreachable, b,failed,255 \
        down2,unreachable,
    equal "$(cat again)" down1 b down2
    fails 1 'unreachable: down1' spawn -w down1 true
}

@test "a host that never answers is given up at --connect-timeout" {
    run -3 --separate-stderr spawn -w silent,a -k 1 --connect-timeout 4 echo up
    equal "$output" 'a: up'
    contains "$stderr" 'silent: no answer within the connect timeout'
}

@test "a host that its relay cannot reach is tried from further up" {
    printf '#!/bin/sh\n[ "$1" != far ] || [ -z "$SSH_CONNECTION" ] || exit 255\nexec %s "$@"\n' \
        "$RSH" > rsh
    SSH_CONNECTION='' tbon-spawn --rsh "sh $PWD/rsh" -w near,far -k 1 --stats nodes.csv true
    equal "$(columns nodes.csv host,parent,state)" root,,ok near,root,ok far,root,ok
}

@test "chatter from a login script has no effect, with any login shell" {
    sshd_hosts chatty mumbling
    SSHD_SHELL=$(PATH=$PATH:$SSHD_UNPACKED/bin:$SSHD_UNPACKED/usr/bin command -v tcsh) sshd_hosts c-shell
    echo 'echo Welcome; echo "@tbon-" >&2' > "$SSHD_DIR/home/chatty/.ssh/rc"
    echo 'printf "no end"' > "$SSHD_DIR/home/mumbling/.ssh/rc"
    echo 'echo -n hello' > "$SSHD_DIR/home/c-shell/.cshrc"
    run -0 spawn -w chatty,c-shell,mumbling -k 1 -r cat 'echo "$TBON_HOST!"'
    equal "$output" 'chatty!' 'c-shell!' 'mumbling!'
}

@test "dropped handshakes are tried again, and no command runs twice" {
    printf 'Authorised use only' > banner
    sshd_start "$PWD/busy" 'MaxStartups 2' "Banner $PWD/banner" 'LogLevel VERBOSE'
    run spawn -w 'n[1-10]' -k 0 "echo \$TBON_HOST >> $PWD/ran"
    sshd_stop
    equal "$status $output" '0 '
    equal "$(sort -V ran)" n{1..10}
    grep -q 'MaxStartups' busy/log
}

@test "two versions, and many first contacts at once, share one home" {
    sshd_hosts shared
    mkdir other
    { cat "$TBON_BUILD/bin/tbon" && echo another build; } > other/tbon
    chmod +x other/tbon
    other/tbon tbon-spawn --rsh "$RSH" -l shared -w 'n[1-3]' -N 'seq 2 | tbon-cat | wc -l' > second &
    equal "$(spawn -l shared -w 'n[1-3]' -N 'seq 2 | tbon-cat | wc -l')" 3 3 3
    awaited $! 0
    equal "$(cat second)" 3 3 3
    equal "$(find "$SSHD_DIR/home/shared/.cache" -type f -printf '%f\n')" tbon tbon
}

@test "a cached copy that was changed is replaced, not run" {
    sshd_hosts spoiled
    spawn -w spoiled true
    copy=$(echo "$SSHD_DIR"/home/spoiled/.cache/tbon/*/tbon)
    rm "$copy"
    printf '#!/bin/sh\ntouch %s/ran\n' "$PWD" | install /dev/stdin "$copy"
    equal "$(spawn -w spoiled echo fine)" 'spoiled: fine'
    [ ! -e ran ]
    cmp "$copy" "$TBON_BUILD/bin/tbon"
}

@test "a home that cannot hold the cache gives way to a private temporary directory" {
    sshd_hosts homeless
    touch "$SSHD_DIR/home/homeless/.cache"
    mkdir tmp
    printf '#!/bin/sh\nexec %s "$1" "export TMPDIR=%s; $2"\n' "$RSH" "$PWD/tmp" > rsh
    contains "$(tbon-spawn --rsh "sh $PWD/rsh" -w homeless command -v tbon-cat)" \
        "homeless: $PWD/tmp/tbon-$(id -u)/"
}

@test "a home that is read-only or noexec is passed over" {
    unshare -rm mount -t tmpfs none /mnt || skip 'this user may not mount in a namespace'
    mkdir tmp
    cat > rsh << END
exec $RSH "\$1" "TMPDIR=$PWD/tmp exec unshare -rm sh -c 'mount -t tmpfs -o \$1 none ~ && \$2'"
END
    tbon-spawn --rsh "sh $PWD/rsh" -w ro,noexec -N command -v tbon-cat > found
    equal "$(grep -c "^$PWD/tmp/tbon-0/" found)" 2
}

@test "a host that cannot run the programs is still a leaf, and its subtree is still reached" {
    sshd_hosts odd1 odd2
    echo 'printf chatter' > "$SSHD_DIR/home/odd1/.ssh/rc"
    odd_rsh
    run -3 --separate-stderr tbon-spawn --rsh "$PWD/rsh" -w odd1,a,odd2 -k 1 --to csv \
        -r 'tbon-reduce concat' 'echo r,h; echo "$TBON_RANK,${PWD##*/}"; [ $TBON_HOST != odd2 ]'
    equal "$output" _host,r,h odd1,0,odd1 a,1,tester odd2,2,odd2
    contains "$stderr" "odd1: warning: cannot run tbon's programs"
    contains "$stderr" 'failed (exit 1): odd2'
    run -1 tbon-spawn --rsh "$PWD/rsh" -w odd1 --timeout 3 "echo \$\$ > $PWD/pids; exec sleep 600"
    eventually all_gone pids
}

@test "a host with another processor gets the build for it, if that is of this release" {
    sshd_hosts odd4 odd5 odd6 even
    odd_rsh
    printf '#!/bin/sh\necho Linux mips\n' > odd/uname
    mkdir bin
    cp "$TBON_BUILD/bin/tbon" bin
    { cat bin/tbon && echo for mips; } > bin/tbon.mips
    run -0 bin/tbon tbon-spawn --rsh "$PWD/rsh" -w even,odd4,odd5,a -k 1 --stats nodes.csv -r cat \
        'seq 2 | tbon-cat | wc -l'
    equal "$output" 3 3 3 3
    cmp bin/tbon.mips "$SSHD_DIR"/home/odd5/.cache/tbon/*/tbon
    equal "$(columns nodes.csv host,parent | head -4)" root, even,root odd4,root odd5,odd4
    sed -i 's/@tbon-release:/@tbon-release:0/' bin/tbon.mips
    fails 0 "odd6: warning: cannot run tbon's" bin/tbon tbon-spawn --rsh "$PWD/rsh" -w odd6 true
}

@test "on a host that cannot run the programs, a command is watched as on any other" {
    sshd_hosts odd3
    odd_rsh
    run -1 tbon-spawn --rsh "$PWD/rsh" -w odd3 --stdin all --timeout 3 \
        "echo \$\$ > $PWD/pids; exec sleep 600" < /dev/null
    eventually all_gone pids
    run -1 --separate-stderr tbon-spawn --rsh "$PWD/rsh" -w odd3 -r cat 'echo half; kill -9 $$'
    contains "$stderr" 'failed (exit 137): odd3'
    run -3 --separate-stderr tbon-spawn --rsh "$PWD/rsh" -w odd3 --clocks --to csv
    equal "$output" host,offset,error odd3,,
    run -1 tbon-spawn --rsh "$PWD/rsh" -w odd3 --heartbeat 1 --grace 1 \
        "echo \$PPID > $PWD/pids; kill -STOP 0"
    (($(< pids) > 1))
    kill -KILL -- "-$(cat pids)" || true
    contains "$output" 'lost: odd3'
}

@test "no command is left after an interrupt, or after the front or the root is killed" {
    for victim in INT:front KILL:front KILL:root; do
        rm -f pids
        env --default-signal tbon-spawn --rsh "$RSH" -w 'n[1-3]' -k 1 \
            "trap '' TERM HUP; sleep 600 & echo \$! >> $PWD/pids; wait" 3>&- &
        front=$!
        eventually has_lines pids 3
        root=$(< "/proc/$front/task/$front/children")
        name=${victim#*:}
        # shellcheck disable=SC2086
        kill "-${victim%:*}" ${!name}
        wait "$front" && false
        eventually all_gone pids
    done
    [ -n "$root" ]
}

@test "--clocks finds injected offsets through relays, within its bound, and tells the leaves" {
    printf '#!/bin/sh\nexec %s "$1" "export TBON_CLOCK_SHIFT=${1#s}; $2"\n' "$RSH" > rsh
    tbon-spawn --rsh "sh $PWD/rsh" -w s100,s-7.5,s0.25 -k 1 --clocks --to csv > clocks.csv
    equal "$(head -1 clocks.csv) $(wc -l < clocks.csv)" 'host,offset,error 4'
    while IFS=, read -r host offset error; do
        near "$offset" "${host#s}" "$error"
        near "$error" 0 0.5
    done < <(tail -n +2 clocks.csv)
    near "$(tbon-spawn --rsh "sh $PWD/rsh" -w s42 --clocks -N 'echo $TBON_CLOCK_OFFSET')" 42 0.5
}

@test "input that only tbon-spawn could have read is not dropped in silence, and a loop's is left alone" {
    printf '%s\n' a b > list
    echo old > conf
    for line in 'cat list | tbon-spawn -n 1 tee conf' 'tbon-spawn -n 1 tee "$PWD/conf" < conf' \
        'cat list | tbon-spawn -n 1 "cat >conf"'; do
        fails 2 '--stdin all sends it' bash -c "$line; exit"
    done
    equal "$(cat conf)" old
    fails 0 'stdin was not sent' bash -c 'tbon-spawn -n 1 "cat 2> /dev/null >&2" < list; exit'
    fails 0 'stdin was not sent' perl -e 'if (!fork) { open STDIN, "list"; exec @ARGV } wait' tbon-spawn -n 1 cat
    run -0 bash -c 'while read -r name; do tbon-spawn -N -n 1 "cat; echo $name" | cat; done < list
        cat list | while read -r name; do tbon-spawn -N -n 1 "cat; echo $name"; done
        true | tbon-spawn -n 1 cat
        echo "top:0 => localhost:1 ;" | tbon-spawn -T - cat
        cat list | tbon-spawn -N -n 1 --stdin all cat
        tbon-spawn -N --rsh "$RSH" -w ^/dev/stdin -r cat "echo \$TBON_HOST" < list; exit'
    equal "$output" a b a b a b a b
}
