/* The two halves of an iteration of Lloyd's algorithm, with sums that are exact. */
#ifndef CLUSTER_KMEANS_LLOYD_H
#define CLUSTER_KMEANS_LLOYD_H

#include "base/exact_sum.h"
#include "cluster/cloud.h"

/* For each cluster, the sum of its points' weights, and then of weight times each coordinate. */
struct tally {
    size_t clusters, dimensions;
    struct exact_sum *sums;
};

struct tally tally_new(size_t clusters, size_t dimensions);
void tally_merge(struct tally *tally, const struct tally *other);
void tally_free(struct tally *tally);

static inline struct exact_sum *tally_of(const struct tally *tally, size_t cluster)
{
    return tally->sums + cluster * (tally->dimensions + 1);
}

/* Moves each centre that has points to their mean, and says whether any moved. */
bool tally_move(const struct tally *tally, struct cloud *centres);

/* What is remembered of the points between iterations. With only `points` set, it is at the start.
 */
struct lloyd {
    const struct cloud *points;
    struct tally tally;
    struct assignment {
        double upper, lower; /* bounds on the distance to the point's centre, and to any other */
        size_t cluster;
    } * assignments;
    struct cloud centres; /* of the last iteration */
};

/*
 * Gives each point to the centre with the least distance_squared, the first among equals, and
 * brings the tally up to date. The number of centres stays the same. Uses all threads.
 */
void lloyd_assign(struct lloyd *lloyd, const struct cloud *centres);
void lloyd_free(struct lloyd *lloyd);

#endif
