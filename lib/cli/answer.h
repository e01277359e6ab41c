/* Writing a result that is one table, without state. Failures exit. */
#ifndef CLI_ANSWER_H
#define CLI_ANSWER_H

#include "cli/tables.h"
#include "table/builder.h"

/* Appends to a column of integers or floats. NaN is a missing value. */
void answer_number(struct builder *builder, size_t column, double value);

/* The nearest number with so many significant digits, at most 15. */
double digits_keep(double value, int digits);

void answer_begin(struct tables *tables, const struct table *table);
void answer_add(struct tables *tables, const struct batch *batch);
/* Both, for the builder's table, which it frees. */
void answer_write(struct tables *tables, struct builder *builder);

#endif
