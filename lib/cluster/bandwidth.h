/* Choosing a bandwidth by how the number of peaks changes with it. */
#ifndef CLUSTER_BANDWIDTH_H
#define CLUSTER_BANDWIDTH_H

#include "cluster/search.h"

struct census {
    size_t peaks;
    size_t major;       /* those that hold more than a few points, and a real share of them */
    double major_share; /* of all the weight */
};

/* Counts the peaks that a search finds, at any scale of the points. */
struct census bandwidth_census(struct search search, const struct cloud *points);

/*
 * A bandwidth for the kernel, from a sample of distinct points; positive even if there are none.
 * It lies in the range of bandwidths over which the number of major peaks is most notably steady.
 */
double bandwidth_estimate(const struct cloud *sample, enum kernel_shape shape);

#endif
