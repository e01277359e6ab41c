#!/usr/bin/env bats
# The constraints, moves and sizing of mbfd-place.
load common
load place

@test "every algorithm keeps every rule, and moves and bills are those of brute force" {
    unit place_rules
}

@test "--match, --apart and replicas hold under each algorithm, and when fed back" {
    table nodes.csv node,zone 'e[1-3],east' 'w[1-3],west'
    table tasks.csv task,load,region,replicas db,0.3,west,3 'web,0.2,north|east,1' any,0.1,,1 off,0.1,,0
    for algorithm in mbfd bfd best; do
        options=(--nodes nodes.csv --match region=zone --apart task --algorithm "$algorithm")
        [ "$algorithm" != best ] || options+=(--steps 2)
        place "${options[@]}" tasks.csv > first.csv
        equal "$(tbon-cat -c task,replica,node first.csv | sed -n 2,5p | xargs)" 'db,1,w1 db,2,w2 db,3,w3 web,1,e1'
        place "${options[@]}" first.csv | cmp - first.csv
    done
    fails 1 'kept apart from' place "${options[@]}" < <(sed 's/west,3/west,4/' tasks.csv)
    fails 0 'running tasks that break --apart' place "${options[@]}" < <(sed s/,w2,/,w1,/ first.csv)
    fails 1 'no node matches its labels' place "${options[@]}" < <(sed 's/west,3/south,1/' tasks.csv)
}

@test "shares of GPUs fit device by device, and a running task keeps its device" {
    table nodes.csv node,gpus 'n[1-2],2'
    table tasks.csv task,load,gpu a,0.1,0.6 b,0.1,0.6 c,0.1,0.6 d,0.1,0.4
    equal "$(placed node,node_devices --nodes nodes.csv --devices gpu tasks.csv)" 'n1,0 n1,1 n2,0 n1,0'
    equal "$(summary nodes,lower_bound --nodes nodes.csv tasks.csv)" 2,2
    table tasks.csv task,load,num_gpu,gpu_milli,node,node_devices a,0.1,1,100,n1,0 b,0.1,1,100,n1,1 c,0.1,1,1000,, d,0.1,2,1000,,
    fails 1 'task d does not fit' place --nodes nodes.csv tasks.csv
    for column in num_gpu gpu gpu_milli; do
        equal "$(placed node,node_devices --nodes nodes.csv --devices $column <(sed 4d tasks.csv))" 'n1,0 n1,1 n2,"0,1"'
    done
}

@test "--partial with best places the most tasks, and --priority the highest first" {
    table tasks.csv task,load,rank a,0.6,1 b,0.5,0 c,0.5,0
    equal "$(placed task,node --nodes 1 --partial --algorithm best tasks.csv)" 'a, b,0 c,0'
    equal "$(placed task,node --nodes 1 --partial --algorithm best --priority rank tasks.csv)" 'a,0 b, c,'
    sed -i 's/0.5,0/0.5,2/' tasks.csv
    equal "$(placed task,node --nodes 1 --partial --priority rank tasks.csv)" 'a, b,0 c,0'
}

@test "--headroom keeps a share free, and --spare room for nodes that die" {
    yes 0.4 | head -n 4 > loads
    equal "$(summary nodes --nodes 9 --headroom 20% loads)" 2
    equal "$(summary nodes --nodes 9 --headroom 0.21 loads)" 4
    equal "$(summary nodes,spare,lower_bound --capacity 1 --spare 2 loads)" 4,2,4
    fails 1 '--spare 1 cannot be met' place --nodes 2 --spare 1 loads
    table tasks.csv task,load,node a,0.4,0 b,0.4,1 c,0.4,2 d,0.4,2
    equal "$(summary nodes,spare --nodes 3 --spare 1 tasks.csv)" 3,0
    table nodes.csv node,capacity big1,4 big2,4 'small[1-9],1'
    table tasks.csv task,load a,3 b,0.9 c,2
    fails 1 'cannot be met' place --nodes nodes.csv --spare 1 tasks.csv
}

@test "--drain moves the node's tasks, and others only to make room, in a safe order" {
    table tasks.csv task,load,node a,0.6,n1 b,0.5,n2 c,0.5,n3 d,0.1,n3
    equal "$(placed task,node,from --nodes 'n[1-4]' --drain n1 tasks.csv)" 'a,n4,n1 b,n2, c,n3, d,n3,'
    table tasks.csv task,load,node a,0.7,n1 b,0.4,n2 c,0.6,n3
    equal "$(placed task,node,from --nodes 'n[1-3]' --drain n1 tasks.csv)" 'b,n3,n2 a,n2,n1 c,n3,'
    fails 1 'found no node' place --nodes 'n[1-3]' --drain n1 --max-moves 1 tasks.csv
    fails 1 'not among the nodes' place --nodes 'n[1-3]' --drain n9 tasks.csv
}

@test "--consolidate empties nodes with few moves, up to --max-moves" {
    table tasks.csv task,load,node a,0.1,n1 b,0.1,n1 c,0.1,n1 d,0.5,n2 e,0.2,n3
    equal "$(summary nodes,moves --nodes 'n[1-3]' --consolidate tasks.csv)" 1,2
    equal "$(summary nodes,moves --nodes 'n[1-3]' --consolidate --max-moves 1 tasks.csv)" 2,1
    yes 0.1 | head -n 300 | place --nodes 100 --balance > spread.csv
    equal "$(summary nodes,lower_bound,moves --nodes 100 --consolidate spread.csv)" 30,30,210
    fails 2 'goes with --consolidate' place --nodes 3 --max-moves 1 tasks.csv
}

@test "tasks whose node is gone are placed anew, but a node spelt otherwise is not gone" {
    table tasks.csv task,load,node a,0.6,n1 b,0.3,n2 c,0.3,n3
    equal "$(placed node,from --nodes n1,n3 tasks.csv)" 'n1, n1,n2 n3,'
    fails 0 'node n2 is not among the nodes' place --nodes n1,n3 tasks.csv
    fails 1 'spell the two alike' place --nodes 'n[1-3].example.org' tasks.csv
}

@test "without --nodes it says how many are needed" {
    table pods.csv name,cpu,memory,replicas web,500m,6Gi,50 db,12,20Gi,4
    equal "$(summary nodes,lower_bound --capacity cpu=32,memory=128Gi --algorithm best pods.csv)" 3,3
    fails 0 '54 of 54 tasks on' place --capacity cpu=32,memory=128Gi pods.csv
}

@test "--price finds the cheapest mix within the counts" {
    table pods.csv name,cpu,replicas web,4,6
    table kinds.csv type,cpu,price,count small,4,1.2,9 large,16,3,1 medium,8,2,9
    equal "$(summary price,nodes --nodes kinds.csv --price price pods.csv)" 5,2
    equal "$(placed node --nodes kinds.csv --price price pods.csv | xargs -n 1 | sort | uniq -c | xargs)" '4 large-1 2 medium-1'
    equal "$(summary price --nodes <(cut -d, -f1-3 kinds.csv) --price price < <(sed s/,6/,8/ pods.csv))" 6
}

@test "a plot shows the capacity of a node that is over it, and marks the overload" {
    table tasks.csv task,load,node a,3,n1 b,3,n1 c,2,
    mbfd-place --nodes 'n[1-2]' --capacity 4 tasks.csv | tbon-plot > out.svg
    contains "$(cat out.svg)" 'Nodes over capacity 4: 1.'
    contains "$(cat out.svg)" overload
    table nodes.csv node,capacity n1,4 n2,8
    contains "$(mbfd-place --nodes nodes.csv tasks.csv | tbon-plot)" 'Nodes over their capacity: 1.'
}
