/* Writing a result that is one table, without state. Failures exit. */
#pragma once

#include "cli/tables.h"
#include "table/builder.h"

/* Appends to a column of integers or floats. NaN is a missing value. */
void answer_number(struct builder *builder, size_t column, double value);

/* Rounds to `digits` significant digits, which must be at most 15. */
double digits_keep(double value, int digits);

void answer_begin(struct tables *tables, const struct table *table);
void answer_add(struct tables *tables, const struct batch *batch);
/* Writes the builder's head and rows, and frees the builder. */
void answer_write(struct tables *tables, struct builder *builder);
