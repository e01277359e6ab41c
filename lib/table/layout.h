/* The one set of columns that rows from several heads must fit, in whatever order they have it. */
#ifndef TABLE_LAYOUT_H
#define TABLE_LAYOUT_H

#include "table/payload.h"

/* All zeros has no columns yet. The first table that has rows settles them. */
struct layout {
    struct stored_head own, offered;
    bool settled, matched;
    size_t *order;          /* own column i is the offered table's order[i] */
    struct buffer settler;  /* where the first rows came from */
    struct buffer encoding; /* scratch */
};

/* Names the table that the next rows are of. Repeating the last one is cheap. */
int layout_offer(struct layout *layout, const struct table *table, struct error *error);
/* Makes `order` valid for a batch of the offered table that has rows; the error names both. */
int layout_fit(struct layout *layout, const struct batch *batch, struct error *error);
/* The columns: before any rows, the most that were offered; NULL before any offer. */
const struct table *layout_table(const struct layout *layout);
void layout_free(struct layout *layout);

#endif
