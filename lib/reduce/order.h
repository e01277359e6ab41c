/* The order in which groups are shown. */
#ifndef REDUCE_ORDER_H
#define REDUCE_ORDER_H

#include "reduce/groups.h"

/* All zeros is empty. It can be used again and again. */
struct order {
    void **cells; /* of each group, by ascending key */
    size_t capacity;
};

/* Sorts by keys of `part_count` parts, as key_put_order says; with 0 parts, by plain bytes. */
void order_groups(struct order *order, const struct groups *groups, size_t part_count);
/* Sorts by a function that is given two pointers to pointers to cells, and the groups. */
void order_groups_by(struct order *order, struct groups *groups,
                     int (*compare)(const void *, const void *, void *));
void order_free(struct order *order);

#endif
