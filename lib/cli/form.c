/* Reads a table whole, finds its columns by their roles, and remembers where each row stood. */
#include "cli/form.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "table/layout.h"
#include "table/place.h"

struct intake {
    struct form *form;
    struct layout layout;
    enum want *wants;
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
    for (size_t i = 0; i < USUAL_NAMES_MOST && usual[i] && !form_has(form, role); i++) {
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
    for (size_t role = 0; role < ROLES_MOST; role++)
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

static int offer_take(void *context, struct offer *offer, struct error *error)
{
    struct intake *intake = context;
    struct form *form = intake->form;
    const struct table *table = &offer->head->tables[0];
    form->headerless = offer->is_text && offer->header_line.length == 0;
    if (roles_find(form, table, error) < 0)
        return error_prefix(error, "%s", offer->origin->file);
    for (size_t i = 0; i < table->field_count; i++)
        offer->wants[i] = form->others;
    for (size_t role = form->role_count; role-- > 0;)
        if (form_has(form, role))
            offer->wants[form->at[role]] = form->roles[role].want;
    free(intake->wants);
    intake->wants = memory_copy(offer->wants, table->field_count * sizeof *intake->wants);
    intake->columns = memory_resize(intake->columns, table->field_count, sizeof *intake->columns);
    return layout_offer(&intake->layout, table, error);
}

static void places_note(struct intake *intake, const struct batch *batch)
{
    struct form *form = intake->form;
    const struct place *place = batch->place;
    size_t first_row = form->lines.length / sizeof(uint64_t), count = form->stretch_count;
    for (size_t row = 0; row < batch->row_count; row++)
        buffer_put_u64(&form->lines, place ? place_of_row(place, row) : row + 1);
    intake->name.length = 0;
    origin_put_name(batch->origin, &intake->name);
    if (count && strcmp(form->stretches[count - 1].name, buffer_string(&intake->name)) == 0)
        return;
    form->stretches =
        memory_grow(form->stretches, &form->stretch_capacity, count + 1, sizeof *form->stretches);
    form->stretches[form->stretch_count++] = (struct form_stretch){
        first_row, memory_string(buffer_string(&intake->name)), place && place->is_text};
}

static int rows_take(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct intake *intake = context;
    if (batch->row_count == 0)
        return 0;
    if (layout_fit(&intake->layout, batch, error) < 0)
        return -1;
    const struct table *table = layout_table(&intake->layout);
    if (!intake->form->builder)
        intake->form->builder = builder_new(table);
    struct column absent = {
        .type = COLUMN_INT,
        .missing = memset(buffer_reserve(&intake->ones, batch->row_count), 1, batch->row_count)};
    for (size_t i = 0; i < table->field_count; i++)
        intake->columns[i] = intake->wants[i] == WANT_NOTHING ? absent : batch->columns[i];
    struct batch kept = {.row_count = batch->row_count, .columns = intake->columns};
    builder_append(intake->form->builder, &kept, intake->layout.order);
    places_note(intake, batch);
    return 0;
}

void form_load(struct form *form, struct tables *tables, char *const *paths, size_t path_count)
{
    const char *names[ROLES_MOST + 1] = {0};
    for (size_t role = 0, count = 0; role < form->role_count; role++) {
        const struct role *about = &form->roles[role];
        if (about->given || (about->required && about->usual[0]))
            names[count++] = about->given ? about->given : about->usual[0];
    }
    struct intake intake = {.form = form};
    struct consumer consumer = {
        .context = &intake, .offer = offer_take, .rows = rows_take, .names = names};
    tables_read_aside(tables, paths, path_count, &consumer);
    const struct table *offered = layout_table(&intake.layout);
    if (!form->builder)
        form->builder = builder_new(offered ? offered : &(struct table){0});
    form->table = builder_table(form->builder);
    form->rows = builder_batch(form->builder);
    struct error error;
    if (roles_find(form, form->table, &error) < 0)
        cli_die(&error);
    layout_free(&intake.layout);
    free(intake.wants);
    free(intake.columns);
    buffer_free(&intake.ones);
    buffer_free(&intake.name);
}

void form_free(struct form *form)
{
    for (size_t i = 0; i < form->stretch_count; i++)
        free(form->stretches[i].name);
    free(form->stretches);
    buffer_free(&form->lines);
    builder_free(form->builder);
}

const struct form_stretch *form_stretch_of(const struct form *form, size_t row)
{
    size_t low = 0, high = form->stretch_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(form->stretches[middle].first_row <= row ? &low : &high) = middle;
    }
    return &form->stretches[low];
}

const char *form_place(const struct form *form, size_t row)
{
    static char text[1024];
    const struct form_stretch *stretch = form_stretch_of(form, row);
    uint64_t line = 0;
    memcpy(&line, form->lines.data + row * sizeof line, sizeof line);
    snprintf(text, sizeof text, "%s:%s%" PRIu64, stretch->name, stretch->is_text ? "" : " row ",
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
