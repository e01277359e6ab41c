/* Mean shift: from weighted points to the peaks of their density. */
#pragma once

#include "meanshift/basin.h"

/* A smooth kernel's sums are good to so many digits. Rounding to them makes equal peaks tie. */
enum { DENSITY_DIGITS = 7 };

enum seeding {
    SEEDS_SPREAD, /* enough of the points to find every peak */
    SEEDS_ALL,
    SEEDS_BINS,
    SEEDS_GIVEN,
};

struct search {
    struct kernel kernel;
    double blur; /* the variance lost in a summary, which is added to a Gaussian kernel */
    bool adaptive;
    double min_density;
    enum seeding seeding;
    const struct point_set *given;
    enum point_set_order order; /* of the peaks, by density */
    bool by_basin;              /* sizes go by basin, and not by the nearest peak */
};

/* Peaks, strongest first. The point set's weights are their densities. */
struct peaks {
    struct point_set points;
    double *sizes; /* the weight of the points that belong to each */
};

/* The density that such a search climbs. */
struct density search_density(const struct search *search, const struct point_set *points);
/* The basins of its peaks on that density, as its sizes were counted. */
struct basins search_basins(const struct search *search, const struct density *density,
                            const struct point_set *points, const struct point_set *peaks);
struct peaks search_run(const struct search *search, const struct point_set *points);
void peaks_free(struct peaks *peaks);
