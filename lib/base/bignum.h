/* Exact binary fractions, long enough for any product of two sums of doubles. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { BIGNUM_DIGITS = 320 };

/* digits[i] has the weight 2^(32 * (low + i)). Those from `count` on are unset. */
struct bignum {
    bool negative;
    int low, count;
    uint32_t digits[BIGNUM_DIGITS];
};

/* Drops zero digits from both ends, as the functions below expect and do. */
void bignum_trim(struct bignum *number);
void bignum_set(struct bignum *number, uint64_t value);
void bignum_multiply(struct bignum *product, const struct bignum *a, const struct bignum *b);
/* |a| - |b|, or zero if that would be negative. */
void bignum_excess(struct bignum *excess, const struct bignum *a, const struct bignum *b);
/* The double nearest to number / (divisor * second_divisor). Changes the number. */
double bignum_quotient(struct bignum *number, uint64_t divisor, uint64_t second_divisor);
