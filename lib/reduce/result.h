/* One wave's answer on its way to the writer: rows of finished values, and entries of state. */
#pragma once

#include "output/writer.h"
#include "table/builder.h"

/*
 * The name of the state table's one column. Its digit is the version of the entries' layout; the
 * second is that of plans which count the value NA apart.
 */
#define STATE_FIELD "entries1"
#define STATE_FIELD_WITH_NA "entries2"

/* Set the members up to `state_field`; the rest begins as zeros. */
struct result {
    struct writer *writer;
    const char *maker;       /* NULL if only the finished values are wanted */
    const char *state_name;  /* of the state's table */
    const char *state_field; /* of its column */
    struct builder *values;  /* where the reduction puts a row, before result_end_row */
    struct buffer entries;   /* where it puts an entry, before result_end_entry */

    char **names;         /* as they were declared */
    struct field *fields; /* for their types */
    size_t field_count, declared;
    bool changed; /* the columns are not those of `values` */
    size_t pending_rows, pending_bytes;
    const char *last_header;  /* the bytes that were last given to result_entry_header */
    struct result_part *part; /* NULL in the whole result */
};

static inline bool result_keeps_state(const struct result *result)
{
    return result->maker && writer_keeps_state(result->writer);
}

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
/*
 * Comes before an entry that cannot be read without this header. It is put again only if it has
 * changed or a batch begins. Its bytes must stay where they are until result_end.
 */
void result_entry_header(struct result *result, struct span header);
int result_end_entry(struct result *result, struct error *error);

/* Puts the rows and entries of one part into `part`, which is used as a result is. */
typedef int result_filler(void *context, unsigned worker, size_t index, struct result *part,
                          struct error *error);
/*
 * Makes `count` parts on all threads, and appends them in order. The bytes written are those that
 * one thread would give. With a NULL result, the parts are NULL too.
 */
int result_in_parts(struct result *result, size_t count, result_filler *fill, void *context,
                    struct error *error);

/* Writes what is left of the rows and the entries. */
int result_end(struct result *result, struct error *error);
void result_free(struct result *result);
