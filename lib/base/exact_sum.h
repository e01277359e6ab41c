/*
 * Sums without rounding, so that any order and grouping of the terms gives the same bits.
 * All zeros is an empty sum. Terms of like size need no memory beyond the structure.
 */
#pragma once

#include "base/cursor.h"

__extension__ typedef __int128 int128 __attribute__((aligned(8)));
__extension__ typedef unsigned __int128 uint128 __attribute__((aligned(8)));

/* The value is window * 2^exponent, plus the spill. */
struct exact_sum {
    int128 window;
    int32_t exponent;
    uint32_t infinities; /* a bit for each sign that was seen; a NaN sets both */
    struct spill *spill; /* what did not fit the window */
};

/* Adds term * 2^exponent. */
void exact_sum_add_scaled(struct exact_sum *sum, int128 term, int exponent);
/* Infinities and NaN act as in IEEE addition. */
void exact_sum_add(struct exact_sum *sum, double term);
void exact_sum_add_product(struct exact_sum *sum, double a, double b);

static inline void exact_sum_add_int(struct exact_sum *sum, int64_t term)
{
    int128 total;
    if (sum->exponent == 0 && !__builtin_add_overflow(sum->window, term, &total))
        sum->window = total;
    else
        exact_sum_add_scaled(sum, term, 0);
}

void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *other);

/* Each of these is rounded once, to the nearest double. */
double exact_sum_value(const struct exact_sum *sum);
/* The sum divided by a count of 1 or more. */
double exact_sum_mean(const struct exact_sum *sum, uint64_t count);
/* The variance, from the terms' sum and squares. A sample's divisor is count - 1, and not 0. */
double exact_sum_variance(const struct exact_sum *sum, const struct exact_sum *squares,
                          uint64_t count, uint64_t divisor);
/* The square root of that rounded variance, even where a double could not hold the variance. */
double exact_sum_deviation(const struct exact_sum *sum, const struct exact_sum *squares,
                           uint64_t count, uint64_t divisor);
struct bignum;
/* The exact value of a finite sum. */
void exact_sum_to_bignum(const struct exact_sum *sum, struct bignum *out);
/* False unless the sum is a whole number that fits. */
bool exact_sum_integer(const struct exact_sum *sum, int64_t *value);

/*
 * Equal sums give equal bytes: a varint of 8 * length + 2 * infinities + (1 if negative), and
 * unless length is 0, a zigzag varint exponent and an odd magnitude of `length` bytes, lowest
 * first.
 */
void exact_sum_encode(const struct exact_sum *sum, struct buffer *out);
/* Adds an encoded sum to `sum`; a malformed one fails the cursor. */
void exact_sum_add_encoded(struct exact_sum *sum, struct cursor *cursor);

/* Leaves the sum empty and usable. */
void exact_sum_free(struct exact_sum *sum);
