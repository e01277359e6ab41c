/* Plain bin packing seen as sizes in stock, and patterns: the ways to fill a node with them. */
#ifndef PLACE_PATTERN_H
#define PLACE_PATTERN_H

#include <stddef.h>

#include "place/budget.h"

enum { SIZES_MOST = 512, PATTERN_PARTS_MOST = 31 };

/* Tasks of distinct, positive sizes, the largest first, for nodes of one capacity. */
struct stock {
    size_t size_count;
    uint32_t capacity;
    uint32_t sizes[SIZES_MOST], counts[SIZES_MOST];
};

struct pattern {
    uint32_t part_count;
    struct pattern_part {
        uint16_t size; /* its index in the stock */
        uint16_t count;
    } parts[PATTERN_PARTS_MOST];
};

/* Finds the dearest patterns, given a price for each size. */
struct pattern_table;

/* The stock is borrowed, and its counts may fall. NULL if the table would be too large. */
struct pattern_table *pattern_table_new(const struct stock *stock);
void pattern_table_free(struct pattern_table *table);
/* Returns the highest price of any pattern in stock. */
double pattern_table_fill(struct pattern_table *table, const double *prices, struct budget *budget);
/* Gives that pattern, and then other dear ones, while their price is over `least`. */
bool pattern_table_next(struct pattern_table *table, double least, struct pattern *pattern);

/* How many nodes the stock can fill so. */
static inline uint32_t pattern_in_stock(const struct pattern *pattern, const struct stock *stock)
{
    uint32_t most = UINT32_MAX;
    for (size_t i = 0; i < pattern->part_count && most > 0; i++) {
        uint32_t count = stock->counts[pattern->parts[i].size];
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

#endif
