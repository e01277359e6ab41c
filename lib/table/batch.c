/* Types of columns, descriptions of tables, and errors that name a row. */
#include "table/batch.h"

#include <stdarg.h>
#include <stdio.h>

#include "table/consumer.h"
#include "table/place.h"

const char *column_type_name(enum column_type type)
{
    static const char *const names[] = {"integer",       "32-bit float",       "float",      "text",
                                        "integer array", "32-bit float array", "float array"};
    return names[type - COLUMN_INT];
}

enum column_type column_type_widen(enum column_type a, enum column_type b)
{
    if (a == b)
        return a;
    if (column_type_is_number(a) && column_type_is_number(b))
        return COLUMN_FLOAT;
    return column_type_is_array(a) && column_type_is_array(b) ? COLUMN_FLOAT_ARRAY : COLUMN_TEXT;
}

struct column column_from_row(const struct column *column, size_t row)
{
    struct column rest = *column;
    if (column_type_is_number(rest.type))
        rest.values = (const char *)rest.values + row * column_type_width(rest.type);
    else
        rest.offsets += row;
    if (rest.missing)
        rest.missing += row;
    if (rest.spellings && !rest.spelled_alike)
        rest.spellings += row;
    return rest;
}

bool column_has_values(const struct column *column, size_t row_count)
{
    return row_count && (!column->missing || memchr(column->missing, 0, row_count));
}

struct table *table_copy(const struct table *table)
{
    const char *name = table->name ? table->name : "";
    size_t count = table->field_count;
    size_t size = sizeof *table + count * sizeof(struct field) + strlen(name) + 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(table->fields[i].name) + 1;
    struct table *copy = memory_new(1, size);
    struct field *fields = (struct field *)(copy + 1);
    char *text = (char *)(fields + count);
    *copy = (struct table){text, count, fields};
    text = stpcpy(text, name) + 1;
    for (size_t i = 0; i < count; i++) {
        fields[i] = (struct field){text, table->fields[i].type};
        text = stpcpy(text, table->fields[i].name) + 1;
    }
    return copy;
}

bool table_equal(const struct table *a, const struct table *b)
{
    bool equal = a && a->field_count == b->field_count && !strcmp(a->name, b->name ? b->name : "");
    for (size_t i = 0; equal && i < a->field_count; i++)
        equal = a->fields[i].type == b->fields[i].type &&
                strcmp(a->fields[i].name, b->fields[i].name) == 0;
    return equal;
}

void table_put_names(const struct table *table, struct buffer *out)
{
    enum { NAMES_BYTES = 300 };
    size_t start = out->length, i = 0;
    for (; i < table->field_count && out->length - start < NAMES_BYTES; i++)
        buffer_printf(out, "%s%.80s", i ? ", " : "", table->fields[i].name);
    if (i < table->field_count)
        buffer_printf(out, " and %zu more", table->field_count - i);
    if (i == 0)
        buffer_put_text(out, "none");
}

void origin_put_name(const struct origin *origin, struct buffer *out)
{
    buffer_put_text(out, origin->file);
    if (origin->host && strcmp(origin->file, origin->host) != 0) {
        buffer_put_text(out, " (");
        buffer_put_text(out, origin->host);
        buffer_put_u8(out, ')');
    }
}

int origin_error(const struct origin *origin, struct error *error)
{
    struct buffer name = {0};
    origin_put_name(origin, &name);
    error_describe_place(error, "%s", buffer_string(&name));
    buffer_free(&name);
    return -1;
}

int batch_error(const struct batch *batch, size_t row, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    error->usage = false;
    const struct place *place = batch->place;
    unsigned long long number = place ? place_of_row(place, row) : row + 1;
    if (batch->origin && place && place->is_text)
        return error_prefix(error, "%s:%llu", batch->origin->file, number);
    error_describe_place(error, "row %llu", number);
    return batch->origin ? origin_error(batch->origin, error) : -1;
}
