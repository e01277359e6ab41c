/* The clusters of weighted points, found without a bandwidth. */
#pragma once

#include "meanshift/search.h"

struct clusters {
    struct peaks peaks;
    /* A sample of the points. Any point belongs to the cluster of the nearest of these. */
    struct point_set members;
    struct point_tree tree;
    uint32_t *labels; /* for each member, its index among the peaks */
    /* The peaks' densities are under a Gaussian of this sigma, which is the scale of a usual peak.
     */
    double bandwidth;
};

/* There is at least one point. `wanted` is the number of clusters, or 0 for the significant ones.
 */
struct clusters clusters_find(const struct point_set *points, size_t wanted);
/* Gives each point its index among the peaks. */
void clusters_label(const struct clusters *clusters, const struct point_set *points,
                    uint32_t *labels);
void clusters_free(struct clusters *clusters);
