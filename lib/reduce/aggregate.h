/* The kinds of mergeable state that a group can keep. Each has a cell, which begins as zeros. */
#ifndef REDUCE_AGGREGATE_H
#define REDUCE_AGGREGATE_H

#include "base/exact_sum.h"
#include "table/batch.h"

/* Values to add: the one at i goes to the cell at groups[i] + offset. */
struct addends {
    char *const *groups;
    size_t offset, count;
    const int64_t *integers; /* NULL if the values are floats */
    const double *reals;
};

/* Those that an aggregate has no use for are NULL. */
struct aggregate {
    size_t size;
    void (*add_numbers)(const struct addends *addends);
    void (*add_text)(void *cell, struct span text);
    int (*add_array)(void *cell, const struct column *column, size_t row, struct error *error);

    /* Where any group had a float, all are widened, since they share a column of the result. */
    bool (*is_float)(const void *cell);
    void (*widen)(void *cell);

    /* Nothing is added to a cell after this. Equal contents give equal bytes. */
    void (*encode)(void *cell, struct buffer *out);
    /* Merges what `encode` wrote; if that is malformed, fails the cursor. */
    int (*merge)(void *cell, struct cursor *cursor, struct error *error);
    void (*release)(void *cell);
};

/* The cell is a uint64_t. The first is fed rows, without values; the second, any values. */
extern const struct aggregate row_count_aggregate, value_count_aggregate;

enum { TOTAL_FLOAT = 1, TOTAL_ONE = 2 };

struct total {
    struct exact_sum sum;
    uint64_t tally; /* TOTAL_ONE for each value, and TOTAL_FLOAT if any was a float */
};

static inline uint64_t total_count(const struct total *total)
{
    return total->tally / TOTAL_ONE;
}

/* The cell of the second is an exact_sum. */
extern const struct aggregate total_aggregate, squares_aggregate;

struct extremes {
    enum extremes_kind { EXTREMES_NONE, EXTREMES_INT, EXTREMES_FLOAT } kind;
    int64_t least, most; /* of floats, their ordinals */
};

extern const struct aggregate extremes_aggregate;

/* Of floats; NaN if any value was. */
double extremes_float(const struct extremes *extremes, bool most);

#endif
