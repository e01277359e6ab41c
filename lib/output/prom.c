/* Rows in Prometheus's text format: a column of numbers is a metric, and the others are labels. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/map.h"
#include "output/escape.h"
#include "output/export.h"
#include "table/cells.h"
#include "table/value.h"

struct exposition {
    const struct table *table;
    struct batch rows;
    const uint64_t *wave;
    bool *is_label;
    struct map names;  /* of the columns, in their order, after "wave" if there is one */
    struct map labels; /* of each row, as they are written */
};

static enum number_kind number_get(const struct column *column, size_t row, struct number *number)
{
    if (column_is_missing(column, row))
        return NUMBER_MISSING;
    if (column->type == COLUMN_TEXT)
        return text_number(column_text(column, row), (struct decimal_marks){0}, PROJECT_NUMBER,
                           number);
    number->real = column_double(column, row);
    return column->type == COLUMN_INT ? NUMBER_INT : NUMBER_FLOAT;
}

static bool has_kind(const struct exposition *prom, size_t column, enum number_kind kind)
{
    struct number number;
    for (size_t row = 0; row < prom->rows.row_count; row++)
        if (number_get(&prom->rows.columns[column], row, &number) == kind)
            return true;
    return false;
}

static bool is_key(const struct export *export, const char *name)
{
    for (size_t i = 0; i < export->keys.count; i++)
        if (strcmp(export->keys.names[i], name) == 0)
            return true;
    size_t index;
    struct error unused;
    return table_resolve(&(struct table){0}, name, &index, &unused) == 0;
}

/* A name has only small letters, digits and single underscores: "Use%" is use_percent. */
static void name_add(struct map *names, const char *column)
{
    struct buffer name = {0};
    bool owes_gap = *column == '_';
    for (const char *at = column; *at; at++) {
        bool is_plain = isalnum((unsigned char)*at);
        if (is_plain || *at == '%') {
            if (owes_gap || (name.length ? !is_plain : isdigit((unsigned char)*at)))
                buffer_put_u8(&name, '_');
            buffer_put_text(&name, is_plain ? (char[]){(char)tolower(*at), 0} : "percent");
        }
        owes_gap = !is_plain && name.length;
    }
    if (name.length == 0)
        buffer_put_text(&name, "column");
    size_t length = name.length;
    for (size_t copy = 2; map_find(names, buffer_span(&name)) != MAP_ABSENT; copy++) {
        name.length = length;
        buffer_printf(&name, "_%zu", copy);
    }
    map_add(names, buffer_span(&name));
    buffer_free(&name);
}

static const char *column_name(const struct exposition *prom, size_t column)
{
    return map_key(&prom->names, column + (prom->wave != NULL)).data;
}

static void labels_put(const struct exposition *prom, size_t row, struct buffer *out,
                       struct buffer *value)
{
    if (prom->wave)
        buffer_printf(out, "{wave=\"%" PRIu64 "\"", *prom->wave);
    for (size_t i = 0; i < prom->table->field_count; i++) {
        if (!prom->is_label[i])
            continue;
        value->length = 0;
        if (!column_is_missing(&prom->rows.columns[i], row))
            column_put_text(&prom->rows.columns[i], row, value);
        buffer_printf(out, "%c%s=", out->length ? ',' : '{', column_name(prom, i));
        escape_prom(out, buffer_span(value));
    }
    if (out->length)
        buffer_put_u8(out, '}');
}

/* Returns false if two rows have the same labels. */
static bool labels_make(struct exposition *prom)
{
    struct buffer labels = {0}, value = {0};
    map_free(&prom->labels);
    for (size_t row = 0; row < prom->rows.row_count && prom->labels.count == row; row++) {
        labels.length = 0;
        labels_put(prom, row, &labels, &value);
        buffer_string(&labels);
        map_add(&prom->labels, buffer_span(&labels));
    }
    buffer_free(&labels);
    buffer_free(&value);
    return prom->labels.count == prom->rows.row_count;
}

/* Where the keys and the text do not tell the rows apart, the first columns of numbers must. */
static int labels_choose(struct exposition *prom, const struct export *export, struct error *error)
{
    size_t count = prom->table->field_count, next = 0;
    for (size_t i = 0; i < count; i++) {
        const struct field *field = &prom->table->fields[i];
        if (column_type_is_array(field->type))
            return error_set(error, "prom cannot hold the arrays of column %s", field->name);
        prom->is_label[i] = is_key(export, field->name) || has_kind(prom, i, NUMBER_INVALID);
        name_add(&prom->names, field->name);
    }
    while (!labels_make(prom)) {
        while (next < count && prom->is_label[next])
            next++;
        if (next + 1 >= count || (next > 0 && has_kind(prom, next, NUMBER_FLOAT)))
            return error_set(error,
                             "prom: row %zu has the same labels as an earlier one; group the rows, "
                             "or add a column that tells them apart",
                             prom->labels.count + 1);
        prom->is_label[next] = true;
    }
    return 0;
}

static void value_put(const struct column *column, size_t row, enum number_kind kind,
                      const struct number *number, struct buffer *out)
{
    if (!isfinite(number->real))
        buffer_put_text(out, isnan(number->real) ? "NaN" : number->real > 0 ? "+Inf" : "-Inf");
    else if (column->type != COLUMN_TEXT)
        column_put_text(column, row, out);
    else if (kind == NUMBER_INT)
        number_put_int(out, number->integer);
    else
        number_put_double(out, number->real);
}

/* Without a column, each row's value is 1. */
static void metric_put(const struct exposition *prom, const char *name, const struct column *column,
                       bool describes, struct buffer *out)
{
    if (describes)
        buffer_printf(out, "# HELP %s %s\n# TYPE %s untyped\n", name,
                      column ? "A column of a tbon table." : "A row of a tbon table.", name);
    for (size_t row = 0; row < prom->rows.row_count; row++) {
        struct number number;
        enum number_kind kind = column ? number_get(column, row, &number) : NUMBER_INT;
        if (kind == NUMBER_MISSING)
            continue;
        buffer_put_text(out, name);
        buffer_put(out, map_key(&prom->labels, row).data, map_key(&prom->labels, row).length);
        buffer_put_u8(out, ' ');
        if (column)
            value_put(column, row, kind, &number, out);
        buffer_put_text(out, column ? "\n" : "1\n");
    }
}

int export_prom(struct export *export, const uint64_t *wave, struct buffer *out,
                struct error *error)
{
    if (!export->rows || builder_batch(export->rows).row_count == 0)
        return 0;
    struct exposition prom = {
        .table = builder_table(export->rows), .rows = builder_batch(export->rows), .wave = wave};
    size_t count = prom.table->field_count, metric_count = 0;
    prom.is_label = memory_new(count, sizeof *prom.is_label);
    if (wave)
        name_add(&prom.names, "wave");
    int status = labels_choose(&prom, export, error);
    for (size_t i = 0; status == 0 && i < count; i++) {
        metric_count += !prom.is_label[i];
        if (!prom.is_label[i])
            metric_put(&prom, column_name(&prom, i), &prom.rows.columns[i], !export->described,
                       out);
    }
    if (status == 0 && metric_count == 0)
        metric_put(&prom, "tbon_info", NULL, !export->described, out);
    export->described = true;
    builder_clear(export->rows);
    free(prom.is_label);
    map_free(&prom.names);
    map_free(&prom.labels);
    return status;
}
