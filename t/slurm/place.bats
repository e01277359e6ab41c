#!/usr/bin/env bats
# Run by cluster.sh: mbfd-place reads what a real Slurm, with nodes n1 to n4 of two CPUs, prints.
load ../common
load ../place
load ../spawn

teardown() {
    scancel --user root
    scontrol update nodename='n[3-4]' state=resume 2> /dev/null || :
    eventually slurm_says 'idle 4' sinfo -h -o '%t %D'
}

# slurm_says TEXT COMMAND...
slurm_says() {
    [ "$("${@:2}" | xargs)" = "$1" ]
}

@test "jobs of squeue stay, wait or move, by the nodes of sinfo in each of its forms" {
    eventually slurm_says 'idle 4' sinfo -h -o '%t %D'
    sbatch -Q -o /dev/null -J wide -w 'n[1-2]' -N2 -n2 --wrap 'sleep 300'
    sbatch -Q -o /dev/null -J held --hold -n2 -N1 --wrap 'sleep 300'
    eventually slurm_says wide squeue -h -t R -o %j
    scontrol update nodename=n3 state=drain reason='a new kernel'
    squeue -S i -o '%.8i %.9P %.8j %.2t %.5D %.5C %.10m %.14b %R' > queue
    sinfo -Nl > long
    sinfo -o '%P %a %N %c %m %G %T' > grouped
    for nodes in long grouped; do
        equal "$(placed NAME,node,node_load --nodes $nodes queue)" 'wide,n1,1 wide,n2,1 held,n4,2'
    done
    equal "$(squeue -S i | placed NAME,node --nodes <(sinfo))" 'wide,n1 wide,n2 held,n4'
    equal "$(grep -v held queue | placed node,from --nodes long --drain n1)" 'n4,n1 n2,'
    scontrol update nodename=n4 state=down reason='a dead disk'
    fails 1 'task held does not fit' place --nodes <(sinfo -Nl) queue
}
