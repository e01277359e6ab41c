/* Passes finished values to a writer: some columns, in some order, so many rows of each wave. */
#include "output/view.h"

#include "table/cells.h"
#include "table/columns.h"
#include "table/layout.h"

struct view {
    const struct view_options *options;
    struct writer *writer;
    uint64_t first, end; /* the rows of a wave that are written */
    uint64_t passed;     /* rows of this wave that were written or skipped */

    /* The columns to write and then the sort keys, and where each is in the input. */
    struct table table;
    struct field *fields;
    struct column *columns, *written;
    size_t *sources;
    struct cells virtuals[SIZE_MAX - FIELD_FILE + 1];

    struct layout layout;
    size_t key_count;
    struct sort_direction *directions;
    struct sorter *sorter; /* the rows of a wave that is to be sorted */
};

struct view *view_new(const struct view_options *options, struct writer *writer)
{
    struct view *view = memory_new(1, sizeof *view);
    view->options = options;
    view->writer = writer;
    view->first = options->maker ? 0 : options->offset;
    view->end = options->limit + MIN(options->offset, UINT64_MAX - options->limit);
    view->key_count = options->key_count + options->order_count;
    view->directions = memory_new(view->key_count, sizeof *view->directions);
    for (size_t i = 0; i < view->key_count; i++)
        view->directions[i] = options->order_count
                                  ? options->order[i]
                                  : (struct sort_direction){.descending = options->reverse};
    return view;
}

void view_free(struct view *view)
{
    free(view->fields);
    free(view->columns);
    free(view->written);
    free(view->sources);
    for (size_t i = 0; i < COUNT_OF(view->virtuals); i++)
        cells_free(&view->virtuals[i]);
    layout_free(&view->layout);
    sorter_free(view->sorter);
    free(view->directions);
    free(view);
}

static bool view_sorts(const struct view *view)
{
    return view->key_count || view->options->reverse;
}

bool view_is_full(const struct view *view)
{
    return !view_sorts(view) && view->passed >= view->end;
}

/* The sort keys are left out of a finished result. */
static int head_write(struct view *view, struct error *error)
{
    struct table table = *layout_table(&view->layout);
    const char *maker = view->options->maker;
    table.field_count -= maker ? 0 : view->key_count;
    return writer_head(view->writer, &(struct head){maker ? maker : "", 1, &table}, error);
}

int view_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct view *view = context;
    const struct view_options *options = view->options;
    const struct table *table = &schema->head->tables[0];
    size_t unnamed = options->column_count ? 0 : table->field_count;
    size_t count = unnamed + options->column_count + options->key_count;
    if (count < view->key_count)
        return error_set(error, "%s: it lacks its sort keys", schema->origin->file);
    if (count != view->table.field_count || !view->fields) {
        view->fields = memory_resize(view->fields, count, sizeof *view->fields);
        view->columns = memory_resize(view->columns, count, sizeof *view->columns);
        view->sources = memory_resize(view->sources, count, sizeof *view->sources);
    }
    view->table = (struct table){table->name, count, view->fields};
    for (size_t i = 0; i < count; i++) {
        size_t source = i;
        if (i >= unnamed && table_resolve(table, options->names[i - unnamed], &source, error) < 0)
            return error_prefix(error, "%s", schema->origin->file);
        view->sources[i] = source;
        view->fields[i] = table_field(table, source);
        if (source < table->field_count)
            schema->projections[source] = options->as_written ? PROJECT_TEXT : PROJECT_ANY;
    }
    writer_add_keys_of(view->writer, schema->head);
    layout_set_input(&view->layout, &view->table);
    return head_write(view, error);
}

/* A virtual column is made by repeating its one value for each row. */
static struct column column_fetch(struct view *view, const struct batch *batch, size_t source)
{
    if (!field_is_virtual(source))
        return batch->columns[source];
    uint32_t offsets[2];
    struct column value = origin_column(batch->origin, source, offsets);
    struct cells *cells = &view->virtuals[SIZE_MAX - source];
    cells_reset(cells, value.type);
    for (size_t row = 0; row < batch->row_count; row++)
        cells_append(cells, &value, 0, 1);
    return cells_column(cells);
}

/* Writes those of the next rows that are between the offset and the limit. */
static int rows_write(void *context, unsigned worker, const struct batch *batch,
                      struct error *error)
{
    (void)worker;
    struct view *view = context;
    size_t count = (size_t)MIN(batch->row_count, view->end - view->passed);
    size_t skipped = (size_t)MIN(count, view->first - MIN(view->first, view->passed));
    size_t width = layout_table(&view->layout)->field_count;
    view->passed += count;
    if (!view->written)
        view->written = memory_new(width, sizeof *view->written);
    for (size_t i = 0; i < width; i++)
        view->written[i] = column_from_row(&batch->columns[i], skipped);
    struct batch part = {0, count - skipped, view->written, batch->origin,
                         skipped ? NULL : batch->place};
    return writer_rows(view->writer, &part, error);
}

int view_rows(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    struct view *view = context;
    if (batch->row_count == 0)
        return 0;
    bool settled = view->layout.settled;
    if (layout_fit(&view->layout, batch, error) < 0 || (!settled && head_write(view, error) < 0))
        return -1;
    for (size_t i = 0; i < view->table.field_count; i++)
        view->columns[i] = column_fetch(view, batch, view->sources[view->layout.order[i]]);
    struct batch seen = {0, batch->row_count, view->columns, batch->origin, batch->place};
    if (!view_sorts(view))
        return rows_write(view, worker, &seen, error);
    struct sorter_options options = {view->key_count, view->directions,
                                     view->options->order_count > 0, view->end,
                                     view->options->merges};
    if (!view->sorter)
        view->sorter = sorter_new(layout_table(&view->layout), &options);
    return sorter_add(view->sorter, &seen, error);
}

int view_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    struct view *view = context;
    struct consumer next = {.context = view, .rows = rows_write};
    int status = view->sorter ? sorter_finish(view->sorter, &next, error) : 0;
    sorter_free(view->sorter);
    view->sorter = NULL;
    view->passed = 0;
    return status < 0 ? -1 : writer_wave(view->writer, mark, error);
}
