/* One wave's answer on its way to the writer: rows of finished values, and entries of state. */
#ifndef REDUCE_RESULT_H
#define REDUCE_RESULT_H

#include "table/builder.h"
#include "table/writer.h"

/* Of the state table's one column, and so of the layout of the entries that it holds. */
#define STATE_FIELD "entries1"

/* Set `writer` and `maker`; the rest begins as zeros. */
struct result {
    struct writer *writer;
    const char *maker;
    struct builder *values; /* where the reduction puts a row, before result_end_row */
    struct buffer entries;  /* and an entry, before result_end_entry */

    char **names;         /* as they were declared */
    struct field *fields; /* for their types */
    size_t field_count, declared;
    bool changed; /* the columns are not those of `values` */
    size_t pending_rows, pending_bytes;
};

/* Declares the next column of this wave. Repeating the last wave's costs next to nothing. */
void result_column(struct result *result, const char *prefix, const char *label,
                   enum column_type type);
/* After the columns: writes the head. */
int result_begin(struct result *result, struct error *error);

/* As builder_text and builder_array, but they keep batches from growing too large. */
void result_text(struct result *result, size_t column, struct span text);
void result_array(struct result *result, size_t column, const void *elements, size_t count);
/* Puts text into a column of text, or the number that it spells into a column of numbers. */
void result_written(struct result *result, size_t column, struct span text);
int result_end_row(struct result *result, struct error *error);
int result_end_entry(struct result *result, struct error *error);

/* Writes what is left of the rows and the entries. */
int result_end(struct result *result, struct error *error);
void result_free(struct result *result);

#endif
