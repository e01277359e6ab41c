/* One column that owns its values, and the conversions between types. */
#pragma once

#include "table/batch.h"

/* With only its type set, it is empty. Text or elements past 2^32 count as out of memory. */
struct cells {
    enum column_type type;
    size_t count;
    struct buffer values, offsets;
    struct buffer missing;   /* a byte a row, but only as far as the last missing value */
    struct buffer spellings; /* likewise, as far as the last that is not 0 */
};

/* Drops the values and keeps the memory. */
void cells_reset(struct cells *cells, enum column_type type);
void cells_free(struct cells *cells);

/* Appends one value of the column's type: a number, or `count` bytes or elements. */
void cells_put(struct cells *cells, const void *values, size_t count);
void cells_put_missing(struct cells *cells);
/* Sets the spelling of a row, which must be later than any that has one. */
void cells_spell(struct cells *cells, size_t row, uint8_t spelling);
/* Appends rows of a column whose type is the same or widens to it, or that are all missing. */
void cells_append(struct cells *cells, const struct column *from, size_t first, size_t count);
/* Changes the type to one that it widens to, or to any if all values are missing. */
void cells_retype(struct cells *cells, enum column_type type);

/* A view that lasts until the cells next change. */
struct column cells_column(struct cells *cells);

/* Appends a value that is not missing as plain text, with blanks between an array's elements. */
void column_put_text(const struct column *column, size_t row, struct buffer *out);
