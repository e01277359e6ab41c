/* The order of a batch's rows by the values in some of its columns. */
#ifndef TABLE_SORT_H
#define TABLE_SORT_H

#include "table/batch.h"

/*
 * The rows' indexes, in order; the caller frees them. Numbers, in a text column too, come before
 * text, which goes by its bytes; arrays go element by element. `reverse` turns that round, but
 * missing values and nan are always last, and ties keep their order. Without keys, the order is
 * the rows' own.
 */
size_t *rows_sort(const struct batch *batch, const size_t *keys, size_t key_count, bool reverse);

#endif
