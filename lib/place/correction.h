/* The correction function: by how much the load of a node exceeds the sum of its tasks' loads. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "place/amount.h"

enum stream_type { STREAM_PAL, STREAM_HD, STREAM_NIL, STREAM_TYPES };
enum { CORRECTION_STREAMS_MAX = 4096, CORRECTION_FACTOR_MAX = 1000 };

extern const char *const stream_type_names[STREAM_TYPES];

struct correction_row {
    enum stream_type type;
    uint32_t streams;
    double factor;
};

/* An exact fraction, at least 1. */
struct factor {
    int64_t numerator, denominator;
};

/* All zeros is the factor 1 throughout. */
struct correction {
    struct factor *factors[STREAM_TYPES]; /* by streams, up to `last`; NULL without rows */
    uint32_t last[STREAM_TYPES];
};

/* Finds a type by its name, in any letter case. */
bool stream_type_parse(const char *text, size_t length, enum stream_type *type);

/*
 * Sorts the rows and interpolates between them. Rows that differ only in their factor are an
 * error unless `of_many_hosts`, when the largest counts. A table that decreases is an error.
 */
int correction_build(struct correction *correction, struct correction_row *rows, size_t count,
                     bool of_many_hosts, struct error *error);
void correction_free(struct correction *correction);

static inline bool correction_covers(const struct correction *correction, enum stream_type type,
                                     uint64_t streams)
{
    return !correction->factors[type] || streams <= correction->last[type];
}

/* Beyond the table this gives its last factor, which is a lower bound on the true one. */
static inline struct factor correction_factor(const struct correction *correction,
                                              enum stream_type type, uint64_t streams)
{
    if (!correction->factors[type])
        return (struct factor){1, 1};
    uint64_t last = correction->last[type];
    return correction->factors[type][streams < last ? streams : last];
}

/* The predicted load, rounded up to a unit. */
static inline int64_t factor_apply(struct factor factor, int64_t load)
{
    if (factor.numerator == factor.denominator)
        return load;
    return (int64_t)(((wide_amount)load * factor.numerator + factor.denominator - 1) /
                     factor.denominator);
}

/* The largest sum of loads whose predicted load is within the capacity. */
static inline int64_t factor_limit(struct factor factor, int64_t capacity)
{
    if (factor.numerator == factor.denominator)
        return capacity;
    return (int64_t)((wide_amount)capacity * factor.denominator / factor.numerator);
}

static inline bool factor_fits(struct factor factor, int64_t load, int64_t capacity)
{
    return (wide_amount)load * factor.numerator <= (wide_amount)capacity * factor.denominator;
}
