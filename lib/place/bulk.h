/* One number for the size of a task or a node, in which scarce resources weigh most. */
#ifndef PLACE_BULK_H
#define PLACE_BULK_H

#include "place/problem.h"

/* The largest node has a bulk of about 1. */
struct bulk {
    size_t resource_count;
    double weights[RESOURCES_MOST];
    double per_pal_stream; /* what a stream takes from a node, through the correction */
};

struct bulk bulk_weigh(const struct problem *problem);
/* Every node, by descending bulk and then in input order. The caller frees it. */
uint32_t *bulk_nodes_descending(const struct bulk *bulk, const struct problem *problem);

static inline double bulk_of(const struct bulk *bulk, const int64_t *amounts)
{
    double total = 0;
    for (size_t r = 0; r < bulk->resource_count; r++)
        total += bulk->weights[r] * (double)amounts[r];
    return total;
}

#endif
