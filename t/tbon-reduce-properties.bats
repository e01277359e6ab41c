#!/usr/bin/env bats
# Seeded comparisons of the reductions with plain references.
load common

@test "exact sums are correctly rounded, and the same in any order and grouping" {
    unit exact_sum
}

@test "measures, hist and align give plain loops' values, and the same bits in any tree" {
    unit reduce_measures 60
}

@test "so do top, concat, classes, fold and arrays; a diff is a shortest one" {
    unit reduce_rows 200
}

@test "columns that repeat get names of their own, which merging keeps" {
    printf 'k,k_2,v\na,b,1\n' > in.csv
    for case in 'k,1,k k,k_2,k_3' 'k,1,1 k,k_2,k_3' 'k,2,k k,k_2,k_3' 'k,k,2 k,k_2,k_3' \
        'k,K k,k_2' 'K,k,K k,k_2,k_3' 'k,k_2,K_2 k,k_2,k_3' 'K_2,K,1 k_2,k,k_3' \
        "k$(printf ',1%.0s' {2..11}) k$(printf ',k_%d' {2..11})"; do
        reduce=(tbon-reduce -g "${case% *}" 'sum:v,sum:3,sum:V')
        "${reduce[@]}" in.csv | "${reduce[@]}" > again
        "${reduce[@]}" in.csv | cmp - again
        equal "$(tbon-cat again | head -1)" "${case#* },sum_v,sum_v_2,sum_v_3"
    done
}
