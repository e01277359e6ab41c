/* Dividing unweighted points into clusters, without a bandwidth. */
#pragma once

#include "points/neighbours.h"

struct partition {
    size_t count;     /* of the clusters */
    uint32_t *labels; /* for each point, its cluster */
    double *depths;   /* for each point, as in terrain.h, at the widest scale that was tried */
};

/*
 * The significant modes of at least one point. If `wanted` is not 0, it is the number of clusters
 * instead; there are fewer only for lack of modes.
 */
struct partition partition_find(const struct point_set *points, size_t wanted);
void partition_free(struct partition *partition);
