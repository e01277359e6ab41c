#!/usr/bin/env bash
# usage: t/slurm/cluster.sh COMMAND...
# For root: runs a command beside a real Slurm cluster of four nodes, n1 to n4. The daemons listen
# on every address, so all of it lives in private namespaces, and ends when the command does.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
unpacked=$(cd "$(dirname "$0")/../.." && pwd)/build/unpacked
state=/run/cluster

if [ $$ != 1 ]; then
    [ "$(id -u)" = 0 ] || { echo 'the Slurm tests need root' >&2 && exit 1; }
    exec unshare --net --mount --uts --pid --fork --mount-proc --kill-child bash "$0" "$@"
fi

# Slurm finds its plugins and slurmstepd by fixed paths, which unpacked packages have to take.
packages_overlay() {
    local daemon
    mkdir -p "$state/links/sbin"
    for daemon in slurmctld slurmd slurmstepd; do
        ln -s "$daemon-wlm" "$state/links/sbin/$daemon"
    done
    mount -t overlay overlay -o "lowerdir=/usr:$unpacked/usr:$state/links" /usr
}

# Name look-up gives no IPv4 answers on a machine whose only address is 127.0.0.1.
machine_prepare() {
    ip link set lo up
    ip address add 192.0.2.1/32 dev lo
    echo localhost > /proc/sys/kernel/hostname
    mount -t tmpfs -o mode=755 tmpfs /run
    mkdir -p /run/munge "$state"/{home,controller,n1,n2,n3,n4}
    [ ! -e "$unpacked/slurmd.done" ] || packages_overlay
}

config_write() {
    cat << EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
MpiDefault=none
MailProg=/bin/true
GresTypes=gpu
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,bf_interval=1
StateSaveLocation=$state/controller
SlurmctldPidFile=$state/controller.pid
SlurmctldLogFile=$state/controller.log
SlurmdSpoolDir=$state/%n
SlurmdPidFile=$state/%n.pid
SlurmdLogFile=$state/%n.log
NodeName=n[1-4] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17004] CPUs=2 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES State=UP
EOF
}

daemons_start() {
    local node
    head -c 64 /dev/urandom | install -m 600 /dev/stdin "$state/munge.key"
    munged --key-file "$state/munge.key" --pid-file "$state/munge.pid" \
        --log-file "$state/munge.log" --seed-file "$state/munge.seed"
    slurmctld
    for node in n1 n2 n3 n4; do
        slurmd -N "$node"
    done
    for _ in $(seq 300); do
        [ "$(sinfo --noheader --format '%t %D' 2> /dev/null)" != 'idle 4' ] || return 0
        sleep 0.2
    done
    tail "$state"/*.log >&2
    return 1
}

unset "${!SLURM_@}" "${!XDG_@}"
export SLURM_CONF=$state/slurm.conf HOME=$state/home
machine_prepare
config_write > "$SLURM_CONF"
# Slurm wants a device for each GPU, and any will do.
ln -s /dev/null "$state/gpu0"
ln -s /dev/zero "$state/gpu1"
echo "Name=gpu File=$state/gpu[0-1] Flags=nvidia_gpu_env" > "$state/gres.conf"
daemons_start
# This shell stays, as the first process, to reap the daemons' children.
"$@" || exit
