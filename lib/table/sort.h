/* The order of a batch's rows by the values in some of its columns. */
#pragma once

#include "table/batch.h"

/*
 * The rows' indexes, in the order of table/order.h; the caller frees them. In a column of versions,
 * 1.10 is a version too. Arrays go element by element. `reverse` turns the order round, but missing
 * values and nan are always last, and ties keep their order. Without keys, the order is the rows'
 * own.
 */
size_t *rows_sort(const struct batch *batch, const size_t *keys, size_t key_count, bool reverse);
/* Fails if a column's order depends on how a value such as 03/04/2024 or 5m is read. */
int column_check_order(const struct column *column, size_t count, const char *name,
                       struct error *error);
