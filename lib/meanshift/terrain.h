/*
 * The density of unweighted points as their k nearest neighbours show it: its local modes, their
 * basins, and the saddles between those. A point's depth is the logarithm of the root mean square
 * distance to its k neighbours, so the densest points are the least deep.
 */
#pragma once

#include <stdbool.h>

#include "points/neighbours.h"

/* The least deep edge between two basins. An edge is as deep as either end, and as its length. */
struct saddle {
    uint32_t ends[2];
    double depth;
};

struct terrain {
    size_t k, count;
    double *depths;
    /* For each point, an estimate of 1 over the dimension of the data around it; and their mean. */
    double *growths, mean_growth;
    /* The standard error of a log density: 1 / sqrt(k), or less if the points are evenly spaced. */
    double noise;
    uint32_t *modes;        /* for each point, the mode that its basin has */
    struct saddle *saddles; /* by ascending depth */
    size_t saddle_count;
};

/* k is from 2 to the neighbours' width. */
struct terrain terrain_new(const struct neighbours *neighbours, size_t k, size_t dimensions);
/* The same for more than k points whose neighbours are not known yet. */
struct terrain terrain_of_points(const struct point_set *points, size_t k);
void terrain_free(struct terrain *terrain);

/* Ties go to the lower index. */
static inline bool terrain_is_denser(const struct terrain *terrain, size_t a, size_t b)
{
    return terrain->depths[a] < terrain->depths[b] ||
           (terrain->depths[a] == terrain->depths[b] && a < b);
}

/* The root of a point in a forest of parents, whose paths it shortens. */
static inline uint32_t forest_root(uint32_t *parents, uint32_t point)
{
    while (parents[point] != point)
        point = parents[point] = parents[parents[point]];
    return point;
}

/* Replaces each parent by the number of its tree, counting from 0, and returns the count. */
size_t forest_number(uint32_t *parents, size_t count);
