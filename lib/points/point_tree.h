/* A k-d tree of weighted points whose leaves are laid out for vector code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "points/point_set.h"

enum {
    TREE_LANES = 8, /* a leaf's columns are padded to a multiple of this */
    TREE_LEAF_MAX = 128,
    TREE_DEPTH_MAX = 192,
};

struct tree_node {
    struct tree_node *left, *right; /* NULL in a leaf */
    size_t first, count;            /* its points, in the tree's `order` */
    /*
     * A leaf has a column for each dimension, then weights, then any sharpness. Padding weighs 0.
     */
    double *columns; /* aligned to a cache line, within `storage` */
    double *storage;
    size_t padded;
    double weight, least_sharpness;
    /* Three arrays: the box's low and high corners, and the sum of weight * (point - low). */
    double box[];
};

struct point_tree {
    size_t dimensions;
    struct tree_node *root; /* NULL if there are no points */
    uint32_t *order;        /* indexes in the point set, leaf after leaf */
    bool has_sharpness;
};

/*
 * Copies the points, of which there are under 2^32. The tree depends on their order, and not on
 * the threads that build it. `sharpness` is NULL, or a factor for each point's squared distances.
 */
struct point_tree point_tree_new(const struct point_set *points, const double *sharpness);
void point_tree_free(struct point_tree *tree);

/* The squared distance from a point to the node's box; never more than that to a point in it. */
static inline double tree_node_gap(const struct tree_node *node, const double *at,
                                   size_t dimensions)
{
    const double *low = node->box, *high = low + dimensions;
    double sum = 0;
#pragma GCC unroll 3
    for (size_t j = 0; j < dimensions; j++) {
        double nearest = at[j] > low[j] ? at[j] : low[j];
        nearest = nearest < high[j] ? nearest : high[j];
        sum += (nearest - at[j]) * (nearest - at[j]);
    }
    return sum;
}

/* The squared distance to the box's far corner; never less than that to a point in it. */
static inline double tree_node_farthest(const struct tree_node *node, const double *at,
                                        size_t dimensions)
{
    const double *low = node->box, *high = low + dimensions;
    double sum = 0;
#pragma GCC unroll 3
    for (size_t j = 0; j < dimensions; j++) {
        double below = at[j] - low[j], above = high[j] - at[j];
        double farthest = below > above ? below : above;
        sum += farthest * farthest;
    }
    return sum;
}
