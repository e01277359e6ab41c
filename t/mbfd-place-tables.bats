#!/usr/bin/env bats
# mbfd-place reads tables as they come. Those in samples/schedulers are the output of a real Slurm.
# shellcheck disable=SC2016
load common
load place

SLURM=$ROOT/t/samples/schedulers

@test "resources pair up across spellings, and the limits in force are named" {
    table nodes.csv 'host,cores,memory (GB),gpus' plain,8,64,0 fast,8,64,2
    for gpu in gpu num_gpu GPUs nvidia.com/gpu; do
        table tasks.csv "name,cpu_milli,mem_mb,$gpu" a,4000,32000,1 b,4000,32000,1 c,500,100,0
        equal "$(placed node,node_load --nodes nodes.csv tasks.csv)" 'fast,8000 fast,8000 plain,500'
    done
    fails 0 'limits: cpu_milli=cores, mem_mb=memory (GB), nvidia.com/gpu=gpus' place --nodes nodes.csv tasks.csv
}

@test "a resource that the tasks ask for and the table of nodes lacks is an error" {
    table nodes.csv node,cpu a,8
    table tasks.csv task,cpu,gpu x,1,1
    fails 1 'the tasks ask for gpu, which nodes.csv does not state' place --nodes nodes.csv tasks.csv
    equal "$(placed node --nodes nodes.csv --limits none tasks.csv)" a
    equal "$(placed node --nodes nodes.csv --capacity gpu=1 tasks.csv)" a
    fails 0 'not gpu, which the nodes do not state' place --nodes 2 tasks.csv
}

@test "amounts are read in their units, and a size without one is refused" {
    table nodes.csv node,cpu,memory 'n[1-4],2,8Gi'
    table pods.csv name,cpu,memory a,500m,6Gi b,500m,6Gi c,1,6144Mi
    equal "$(placed cpu,memory,node --nodes nodes.csv pods.csv)" '0.5,6Gi,n2 0.5,6Gi,n3 1,6144Mi,n1'
    table nodes.csv node,cpu,memory 'n[1-4],2000m,12884901888'
    equal "$(summary nodes --nodes nodes.csv pods.csv)" 2
    table nodes.csv node,cpu,memory 'n[1-4],2,8192'
    fails 1 'memory has 8192 without a unit' place --nodes nodes.csv pods.csv
}

@test "columns that describe are no limits, and others that both tables have are" {
    table nodes.csv node,capacity,age,rack,priority,price,licences 'n[1-3],4,5,1,1,1,2'
    table tasks.csv task,load,age,rack,priority,price,licences a,1,4,1,1,1,1 b,1,4,1,1,1,1 c,1,4,1,1,1,1
    equal "$(summary nodes,lower_bound --nodes nodes.csv tasks.csv)" 2,2
    fails 0 'limits: load=capacity, licences' place --nodes nodes.csv tasks.csv
}

@test "sinfo and squeue: running jobs stay, and none goes to a node that is down or drained" {
    for nodes in sinfo-Nl sinfo-o; do
        run --separate-stderr -3 place --nodes "$SLURM/$nodes" --partial "$SLURM/squeue-o"
        equal "$(tbon-cat -c NAME,node,node_load <<< "$output" | xargs)" \
            'NAME,node,node_load waits,, wide,n2,2 wide,n3,2 one,n1,1'
        contains "${stderr-}" 'its CPUS is 2, and no node that it may use has more than 1 left'
    done
    sed 's/  down/  idle/' "$SLURM/sinfo" > nodes
    equal "$(placed JOBID,node --nodes nodes "$SLURM/squeue")" '4,n4 2,n2 2,n3 3,n1'
    equal "$(placed JOBID,node --nodes nodes "$SLURM/squeue-l")" '4,n4 2,n2 2,n3 3,n1'
    fails 1 "leave out sinfo's -s" place --nodes "$SLURM/sinfo-s" "$SLURM/squeue"
}

@test "Slurm's partitions, GRES and megabytes count, and a wide job takes distinct nodes" {
    table nodes 'NODELIST PARTITION CPUS MEMORY GRES STATE' 'c[1-2] main* 32+ 4096 (null) idle' \
        'g1 main* 32 4096 gpu:a100:2(S:0) idle' 'g1 gpu 32 4096 gpu:a100:2(S:0) idle' 'g2 gpu 32 4096 gpu:2 idle*'
    table jobs 'JOBID PARTITION ST NODES CPUS MIN_MEMORY TRES_PER_NODE NODELIST(REASON)' \
        '1 main PD 2 8 3G N/A (Priority)' '2 gpu PD 1 1 2000M N/A (Priority)' '3 main PD 1 2 1G gres/gpu:2 (None)'
    equal "$(placed JOBID,replica,node --nodes nodes jobs)" '1,1,c1 1,2,c2 2,1,g1 3,1,g1'
    place --nodes nodes jobs > first.csv
    place --nodes nodes first.csv | cmp - first.csv
}

@test "sacct's steps and ended jobs hold nothing" {
    table jobs 'JobID|JobName|AllocCPUS|ReqMem|State|NodeList' '1|old|4|1G|COMPLETED|n1' '2|run|2|1Gc|RUNNING|n1' \
        '2.batch|batch|2||RUNNING|n1' '3|new|2|3G|PENDING|None assigned' '4|gone|2|1G|CANCELLED by 0|n2'
    equal "$(placed JobID,node --nodes 'n[1-2]' --capacity cpu=4,memory=4G jobs)" '2,n1 3,n2'
}

@test "kubectl's nodes and pods, by get and by top" {
    table nodes 'NAME   STATUS                     CPU     MEMORY' 'w1     Ready,SchedulingDisabled   4       8000000Ki' \
        'w2     NotReady                   4       8000000Ki' 'w3     Ready                      3920m   8000000Ki'
    table pods 'NAME   CPU         MEM           NODE' 'a      100m,150m   128Mi,1Gi     w1' \
        'b      1           1Gi           w2' 'c      <none>      <none>        <none>'
    equal "$(placed NAME,CPU,NODE,from --nodes nodes pods)" 'a,0.25,w1, b,1,w3,w2 c,0,w3,'
    table nodes 'NAME   CPU(cores)   CPU%        MEMORY(bytes)   MEMORY%' 'busy   3800m        95%         2000Mi          24%' \
        'lost   <unknown>    <unknown>   <unknown>       <unknown>' 'calm   400m         10%         2000Mi          24%'
    table pods 'NAME   CPU(cores)   MEMORY(bytes)' 'a      1500m        3000Mi' 'b      1500m        3000Mi'
    equal "$(placed node --nodes nodes pods)" 'calm calm'
    echo 'c      1500m        1Mi' >> pods
    fails 1 'task c does not fit' place --nodes nodes pods
}

@test "many refusals are summed up by their reason" {
    { echo task,load; seq -f 't%g,2' 1000; seq -f 'u%g,0.6' 1002; } > tasks.csv
    run --separate-stderr -3 place --nodes 2 --partial tasks.csv
    contains "${stderr-}" 'tasks.csv:2: task t1 is too large: its load is 2, and no node has more than 1; likewise 999 more'
    equal "$(wc -l <<< "${stderr-}")" 3
}

@test "it says when the end of the correction table is the limit" {
    table eta.csv streams,factor 2,1.1
    fails 0 'eta.csv is the limit on 20 of 20 nodes' place --nodes 40 --eta eta.csv < <(yes 0.04 | head -n 40)
    [[ $(yes 0.4 | head -n 40 | place --nodes 40 --eta eta.csv 2>&1) != *'is the limit'* ]]
}

@test "memory alone can be the load, a type of another kind is passed on, and a slip is refused" {
    table pods.csv name,type,memory a,web,6Gi b,db,6Gi
    equal "$(placed memory,node --capacity memory=8Gi pods.csv)" '6Gi,0 6Gi,1'
    fails 1 '--capacity names memroy' place --capacity cpu=4,memroy=8Gi < <(printf 'cpu,memory\n1,6Gi\n')
}

@test "what a node has in use beyond the tasks that run on it is no room" {
    table nodes.csv node,cpu,cpu_used,mem_gb,mem_free a,8,7,32,30 b,8,1,32,4 c,8,0,32,32
    table tasks.csv task,cpu,mem_gb x,2,8
    equal "$(placed node --nodes nodes.csv tasks.csv)" c
    table tasks.csv task,cpu,mem_gb,node x,2,8,none y,1,1,a z,1,1,
    equal "$(placed node --nodes nodes.csv tasks.csv)" 'c a a'
    table nodes.csv node,cpu,gpu,gpus_used a,8,2,2 b,16,2,1
    equal "$(placed node --nodes nodes.csv < <(printf 'cpu,gpu\n1,0.5\n'))" b
}

@test "Slurm's jobs that are not among the tasks keep their processors" {
    table nodes 'NODELIST CPUS STATE CPUS(A/I/O/T)' 'c1 32 mix 30/2/0/32' 'c2 32 alloc 32/0/0/32' 'c3 32 mix 1/31/0/32' \
        'c4 32 idle 0/32/0/32'
    table jobs 'JOBID ST NODES CPUS NODELIST(REASON)' '1 R 1 4 c1' '2 R 1 4 c2' '3 PD 1 3 (Priority)' '4 PD 1 2 (Priority)'
    equal "$(placed node --nodes nodes jobs)" 'c1 c2 c3 c1'
    sed -i 2d jobs
    equal "$(placed node --nodes <(cut -d' ' -f1-3 nodes) jobs)" 'c2 c4 c4'
}

@test "a job array is its jobs, and a model of GPU must match" {
    table nodes 'NODELIST CPUS GRES STATE' 'g1 4 gpu:a100:2 idle' 'g2 8 gpu:v100:4 idle~'
    table jobs 'JOBID ST NODES CPUS TRES_PER_NODE NODELIST(REASON)' '7_[1-3:2,9%2] PD 1 1 N/A (Priority)' \
        '8 PD 1 1 gres/gpu:v100:1 (Priority)'
    equal "$(placed replica,node --nodes nodes jobs)" '1,g1 2,g1 3,g1 1,g2'
    fails 1 'squeue -r lists its jobs' place --nodes nodes <(sed 's/,9%2]//' jobs)
    table nodes.csv node,cpu,gpu,gpu_model a,8,4,T4 b,8,4,A100
    table tasks.csv task,cpu,gpu,gpu_type x,2,1,A100 y,1,1,T4
    equal "$(placed node --nodes nodes.csv tasks.csv)" 'b a'
}

@test "memory's MB and GB are powers of 1,024, a disk's are not, and 512m of it is refused" {
    table nodes.csv node,cpu,memory_gb,disk_tb,net_gbps 'n[1-2],8,32,1,10'
    for tasks in '1 memory_mb 16384' '1 memory 16Gi' '1 memory 16384MB' '2 memory 16385MB' '2 disk_gb 501' '2 net_mbps 5001'; do
        read -r nodes name amount <<< "$tasks"
        table tasks.csv "cpu,$name" "1,$amount" "1,$amount"
        equal "$(summary nodes --nodes nodes.csv tasks.csv)" "$nodes"
    done
    fails 1 'write mebibytes as Mi' place --nodes nodes.csv < <(printf 'cpu,memory\n1,512m\n')
}

@test "a node that is tainted, or in a state that is not known, takes no task" {
    table nodes.csv node,capacity,status,taints a,1,Ready,k:NoSchedule b,1,Quarantined, 'c,2,Ready,<none>'
    equal "$(placed node --nodes nodes.csv <<< 1)" c
    fails 0 "status 'Quarantined' is not known" place --nodes nodes.csv <<< 1
    table nodes 'NAME   STATUS   ROLES' 'cp     Ready    control-plane' 'w1     Ready    <none>'
    equal "$(placed node --nodes nodes <<< 1)" w1
    equal "$(placed node --nodes <(sed 3d nodes) <<< 1)" cp
}

@test "a spreadsheet's count is replicas, and its hosts are where tasks run if they may move" {
    table tasks.csv name,cpu,count a,1,3
    equal "$(summary tasks --capacity cpu=2 tasks.csv)" 3
    equal "$(summary tasks --capacity cpu=2 --replicas none tasks.csv)" 1
    table vms.csv VM,vCPU,Host a,4,esx1 b,4,esx2
    equal "$(placed Host,from --nodes 'esx[1-2]' --capacity 8 --drain esx2 vms.csv)" 'esx1, esx1,esx2'
}

@test "a cloud's price list has any number of each kind that is on offer" {
    table list.csv 'Instance,vCPUs,Memory,On Demand' 'small,2 vCPUs,8.0 GiB,$0.096 hourly' \
        'large,8 vCPUs,16.0 GiB,$0.5 hourly' 'old,64 vCPUs,160 GiB,unavailable'
    table pods.csv name,cpu,memory,replicas web,2,4Gi,3
    equal "$(summary nodes,price --nodes list.csv --price 'On Demand' --steps 1 pods.csv)" 3,0.288
    sed -i 's/0.5 hourly/365 monthly/' list.csv
    fails 1 'is not in the currency and period' place --nodes list.csv --price 'On Demand' pods.csv
}

@test "--nodes and --drain take groups and host files, as tbon-spawn's -w does" {
    export TBON_GROUPS=$PWD/groups
    table groups 'web: w[1-2]'
    table hosts.txt '# spares' s1
    equal "$(yes 1 | head -n 3 | placed node --nodes @web,^hosts.txt)" 'w1 w2 s1'
    equal "$(yes 1 | head -n 2 | placed node --nodes "s2,^$PWD/hosts.txt,@web" --drain @web)" 's2 s1'
}
