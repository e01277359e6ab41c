#!/usr/bin/env bats
# Run by cluster.sh, beside a real Slurm with nodes n1 to n4. Leaves expand their own variables.
# shellcheck disable=SC2016,SC2154
load ../common

spawn() {
    timeout 120 salloc --quiet -N4 tbon-spawn --launcher slurm "$@"
}

# What one process finds in the points of all four ranks.
peaks_alone() {
    for rank in 0 1 2 3; do
        peaks-synth --rank "$rank" -o "n$((rank + 1)).csv"
    done
    meanshift -b 50 --to csv n[1-4].csv > alone
    [ "$(wc -l < alone)" -gt 5 ]
}

@test "each node of the allocation runs the command once, under its own slurmd" {
    equal "$(spawn -k 2 -- 'echo $TBON_RANK $SLURMD_NODENAME' | sort)" \
        'n1: 0 n1' 'n2: 1 n2' 'n3: 2 n3' 'n4: 3 n4'
}

@test "inside salloc, mean shift over nested steps gives one machine's peaks" {
    peaks_alone
    spawn -k 2 -r peaks-merge --to csv -- 'meanshift -b 50 $SLURMD_NODENAME.csv' > tree
    cmp alone tree
}

@test "hosts of the allocation can be left out" {
    equal "$(spawn -x 'n[2-3]' -- 'echo $SLURMD_NODENAME' | sort)" 'n1: n1' 'n4: n4'
}

@test "a node whose command fails is named, and the status is 3" {
    fails 3 n3 spawn -k 2 -- 'echo here; [ $SLURMD_NODENAME != n3 ]'
}

@test "every component of a heterogeneous job takes part, under salloc and sbatch" {
    run -0 timeout 120 salloc --quiet -N2 : -N2 tbon-spawn --launcher slurm -k 1 -r cat 'echo $SLURMD_NODENAME'
    equal "$output" n{1..4}
    printf '%s\n' '#!/bin/sh' "tbon-spawn --launcher slurm -r cat -o out 'echo \$SLURMD_NODENAME \$SLURM_GPUS_ON_NODE'" > job
    timeout 120 sbatch --quiet --wait -N2 --gpus=2 : -N2 job
    equal "$(cat out)" 'n1 1' 'n2 1' n3 n4
}

@test "each node of an allocation with GPUs runs the command, with the GPUs that the job has there" {
    gpus() {
        timeout 120 salloc --quiet "$@" tbon-spawn --launcher slurm -k 2 -r cat 'echo $CUDA_VISIBLE_DEVICES'
    }
    equal "$(gpus -N4 --gpus=4)" 0 0 0 0
    equal "$(gpus -N4 --gpus=6)" 0,1 0,1 0 0
    equal "$(gpus -N2 --gpus-per-node=2)" 0,1 0,1
    equal "$(gpus -N2 --gres=gpu:2)" 0,1 0,1
    equal "$(gpus -N2 --ntasks-per-node=2 --gpus=4)" 0,1 0,1
    equal "$(gpus -N2 -n4 --gpus-per-task=1)" 0,1 0,1
}

@test "the user's defaults for srun do not reach the tree's connections" {
    SLURM_LABELIO=1 SLURM_STDOUTMODE=none SLURM_DEBUG=1 SLURM_EXACT=1 SLURM_EXCLUSIVE='' \
        run -0 spawn -k 2 -r cat 'echo $SLURMD_NODENAME'
    equal "$output" n{1..4}
}

@test "a stalled node keeps its step and its answer, and so does the child that is adopted from it" {
    run -0 spawn -k 1 --heartbeat 0.25 --grace 4 -r cat 'case $TBON_RANK in
        1) sleep 1; kill -STOP $PPID; sleep 3; kill -CONT $PPID ;;
        2) sleep 9 ;;
        esac; echo $SLURMD_NODENAME'
    equal "$output" n{1..4}
}

# A step of several hosts would be aborted by srun here.
@test "a node that crashes and restarts is named, and its siblings go on" {
    cat > crash << 'END'
until [ -s n1 ] && [ -s n2 ] && [ -s n3 ] && [ -s n4 ]; do sleep 0.1; done
read -r command node step < n3
kill -STOP "$step"
sleep 1
kill -KILL "$step" "$node" "$command" "$(cat /run/cluster/n3.pid)"
sleep 1
slurmd -b -N n3
until sinfo --noheader -n n3 --format %t | grep -q down; do sleep 0.1; done
sleep 1
touch restarted
END
    timeout 60 sh crash 3>&- &
    run -3 --separate-stderr timeout 120 salloc --quiet --no-kill -N4 \
        tbon-spawn --launcher slurm --heartbeat 0.5 --grace 4 -r cat '
        echo $$ $PPID $(ps -o ppid= -p $PPID) > $SLURMD_NODENAME
        until [ -e restarted ]; do sleep 0.1; done; echo $SLURMD_NODENAME'
    scontrol update nodename=n3 state=resume
    equal "$output" n1 n2 n4
    contains "$stderr" 'n3: '
}

@test "a job that has used up its steps is told so, and of --hold" {
    cp "$SLURM_CONF" usual.conf
    echo MaxStepCount=6 >> "$SLURM_CONF"
    scontrol reconfigure
    run timeout 120 salloc --quiet -N4 sh -c 'tbon-spawn --launcher slurm true && tbon-spawn --launcher slurm true'
    cp usual.conf "$SLURM_CONF"
    scontrol reconfigure
    equal "$status" 3
    contains "$output" 'has used up its steps'
    contains "$output" --hold
}

@test "outside an allocation, the launcher says so" {
    fails 2 salloc tbon-spawn --launcher slurm -- true
}

@test "the sbatch example gives one machine's peaks, from generated points or a file" {
    peaks_alone
    timeout 120 sbatch --quiet --wait "$ROOT/examples/peaks.sbatch"
    cmp alone peaks.csv
    equal "$(grep -cE '^n[1-4],.*,ok,0,' nodes.csv)" 4

    cp n1.csv 'my points.csv'
    timeout 120 sbatch --quiet --wait -N2 "$ROOT/examples/peaks.sbatch" 'my points.csv'
    meanshift -b 50 --to csv n1.csv n1.csv | cmp - peaks.csv
}
