/* All the numbers of a group, for exact quantiles. */
#pragma once

#include "reduce/aggregate.h"

struct value_list {
    int64_t *ordinals; /* of the values that are in memory */
    size_t count, capacity;
    struct value_overflow *overflow; /* what a large list needs besides; NULL until then */
};

extern const struct aggregate value_list_aggregate;

/*
 * The value at a share, from 0 to 1, of the way through the sorted values, between the two that are
 * nearest. A NaN is the greatest. False if there are none.
 */
bool value_list_quantile(struct value_list *list, double share, double *value);
