/* Arrays, reduced element by element. The cell is a pointer to a vector, NULL before any array. */
#pragma once

#include "reduce/aggregate.h"

struct vector {
    uint64_t count; /* of the arrays in it */
    size_t length;
    int128 *integers; /* NULL once the elements are floats */
    double *reals;
};

extern const struct aggregate vector_sum_aggregate, vector_min_aggregate, vector_max_aggregate;

/* Encodes a cell without its elements, which the reader must first add as one array. */
void vector_encode_count(void *cell, struct buffer *out);

/* Whether every element of a vector of integers fits 64 bits. */
bool vector_fits(const struct vector *vector);
/* Appends the elements, as doubles or as integers that fit. */
void vector_put(const struct vector *vector, struct buffer *out);
/* Appends each element divided by the count, as a double. */
void vector_put_mean(const struct vector *vector, struct buffer *out);
