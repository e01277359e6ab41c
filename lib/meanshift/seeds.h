/* Where searches start. Each function appends to `seeds`. */
#pragma once

#include "meanshift/density.h"

/* The rule that a search starts only where the weight within H reaches `least`. */
struct threshold {
    const struct density *window; /* flat, of radius H */
    double least;
};

/* The centre of weight, and the weight, of each cell of a grid that has points. */
void seeds_by_cell(const struct point_set *points, double width, struct point_set *seeds);
/* A seed for each cell whose centre passes the threshold, or else one of whose points does. */
void seeds_by_cell_over(const struct point_set *points, double width, struct threshold threshold,
                        struct point_set *seeds);
/* scikit-learn's bin seeding: each multiple of H that is the nearest one to some point. */
void seeds_by_bin(const struct point_tree *points, double bandwidth, struct point_set *seeds);
/* The candidates that pass the threshold, in order. */
void seeds_over(const struct point_set *candidates, struct threshold threshold,
                struct point_set *seeds);
