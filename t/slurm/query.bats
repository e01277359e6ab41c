#!/usr/bin/env bats
# Run by cluster.sh, beside a real Slurm whose partition `all` has the nodes n1 to n4.
load ../common

@test "a query in an allocation gives the result that it gives here" {
    for rank in 0 1 2; do
        { echo k,v; seq $rank 3 20 | sed 's/.*\(.\)$/\1,&/'; } > $rank.csv
    done
    local columns='SELECT k % 2 AS odd, median(v), count(*)'
    equal "$(salloc -Q -N 3 tbon-query --launcher slurm -k 2 "$columns FROM '$PWD/\$TBON_RANK.csv' GROUP BY 1")" \
        "$(tbon-query "$columns FROM '?.csv' GROUP BY 1")"
}
