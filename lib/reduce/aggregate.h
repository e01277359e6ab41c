/* The kinds of mergeable state that a group can keep. Each has a cell, which begins as zeros. */
#pragma once

#include "base/exact_sum.h"
#include "reduce/operand.h"

/* Values to add: the one at i goes to the cell at groups[i] + offset. */
struct addends {
    char *const *groups;
    size_t offset, count;
    const int64_t *integers; /* NULL if the values are floats */
    const double *reals;
};

/* Rows to add: the values in row rows[i] of the operands go to the cell at groups[i] + offset. */
struct operand_rows {
    char *const *groups;
    size_t offset, count;
    const size_t *rows;
    struct operand first, second;
    struct buffer *scratch; /* two of them */
};

/* Functions that an aggregate does not need are NULL. */
struct aggregate {
    size_t size;
    void (*add_numbers)(const struct addends *addends);
    void (*add_text)(void *cell, struct span text);
    int (*add_array)(void *cell, const struct column *column, size_t row, struct error *error);
    int (*add_rows)(const struct operand_rows *rows, struct error *error);

    /* Where any group is wide, as by a float, all are widened: they share a column of the result.
     */
    bool (*is_wide)(const void *cell);
    void (*widen)(void *cell);

    /* Nothing is added to a cell after this. Equal contents give equal bytes. */
    void (*encode)(void *cell, struct buffer *out);
    /* Whether `encode` gave only a piece of a large cell, and is to be called again. */
    bool (*has_rest)(const void *cell);
    /* A quicker `encode`, for state that stays in this process: the bytes may vary. */
    void (*dump)(void *cell, struct buffer *out);
    /* Merges what `encode` wrote; if that is malformed, fails the cursor. */
    int (*merge)(void *cell, struct cursor *cursor, struct error *error);
    void (*release)(void *cell);
};

/* The cell is a uint64_t. The first is fed rows, without values; the second, any values. */
extern const struct aggregate row_count_aggregate, value_count_aggregate;

/*
 * NA is a missing value, except in a column that has codes of two capitals, where it is Namibia.
 * The other aggregates leave it out, and this one counts it.
 */
struct na_count {
    uint64_t count;
    bool has_codes;
};

extern const struct aggregate na_aggregate;

/* How often NA was a value. */
static inline uint64_t na_values(const struct na_count *na)
{
    return na->has_codes ? na->count : 0;
}

enum { TOTAL_FLOAT = 1, TOTAL_ONE = 2 };

struct total {
    struct exact_sum sum;
    uint64_t counted; /* TOTAL_ONE for each value, and TOTAL_FLOAT if any was a float */
};

static inline uint64_t total_count(const struct total *total)
{
    return total->counted / TOTAL_ONE;
}

static inline void sum_add_integer_product(struct exact_sum *sum, int64_t a, int64_t b)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product))
        exact_sum_add_scaled(sum, (int128)a * b, 0);
    else
        exact_sum_add_int(sum, product);
}

/* Their cells are a struct total and a struct exact_sum. */
extern const struct aggregate total_aggregate, squares_aggregate;

struct extremes {
    enum extremes_kind { EXTREMES_NONE, EXTREMES_INT, EXTREMES_FLOAT } kind;
    int64_t min, max; /* of floats, their ordinals */
};

extern const struct aggregate extremes_aggregate;

/* The minimum or maximum of floats; NaN if any value was NaN. */
double extremes_float(const struct extremes *extremes, bool is_max);
