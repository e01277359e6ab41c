#!/usr/bin/env bats
# Seeded comparisons of the reductions with plain references.
load common

@test "exact sums are correctly rounded, and the same in any order and grouping" {
    unit exact_sum
}
