/* What a table's names say about the unit of the bare numbers in a column of sizes. */
#pragma once

#include "table/batch.h"

struct size_unit {
    enum {
        SIZES_UNMARKED, /* nothing suggests another unit than bytes */
        SIZES_STATED,   /* a name gives it, as 1K-blocks does */
        SIZES_BESIDE,   /* the next column may give it, as in /proc/meminfo */
        SIZES_UNSTATED, /* they are seldom bytes, and the text does not say what */
    } kind;
    double bytes; /* in a stated unit */
};

struct size_unit column_size_unit(const struct table *table, size_t field);
/* Whether it is df's column of whole sizes, such as 1K-blocks. */
bool name_counts_blocks(const char *name);
