/* Turning one column of cells into values. */
#pragma once

#include "text/bytes.h"
#include "text/cells.h"

/* Some rows of one column of cells. */
struct cell_slice {
    const char *text;
    const uint32_t *bounds; /* of the first cell */
    size_t stride, count;
    bool untrimmed;
};

/* The memory behind a column, reused from batch to batch. It starts as all zeros. */
struct column_buffers {
    struct buffer values, offsets, missing, spellings;
};

void column_buffers_free(struct column_buffers *buffers);

static ALWAYS_INLINE struct span slice_cell(const struct cell_slice *slice, size_t row)
{
    const uint32_t *bounds = slice->bounds + row * slice->stride;
    const char *start = slice->text + bounds[0], *end = slice->text + bounds[1] - 1;
    struct span cell = {start, (size_t)(end - start)};
    if (!slice->untrimmed || start == end)
        return cell;
    if ((signed char)*start <= ' ' || (signed char)end[-1] <= ' ')
        cell = span_trimmed(start, end);
    return *start == '"' ? (struct span){start + 1, cell.length - 2} : cell;
}

/*
 * Fills the column and returns its number of rows. It stops before a value that is invalid, or
 * that cannot share a type with those before it: so it returns 0 only if the first is invalid.
 * `narrowest` is the narrowest type that PROJECT_ANY may give.
 */
size_t text_column_read(struct column *column, struct column_buffers *buffers,
                        const struct cell_slice *slice, enum projection projection,
                        enum column_type narrowest, struct decimal_marks marks);

/* Fills a text column with rows as they were written. */
void text_column_of_rows(struct column *column, struct column_buffers *buffers,
                         const struct text_cells *cells, size_t first, size_t count);
