/* The one set of columns that the rows of several inputs must have, in any order. */
#pragma once

#include "table/batch.h"

/* All zeros has no columns yet. The first input that has rows settles them. */
struct layout {
    struct table *own, *input;
    bool settled;
    bool matched;               /* `order` is valid for the current input */
    size_t *order;              /* own column i is the input's column order[i] */
    struct buffer first_origin; /* the name of the input that settled the columns */
};

/* Says which table the next rows belong to. Repeating the last one is cheap. */
void layout_set_input(struct layout *layout, const struct table *table);
/* Makes `order` valid for a batch of that table that has rows. The error lists both sets. */
int layout_fit(struct layout *layout, const struct batch *batch, struct error *error);
void layout_free(struct layout *layout);

/* The columns. Before any rows they are those of the widest input, and before any input NULL. */
static inline const struct table *layout_table(const struct layout *layout)
{
    return layout->own;
}
