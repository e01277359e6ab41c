#!/usr/bin/env bats
# Small waves under a plain tbon-reduce, which need no reducer's process.
# shellcheck disable=SC2016
load common
load spawn

# live FILE ROWS [OPTION...]: live waves of those rows, given with blanks between them.
live() {
    tr ' ' '\n' <<< "k,v $2" | tbon-cat --header --every 1 "${@:3}" -o "$1.rec"
}

# same STATUS ARGUMENTS SPAWN-OPTION...: under env, every reducer is a process.
same() {
    local status=$1 arguments=$2 before actual
    shift 2
    for before in '' env; do
        actual=0
        tbon-spawn -r "${before:+env }tbon-reduce $arguments" "$@" > "out$before" 2> "err$before" ||
            actual=$?
        equal "exit $actual" "exit $status"
    done
    cmp out outenv
}

@test "the records are those that reducers' processes give, for any op and tree" {
    live 0 'a,1 b,2 b, c,4'
    live 1 'a,10 a,20 b,30'
    live 2 'z,-5 b,6 b,7 c,9223372036854775807 d,1'
    live 3 'a,0.5 b,1e100'
    cp 0.rec 4.rec
    for arguments in sum:v '-g k count,min:v,max:2,mean:V,sd:v,p90:v,distinct:k' '-g _host sum:v' \
        "unique:k,argmax:k:v,'quantile:v:0.5' --group=_rank" hist:v:1e99 concat; do
        for fanout in 0 2; do
            same 0 "$arguments" -n 5 -k $fanout 'cat $TBON_RANK.rec'
        done
    done
    same 0 '-g k sum:v' -n 2 --to csv 'cat $TBON_RANK.rec'
    equal "$(< out)" wave,leaves,k,sum_v 0,2,a,11 1,2,a,20 1,2,b,2 2,2,b,30 3,1,c,4
    for length in 0 3 1024 10000; do
        same 0 sum:v,mean:v,max:v -n 7 array-leaf 50 $length
    done
}

@test "so they are for waves of many rows, which pass or are reduced as their size and types allow" {
    for rank in 0 1 2; do
        awk -v rank=$rank 'BEGIN { print "k,v"; for (i = 0; i < 900; i++) print i % 7 "," i / 10 + rank }' |
            tbon-cat --every $((100 * rank + 50)) -o $rank.rec
        awk -v rank=$rank 'BEGIN { for (i = 1; i < 13; i++) printf "{\"v\":[%.17g,%d.1]}\n", 3 ^ i / 7, rank }' |
            tbon-cat --every 4 -o $rank.arrays --to rec
    done
    for fanout in 0 2; do
        same 0 '-g k sum:v,p50:v' -n 3 -k $fanout 'cat $TBON_RANK.rec'
        same 0 sum:v -n 3 -k $fanout 'cat $TBON_RANK.arrays'
    done
    same 0 '-g k sum:v' -n 1 --sync none 'cat $TBON_RANK.rec'
}

# started ARGUMENT...: how many reducers the nodes of such a run start.
started() {
    # The leak checker cannot run under a tracer.
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 strace -f --seccomp-bpf -v -o trace -e trace=execve \
        tbon-spawn "$@" > out
    grep 'execve("[^"]*/tbon-reduce"' trace | grep -c TBON_SIZE= || true
}

@test "no process is started at any depth, unless a file that was sent replaces the reducer" {
    seq 30 | tbon-cat --every 10 -o many.rec
    equal "$(started -n 5 -k 2 -r "tbon-reduce 'sum:v'" array-leaf 3 0)" 0
    equal "$(started -n 5 -k 2 -r 'tbon-reduce -g "_host" max:1' cat many.rec)" 0
    equal "$(started -n 4 -k 2 -r 'tbon-reduce count' seq 3)" 4
    equal "$(started -n 4 -k 2 -r 'env tbon-reduce count' seq 3)" 7

    printf '#!/bin/sh\nexec tbon tbon-reduce max:v\n' > tbon-reduce
    chmod +x tbon-reduce
    run -0 tbon-spawn -n 2 --file tbon-reduce -r 'tbon-reduce sum:v' --to csv array-leaf 1 0
    equal "$output" wave,leaves,max_v 0,2,2
}

@test "processes take over at any wave that needs them, and none is lost or repeated" {
    live 0 "$(seq -f 'a,%.0f' 2000 | xargs)"
    { echo k,v && seq -f 'a,%.0f' 1500 && seq -f 'a,%.1f' 1501 2000; } > turning.csv
    tbon-cat --every 1 -o 1.rec turning.csv
    same 0 sum:v -n 2 --to csv 'cat $TBON_RANK.rec'
    seq 0 1999 | awk '{ print $1 ",2," 2 * $1 + 2 }' | cmp - <(tail -n +2 out)

    same 0 sum:v -n 3 --to csv '{ echo v; echo 1; sleep 0.5; echo 2; } |
        tbon-cat --every 1 --to rec | dd bs=$((TBON_RANK * 4 + 1)) status=none'
    equal "$(< out)" wave,leaves,sum_v 0,3,3 1,3,6
    printf 'v\n7\n8\n' > 1.rec
    same 0 sum:v -n 2 --to csv 'cat $TBON_RANK.rec'
    equal "$(sed -n 2,3p out)" 0,2,16 1,1,2
}

@test "a wave that is too large for a leaf or a node goes to a process, as do those after it" {
    awk 'BEGIN { print "k"; for (i = 0; i < 9000; i++) printf "%0" (i >= 3000 && i < 6000 ? 300 : 1) "d-\n", i }' |
        tbon-cat --header --every 3000 -o middle.rec
    same 0 '-g k count' -n 3 --to csv cat middle.rec
    equal "$(cut -d, -f1,2,4 out | uniq -c | xargs)" '1 wave,leaves,count 3000 0,3,3 3000 1,3,3 3000 2,3,3'
}

@test "a relay that reduces in its own process dies, and no wave is lost or repeated" {
    tbon-spawn -n 8 -k 2 --loop --to csv -r 'tbon-reduce sum:v' \
        'echo $PPID > node.$TBON_RANK; exec array-leaf 2000 0 wait' > out 2> err 3>&- &
    eventually has_lines out 10
    kill -9 "$(parent_of "$(< node.7)")"
    awaited $! 0
    seq -f '%.0f,8,36' 0 1999 | cmp - <(tail -n +2 out)
}

@test "leaves that read their text in different ways are an error" {
    same 1 sum:2 -n 2 'echo a,b$TBON_RANK; echo x,1; echo y,2'
    contains "$(< err)" "seems to have the header 'a,b1'"
}

# second_leaf_fails MESSAGE: each leaf gives 1, 2 and 3, as far as it gets.
second_leaf_fails() {
    fails 3 "$1" tbon-spawn -n 2 -r 'tbon-reduce sum:v' -o out.csv 'cat $TBON_RANK.rec'
    awk -F, 'NR > 1 && $3 == $2 * ($1 + 1) { right++ } END { exit right != 3 }' out.csv
}

@test "a leaf whose rows or bytes are wrong fails alone" {
    live 0 'a,1 a,2 a,3'
    for rows in 'a,x a,y' 'a,1 a,x'; do
        live 1 "$rows"
        second_leaf_fails 'is not a number'
    done
    second_leaf_fails 'it counts rows from the start of wave 1'
    cat 0.rec 0.rec > 1.rec
    second_leaf_fails localhost:1
    size=$(wc -c < 0.rec)
    for ((at = 9; at < size; at += 19)); do
        for damage in "head -c $at 0.rec" "head -c $at 0.rec; printf '\\333'; tail -c +$((at + 2)) 0.rec"; do
            sh -c "$damage" > 1.rec
            cmp -s 0.rec 1.rec || second_leaf_fails localhost:1
        done
    done
}

@test "arrays that cannot be combined are an error" {
    fails 1 'cannot be combined' tbon-spawn -n 2 -r 'tbon-reduce sum:v' 'array-leaf 2 $((TBON_RANK + 2))'
    fails 1 'holds arrays' tbon-spawn -n 2 -r 'tbon-reduce p50:v' array-leaf 2 2
}
