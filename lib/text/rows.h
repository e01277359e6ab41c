/* The rows of the one table of an outline that is to be read. */
#pragma once

#include "text/outline.h"

struct chosen_rows {
    size_t table;               /* the first section that has the table's header */
    struct headed_table *parts; /* for each such section; none without a header */
    size_t part_count;
    const struct headed_table *model; /* the part whose rows settled the columns, or NULL */
    struct sample rows;               /* they borrow their cells */
    size_t column_count;
};

/* Takes the table that has the columns asked for. Returns false if that does not settle it. */
bool chosen_rows_take(struct chosen_rows *chosen, const struct outline *outline,
                      const struct text_clues *clues);
void chosen_rows_free(struct chosen_rows *chosen);

static inline struct row_range chosen_range(const struct chosen_rows *chosen)
{
    return sample_range(&chosen->rows, 0, chosen->rows.row_count);
}

/*
 * Joins each row of an aligned table that is wrapped over two lines, by moving the newline between
 * them to their front. Returns whether there was one; the outline is then out of date.
 */
bool chosen_rows_unwrap(const struct chosen_rows *chosen, char *text);
