/* Finding the nearest of some points. */
#pragma once

#include "points/point_tree.h"

struct nearest {
    size_t index;   /* in the point set that the tree was made from; the lowest, among equals */
    double squared; /* the squared distance */
};

/* The tree must not be empty. */
struct nearest nearest_find(const struct point_tree *tree, const double *to);

/* Fills in, for each of the points, the index of the tree's nearest. Uses all threads. */
void nearest_find_all(const struct point_tree *tree, const struct point_set *points,
                      uint32_t *indexes);

/* For each centre, the weight of the points that are nearest to it. The caller frees that. */
double *nearest_weigh(const struct point_set *centres, const struct point_tree *points);

/* Calls `visit` with the index of each point at a squared distance of at most `squared`. */
void nearest_visit_within(const struct point_tree *tree, const double *of, double squared,
                          void (*visit)(void *context, size_t index), void *context);
