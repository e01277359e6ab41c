/* Passing a wave's rows and state to the writer in batches of bounded size. */
#include "reduce/result.h"

#include "base/map.h"
#include "reduce/result_part.h"
#include "reduce/written.h"

enum { BATCH_ROWS = 4096, BATCH_BYTES = 1 << 16 };

static void columns_cut(struct result *result, size_t count)
{
    for (; result->field_count > count; result->changed = true)
        free(result->names[--result->field_count]);
}

static bool name_is(const char *name, const char *prefix, const char *label)
{
    while (*prefix && *name == *prefix) {
        name++;
        prefix++;
    }
    return !*prefix && strcmp(name, label) == 0;
}

void result_column(struct result *result, const char *prefix, const char *label,
                   enum column_type type)
{
    size_t at = result->declared++;
    if (at < result->field_count && result->fields[at].type == type &&
        name_is(result->names[at], prefix, label))
        return;
    columns_cut(result, at);
    struct buffer name = {0};
    buffer_printf(&name, "%s%s", prefix, label);
    result->field_count = at + 1;
    result->names = memory_resize(result->names, at + 1, sizeof *result->names);
    result->fields = memory_resize(result->fields, at + 1, sizeof *result->fields);
    result->names[at] = buffer_string(&name);
    result->fields[at].type = type;
    result->changed = true;
}

static uint64_t *uses_of(struct map *uses, struct span name)
{
    return map_get(uses, name);
}

/*
 * `-g count count` has the columns count and count_2. A count_2 that is taken becomes count_3, so
 * that names which come back in state give the same names again.
 */
static void name_make_unique(struct map *uses, const char *name, struct buffer *out)
{
    struct span stem = span_of(name);
    const char *bar = strrchr(name, '_');
    if (bar && bar[1] && !bar[1 + strspn(bar + 1, "0123456789")] &&
        *uses_of(uses, (struct span){name, (size_t)(bar - name)}))
        stem.length = (size_t)(bar - name);
    buffer_put_text(out, name);
    while (*uses_of(uses, buffer_span(out))) {
        uint64_t *count = uses_of(uses, stem);
        *count += 1;
        out->length = stem.length;
        buffer_printf(out, "_%zu", (size_t)*count);
    }
    *uses_of(uses, buffer_span(out)) = 1;
}

static void values_rebuild(struct result *result)
{
    struct buffer *names = memory_new(result->field_count, sizeof *names);
    struct map uses = {.value_size = sizeof(uint64_t)};
    for (size_t i = 0; i < result->field_count; i++) {
        name_make_unique(&uses, result->names[i], &names[i]);
        result->fields[i].name = buffer_string(&names[i]);
    }
    builder_free(result->values);
    result->values = builder_new(&(struct table){"result", result->field_count, result->fields});
    for (size_t i = 0; i < result->field_count; i++)
        buffer_free(&names[i]);
    free(names);
    map_free(&uses);
}

int result_begin(struct result *result, struct error *error)
{
    columns_cut(result, result->declared);
    result->declared = 0;
    if (result->values && !result->changed)
        return 0;
    values_rebuild(result);
    result->changed = false;
    struct field entries = {result->state_field, COLUMN_TEXT};
    struct table tables[] = {*builder_table(result->values), {result->state_name, 1, &entries}};
    struct head head = {result->maker ? result->maker : "", result->maker ? 2 : 1, tables};
    return writer_head(result->writer, &head, error);
}

void result_text(struct result *result, size_t column, struct span text)
{
    result->pending_bytes += text.length;
    builder_text(result->values, column, text);
}

void result_array(struct result *result, size_t column, const void *elements, size_t count)
{
    result->pending_bytes += count * sizeof(double);
    builder_array(result->values, column, elements, count);
}

void result_written(struct result *result, size_t column, struct span text)
{
    enum column_type type = result->fields[column].type;
    struct number number;
    if (type == COLUMN_TEXT)
        result_text(result, column, text);
    else if (!(type == COLUMN_INT && written_small_integer(text, &number.integer)) &&
             number_parse(text, &number) < NUMBER_INT)
        builder_missing(result->values, column);
    else if (type == COLUMN_INT)
        builder_int(result->values, column, number.integer);
    else
        builder_float(result->values, column, number.real);
}

int result_write_rows(struct result *result, struct error *error)
{
    struct batch batch = builder_batch(result->values);
    int status = writer_rows(result->writer, &batch, error);
    builder_clear(result->values);
    result->pending_rows = result->pending_bytes = 0;
    return status;
}

/* Entries are written after the rows that they belong to. */
static int entries_write(struct result *result, struct error *error)
{
    if (result->pending_rows && result_write_rows(result, error) < 0)
        return -1;
    if (result->entries.length > UINT32_MAX)
        return error_set(error, "the state of one row is over 4 GiB");
    uint32_t offsets[] = {0, (uint32_t)result->entries.length};
    struct column column = {COLUMN_TEXT, .values = result->entries.data, .offsets = offsets};
    result->entries.length = 0;
    return writer_rows(result->writer,
                       &(struct batch){.table = 1, .row_count = 1, .columns = &column}, error);
}

bool result_count_row(struct result *result)
{
    return ++result->pending_rows == BATCH_ROWS || result->pending_bytes >= BATCH_BYTES;
}

bool result_entries_are_full(const struct result *result)
{
    return result->entries.length >= BATCH_BYTES;
}

int result_end_row(struct result *result, struct error *error)
{
    if (result->part)
        return result_part_end_row(result, error);
    return result_count_row(result) ? result_write_rows(result, error) : 0;
}

void result_entry_header(struct result *result, struct span header)
{
    if (result->part)
        result_part_header(result, header);
    else if (result->entries.length == 0 || header.data != result->last_header)
        buffer_put(&result->entries, header.data, header.length);
    result->last_header = header.data;
}

int result_end_entry(struct result *result, struct error *error)
{
    if (result->part)
        return result_part_end_entry(result, error);
    return result_entries_are_full(result) ? entries_write(result, error) : 0;
}

int result_end(struct result *result, struct error *error)
{
    if (result->entries.length)
        return entries_write(result, error);
    return result->pending_rows ? result_write_rows(result, error) : 0;
}

void result_free(struct result *result)
{
    columns_cut(result, 0);
    free(result->names);
    free(result->fields);
    builder_free(result->values);
    buffer_free(&result->entries);
}
