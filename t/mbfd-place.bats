#!/usr/bin/env bats
# shellcheck disable=SC2016
load common
load place

# A line for each node of a placement: its tasks, and its load.
sets() {
    tbon-cat --to csv -c task,node,node_load | awk -F, '
        NR > 1 && $2 != "" { tasks[$2] = tasks[$2] $1 " "; load[$2] = $3 }
        END { for (node in tasks) print tasks[node] load[node] }' | sort
}

worked_example() {
    table tasks.csv task,load,type,streams a,0.40,pal,1 b,0.35,pal,1 c,0.25,pal,1 d,0.60,hd,1 \
        e,0.30,nil,1 g,0.10,nil,1 f,0.20,pal,2
    table eta.csv type,streams,factor pal,2,1.1 pal,3,1.25 pal,4,1.5
}

# random_tasks COUNT
random_tasks() {
    awk -v count="$1" 'BEGIN {
        print "task,load"
        for (i = 1; i <= count; i++) print "t" i "," (20 + (x = (x * 75 + 74) % 65537) % 31) / 100
    }'
}

@test "mbfd and --balance agree with a plain reference" {
    unit place_greedy
}

@test "best keeps every rule, never does worse than mbfd, and is optimal on small problems" {
    unit place_best
}

@test "mbfd allows for the correction, and bfd shows the overload that it causes" {
    worked_example
    equal "$(place --nodes 9 --eta eta.csv tasks.csv | sets)" 'a b 0.825' 'c f 0.5625' 'd e g 1'
    run --separate-stderr -0 place --nodes 9 --eta eta.csv --algorithm bfd tasks.csv
    equal "$(sets <<< "$output")" 'a b c 1.25' 'd e g 1' 'f 0.22'
    contains "${stderr-}" 'node 1 is overloaded: its load is 1.25 of 1'
}

@test "the summary has the nodes, a lower bound, the fractional cost and the overloads" {
    worked_example
    equal "$(place --nodes 9 --eta eta.csv --summary tasks.csv)" \
        tasks,unplaced,nodes,lower_bound,cost,load,overloaded 7,0,3,3,2.5625,2.3875,0
    equal "$(summary cost,overloaded --nodes 9 --eta eta.csv --algorithm bfd tasks.csv)" 2.22,1
    contains "$(script -qec 'mbfd-place --nodes 9 --eta eta.csv tasks.csv -o out.csv' /dev/null)" \
        '7 of 7 tasks on 3 of 9 nodes; lower bound 3; cost 2.5625'
}

@test "exactly full fits, in decimal, and a little more does not" {
    equal "$(yes 0.05 | head -n 20 | summary nodes --nodes 5)" 1
    equal "$(printf '%s\n' 0.56 0.34 0.10 | summary nodes --nodes 5)" 1
    equal "$(printf '%s\n' 0.56 0.34 0.100000000001 | summary nodes --nodes 5)" 2
    equal "$(printf '%s\n' 56% 34% 10% | place --nodes 5 | tail -n 1)" 0.1,0,1
    table eta.csv streams,factor 2,1.25
    equal "$(printf '%s\n' 0.7 0.1 | summary nodes --nodes 5 --eta eta.csv)" 1
}

@test "a task of load 0 takes a node, and no task takes none" {
    equal "$(printf 'task,load\nidle,0\n' | place --nodes 3)" task,load,node,node_load idle,0,0,0
    equal "$(echo task,load | place --nodes 3)" task,load,node,node_load
    equal "$(summary tasks,nodes,cost --nodes 3 --algorithm best < /dev/null)" 0,0,0
}

@test "best finds the 4 nodes that mbfd misses" {
    printf '%s\n' 2 2 3 3 3 3 4 4 4 6 7 7 > loads
    equal "$(summary nodes --nodes 9 --capacity 12 loads)" 5
    equal "$(summary nodes,lower_bound --nodes 9 --capacity 12 --algorithm best loads)" 4,4
    fails 1 'does not fit' place --nodes 4 --capacity 12 loads
    equal "$(summary nodes --nodes 4 --capacity 12 --algorithm best loads)" 4
}

@test "best repeats itself under --steps, and stops at --time-limit" {
    random_tasks 400 > tasks.csv
    table eta.csv streams,factor 2,1.07 4,1.13
    place --nodes 400 --eta eta.csv --algorithm best --steps 5 tasks.csv > first
    place --nodes 400 --eta eta.csv --algorithm best --steps 5 tasks.csv | cmp - first
    [ "$(sets < first | wc -l)" -lt "$(summary nodes --nodes 400 --eta eta.csv tasks.csv)" ]
    timeout 60 mbfd-place --nodes 400 --eta eta.csv --algorithm best --time-limit 100ms tasks.csv > out
    equal "$(sets < out | awk '$NF > 1')" ''
}

@test "best opens large nodes first, where mbfd takes the smallest that will do" {
    table nodes.csv node,capacity 'small[1-4],1' large,4
    yes 0.9 | head -n 4 > loads
    equal "$(summary nodes --nodes nodes.csv loads)" 4
    equal "$(place --nodes nodes.csv --algorithm best loads | sort -u)" 0.9,large,3.6 load,node,node_load
}

@test "--balance spreads the tasks by each node's share" {
    table nodes.csv node,capacity a,1 b,3
    yes 0.1 | head -n 8 | place --nodes nodes.csv --balance | tail -n +2 | sort | uniq -c > counts
    equal "$(xargs < counts)" '2 0.1,a,0.2 6 0.1,b,0.6'
}

@test "tasks that are too large are all named, and nothing is written" {
    table tasks.csv task,load a,24 b,42 c,5
    echo old > out.csv
    run --separate-stderr -1 place --nodes 3 --capacity 20 tasks.csv
    equal "$output" ''
    contains "${stderr-}" 'tasks.csv:2: task a is too large: its load is 24, and no node has more than 20'
    contains "${stderr-}" 'tasks.csv:3: task b is too large: its load is 42'
    fails 1 '2 of 3 tasks' place --nodes 3 --capacity 20 --algorithm best tasks.csv -o out.csv
    equal "$(cat out.csv)" old
}

@test "each task that does not fit gets its own reason" {
    table eta.csv type,streams,factor pal,3,1.5
    table nodes.csv node,memory a,8 b,4
    # refused MESSAGE ROW...
    refused() {
        table tasks.csv task,load,type,streams,memory "${@:2}"
        fails 1 "$1" place --nodes nodes.csv --eta eta.csv tasks.csv
    }
    refused 'x is too large: its memory is 9, and no node has more than 8' x,0.1,pal,1,9
    refused 'x is too large: its load is 1.125 once corrected' x,0.9,pal,2,1
    refused 'it has 4 streams, and the correction table for pal ends at 3' x,0.1,pal,4,1
    refused 'x does not fit: it is hd, and every node has video' v,0.3,hd,1,1 w,0.2,pal,1,1 x,0.1,hd,1,1
    refused 'its load is 0.5, and no node that it may use has more than 0.4 left' \
        v,0.6,nil,1,1 w,0.7,nil,1,1 x,0.5,nil,1,1
    refused 'its memory is 5, and no node that it may use has more than 4 left' v,0.2,nil,1,6 x,0.1,nil,1,5
    refused 'x does not fit: no node has room for it under all its limits' v,0.9,nil,1,1 x,0.5,nil,1,5
    fails 1 'stdin:2: task does not fit: where there is room for its load of 0.4, the correction' \
        place --nodes 1 --eta eta.csv < <(printf '0.5\n0.4\n')
}

@test "--partial places whole services, gives the room of one that fails to others, and exits 3" {
    table tasks.csv task,load,service a,0.9,big b,0.8,big c,0.7,big d,0.6,small e,0.5,small f,0.4,
    run --separate-stderr -3 place --nodes 2 --partial tasks.csv
    equal "$(sets <<< "$output")" 'd f 1' 'e 0.5'
    contains "$output" $'\na,0.9,big,,\n'
    table tasks.csv task,load,service a,2,big b,0.1,big
    fails 3 'task b is left out with the rest of service big' place --nodes 2 --partial tasks.csv
}

@test "a numeric column that both tables have is a limit, unless --limits says otherwise" {
    table tasks.csv task,load,Memory,gpus a,1,6,1 b,1,6,1
    table nodes.csv node,capacity,memory,gpu x,4,8,1 y,4,8,1
    equal "$(summary nodes,lower_bound --nodes nodes.csv tasks.csv)" 2,2
    equal "$(summary nodes --nodes nodes.csv --limits none tasks.csv)" 1
    equal "$(summary nodes --nodes nodes.csv --limits gpus=gpu tasks.csv)" 2
    table tasks.csv task,load,memory a,1,6 b,1,lots
    fails 1 "tasks.csv:3: memory must be from 0 to 1e+15, but 'lots' is not a number" place --nodes nodes.csv tasks.csv
    table tasks.csv task,load,colour a,1,red
    table nodes.csv node,capacity,colour x,4,blue
    fails 0 'not colour, which holds labels' place --nodes nodes.csv tasks.csv
}

@test "three tasks added to 300 that run move none of them" {
    random_tasks 300 | place --nodes 'n[1-200]' --balance > running.csv
    printf 'new%s,0.3,,\n' 1 2 3 | cat running.csv - > tasks.csv
    for algorithm in mbfd bfd best; do
        place --nodes 'n[1-200]' --algorithm $algorithm tasks.csv | cut -d, -f1-3 > placed
        equal "$(head -n 301 placed)" "$(cut -d, -f1-3 running.csv)"
        equal "$(grep -c '^new.,0.3,n' placed)" 3
    done
}

@test "a result can be fed back in every format, and stays as it is" {
    worked_example
    place --nodes 2 --eta eta.csv --partial tasks.csv > expected || [ $? = 3 ]
    for format in rec csv tsv table; do
        mbfd-place --nodes 2 --eta eta.csv --partial --to $format tasks.csv > first || [ $? = 3 ]
        run --separate-stderr -3 place --nodes 2 --eta eta.csv --partial first
        equal "$output" "$(cat expected)"
    done
}

@test "running tasks may overload a node, which is reported and gets no more" {
    table tasks.csv task,load,node a,0.8,web b,0.7,web c,0,
    run --separate-stderr -0 place --nodes 2 tasks.csv
    equal "$output" task,load,node,node_load a,0.8,web,1.5 b,0.7,web,1.5 c,0,1,0
    contains "${stderr-}" 'node web is overloaded: its load is 1.5 of 1'
}

@test "nodes are a count, a host list, a host file or a table, with or without a header" {
    yes 0.6 | head -n 2 > loads
    # used NODES
    used() {
        place --nodes "$@" loads | tail -n +2 | cut -d, -f2 | xargs
    }
    equal "$(used 16000000)" '0 1'
    equal "$(used 'n[08-11]')" 'n08 n09'
    table hosts '# ours' n1 n2 && equal "$(used hosts)" 'n1 n2'
    equal "$(used ^hosts)" 'n1 n2'
    table hosts alpha beta && equal "$(used hosts)" 'alpha beta'
    table hosts hostname alpha beta && equal "$(used hosts)" 'alpha beta'
    table hosts 'a 0.5' 'b 2' && equal "$(used hosts)" 'b b'
    table hosts node,capacity a,0.5 b, && equal "$(used hosts --capacity 2)" 'b b'
    table hosts node a b a && fails 1 'hosts:4: node a is listed twice' place --nodes hosts loads
    table hosts node,cores a,8 && fails 0 '--capacity COL' place --nodes hosts --partial <<< 0.5
    fails 1 'absent.csv: No such file' place --nodes absent.csv loads
}

@test "options name columns that are called something else" {
    table pods.csv pod,cpu,kind,inputs,app,machine p,3000,HD,1,x, q,1000,Pal,2,x,
    table nodes.csv machine,cores m1,4000 m2,4000
    options=(--nodes nodes.csv --task pod --load cpu --type kind --streams inputs --service app
        --node machine --capacity cores)
    place "${options[@]}" pods.csv > placed.csv
    equal "$(cat placed.csv)" pod,cpu,kind,inputs,app,machine,node_load p,3000,HD,1,x,m1,3000 \
        q,1000,Pal,2,x,m2,1000
    place "${options[@]}" placed.csv | cmp - placed.csv
    fails 1 "no column 'load'; the columns are pod, work" place --nodes 2 <(sed s/cpu/work/ pods.csv)
}

@test "the correction is interpolated, ends with its table, and may come from many hosts" {
    table eta.csv type,streams,factor pal,5,1.4
    equal "$(yes 0.1 | head -n 8 | place --nodes 9 --eta eta.csv | cut -d, -f3 | uniq | xargs)" \
        'node_load 0.7 0.36'
    table eta.csv streams,factor,host 2,1.1,a 2,1.2,b
    equal "$(yes 0.1 | head -n 2 | summary load --nodes 9 --eta eta.csv)" 0.24
}

@test "bad tables are refused with their line" {
    # bad MESSAGE ROW
    bad() {
        table tasks.csv task,load,type,streams a,0.1,pal,1 "$2"
        fails 1 "$1" place --nodes 2 tasks.csv
    }
    bad 'tasks.csv:3: load must be from 0' b,-0.1,pal,1
    bad 'tasks.csv:3: load must be from 0' b,nan,pal,1
    bad 'tasks.csv:3: column load has no value' b,,pal,1
    bad 'tasks.csv:3' b,abc,pal,1
    bad "tasks.csv:3: type must be pal, hd or nil, not '4k'" b,0.1,4k,1
    bad 'tasks.csv:3: streams must be a whole number' b,0.1,pal,1.5
    table eta.csv type,streams,factor pal,2,1.2 pal,3,1.1
    fails 1 'eta.csv: the factor of pal decreases' place --nodes 2 --eta eta.csv <<< 0.1
    table eta.csv type,streams,factor pal,2,1.2 pal,2,1.3
    fails 1 'two factors for 2 streams' place --nodes 2 --eta eta.csv <<< 0.1
    fails 1 'it is empty' place --nodes 2 --eta /dev/null <<< 0.1
}

@test "wrong usage is exit 2" {
    fails 2 --nodes mbfd-place
    fails 2 'from 1 to' mbfd-place --nodes 0
    fails 2 'from 1 to' mbfd-place --nodes 2.5
    fails 2 'over 0' mbfd-place --nodes 2 --capacity 0
    fails 2 'takes a number' mbfd-place --nodes 2 --capacity lots
    fails 2 'mbfd, bfd or best' mbfd-place --nodes 2 --algorithm ffd
    fails 2 'go with --algorithm best' mbfd-place --nodes 2 --time-limit 1
    fails 2 'choose one' mbfd-place --nodes 2 --balance --algorithm best
    fails 2 'only one of the tables' mbfd-place --nodes -
}

@test "the sample tables place, and each task reaches its node through tbon-spawn" {
    equal "$(summary nodes --nodes "$ROOT/share/nodes.csv" --eta "$ROOT/share/eta.csv" \
        --algorithm best "$ROOT/share/tasks.csv")" 2
    worked_example
    mbfd-place --nodes 3 --eta eta.csv tasks.csv |
        tbon-spawn -n 3 --stdin by:node -- 'tbon-cat -c task | tail -n +2 | xargs' > started
    equal "$(sort started)" 'localhost:0: d e g' 'localhost:1: a b' 'localhost:2: c f'
}

@test "the simulation of the paper's services says what it is, and keeps to their least nodes" {
    "$ROOT/examples/paper-services.sh" 1 3 4 100 2> said > result
    contains "$(cat said)" simulation
    tbon-cat --to csv -c kind,algorithm,scale,psi result > psi
    equal "$(awk -F, '$2 == "mbfd" && !seen[$1]++ { print $1, $3, $4 }' psi)" \
        'fd32 1 1' 'fd4 1 1' 'fdt 4 1' 'mrg 1 1'
    equal "$(awk -F, '$3 == 100 && $2 == "bfd" { bfd = $4 } $3 == 100 && $2 == "mbfd" && $4 > bfd { print $1 }' psi | xargs)" \
        'fd32 fd4 mrg'
    # The paper's exception: fdt loses under mbfd. And granularity takes psi above 1.
    awk -F, '$1 == "fdt" && $3 == 100 { psi[$2] = $4 } END { exit !(psi["mbfd"] < 0.9 * psi["bfd"]) }' psi
    awk -F, '$1 == "fd4" && $2 == "mbfd" && $3 == 100 { above = $4 > 1.1 } END { exit !above }' psi
}

@test "the closed loop calibrates, places, runs real tasks and gives psi for both algorithms" {
    FORCE=1 "$ROOT/examples/closed-loop.sh" 0.2 10 100% 2 2> said | tbon-cat --to csv > psi.csv
    contains "$(cat said)" measured_sd
    # Tasks take 25 frames a second each, and mbfd keeps to the two a node that were calibrated.
    equal "$(awk -F, 'NR > 1 && ($3 % 25 || $1 == "mbfd" && $3 > 50 * $2 + 25 || $8 <= 0)' psi.csv)" ''
    equal "$(awk -F, 'NR > 1 && !seen[$1]++ { print $1, $8 }' psi.csv)" 'bfd 1' 'mbfd 1'
}
