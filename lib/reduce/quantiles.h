/* Percentiles: exact while the values are few, and then from buckets that are 1/64 wide. */
#pragma once

#include "reduce/aggregate.h"
#include "reduce/counter_map.h"

/* The sketch is exact up to this many different values. */
enum { QUANTILES_EXACT_MAX = 1024 };

struct quantiles {
    struct counter_map counts; /* by the ordinal of a value, or of its bucket's edge nearer zero */
    uint64_t count;
    int64_t min, max; /* ordinals */
    bool is_bucketed, has_fraction;
};

extern const struct aggregate quantiles_aggregate;

/* The value at a rank from 1 to the count; NaN if any value was. Nothing is added after this. */
double quantiles_at(struct quantiles *quantiles, uint64_t rank);
