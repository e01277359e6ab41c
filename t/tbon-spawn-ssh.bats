#!/usr/bin/env bats
# What tbon-spawn makes of ssh's configuration, questions and refusals, on a real sshd.
# shellcheck disable=SC2016
load common
load sshd
load spawn

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd" 'LogLevel VERBOSE'
    sshd_hosts relay right wrong
    export FIRST_SSHD=$SSHD_DIR
}

teardown() {
    [ "$SSHD_DIR" = "$FIRST_SSHD" ] || sshd_stop
}

teardown_file() {
    sshd_stop
}

# configure HOME LINE...: ssh takes these lines before the usual ones where that is the home.
configure() {
    printf '%s\n' "${@:2}" 'Host *' "Include $SSH_CONFIG" > "$1/config"
}

# Each node reads the configuration in its own home. The root's home is the test's directory.
spawn() {
    HOME=$PWD tbon-spawn --rsh 'ssh -F ~/config' "$@"
}

connections() {
    grep -c '^Connection from' "$SSHD_DIR/log"
}

# type_into COMMAND: runs it on a terminal, whose keys are descriptor 4 and whose screen is a file.
type_into() {
    mkfifo keys
    HOME=$PWD env --default-signal script -qefc "$1" /dev/null < keys > screen 3>&- &
    terminal=$!
    exec 4> keys
}

# Puts in bin an ssh that adds a line to the file `asked` for each -G.
questions_count() {
    mkdir bin
    printf '#!/bin/sh\ncase "$*" in *" -G "*) echo >> %s ;; esac\nexec %s "$@"\n' "$PWD/asked" \
        "$(command -v ssh)" | install /dev/stdin bin/ssh
}

screen_has() {
    (($(grep -o "$2" screen | wc -l) >= $1))
}

@test "a relay logs in where the root would, whatever its own configuration says" {
    local port
    port=$(ssh -F "$SSH_CONFIG" -G db 2> /dev/null | sed -n 's/^port //p')
    configure . 'Host db' 'User right'
    for setting in 'User wrong' 'Port 1' 'HostName 127.0.0.2' 'ProxyCommand false' 'ProxyJump down'; do
        configure "$SSHD_DIR/home/relay" 'Host db' "$setting"
        run -0 spawn -w relay,db -k 1 --stats nodes.csv 'set -- $SSH_CONNECTION; echo ${HOME##*/} $3 $4'
        contains "$output" "db: right 127.0.0.1 $port"
        equal "$(columns nodes.csv host,parent)" root, relay,root db,relay
    done
}

@test "options are added to ssh however it is written, but not to one that has a host already" {
    configure . 'Host db' 'User right'
    configure "$SSHD_DIR/home/relay" 'Host db' 'User wrong'
    for rsh in 'A=b ssh -4F ~/config --' "env A='x y' $(command -v ssh) -o 'SetEnv A=(;)' -F\"\$HOME\"/config"; do
        equal "$(HOME=$PWD tbon-spawn --rsh "$rsh" -w relay,db -k 1 -r cat 'echo ${HOME##*/}')" relay right
    done
    equal "$(tbon-spawn --rsh "$RSH relay $RSH" -w right,wrong -k 1 -r cat 'echo ${HOME##*/}')" right wrong
}

@test "names that the root's ssh treats alike cost one question, and others their own" {
    configure . 'Host r*t a2' 'User right' 'Host w* !w1' 'User wrong' 'Match originalhost a3' 'User wrong'
    configure "$SSHD_DIR/home/relay"
    questions_count
    echo 'top:0 => relay:0; relay:0 => a1:0 a2:0 a3:0 a4:0 w1:0 w2:0 w3:0 rt:0 a5:0;' > tree.top
    equal "$(PATH=$PWD/bin:$PATH spawn -T tree.top -r cat 'echo ${HOME##*/}' | xargs)" \
        'tester right wrong tester tester wrong wrong right tester'
    equal "$(wc -l < asked)" 7
}

@test "hosts with a block each cost two questions in all, and each is reached as its block says" {
    local users=(right wrong tester) i
    for i in {0..8}; do
        printf 'Host b%d\n    User %s\n    IdentityFile key%d\n' "$i" "${users[i % 3]}" "$i"
    done > blocks
    configure . "Include $PWD/blocks" 'Match final all'
    for i in "${users[@]}"; do
        configure "$SSHD_DIR/home/$i"
    done
    questions_count
    equal "$(PATH=$PWD/bin:$PATH spawn -w 'b[0-8]' -k 3 -r cat 'echo ${HOME##*/}')" \
        "${users[@]}" "${users[@]}" "${users[@]}"
    equal "$(wc -l < asked)" 2
}

@test "what is worked out about a name is what ssh -G says, over random configurations" {
    umask 022
    unit ssh_config 0 18
    # These have an odd value in a block, and a Match on the user.
    unit ssh_config 37 38
    unit ssh_config 61 62
}

@test "a host is left to the root if its name has another address, or its proxy differs, on the relay" {
    unshare -rm true || skip 'this user may not mount in a namespace'
    configure . 'Host db' 'HostName db.test'
    configure "$SSHD_DIR/home/relay"
    echo '127.0.0.1 db.test' > hosts
    run -0 unshare -rm sh -c 'mount --bind hosts /etc/hosts &&
        HOME=$PWD tbon-spawn --rsh "ssh -F ~/config" -w relay,db -k 1 --stats nodes.csv true'
    equal "$(columns nodes.csv host,parent)" root, relay,root db,root

    configure . 'Host relay db' "ProxyCommand $RSH -W %h:%p bastion"
    spawn -w relay,db -k 1 --stats nodes.csv true
    equal "$(columns nodes.csv host,parent)" root, relay,root db,root
}

@test "hosts behind one jump host reach each other without it" {
    configure . 'Host relay db' 'ProxyJump bastion'
    configure "$SSHD_DIR/home/relay"
    before=$(connections)
    spawn -w relay,db -k 1 --stats nodes.csv true
    equal "$(columns nodes.csv host,parent)" root, relay,root db,relay
    equal $(($(connections) - before)) 3
}

@test "a host whose jump host is named after it is left to the root" {
    configure . 'Host relay db' 'ProxyJump gate-%n'
    configure "$SSHD_DIR/home/relay"
    spawn -w relay,db -k 1 --stats nodes.csv true
    equal "$(columns nodes.csv host,parent)" root, relay,root db,root
}

@test "a HostName that ssh rewrites is not taken for another line that gives the same address" {
    configure "$SSHD_DIR/home/relay"
    for line in '127.0.0.%h' '127.0.0."%h"'; do
        configure . 'Host 0? ?' "HostName $line" 'User relay'
        # Nothing listens at 127.0.0.2.
        for hosts in 02,01 2,1; do
            fails 3 "unreachable: ${hosts%,*}" spawn -w relay,$hosts -k 1 true
        done
    done
}

# If this failed, a shell would run the program's bytes, so nothing but a scratch home is writable.
@test "ssh is asked for no terminal, and a remote shell that gives one is sent no program" {
    [ "$(id -u)" = 0 ] && unshare -mn true || skip 'this needs root, for namespaces'
    cat > inside << 'END'
set -e
PATH=$PATH:/usr/sbin
ip link set lo up
mkdir scratch
mount -t tmpfs none scratch
mount -t tmpfs none /run
cd scratch
findmnt -rno TARGET | grep -vx "$PWD\|/run\|/proc\|/dev/pts" | while read -r place; do
    mount -o remount,bind,ro "$place" 2> /dev/null || [ ! -w "$place" ] || [ ! -d "$place" ]
done
[ ! -w / ] && [ ! -w /etc ] && [ ! -w /tmp ] && [ ! -w .. ] || exit
export HOME=$PWD TMPDIR=$PWD
. "$1/t/sshd.bash"
sshd_start sshd
trap sshd_stop EXIT
sshd_hosts forced wrapped nested
tbon-spawn --rsh "$RSH -o RequestTTY=force" -w forced 'test -t 1 || echo no terminal'
echo "exec $RSH -tt \"\$@\"" > wrapper
tbon-spawn --rsh 'sh wrapper' -w wrapped true 2>&1 || true
echo "exec $RSH -tt \"\$1\" 'cat | sh | cat'" > wrapper
tbon-spawn --rsh 'sh wrapper' -w nested true 2>&1 || true
ls -d sshd/home/*/.cache/tbon/*/tbon | cut -d/ -f3
END
    run -0 unshare -mn bash inside "$ROOT"
    equal "${lines[0]}" 'forced: no terminal'
    contains "${lines[1]}" 'wrapped: the remote shell gives a terminal'
    contains "${lines[3]}" 'nested: the remote shell gives a terminal'
    equal "${lines[*]:5}" forced
}

@test "passphrases are asked one at a time, unechoed, with no deadline or progress line over them" {
    cp "$SSHD_DIR/key" locked
    ssh-keygen -q -p -a 1 -N 'open sesame' -f locked
    sed "s|IdentityFile.*|IdentityFile $PWD/locked|; /BatchMode/d" "$SSH_CONFIG" > config
    type_into 'tbon-spawn --rsh "ssh -F ~/config" -w "n[1-4]" --connect-timeout 2 -o out -r cat echo in'
    eventually screen_has 1 'Enter passphrase'
    sleep 2.2
    [[ $(tr -d '\r' < screen) == *"locked': " ]]
    for count in 1 2 3 4; do
        eventually screen_has $count 'Enter passphrase'
        run -1 screen_has $((count + 1)) 'Enter passphrase'
        echo 'open sesame' >&4
    done
    awaited "$terminal" 0
    equal "$(cat out)" in in in in
    run -1 grep sesame screen
}

@test "an unknown host key is asked about, also for a held tree, and an interrupt restores the echo" {
    configure . "UserKnownHostsFile $PWD/known" 'StrictHostKeyChecking ask' 'BatchMode no'
    type_into 'tbon-spawn --rsh "ssh -F ~/config" -w n1 --hold tree'
    eventually screen_has 1 'continue connecting'
    echo yes >&4
    awaited "$terminal" 0
    equal "$(tbon-spawn --via tree --close echo in)" 'n1: in'
    grep -q 'fingerprint is SHA256' screen

    rm keys
    printf '#!/bin/sh\nstty -echo < /dev/tty; printf Secret: > /dev/tty; read -r _ < /dev/tty\n' > rsh
    type_into 'trap : INT; tbon-spawn --rsh "sh rsh" -w n1 true; stty -a'
    eventually screen_has 1 Secret:
    printf '\003' >&4
    awaited "$terminal" 0
    grep -q ' echo ' screen
}

@test "a relay without a key tries no password, and tries once, even under ssh -q" {
    sshd_start "$PWD/sshd" 'PasswordAuthentication yes' 'LogLevel VERBOSE'
    sshd_hosts relay
    configure .
    sed '/IdentityFile/d; /BatchMode/d' "$SSH_CONFIG" > sshd/home/relay/config
    echo 'IdentityFile none' >> sshd/home/relay/config
    equal "$(HOME=$PWD tbon-spawn --rsh 'ssh -q -F ~/config' -w relay,db -k 1 -r cat echo in)" in in
    equal "$(connections)" 3
    run -1 grep 'Failed password' sshd/log
}

@test "a dead host behind a jump host is tried twice, and ssh's reason is given" {
    configure . 'Host down1' 'ProxyJump bastion'
    before=$(connections)
    fails 1 'down1: channel 0: open failed: connect failed: Connection refused' spawn -w down1 true
    equal $(($(connections) - before)) 2
}

@test "an account that PAM refuses is tried twice, and PAM's message is given" {
    [ "$(id -u)" = 0 ] && unshare -m true || skip 'this needs root, for PAM'
    mkdir pam.d
    echo 'You have no job on this node' > reason
    printf '%s\n' "account optional pam_echo.so file=$PWD/reason" 'account required pam_deny.so' > pam.d/sshd
    run -1 unshare -m bash -c 'mount --bind pam.d /etc/pam.d && . "$0/t/sshd.bash" &&
        sshd_start sshd "UsePAM yes" "LogLevel VERBOSE" && trap sshd_stop EXIT &&
        tbon-spawn --rsh "$RSH" -w n1 true' "$ROOT"
    contains "$output" 'n1: You have no job on this node; Connection closed by'
    equal "$(grep -c '^Connection from' sshd/log)" 2
}

@test "the message of a ForceCommand is shown" {
    sshd_start "$PWD/sshd" 'ForceCommand echo This account is for sftp only.'
    fails 1 'n1: This account is for sftp only.' tbon-spawn --rsh "$RSH" -w n1 true
}

@test "under ControlMaster auto, the user's other sessions live on, and ControlPersist still works" {
    configure . 'ControlMaster auto' 'ControlPath shared'
    spawn -w n1 "touch $PWD/began; until [ -e $PWD/other ]; do sleep 0.05; done" 3>&- &
    front=$!
    eventually test -e began
    [ ! -e shared ]
    ssh -F config n1 "touch $PWD/other; until [ -e $PWD/over ]; do sleep 0.05; done" 3>&- &
    awaited "$front" 0
    touch over
    awaited $! 0

    configure . 'ControlMaster auto' 'ControlPath shared' 'ControlPersist 20'
    before=$(connections)
    spawn -w n1 true 3>&-
    spawn -w n1 true
    ssh -F config -O exit n1
    equal $(($(connections) - before)) 1
}

@test "of many first contacts on one home, the first good copy stays" {
    mkdir home
    printf '#!/bin/sh\nHOME=%s XDG_CACHE_HOME= exec sh -c "$2"\n' "$PWD/home" > rsh
    tbon-spawn --rsh 'sh rsh' -w 'n[1-100]' -k 0 -N 'stat -Lc %i /proc/$PPID/exe' | sort | uniq -c > files
    equal "$(xargs < files)" "100 $(stat -c %i home/.cache/tbon/*/tbon)"
}

@test "a user's name may have a domain, and an IPv6 address its brackets" {
    sshd_account bob@corp.example "$SSHD_DIR/home/bob"
    equal "$(tbon-spawn --rsh "$RSH" -l bob@corp.example -w a,b -k 1 -N 'echo ${HOME##*/}')" bob bob
    fails 2 "not a user's name" tbon-spawn -l -oProxyCommand=x -w a true
    printf '#!/bin/sh\necho "$1" > host; HOME=%s exec sh -c "$2"\n' "$PWD" > rsh
    tbon-spawn --rsh 'sh rsh' -w 'bob@[::1]' true
    equal "$(cat host)" bob@::1
}
