/* Pearson's correlation of two columns, from exact sums over the rows that have both. */
#pragma once

#include "reduce/aggregate.h"

enum moment { MOMENT_X, MOMENT_Y, MOMENT_XX, MOMENT_YY, MOMENT_XY, MOMENT_COUNT };

struct correlation {
    uint64_t count;
    int64_t small_sums[MOMENT_COUNT]; /* of small integers, which are not yet in `sums` */
    struct exact_sum sums[MOMENT_COUNT];
};

extern const struct aggregate correlation_aggregate;

/* NaN if either column does not vary, or has a value that is not finite. */
double correlation_value(struct correlation *correlation);
