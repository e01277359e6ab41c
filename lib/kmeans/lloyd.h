/* The two halves of an iteration of Lloyd's algorithm, with sums that are exact. */
#pragma once

#include "base/exact_sum.h"
#include "points/point_set.h"

/* For each cluster, the sum of its points' weights, and then of weight times each coordinate. */
struct centre_sums {
    size_t clusters, dimensions;
    struct exact_sum *values;
};

struct centre_sums centre_sums_new(size_t clusters, size_t dimensions);
void centre_sums_merge(struct centre_sums *sums, const struct centre_sums *other);
void centre_sums_free(struct centre_sums *sums);

static inline struct exact_sum *centre_sums_of(const struct centre_sums *sums, size_t cluster)
{
    return sums->values + cluster * (sums->dimensions + 1);
}

/* Moves each centre that has points to their mean, and says whether any moved. */
bool centre_sums_move(const struct centre_sums *sums, struct point_set *centres);

/* The state that is kept between iterations. At the start, only `points` is set. */
struct lloyd {
    const struct point_set *points;
    struct centre_sums sums;
    struct assignment {
        double upper, lower; /* bounds on the distance to the point's centre, and to any other */
        size_t cluster;
    } * assignments;
    struct point_set centres; /* of the last iteration */
};

/*
 * Gives each point to the centre with the least distance_squared, the first among equals, and
 * brings the sums up to date. The number of centres stays the same. Uses all threads.
 */
void lloyd_assign(struct lloyd *lloyd, const struct point_set *centres);
void lloyd_free(struct lloyd *lloyd);
