# A real sshd on loopback that answers to every host name, with throwaway keys and accounts.
# Its hosts have nothing installed: an empty home, sh, and PATH=/usr/bin:/bin.
# In a bats file, `load sshd`, start it in setup_file and stop it in teardown_file.
#
#   sshd_start DIR [LINE...]  starts it, with its files in DIR. LINEs of sshd_config override
#                             ours: 'MaxStartups 2', "Banner $PWD/banner". It exports
#       RSH          the value for --rsh, good on relays too: $RSH HOST COMMAND
#       SSH_CONFIG   the same as a file, for ssh -F
#       SSHD_HOME    the home that hosts share unless they have their own
#       SSHD_DIR     DIR, where `log` is sshd's log
#   sshd_stop                 stops it
#   sshd_hosts NAME...        gives each an account and a home of its own, $SSHD_DIR/home/NAME,
#                             where commands start. Its shell is $SSHD_SHELL, by default /bin/sh.
#                             What .ssh/rc in a home prints is a login script's chatter.
#   sshd_down NAME...         makes these refuse connections, as down* always does; with no NAME,
#                             they are all up again. Hosts called silent* never answer.
#
# To have a second server in one test, call sshd_start in the test with another DIR.

SSHD_UNPACKED=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/unpacked

sshd_account() {
    mkdir -p "$2/.ssh"
    echo "$1:x:$(id -u):$(id -g)::$2:${SSHD_SHELL:-/bin/sh}" >> "$SSHD_DIR/passwd"
}

sshd_write_server_config() {
    local helper
    # Of this setting alone, sshd takes the last.
    printf '%s\n' 'MaxStartups 1000' "$@"
    cat << EOF
HostKey $SSHD_DIR/host_key
AuthorizedKeysFile $SSHD_DIR/key.pub
PasswordAuthentication no
UsePAM no
StrictModes no
PidFile none
SetEnv PATH=/usr/bin:/bin ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 TSAN_OPTIONS=exitcode=99:atexit_sleep_ms=0
EOF
    # From OpenSSH 9.8, sshd runs other programs of its package.
    for helper in session auth; do
        [ ! -e "$SSHD_UNPACKED/usr/lib/openssh/sshd-$helper" ] ||
            echo "Sshd${helper}Path $SSHD_UNPACKED/usr/lib/openssh/sshd-$helper"
    done
}

# The default key exchange costs five times the processor time of this one.
sshd_write_client_config() {
    cat << EOF
Include $SSHD_DIR/down $SSHD_DIR/hosts
Host down*
    HostName 127.0.0.2
Host silent*
    ProxyCommand sh -c 'cat > /dev/null; exit'
Host *
    HostName 127.0.0.1
    Port $1
    User tester
    HostKeyAlias test-host
    UserKnownHostsFile $SSHD_DIR/known_hosts
    StrictHostKeyChecking yes
    IdentityFile $SSHD_DIR/key
    IdentitiesOnly yes
    IdentityAgent none
    BatchMode yes
    KexAlgorithms curve25519-sha256
EOF
}

# sshd_prepare DIR [LINE...]: keys, accounts and the server's settings.
sshd_prepare() {
    mkdir -p "$1"
    SSHD_DIR=$(cd "$1" && pwd)
    export SSHD_DIR SSHD_HOME=$SSHD_DIR/home/tester SSH_CONFIG=$SSHD_DIR/ssh_config
    export RSH="ssh -F $SSH_CONFIG"
    rm -f "$SSHD_DIR"/{key,host_key,log,pids}
    ssh-keygen -q -t ed25519 -N '' -f "$SSHD_DIR/key"
    ssh-keygen -q -t ed25519 -N '' -f "$SSHD_DIR/host_key"
    echo "test-host $(< "$SSHD_DIR/host_key.pub")" > "$SSHD_DIR/known_hosts"
    echo 'sshd:x:65534:65534::/run/sshd:/bin/false' > "$SSHD_DIR/passwd"
    echo "tester:x:$(id -g):" > "$SSHD_DIR/group"
    sshd_account tester "$SSHD_HOME"
    install -m 600 /dev/null "$SSHD_DIR/hosts"
    install -m 600 /dev/null "$SSHD_DIR/down"
    sshd_write_server_config "${@:2}" > "$SSHD_DIR/sshd_config"
    [ "$(id -u)" != 0 ] || mkdir -p /run/sshd
}

# sshd_listen ADDRESS PORT [WRAPPER...]: fails if sshd does, as when the port is taken.
sshd_listen() {
    local address=$1 port=$2 program libraries=("$SSHD_UNPACKED"/usr/lib/*/libnss_wrapper.so) pid
    shift 2
    program=$(PATH=$PATH:/usr/sbin:$SSHD_UNPACKED/usr/sbin command -v sshd) || {
        echo 'there is no sshd: run sh t/setup.sh test' >> "$SSHD_DIR/log"
        return 1
    }
    [ -e "${libraries[0]}" ] || libraries=(libnss_wrapper.so)
    : >> "$SSHD_DIR/log"
    # nss_wrapper shows sshd our accounts in place of the machine's.
    "$@" env LD_PRELOAD="${libraries[0]}" NSS_WRAPPER_PASSWD="$SSHD_DIR/passwd" \
        NSS_WRAPPER_GROUP="$SSHD_DIR/group" "$program" -D -e -f "$SSHD_DIR/sshd_config" \
        -o "ListenAddress=$address:$port" < /dev/null >> "$SSHD_DIR/log" 2>&1 &
    pid=$!
    disown "$pid"
    until grep -qF "Server listening on $address port $port." "$SSHD_DIR/log"; do
        kill -0 "$pid" 2> /dev/null || return 1
        sleep 0.02
    done
    echo "$pid" >> "$SSHD_DIR/pids"
}

sshd_start() {
    local port
    sshd_prepare "$@" || return
    for port in $(shuf -i 20000-32000 -n 10); do
        if sshd_listen 127.0.0.1 "$port"; then
            sshd_write_client_config "$port" > "$SSH_CONFIG"
            return
        fi
    done
    tail -n 3 "$SSHD_DIR/log" >&2
    return 1
}

sshd_stop() {
    [ -e "${SSHD_DIR-}/pids" ] || return 0
    xargs kill < "$SSHD_DIR/pids"
    rm "$SSHD_DIR/pids"
}

sshd_hosts() {
    local name
    for name; do
        sshd_account "$name" "$SSHD_DIR/home/$name"
        printf 'Host %s\n    User %s\n' "$name" "$name" >> "$SSHD_DIR/hosts"
    done
}

# Nothing listens on our port at this other loopback address.
sshd_down() {
    local name
    for name; do
        printf 'Host %s\n    HostName 127.0.0.2\n' "$name"
    done > "$SSHD_DIR/down"
}
