/* Rows in Prometheus's text format: a column of numbers is a metric, and the others are labels. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/map.h"
#include "output/escape.h"
#include "output/export.h"
#include "table/cells.h"
#include "table/column_names.h"
#include "table/units.h"
#include "table/value.h"

/* What a column becomes. */
struct series {
    bool is_label, has_floats, has_bare, mixes_units;
    enum number_unit unit;
    double scale; /* of its bare numbers */
};

struct exposition {
    const struct table *table;
    struct batch rows;
    const uint64_t *wave;
    struct series *series;
    struct map names;  /* of the columns, in their order, after "wave" if there is one */
    struct map labels; /* of each row, as they are written */
};

static enum number_kind number_get(const struct column *column, size_t row, struct number *number)
{
    *number = (struct number){0};
    if (column_is_missing(column, row) ||
        (column->type == COLUMN_TEXT && text_is_placeholder(column_text(column, row))))
        return NUMBER_MISSING;
    if (column->type == COLUMN_TEXT)
        return text_number(column_text(column, row), (struct decimal_marks){0}, PROJECT_NUMBER,
                           number);
    number->real = column_double(column, row);
    return column->type == COLUMN_INT ? NUMBER_INT : NUMBER_FLOAT;
}

static struct series series_find(const struct exposition *prom, size_t column)
{
    struct size_unit unit = column_size_unit(prom->table, column);
    struct series series = {.scale = 1};
    if (unit.kind == SIZES_STATED)
        series = (struct series){.scale = unit.bytes, .unit = UNIT_BYTES};
    for (size_t row = 0; row < prom->rows.row_count; row++) {
        struct number number;
        enum number_kind kind = number_get(&prom->rows.columns[column], row, &number);
        series.is_label |= kind == NUMBER_INVALID;
        series.has_floats |= kind == NUMBER_FLOAT;
        series.unit = number.unit ? number.unit : series.unit;
        series.has_bare |= kind >= NUMBER_INT && !number.unit && number.real != 0;
    }
    /* Bare numbers of an unknown unit cannot share a metric with sizes. */
    series.mixes_units = unit.kind == SIZES_UNSTATED && series.unit && series.has_bare;
    return series;
}

/* Numbers that name a thing, and do not measure it. */
static bool name_suggests_label(const char *name)
{
    static const char *const words[] = {"ppid", "tid", "gid", "port", "index", "version", NULL};
    static const char *const measures[] = {"count_", "distinct_", "unique_", "max_", "min_"};
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (strncmp(name, measures[i], strlen(measures[i])) == 0)
            return false;
    return name_suggests_identifier(name) || name_ends_in(name, words);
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

/* A metric's name ends in its unit, in place of any other that the column's name has. */
static void metric_name_add(struct map *names, const char *column, enum number_unit unit)
{
    const char *suffix = unit == UNIT_BYTES ? "bytes" : unit == UNIT_SECONDS ? "seconds" : "";
    struct buffer name = {0};
    buffer_put_text(&name, name_counts_blocks(column) ? "size" : column);
    while (unit && name.length && !isalnum((unsigned char)name.data[name.length - 1]))
        name.length--;
    if (unit &&
        name_ends_in(buffer_string(&name), (const char *const[]){"kib", "mib", "gib", "tib", NULL}))
        name.length -= strlen("kib");
    if (unit && !name_ends_in(buffer_string(&name), (const char *const[]){suffix, NULL}))
        buffer_printf(&name, " %s", suffix);
    name_add(names, buffer_string(&name));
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
        if (!prom->series[i].is_label)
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
        struct series *series = &prom->series[i];
        *series = series_find(prom, i);
        series->is_label |= is_key(export, field->name) || name_suggests_label(field->name);
        if (series->mixes_units && !series->is_label)
            return error_set(error, "prom: column %s has sizes, and numbers of no stated unit",
                             field->name);
        metric_name_add(&prom->names, field->name, series->is_label ? UNIT_NONE : series->unit);
    }
    while (!labels_make(prom)) {
        while (next < count && prom->series[next].is_label)
            next++;
        if (next + 1 >= count || prom->series[next].unit ||
            (next > 0 && prom->series[next].has_floats))
            return error_set(error,
                             "prom: row %zu has the same labels as an earlier one; group the rows, "
                             "or add a column that tells them apart",
                             prom->labels.count + 1);
        prom->series[next].is_label = true;
    }
    return 0;
}

static void value_put(const struct column *column, size_t row, enum number_kind kind,
                      const struct number *number, double scale, struct buffer *out)
{
    if (!isfinite(number->real))
        buffer_put_text(out, isnan(number->real) ? "NaN" : number->real > 0 ? "+Inf" : "-Inf");
    else if (scale != 1 && !number->unit)
        number_put_double(out, number->real * scale);
    else if (column->type != COLUMN_TEXT)
        column_put_text(column, row, out);
    else if (kind == NUMBER_INT)
        number_put_int(out, number->integer);
    else
        number_put_double(out, number->real);
}

/* Without a column, each row's value is 1. */
static void metric_put(const struct exposition *prom, const char *name, const struct column *column,
                       double scale, bool describes, struct buffer *out)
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
            value_put(column, row, kind, &number, scale, out);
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
    prom.series = memory_new(count, sizeof *prom.series);
    if (wave)
        name_add(&prom.names, "wave");
    int status = labels_choose(&prom, export, error);
    for (size_t i = 0; status == 0 && i < count; i++) {
        metric_count += !prom.series[i].is_label;
        if (!prom.series[i].is_label)
            metric_put(&prom, column_name(&prom, i), &prom.rows.columns[i], prom.series[i].scale,
                       !export->described, out);
    }
    if (status == 0 && metric_count == 0)
        metric_put(&prom, "tbon_info", NULL, 1, !export->described, out);
    export->described = true;
    builder_clear(export->rows);
    free(prom.series);
    map_free(&prom.names);
    map_free(&prom.labels);
    return status;
}
