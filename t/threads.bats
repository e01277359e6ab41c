#!/usr/bin/env bats
# How many threads the programs use.
# shellcheck disable=SC2016
load common

# threads_under MEMBERSHIP FILE=TEXT...: the count, with that /proc/self/cgroup and those files.
threads_under() {
    echo "$1" > membership
    unshare -rm sh -ec 'mount -t tmpfs none /sys/fs/cgroup
        for file; do
            echo "${file#*=}" | install -D /dev/stdin "/sys/fs/cgroup/${file%=*}"
        done
        mount --bind membership /proc/$$/cgroup
        exec "$0"' "$TBON_BUILD/t/unit/thread_count" "${@:2}"
}

@test "threads obey the CPU quota of their cgroup, and of those above it, in both versions" {
    unshare -rm true || skip 'this user may not mount in a namespace'
    (($(nproc) > 1)) || skip 'one processor cannot show it'
    equal "$(threads_under 0::/a/b 'a/b/cpu.max=max 100000')" "$(nproc)"
    equal "$(threads_under 0::/a/b 'a/b/cpu.max=50000 100000')" 1
    equal "$(threads_under 0::/a/b 'a/b/cpu.max=150000 100000')" 2
    equal "$(threads_under 0::/a/b 'a/b/cpu.max=max 100000' 'a/cpu.max=100000 100000')" 1
    equal "$(threads_under 0::/ 'cpu.max=100000 100000')" 1
    equal "$(threads_under 3:cpu,cpuacct:/docker/x cpu/cpu.cfs_{quota,period}_us=100000)" 1
    equal "$(threads_under 3:cpu:/ cpu/cpu.cfs_quota_us=-1 cpu/cpu.cfs_period_us=100000)" "$(nproc)"
}
