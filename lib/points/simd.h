/*
 * The vector loops over a leaf of a point tree, built for several instruction sets. Each does the
 * same operations in the same order on TREE_LANES lanes, so all give the same bits.
 */
#pragma once

#include "base/error.h"
#include "points/kernel.h"
#include "points/point_tree.h"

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
};

/* The best instruction set that this processor has, unless another was chosen. */
const struct simd *simd_current(void);
/* Chooses portable, avx2 or avx512, before any search. One that cannot run here is an error. */
int simd_choose(const char *name, struct error *error);
/* Chooses the one that TBON_VECTORS names, if it is set. */
int simd_choose_from_environment(struct error *error);
