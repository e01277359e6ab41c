/*
 * The quick way into a grid summary for points of weight 1: a table that needs no probing and no
 * 128-bit sums. What it holds becomes the entries that those points would have made.
 */
#pragma once

#include "points/grid.h"
#include "points/quantiser.h"
#include "points/summary_entry.h"

struct tally {
    size_t dimensions;
    /* The owner sets these two while the tally is empty. */
    struct quantiser quantiser;
    unsigned halvings;
    bool has_full; /* a slot can count no further */
    size_t occupied;
    uint64_t slots[];
};

/* The points of a block that a tally could not take. */
struct tally_rest {
    double coordinates[BLOCK_POINTS * GRID_DIMENSIONS_MAX], weights[BLOCK_POINTS];
};

/* It is released with free. */
struct tally *tally_new(size_t dimensions);
/* Takes what it can of BLOCK_POINTS points, and returns the number of the rest. */
size_t tally_add(struct tally *tally, const double *coordinates, const double *weights,
                 struct tally_rest *rest);
/* Empties the next slots into up to BLOCK_POINTS entries, and counts them. `*at` starts as 0. */
size_t tally_take(struct tally *tally, size_t *at, uint64_t *entries);
