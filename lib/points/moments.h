/*
 * Exact sums over weighted points: the moment along each dimension, and then the weight. Each sum
 * is a high and a low double, which vector code adds to, and an exact sum of what those could not
 * hold, which is seldom needed. All zeros is empty, and the bytes may be moved.
 */
#pragma once

#include "base/exact_sum.h"

struct moments {
    struct exact_sum *exact; /* or NULL */
    double parts[];          /* the high ones, and then the low ones */
};

/* In bytes, which are a multiple of 8. */
size_t moments_size(size_t dimensions);
void moments_add(struct moments *moments, size_t dimensions, const double *point, double weight);
/* Adds other moments, and frees those. */
void moments_merge(struct moments *moments, size_t dimensions, struct moments *other);
/* One sum, rounded once. That of the weight has the index `dimensions`. */
double moments_value(const struct moments *moments, size_t dimensions, size_t index);
void moments_free(struct moments *moments, size_t dimensions);

/* Writes the weight and then the moments, as exact_sum_encode does. */
void moments_encode(const struct moments *moments, size_t dimensions, struct buffer *out);
void moments_add_encoded(struct moments *moments, size_t dimensions, struct cursor *cursor);
