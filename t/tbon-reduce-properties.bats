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
