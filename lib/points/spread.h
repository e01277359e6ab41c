/* How widely the columns of points are spread, and scaling them to match. */
#pragma once

#include "points/point_set.h"

/* Each column's standard deviation about its mean, or 0. The caller frees that. */
double *spread_deviations(const struct point_set *points);

/* The median length of the runs that hold one `parts`-th of a column's first values. */
double spread_local(const struct point_set *points, size_t column, size_t parts);

/* A usual distance between two of the points, along the column in which that is greatest; or 0. */
double spread_usual(const struct point_set *points);
