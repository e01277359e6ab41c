#!/usr/bin/env bats
# Run by cluster.sh, beside a real Slurm whose partition `all` has the nodes n1 to n4.
load ../common

@test "a partition is a group, and one that does not exist is an error" {
    equal "$(tbon-topo -f '@slurm:all!n2')" 'n[1,3-4]'
    fails 2 'the group has no hosts' tbon-topo -f @slurm:absent
}
