/* Mean shift: from weighted points to the peaks of their density. */
#ifndef CLUSTER_SEARCH_H
#define CLUSTER_SEARCH_H

#include "cluster/density.h"

enum seeding {
    SEEDS_SPREAD, /* enough of the points to find every peak */
    SEEDS_ALL,
    SEEDS_BINS,
    SEEDS_GIVEN,
};

struct search {
    struct kernel kernel;
    double blur; /* the variance that the points have lost in a summary; a Gaussian makes it up */
    bool adaptive;
    double min_density;
    enum seeding seeding;
    const struct cloud *given;
    enum cloud_order order; /* of the peaks, by density */
};

/* Peaks, strongest first. The cloud's weights are their densities. */
struct peaks {
    struct cloud cloud;
    double *sizes; /* the weight of the points that are nearest each */
};

/* The density that such a search climbs. */
struct density search_density(const struct search *search, const struct cloud *points);
struct peaks search_run(const struct search *search, const struct cloud *points);
void peaks_free(struct peaks *peaks);

#endif
