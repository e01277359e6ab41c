/*
 * One value of a row that is kept whole. Encoded, it is a byte for the type and then, unless it is
 * missing, a varint length and its bytes.
 */
#pragma once

#include "base/cursor.h"
#include "reduce/operand.h"

/* Besides the column types: no value, and a field of text input, which may be a number. */
enum { CELL_ABSENT = 0, CELL_WRITTEN = COLUMN_FLOAT_ARRAY + 1 };

struct cell {
    unsigned type;
    struct span bytes;
};

/* `is_written` says that the value comes from text input. */
void cell_encode(const struct operand *operand, size_t row, bool is_written, struct buffer *out,
                 struct buffer *scratch);
/* A malformed cell fails the cursor. */
struct cell cell_decode(struct cursor *cursor);
/* A view of a cell that is neither missing nor written, as a column of one row. */
struct column cell_column(struct cell cell, uint32_t offsets[2], struct buffer *aligned);
/* Orders two rows of cells as their text would be ordered in keys. */
int encoded_rows_compare(struct span a, struct span b);
