/* Sorting any number of rows in bounded memory: runs that do not fit wait in a temporary file. */
#pragma once

#include "table/consumer.h"

struct sort_direction {
    bool descending, missing_first;
};

struct sorter_options {
    size_t key_count; /* the keys are the last columns; without any, the order is reversed */
    const struct sort_direction *directions;
    bool is_sql;     /* the texts - and NA are missing, and NaN is the greatest number */
    uint64_t limit;  /* only so many of the first rows are wanted */
    bool are_chosen; /* the rows that come are the first ones of other such sorts */
};

struct sorter;

/* The directions are borrowed, and the table is copied. */
struct sorter *sorter_new(const struct table *table, const struct sorter_options *options);
void sorter_free(struct sorter *sorter);

int sorter_add(struct sorter *sorter, const struct batch *batch, struct error *error);
/* Gives `next` the rows in the order of table/order.h; equal rows keep their order. Call it once.
 */
int sorter_finish(struct sorter *sorter, const struct consumer *next, struct error *error);
