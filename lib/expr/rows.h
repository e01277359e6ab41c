/* A batch made of chosen rows of another, which still knows the line that each row came from. */
#pragma once

#include "expr/evaluator.h"
#include "table/place.h"

/* All zeros is ready. */
struct row_store {
    size_t column_count;
    struct column *columns;
    struct cells *cells; /* for the columns that are not borrowed */
    struct place place;
    struct buffer offsets;
};

void row_store_resize(struct row_store *store, size_t column_count);
/* Fills a column with the chosen rows of another. A row of UINT32_MAX is missing. */
void row_store_gather(struct row_store *store, size_t column, const struct column *from,
                      const struct row_selection *selection);
/* The store's columns as a batch of the rows chosen from `source`. */
struct batch row_store_batch(struct row_store *store, const struct batch *source,
                             const struct row_selection *selection);
void row_store_free(struct row_store *store);

void selection_append(struct row_selection *selection, uint32_t row);
