/*
 * Makes one table of rows that are kept as encoded cells (reduce/cell.h). They are not kept in a
 * builder, because top replaces single rows and the encoding is also the stored state.
 * Text stays as it was written until the result is made,
 * so a column's type depends on the rows in the result, and not on how they were batched.
 */
#pragma once

#include "base/map.h"
#include "reduce/result.h"

/* The first byte of an entry of state. */
enum row_entry { ENTRY_LAYOUT, ENTRY_ROW };

/* The columns of rows that came with different layouts. Make it with rowset_empty. */
struct rowset {
    struct map layouts;    /* by the names of their columns, each after a varint length */
    struct map columns;    /* by name */
    size_t placed_layouts; /* the number of layouts that the columns were made from */
    size_t first_column;   /* in the result */
    bool reads_percents;   /* a column of values such as 95% is one of numbers, as in tbon-cat */
};

struct rowset rowset_empty(void);
void rowset_free(struct rowset *rowset);

/* Gives the number of a layout, which is kept for good. False if the names are malformed. */
bool rowset_layout(struct rowset *rowset, struct span names, size_t *layout);
/* Whether these are the cells of one row of that layout. */
bool rowset_fits(const struct rowset *rowset, size_t layout, struct span cells);

/* The entry of state that names a layout's columns. It stays where it is. */
struct span rowset_layout_entry(const struct rowset *rowset, size_t layout);

/*
 * A result is made in this order: survey each row, declare, put each row. Several threads may
 * survey or put at once.
 */
void rowset_survey(const struct rowset *rowset, size_t layout, struct span cells,
                   struct buffer *scratch);
int rowset_declare(struct rowset *rowset, struct result *result, struct error *error);
void rowset_put(const struct rowset *rowset, size_t layout, struct span cells,
                struct result *result, struct buffer *scratch);
