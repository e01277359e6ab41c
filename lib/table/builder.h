/* A table that owns its values and grows a value or a batch at a time. */
#pragma once

#include "table/batch.h"

struct builder;

/* Copies the table's description. */
struct builder *builder_new(const struct table *table);
void builder_free(struct builder *builder);
/* Drops the rows and keeps the memory. */
void builder_clear(struct builder *builder);

/* Each appends to one column, whose type it must suit. A row is one value in every column. */
void builder_int(struct builder *builder, size_t column, int64_t value);
void builder_float(struct builder *builder, size_t column, double value);
void builder_text(struct builder *builder, size_t column, struct span text);
void builder_array(struct builder *builder, size_t column, const void *elements, size_t count);
void builder_missing(struct builder *builder, size_t column);
/* The value that `from` has in that row; its type is the column's, or widens to it. */
void builder_copy(struct builder *builder, size_t column, const struct column *from, size_t row);

/*
 * Appends a batch's rows, widening columns as column_type_widen does. Column i comes from the
 * batch's column order[i], or i if `order` is NULL.
 */
void builder_append(struct builder *builder, const struct batch *batch, const size_t *order);

/* Views that last until the builder next changes. The batch's table index is 0. */
const struct table *builder_table(const struct builder *builder);
struct batch builder_batch(struct builder *builder);
