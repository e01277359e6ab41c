/* The layout of a summary's entries, for the files that implement summary.h. */
#pragma once

#include <math.h>

#include "points/summary.h"

enum {
    /* Weights of class c are counted in units of 2^(c - 52), so each is a whole number of them. */
    WEIGHT_POINT = 52,
    /* A grid's class spans so many powers of two, and a sample's spans one. */
    GRID_CLASS_SPAN = 11,
    /* A cell is from 2^OFFSET_BITS to twice as many offset units wide. */
    OFFSET_BITS = 24,
    /* Cells are halved up to so many times, as long as that makes at most FINE_CELLS_MAX. */
    HALVINGS_MAX = 5,
    FINE_CELLS_MAX = 8192,
    /* Points are added so many at a time. */
    BLOCK_POINTS = 64,
};

/* After the key: sum 0 is the weight, and in a grid sum 1 + j is the moment along dimension j. */
static inline size_t entry_sum_count(const struct key_table *table)
{
    return (table->entry_words - table->key_words) / 2;
}

static inline uint128 sum_get(const uint64_t *sums, size_t index)
{
    return (uint128)sums[2 * index + 1] << 64 | sums[2 * index];
}

static inline void sum_set(uint64_t *sums, size_t index, uint128 sum)
{
    sums[2 * index] = (uint64_t)sum;
    sums[2 * index + 1] = (uint64_t)(sum >> 64);
}

static inline void sum_add(uint64_t *sums, size_t index, uint128 more)
{
    sum_set(sums, index, sum_get(sums, index) + more);
}

struct fixed_weight {
    uint64_t class, units;
};

SPECIALISED struct fixed_weight weight_fix(double weight, int class_span)
{
    uint64_t bits = word_of_double(weight), one = (uint64_t)1 << WEIGHT_POINT;
    int exponent = (int)(bits >> WEIGHT_POINT) - 1023;
    int excess = (exponent + 1023 * class_span) % class_span;
    return (struct fixed_weight){(uint64_t)(int64_t)(exponent - excess), ((bits & (one - 1)) | one)
                                                                             << excess};
}

static inline int entry_class(const struct key_table *table, const uint64_t *entry)
{
    return (int)(int64_t)entry[table->key_words - 1];
}

static inline double entry_weight(const struct key_table *table, const uint64_t *entry)
{
    return ldexp((double)sum_get(entry + table->key_words, 0),
                 entry_class(table, entry) - WEIGHT_POINT);
}

/*
 * These add an entry or a total of another summary. They return the new weight sum, or 0 if the
 * entry was left out. `in_strata` says that its weight comes in strata as well.
 */
uint128 summary_add_entry(struct summary *summary, const uint64_t *entry, unsigned halvings,
                          bool in_strata);
uint128 summary_add_total(struct summary *summary, const uint64_t *total);

/* Readies a summary, which may have been settled, for a block of points or an entry. */
void summary_open(struct summary *summary);

/* Readies an empty grid for its first points, so that it need not widen its cells step by step. */
void cells_foresee(struct summary *summary, const struct point_set *points);
/* A grid's share of the functions of those names. */
void cells_add_block(struct summary *summary, const struct point_set *points, size_t first);
uint128 cells_add_entry(struct summary *summary, const uint64_t *entry, unsigned halvings);
void cells_merge(struct summary *summary, struct summary *other);
void cells_settle(struct summary *summary);
void cells_point_set(const struct summary *summary, struct point_set *points);

/* Makes the strata of a stratified sample from its entries, unless it has them. */
void summary_stratify(struct summary *summary);
/* Drops the entries that cannot be in the sample, if they have become many. */
void sample_bound(struct summary *summary);
/* A sample's share of the functions of those names. */
void sample_add_block(struct summary *summary, const struct point_set *points, size_t first);
uint128 sample_add_entry(struct summary *summary, const uint64_t *entry, bool in_strata);
void sample_merge(struct summary *summary, struct summary *other);
void sample_settle(struct summary *summary);
double sample_point_set(const struct summary *summary, struct point_set *points);
