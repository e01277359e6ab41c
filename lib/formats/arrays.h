/* Reading values such as [1, 2.5] as arrays of numbers. */
#pragma once

#include "text/column.h"

/* COLUMN_INT_ARRAY or COLUMN_FLOAT_ARRAY, or COLUMN_TEXT if it is not such an array. */
enum column_type array_type(struct span text);
/* Fills the column, in which empty cells are missing; false if any other is not such an array. */
bool arrays_read(struct column *column, struct column_buffers *buffers,
                 const struct cell_slice *slice);
