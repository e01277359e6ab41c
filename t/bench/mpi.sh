#!/usr/bin/env bash
# Sums from 64 local leaves against Open MPI's from 64 ranks, over TCP and over shared memory.
# Our times are the whole process's. MPI's leave out its start and exit, except in the last lines.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
bench_need openmpi-bin libopenmpi-dev
mpicc -O2 -o mpi-sum "$ROOT/t/bench/peers/mpi-sum.c" -lm

leaves=64 length=1024
trips=$(bench_size 500) numbers=$(bench_size 10000) arrays=$(bench_size 2000)
mpirun="mpirun -n $leaves --oversubscribe --bind-to none --mca mpi_yield_when_idle 1"
mpirun+=' --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo --mca pml ob1'
[ "$(id -u)" != 0 ] || mpirun+=' --allow-run-as-root'

# [FANOUT=K] ours WAVES LENGTH [wait]: the time, if every wave has the sum of all the leaves.
ours() {
    bench_seconds "tbon-spawn -n $leaves ${FANOUT:+-k $FANOUT} ${3:+--loop} \
        -r \"tbon-reduce 'sum:v'\" -- array-leaf $* > sums" 3
    bench_check "sums of array-leaf $*" "$(($1 * ($2 ? $2 : 1))) $((leaves * (leaves + 1) / 2))" \
        "$(tbon-cat --to tsv -c sum_v sums | tail -n +2 | cut -f3 | tr ' ' '\n' | uniq -c | xargs)"
}

calculate() {
    awk "BEGIN { print $1 }"
}

# compare PEER BTL [TARGET...]: the four figures, each against its target if there is one.
compare() {
    local peer=$1 times trip number array bytes=$((leaves * length * 8 * arrays))
    times=$($mpirun --mca btl "self,$2" ./mpi-sum loop "$trips" 1 up "$numbers" 1 up "$arrays" $length)
    read -r trip number array <<< "${times//$'\n'/ }"
    bench_faster 'multicast and sum, a round trip' "$(calculate "$our_trip / $trips")" \
        "$peer" "$(calculate "$trip / $trips")" "${3-}"
    bench_ratio 'one-number waves' 'a second' "$(calculate "$numbers / $our_number")" \
        "$peer" "$(calculate "$numbers / $number")" '>=' "${4-}"
    bench_ratio 'sums of 8 KiB arrays' MB/s "$(calculate "$bytes / 1e6 / $our_array")" \
        "$peer" "$(calculate "$bytes / 1e6 / $array")" '>=' "${5-}"
    bench_faster 'start, one sum and exit' "$our_start" \
        "$peer" "$(bench_seconds "$mpirun --mca btl self,$2 ./mpi-sum" 1)" "${6-}"
}

our_trip=$(ours "$trips" 0 wait)
our_number=$(ours "$numbers" 0)
our_array=$(ours "$arrays" $length)
our_start=$(ours 1 0)
bench_ratio 'one-number waves through a tree two deep' s "$(FANOUT=8 ours "$numbers" 0)" \
    'under one node' "$our_number" '<' 1.5
compare 'Open MPI over TCP' tcp 7 5 1.1 20
compare 'Open MPI over shared memory' vader
