/* The layout of a summary's entries, for the files that implement summary.h. */
#ifndef CLUSTER_SUMMARY_ENTRY_H
#define CLUSTER_SUMMARY_ENTRY_H

#include "cluster/summary.h"

__extension__ typedef unsigned __int128 wide;

enum {
    /* Weights of class c are counted in units of 2^(c - 52), so each is a whole number of them. */
    WEIGHT_POINT = 52,
    /* A grid's class spans so many powers of two, and a sample's spans one. */
    GRID_CLASS_SPAN = 11,
    /* A cell is from 2^OFFSET_BITS to twice as many offset units wide. */
    OFFSET_BITS = 24,
};

/* After the key: sum 0 is the weight, and in a grid sum 1 + j is the moment along dimension j. */
static inline size_t entry_sum_count(const struct key_table *table)
{
    return (table->entry_words - table->key_words) / 2;
}

static inline wide sum_get(const uint64_t *sums, size_t index)
{
    return (wide)sums[2 * index + 1] << 64 | sums[2 * index];
}

static inline void sum_add(uint64_t *sums, size_t index, wide more)
{
    wide sum = sum_get(sums, index) + more;
    sums[2 * index] = (uint64_t)sum;
    sums[2 * index + 1] = (uint64_t)(sum >> 64);
}

/* The sums of a key, for adding to; NULL if the key cannot be in the sample. */
uint64_t *summary_admit(struct summary *summary, const uint64_t *key);

#endif
