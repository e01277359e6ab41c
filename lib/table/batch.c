/* Types, names and places of columns and rows. */
#include "table/batch.h"

#include <ctype.h>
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
    return rest;
}

bool column_has_values(const struct column *column, size_t row_count)
{
    return row_count && (!column->missing || memchr(column->missing, 0, row_count));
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

/* How many fields have the name; `index` is set to the first. */
static size_t fields_named(const struct table *table, const char *name,
                           int (*compare)(const char *, const char *), size_t *index)
{
    size_t count = 0;
    for (size_t i = 0; i < table->field_count; i++)
        if (compare(table->fields[i].name, name) == 0 && count++ == 0)
            *index = i;
    return count;
}

/* What is left of a field's name after `name`, in any case and with _ for a blank; or NULL. */
static const char *name_rest(const char *field, const char *name)
{
    for (; *name; field++, name++)
        if (tolower((unsigned char)*field) != tolower((unsigned char)*name) &&
            !(*field == ' ' && *name == '_'))
            return NULL;
    return field;
}

static int loosely_compare(const char *field, const char *name)
{
    const char *rest = name_rest(field, name);
    return !rest || *rest;
}

static int first_words_compare(const char *field, const char *name)
{
    const char *rest = name_rest(field, name);
    return !rest || *rest != ' ';
}

int table_find(const struct table *table, const char *name, size_t *index, struct error *error)
{
    size_t count = fields_named(table, name, strcmp, index);
    if (count == 0)
        count = fields_named(table, name, loosely_compare, index);
    unsigned long long number = name[strspn(name, "0123456789")] ? 0 : strtoull(name, NULL, 10);
    if (count == 0 && number >= 1 && number <= table->field_count) {
        *index = (size_t)number - 1;
        return 0;
    }
    if (count == 0 && number == 0)
        count = fields_named(table, name, first_words_compare, index);
    if (count == 1)
        return 0;
    if (count > 1)
        return error_set(error, "%zu columns are called '%s'; give its number", count, name);
    struct buffer names = {0};
    table_put_names(table, &names);
    error_describe(error, false, "no column '%s'; the columns are %s", name, buffer_string(&names));
    buffer_free(&names);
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
    if (!batch->origin)
        return error_prefix(error, "row %llu", number);
    if (place && place->is_text)
        return error_prefix(error, "%s:%llu", batch->origin->file, number);
    struct buffer name = {0};
    origin_put_name(batch->origin, &name);
    error_describe_place(error, "%s: row %llu", buffer_string(&name), number);
    buffer_free(&name);
    return -1;
}
