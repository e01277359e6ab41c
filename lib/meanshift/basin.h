/* Which peak mean shift carries a point to. */
#pragma once

#include "meanshift/density.h"
#include "points/key_table.h"

/* The searches from the cells of a grid: where each began, and where it ended. */
struct trails {
    struct point_set starts, ends;
};

struct basins {
    const struct density *density;
    struct point_tree peaks;
    bool complete;            /* no peak was left out on purpose, so every search has one */
    bool strict;              /* a point with an empty window has no peak, even so */
    struct key_table cells;   /* in few dimensions: the cells of the trails, with their labels */
    struct key_table corners; /* of smaller cells that points have been in, with their labels */
    double *claims;           /* in many: for each peak, a squared radius that is all its basin */
};

#define BASIN_NONE UINT32_MAX

/* The width of the cells whose centres of weight the trails start from. */
static inline double trails_width(struct kernel kernel)
{
    return kernel_spread(kernel) / 2;
}

/* The density is of the points, and must outlast the basins. Many dimensions need no trails. */
struct basins basins_new(const struct density *density, const struct point_set *points,
                         const struct point_set *peaks, const struct trails *trails, bool complete);
/*
 * Gives each point the index of the peak at which a search from it ends, or BASIN_NONE if that
 * was left out. A point with an empty window stays where it is. A search stops where the basin is
 * already known.
 */
void basins_label(struct basins *basins, const struct point_set *points, uint32_t *labels);
/* For each peak, the weight in its basin of the points of the density. The caller frees that. */
double *basins_weigh(struct basins *basins, const struct point_set *points, size_t peak_count);
void basins_free(struct basins *basins);
