/*
 * The vector loops over points, built for several instruction sets. Each does the
 * same operations in the same order on TREE_LANES lanes, so all give the same bits.
 */
#pragma once

#include "base/error.h"
#include "points/kernel.h"
#include "points/point_tree.h"
#include "points/quantiser.h"

/* A kernel's window around one centre, and its sums so far. */
struct window {
    enum kernel_shape shape;
    size_t dimensions;
    bool has_sharpness;
    double reach_squared, inverse_squared; /* the latter is 1 / H^2 */
    const double *centre, *anchor;
    /* For each dimension the sum of pull * (point - anchor), and then that of pull. */
    double (*sums)[TREE_LANES];
};

struct simd {
    const char *name;
    void (*add_pulls)(const struct window *window, const struct tree_node *const *leaves,
                      size_t count);
    /* Fills leaf->padded values. */
    void (*distances)(const struct tree_node *leaf, size_t dimensions, const double *from,
                      double *squared);
    /*
     * For a multiple of TREE_LANES coordinates, the index of each one's cell and its offset there,
     * as a grid summary has them. An index beyond 2^22 only shows that a coordinate is far out.
     */
    void (*quantise)(const struct quantiser *quantiser, const double *coordinates, size_t count,
                     uint64_t *indexes, uint64_t *offsets);
    /*
     * For each coordinate, the multiple of 2^exponent that lies in its cell of strata.c. It reads
     * and writes up to a multiple of TREE_LANES.
     */
    void (*mark)(const double *coordinates, size_t count, int exponent, uint64_t *marks);
    /*
     * Adds a multiple of TREE_LANES terms to as many sums, which are each a high and a low part.
     * What those cannot hold exactly goes to `rests`. Returns whether any of that is not 0.
     */
    bool (*accumulate)(const double *terms, size_t count, double *highs, double *lows,
                       double *rests);
};

/* The best instruction set that this processor has, unless another was chosen. */
const struct simd *simd_current(void);
/* Chooses portable, avx2 or avx512, before any search. One that cannot run here is an error. */
int simd_choose(const char *name, struct error *error);
/* Chooses the one that TBON_VECTORS names, if it is set. */
int simd_choose_from_environment(struct error *error);
