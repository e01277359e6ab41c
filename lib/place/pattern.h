/* Bin packing as cutting stock: item sizes with counts, and patterns, the ways to fill a node. */
#pragma once

#include <stddef.h>

#include "place/budget.h"

enum { SIZES_MAX = 512, PATTERN_PARTS_MAX = 31 };

/* Tasks of distinct, positive sizes, the largest first, for nodes of one capacity. */
struct item_set {
    size_t size_count;
    uint32_t capacity;
    uint32_t sizes[SIZES_MAX], counts[SIZES_MAX];
};

struct pattern {
    uint32_t part_count;
    struct pattern_part {
        uint16_t size; /* an index into the item set's sizes */
        uint16_t count;
    } parts[PATTERN_PARTS_MAX];
};

/* The pricing problem of column generation: finds the patterns with the highest total price. */
struct pattern_table;

/*
 * The items are borrowed, and their counts may fall. Returns NULL if the table would be too large.
 */
struct pattern_table *pattern_table_new(const struct item_set *items);
void pattern_table_free(struct pattern_table *table);
/* Returns the highest price of any pattern that the remaining items can form. */
double pattern_table_fill(struct pattern_table *table, const double *prices, struct budget *budget);
/* Gives the best pattern, and on later calls other good ones, while their price is over `least`. */
bool pattern_table_next(struct pattern_table *table, double least, struct pattern *pattern);

/* How many nodes the remaining items can fill with this pattern. */
static inline uint32_t pattern_multiplicity(const struct pattern *pattern,
                                            const struct item_set *items)
{
    uint32_t most = UINT32_MAX;
    for (size_t i = 0; i < pattern->part_count && most > 0; i++) {
        uint32_t count = items->counts[pattern->parts[i].size];
        if (count < (uint64_t)most * pattern->parts[i].count)
            most = count / pattern->parts[i].count;
    }
    return most;
}

/* The sum of a value for each size, over the pattern's tasks. */
static inline double pattern_total(const struct pattern *pattern, const double *values)
{
    double total = 0;
    for (size_t i = 0; i < pattern->part_count; i++)
        total += pattern->parts[i].count * values[pattern->parts[i].size];
    return total;
}
