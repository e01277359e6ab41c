/* The number of different values: a set of their hashes while that is small, then HyperLogLog. */
#ifndef REDUCE_DISTINCT_H
#define REDUCE_DISTINCT_H

#include "reduce/aggregate.h"
#include "reduce/tally.h"

enum { DISTINCT_EXACT_MOST = 4096 };

struct distinct {
    struct tally hashes;
    uint8_t *registers; /* NULL until they replace the hashes */
};

extern const struct aggregate distinct_aggregate;

int64_t distinct_count(const struct distinct *distinct);

#endif
