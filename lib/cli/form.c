/* Reads a table whole, finds its columns by their roles, and remembers where each row stood. */
#include "cli/form.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "table/layout.h"
#include "table/value.h"

struct form_reader {
    struct form *form;
    struct layout layout;
    enum projection *projections;
    struct column *columns;
    struct buffer ones, name;
};

bool form_uses(const struct form *form, size_t column)
{
    for (size_t role = 0; role < form->role_count; role++)
        if (form->at[role] == column)
            return true;
    return false;
}

void form_claim(struct form *form, size_t column)
{
    if (!form_uses(form, column) && form->role_count < ROLES_MAX)
        form->at[form->role_count++] = column;
}

static bool name_occurs(const struct table *table, const char *name)
{
    struct error unused;
    size_t index = 0;
    for (size_t i = 0; i < table->field_count; i++)
        if (table_find(&(struct table){"", 1, &table->fields[i]}, name, &index, &unused) == 0)
            return true;
    return false;
}

static int role_find_usual(struct form *form, size_t role, const struct table *table,
                           struct error *error)
{
    const char *const *usual = form->roles[role].usual;
    for (size_t i = 0; i < USUAL_NAMES_MAX && usual[i] && !form_has(form, role); i++) {
        size_t column = 0;
        if (!name_occurs(table, usual[i]))
            continue;
        if (table_find(table, usual[i], &column, error) < 0)
            return -1;
        if (!form_uses(form, column))
            form->at[role] = column;
    }
    return 0;
}

static int role_lacking(const struct role *role, const struct table *table, struct error *error)
{
    struct buffer text = {0};
    table_put_names(table, &text);
    if (role->option)
        buffer_printf(&text, "; %s COL names another", role->option);
    error_describe(error, false, "no column '%s'; the columns are %s", role->usual[0],
                   buffer_string(&text));
    buffer_free(&text);
    return -1;
}

static int roles_find(struct form *form, const struct table *table, struct error *error)
{
    for (size_t role = 0; role < ROLES_MAX; role++)
        form->at[role] = NO_COLUMN;
    if (table->field_count == 0)
        return 0;
    for (size_t role = 0; role < form->role_count; role++)
        if (form->roles[role].given &&
            table_find(table, form->roles[role].given, &form->at[role], error) < 0)
            return -1;
    for (size_t role = 0; role < form->role_count; role++)
        if (role_find_usual(form, role, table, error) < 0)
            return -1;
    if (form->complete)
        form->complete(form, table);
    for (size_t role = 0; role < form->role_count; role++)
        if (form->roles[role].required && !form_has(form, role))
            return role_lacking(&form->roles[role], table, error);
    return 0;
}

static int reader_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct form_reader *reader = context;
    struct form *form = reader->form;
    const struct table *table = &schema->head->tables[0];
    form->headerless =
        schema->is_text && schema->header_line.length == 0 && !schema->self_describing;
    if (roles_find(form, table, error) < 0)
        return error_prefix(error, "%s", schema->origin->file);
    for (size_t i = 0; i < table->field_count; i++)
        schema->projections[i] = form->others;
    for (size_t role = form->role_count; role-- > 0;) {
        if (!form_has(form, role))
            continue;
        bool is_kept = form->roles[role].keeps_numbers && !schema->is_text &&
                       column_type_is_number(table->fields[form->at[role]].type);
        schema->projections[form->at[role]] =
            is_kept ? PROJECT_FLOAT : form->roles[role].projection;
    }
    free(reader->projections);
    reader->projections =
        memory_copy(schema->projections, table->field_count * sizeof *reader->projections);
    reader->columns = memory_resize(reader->columns, table->field_count, sizeof *reader->columns);
    layout_set_input(&reader->layout, table);
    return 0;
}

static void places_note(struct form_reader *reader, const struct batch *batch)
{
    struct form *form = reader->form;
    const struct place *place = batch->place;
    size_t first_row = form->lines.length / sizeof(uint64_t), count = form->source_count;
    for (size_t row = 0; row < batch->row_count; row++)
        buffer_put_u64(&form->lines, place ? place_of_row(place, row) : row + 1);
    reader->name.length = 0;
    origin_put_name(batch->origin, &reader->name);
    if (count && strcmp(form->sources[count - 1].name, buffer_string(&reader->name)) == 0)
        return;
    form->sources =
        memory_grow(form->sources, &form->source_capacity, count + 1, sizeof *form->sources);
    form->sources[form->source_count++] =
        (struct form_source){first_row, memory_string(buffer_string(&reader->name)),
                             place && place->is_text, batch_marks(batch)};
}

static int reader_on_rows(void *context, unsigned worker, const struct batch *batch,
                          struct error *error)
{
    (void)worker;
    struct form_reader *reader = context;
    if (batch->row_count == 0)
        return 0;
    if (layout_fit(&reader->layout, batch, error) < 0)
        return -1;
    const struct table *table = layout_table(&reader->layout);
    if (!reader->form->builder)
        reader->form->builder = builder_new(table);
    struct column absent = {
        .type = COLUMN_INT,
        .missing = memset(buffer_reserve(&reader->ones, batch->row_count), 1, batch->row_count)};
    for (size_t i = 0; i < table->field_count; i++)
        reader->columns[i] = reader->projections[i] == PROJECT_NONE ? absent : batch->columns[i];
    struct batch kept = {.row_count = batch->row_count, .columns = reader->columns};
    builder_append(reader->form->builder, &kept, reader->layout.order);
    places_note(reader, batch);
    return 0;
}

void form_load(struct form *form, struct tables *tables, char *const *paths, size_t path_count)
{
    const char *names[ROLES_MAX + 1] = {0};
    for (size_t role = 0, count = 0; role < form->role_count; role++) {
        const struct role *about = &form->roles[role];
        if (about->given || (about->required && about->usual[0]))
            names[count++] = about->given ? about->given : about->usual[0];
    }
    struct form_reader reader = {.form = form};
    struct consumer consumer = {
        .context = &reader, .schema = reader_on_schema, .rows = reader_on_rows, .names = names};
    tables_read_aside(tables, paths, path_count, &consumer);
    const struct table *last = layout_table(&reader.layout);
    if (!form->builder)
        form->builder = builder_new(last ? last : &(struct table){0});
    form->table = builder_table(form->builder);
    form->rows = builder_batch(form->builder);
    struct error error;
    if (roles_find(form, form->table, &error) < 0)
        cli_die(&error);
    layout_free(&reader.layout);
    free(reader.projections);
    free(reader.columns);
    buffer_free(&reader.ones);
    buffer_free(&reader.name);
}

void form_free(struct form *form)
{
    for (size_t i = 0; i < form->source_count; i++)
        free(form->sources[i].name);
    free(form->sources);
    buffer_free(&form->lines);
    builder_free(form->builder);
}

const struct form_source *form_source_of(const struct form *form, size_t row)
{
    size_t low = 0, high = form->source_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(form->sources[middle].first_row <= row ? &low : &high) = middle;
    }
    return &form->sources[low];
}

const char *form_place(const struct form *form, size_t row)
{
    static char text[1024];
    const struct form_source *source = form_source_of(form, row);
    uint64_t line = 0;
    memcpy(&line, form->lines.data + row * sizeof line, sizeof line);
    snprintf(text, sizeof text, "%s:%s%" PRIu64, source->name, source->is_text ? "" : " row ",
             line);
    return text;
}

void form_fail(const struct form *form, size_t row, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cli_fail("%s: %s", form_place(form, row), text);
}

static const struct column *value_column(const struct form *form, size_t role, size_t row)
{
    const struct column *column = form_has(form, role) ? &form->rows.columns[form->at[role]] : NULL;
    return column && !column_is_missing(column, row) ? column : NULL;
}

struct span form_text(const struct form *form, size_t role, size_t row)
{
    const struct column *column = value_column(form, role, row);
    if (column && column->type != COLUMN_TEXT)
        form_fail(form, row, "column %s cannot serve as both a number and a name",
                  form_name(form, role));
    struct span none = span_of(""), text = column ? column_text(column, row) : none;
    return span_equal(text, span_of("-")) || span_equal(text, span_of("NA")) ? none : text;
}

double form_number(const struct form *form, size_t role, size_t row, double most, double otherwise)
{
    const struct column *column = value_column(form, role, row);
    if (!column && isnan(otherwise))
        form_fail(form, row, "column %s has no value", form_name(form, role));
    if (!column)
        return otherwise;
    if (!column_type_is_number(column->type))
        form_fail(form, row, "column %s must hold numbers, not %s", form_name(form, role),
                  column_type_name(column->type));
    double value = column_double(column, row);
    if (!(value >= 0 && value <= most))
        form_fail(form, row, "%s must be from 0 to %g, not %.15g", form_name(form, role), most,
                  value);
    return value;
}
