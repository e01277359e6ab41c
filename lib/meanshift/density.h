/* A kernel density estimate, and the one step of mean shift on it. */
#pragma once

#include "points/kernel.h"
#include "points/point_tree.h"

/* In more dimensions, the weights of a variable bandwidth would overflow. */
enum { ADAPTIVE_DIMENSIONS_MAX = 64 };

struct density {
    struct kernel kernel;
    struct point_tree tree;
};

struct density density_new(const struct point_set *points, struct kernel kernel);
/*
 * Gives point i the bandwidth h = H sqrt(g / f), kept between H/8 and 8 H, where f is the pilot
 * density at the point and g its geometric mean (Comaniciu, Ramesh and Meer, 2001). The point's
 * weight is multiplied by (H / h)^(dimensions + 2). `pilot` is of the same points.
 */
struct density density_adaptive(const struct point_set *points, const struct density *pilot);
void density_free(struct density *density);

/*
 * The sum of weight * kernel at a place. Unless that is 0, `mean` gets the mean of the points
 * under those weights, which is where mean shift moves to. It may be NULL, and may not be `at`.
 */
double density_at(const struct density *density, const double *at, double *mean);
