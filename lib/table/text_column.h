/* Turning one column of cells into values. */
#ifndef TABLE_TEXT_COLUMN_H
#define TABLE_TEXT_COLUMN_H

#include "table/text_bytes.h"
#include "table/text_cells.h"

/* Some rows of one column of cells. */
struct text_strip {
    const char *text;
    const uint32_t *bounds; /* of the first */
    size_t stride, count;
    bool untrimmed;
};

/* The memory behind a column. All zeros at first. */
struct text_store {
    struct buffer values, offsets, missing;
};

void text_store_free(struct text_store *store);

static ALWAYS_INLINE struct span text_strip_cell(const struct text_strip *strip, size_t row)
{
    const uint32_t *bounds = strip->bounds + row * strip->stride;
    const char *start = strip->text + bounds[0], *end = strip->text + bounds[1] - 1;
    struct span cell = {start, (size_t)(end - start)};
    if (!strip->untrimmed || start == end)
        return cell;
    if ((unsigned char)*start <= ' ' || (unsigned char)end[-1] <= ' ')
        cell = span_trimmed(start, end);
    return *start == '"' ? (struct span){start + 1, cell.length - 2} : cell;
}

/*
 * Fills the column and returns its number of rows. It stops before a value that is invalid, or
 * that cannot share a type with those before it: so it returns 0 only if the first is invalid.
 * `least` is the narrowest type that WANT_ANY may give.
 */
size_t text_column_read(struct column *column, struct text_store *store,
                        const struct text_strip *strip, enum want want, enum column_type least,
                        struct decimal_marks marks);

/* Fills a text column with rows as they were written. */
void text_column_of_rows(struct column *column, struct text_store *store,
                         const struct text_cells *cells, size_t first, size_t count);

#endif
