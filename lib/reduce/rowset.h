/*
 * The table that rows of cells make together. Text stays as it was written until the result is
 * made, so a column's type depends on the rows in the result, and not on how they were batched.
 */
#ifndef REDUCE_ROWSET_H
#define REDUCE_ROWSET_H

#include "reduce/groups.h"
#include "reduce/result.h"

/* The columns of rows that came with different layouts. Make it with rowset_empty. */
struct rowset {
    struct groups layouts; /* by the names of their columns, each after a varint length */
    struct groups columns; /* by name */
    size_t placed_layouts; /* the number of layouts that the columns were made from */
    size_t first_column;   /* in the result */
};

struct rowset rowset_empty(void);
void rowset_free(struct rowset *rowset);

/* Gives the number of a layout, which is kept for good. False if the names are malformed. */
bool rowset_layout(struct rowset *rowset, struct span names, size_t *layout);
struct span rowset_layout_names(const struct rowset *rowset, size_t layout);
/* Whether these are the cells of one row of that layout. */
bool rowset_fits(const struct rowset *rowset, size_t layout, struct span cells);

/* A result is made in this order: begin, survey each row, declare, and put each row. */
void rowset_begin(struct rowset *rowset);
int rowset_survey(struct rowset *rowset, size_t layout, struct span cells, struct error *error);
void rowset_declare(struct rowset *rowset, struct result *result);
void rowset_put(struct rowset *rowset, size_t layout, struct span cells, struct result *result,
                struct buffer *scratch);

#endif
