/* Finding the nearest of some points. */
#ifndef CLUSTER_NEAREST_H
#define CLUSTER_NEAREST_H

#include "cluster/point_tree.h"

struct nearest {
    size_t index;   /* in the cloud that the tree was made from; the lowest, among equals */
    double squared; /* the squared distance */
};

/* The tree has a point or more. */
struct nearest nearest_find(const struct point_tree *tree, const double *to);

/* Fills in, for each of the points, the index of the tree's nearest. Uses all threads. */
void nearest_find_all(const struct point_tree *tree, const struct cloud *points, uint32_t *indexes);

/* For each centre, the weight of the points that are nearest to it. The caller frees that. */
double *nearest_weigh(const struct cloud *centres, const struct point_tree *points);

/* Calls `visit` with the index of each point at a squared distance of at most `squared`. */
void nearest_visit_within(const struct point_tree *tree, const double *of, double squared,
                          void (*visit)(void *context, size_t index), void *context);

#endif
