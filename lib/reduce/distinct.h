/* The number of different values: a set of their hashes while that is small, then HyperLogLog. */
#pragma once

#include "reduce/aggregate.h"
#include "reduce/counter_map.h"

enum { DISTINCT_EXACT_MAX = 4096 };

struct distinct {
    struct counter_map hashes;
    uint8_t *registers; /* NULL until they replace the hashes */
};

extern const struct aggregate distinct_aggregate;

int64_t distinct_count(const struct distinct *distinct);
