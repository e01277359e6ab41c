/* Which peak mean shift carries a point to. */
#ifndef CLUSTER_BASIN_H
#define CLUSTER_BASIN_H

#include "cluster/density.h"
#include "cluster/key_table.h"

/* Set the first two, and zero the rest. */
struct basins {
    const struct density *density;
    const struct point_tree *peaks;
    struct key_table corners; /* of grid cells that points have been in, with their labels */
};

#define BASIN_NONE UINT32_MAX

/*
 * Gives each point the index of the peak at which a search from it ends, or BASIN_NONE if that is
 * further than H from all. In up to three dimensions, under a smooth kernel, a point in a small
 * cell all of whose corners lead to one peak gets that peak without a search of its own.
 */
void basins_label(struct basins *basins, const struct cloud *points, uint32_t *labels);
void basins_free(struct basins *basins);

#endif
