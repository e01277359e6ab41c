# For root: hosts with a real sshd each, in network namespaces on a private bridge, whose links can
# be cut. The machine's own network is not touched. Tests that use this are in t/netns/.
#
#   netns_start DIR HOST...   starts the hosts, each with a home of its own, and exports what
#                             sshd_start does (see sshd.bash). $RSH works only inside.
#   netns_run COMMAND...      runs a command on the bridge, as the host called `root`
#   netns_cut A B             silently drops all packets between two hosts, `root` among them
#   netns_restore A B         lets them pass again
#   netns_stop                ends every process in the namespaces, and removes them

# shellcheck source=t/sshd.bash
. "$(dirname "${BASH_SOURCE[0]}")/sshd.bash"
PATH=$PATH:/usr/sbin:/sbin

netns_address() {
    awk -v host="$1" '$0 == host { print "192.0.2." NR }' "$NETNS_HOSTS"
}

# netns_add HOST: a namespace that drops what comes from the addresses in its set `cut`.
netns_add() {
    echo "$1" >> "$NETNS_HOSTS"
    ip netns add "$NETNS_PREFIX$1" &&
        ip -n "$NETNS_PREFIX$1" link set lo up &&
        ip netns exec "$NETNS_PREFIX$1" nft -f - << 'EOF'
table ip links {
    set cut { type ipv4_addr; }
    chain input { type filter hook input priority 0; ip saddr @cut drop; }
}
EOF
}

# netns_plug HOST: joins a host to the bridge, and starts its sshd.
netns_plug() {
    local space=$NETNS_PREFIX$1 address port
    address=$(netns_address "$1")
    port=port${address##*.}
    printf 'Host %s\n    HostName %s\n' "$1" "$address" >> "$SSHD_DIR/hosts"
    sshd_hosts "$1"
    ip -n "${NETNS_PREFIX}root" link add "$port" type veth peer name eth0 netns "$space" &&
        ip -n "${NETNS_PREFIX}root" link set "$port" master hub up &&
        ip -n "$space" address add "$address/24" dev eth0 &&
        ip -n "$space" link set eth0 up &&
        sshd_listen "$address" 2222 ip netns exec "$space"
}

netns_start() {
    local host
    sshd_prepare "$1" || return
    shift
    export NETNS_PREFIX=tbon-$BASHPID-$RANDOM- NETNS_HOSTS=$SSHD_DIR/namespaces
    : > "$NETNS_HOSTS"
    sshd_write_client_config 2222 > "$SSH_CONFIG"
    netns_add root &&
        ip -n "${NETNS_PREFIX}root" link add hub up type bridge &&
        ip -n "${NETNS_PREFIX}root" address add "$(netns_address root)/24" dev hub || return
    for host; do
        netns_add "$host" && netns_plug "$host" || return
    done
}

netns_run() {
    ip netns exec "${NETNS_PREFIX}root" "$@"
}

# netns_change add|delete A B
netns_change() {
    ip netns exec "$NETNS_PREFIX$2" nft "$1" element ip links cut "{ $(netns_address "$3") }" &&
        ip netns exec "$NETNS_PREFIX$3" nft "$1" element ip links cut "{ $(netns_address "$2") }"
}

netns_cut() { netns_change add "$@"; }
netns_restore() { netns_change delete "$@"; }

netns_stop() {
    local host
    [ -e "${NETNS_HOSTS-}" ] || return 0
    while read -r host; do
        ip netns pids "$NETNS_PREFIX$host" | xargs -r kill -KILL 2> /dev/null || true
        ip netns delete "$NETNS_PREFIX$host"
    done < "$NETNS_HOSTS"
    rm "$NETNS_HOSTS"
}
