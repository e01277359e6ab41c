/*
 * Surrogate sizes: one weighted sum of a task's or node's resources, where scarce ones weigh most.
 */
#pragma once

#include "place/problem.h"

/* The weights are scaled so that the largest node has a size of about 1. */
struct surrogate {
    size_t resource_count;
    double weights[RESOURCES_MAX];
    double per_pal_stream; /* the size that the correction adds for each pal stream */
};

struct surrogate surrogate_make(const struct problem *problem);
/* Every node, by descending size and then in input order. The caller frees the result. */
uint32_t *surrogate_nodes_descending(const struct surrogate *surrogate,
                                     const struct problem *problem);

static inline double surrogate_size(const struct surrogate *surrogate, const int64_t *amounts)
{
    double total = 0;
    for (size_t r = 0; r < surrogate->resource_count; r++)
        total += surrogate->weights[r] * (double)amounts[r];
    return total;
}
