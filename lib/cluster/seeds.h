/* Where searches start. Each function appends to `seeds`. */
#ifndef CLUSTER_SEEDS_H
#define CLUSTER_SEEDS_H

#include "cluster/density.h"

/* The rule that a search starts only where the weight within H reaches `least`. */
struct threshold {
    const struct density *window; /* flat, of radius H */
    double least;
};

/* The centre of weight, and the weight, of each cell of a grid that has points. */
void seeds_by_cell(const struct cloud *points, double width, struct cloud *seeds);
/* A seed for each cell whose centre passes the threshold, or else one of whose points does. */
void seeds_by_cell_over(const struct cloud *points, double width, struct threshold threshold,
                        struct cloud *seeds);
/* scikit-learn's: each multiple of H that is some point's nearest. */
void seeds_by_bin(const struct point_tree *points, double bandwidth, struct cloud *seeds);
/* The candidates that pass the threshold, in order. */
void seeds_over(const struct cloud *candidates, struct threshold threshold, struct cloud *seeds);

#endif
