/* Passes finished values to a writer: some columns, in some order, so many rows of each wave. */
#include "table/view.h"

#include <strings.h>

#include "table/builder.h"
#include "table/cells.h"
#include "table/layout.h"
#include "table/sort.h"

enum { ROWS_AT_ONCE = 4096, SPARE_ROWS = 1 << 15 };
#define FROM_HOST SIZE_MAX
#define FROM_RANK (SIZE_MAX - 1)

struct view {
    const struct view_options *options;
    struct writer *writer;
    uint64_t written; /* rows of this wave */

    /* The columns that are shown and then the keys, and where each is in the input. */
    struct table table;
    struct field *fields;
    struct column *columns;
    size_t *sources;
    struct cells hosts, ranks;

    struct layout layout;
    struct builder *held; /* the rows of a wave that is to be sorted */
    struct builder *spare;
    size_t *keys;
};

struct view *view_new(const struct view_options *options, struct writer *writer)
{
    struct view *view = memory_new(1, sizeof *view);
    view->options = options;
    view->writer = writer;
    view->keys = memory_new(options->key_count, sizeof *view->keys);
    return view;
}

void view_free(struct view *view)
{
    free(view->fields);
    free(view->columns);
    free(view->sources);
    cells_free(&view->hosts);
    cells_free(&view->ranks);
    layout_free(&view->layout);
    builder_free(view->held);
    builder_free(view->spare);
    free(view->keys);
    free(view);
}

static bool view_sorts(const struct view *view)
{
    return view->options->key_count || view->options->reverse;
}

static int source_find(const struct table *table, const char *name, size_t *source,
                       struct error *error)
{
    if (table_find(table, name, source, error) == 0)
        return 0;
    *source = strcasecmp(name, "_host") == 0 ? FROM_HOST : FROM_RANK;
    return *source == FROM_HOST || strcasecmp(name, "_rank") == 0 ? 0 : -1;
}

static int shown_head_write(struct view *view, const struct table *table, struct error *error)
{
    struct table shown = *table;
    shown.field_count -= view->options->key_count;
    return writer_head(view->writer, &(struct head){"", 1, &shown}, error);
}

int view_offer(void *context, struct offer *offer, struct error *error)
{
    struct view *view = context;
    const struct view_options *options = view->options;
    const struct table *table = &offer->head->tables[0];
    size_t unnamed = options->pick_count ? 0 : table->field_count;
    size_t count = unnamed + options->pick_count + options->key_count;
    if (count != view->table.field_count || !view->fields) {
        view->fields = memory_resize(view->fields, count, sizeof *view->fields);
        view->columns = memory_resize(view->columns, count, sizeof *view->columns);
        view->sources = memory_resize(view->sources, count, sizeof *view->sources);
    }
    view->table = (struct table){table->name, count, view->fields};
    for (size_t i = 0; i < count; i++) {
        size_t source = i;
        if (i >= unnamed && source_find(table, options->names[i - unnamed], &source, error) < 0)
            return error_prefix(error, "%s", offer->origin->file);
        view->sources[i] = source;
        view->fields[i] = source == FROM_HOST   ? (struct field){"_host", COLUMN_TEXT}
                          : source == FROM_RANK ? (struct field){"_rank", COLUMN_INT}
                                                : table->fields[source];
        if (source < table->field_count)
            offer->wants[source] = WANT_ANY;
    }
    if (layout_offer(&view->layout, &view->table, error) < 0)
        return -1;
    return shown_head_write(view, layout_table(&view->layout), error);
}

static struct column column_fetch(struct view *view, const struct batch *batch, size_t source)
{
    if (source != FROM_HOST && source != FROM_RANK)
        return batch->columns[source];
    struct cells *cells = source == FROM_HOST ? &view->hosts : &view->ranks;
    struct span host = span_of(batch->origin->host);
    cells_reset(cells, source == FROM_HOST ? COLUMN_TEXT : COLUMN_INT);
    for (size_t row = 0; row < batch->row_count; row++)
        if (source == FROM_HOST)
            cells_put(cells, host.data, host.length);
        else
            cells_put(cells, &batch->origin->rank, 1);
    return cells_column(cells);
}

/* Fills the spare builder with rows of the held one. */
static struct batch rows_gather(struct view *view, const size_t *rows, size_t count)
{
    struct batch held = builder_batch(view->held);
    const struct table *table = builder_table(view->held);
    builder_free(view->spare);
    view->spare = builder_new(table);
    for (size_t column = 0; column < table->field_count; column++)
        for (size_t i = 0; i < count; i++)
            builder_copy(view->spare, column, &held.columns[column], rows[i]);
    return builder_batch(view->spare);
}

/* The order of the held rows, and how many of them are within the limit. */
static size_t *held_sort(struct view *view, size_t *count)
{
    const struct view_options *options = view->options;
    struct batch held = builder_batch(view->held);
    for (size_t i = 0; i < options->key_count; i++)
        view->keys[i] = builder_table(view->held)->field_count - options->key_count + i;
    *count = (size_t)MIN(held.row_count, options->limit);
    return rows_sort(&held, view->keys, options->key_count, options->reverse);
}

static int indexes_compare(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* Keeps only the rows that are within the limit so far, in the order in which they came. */
static void held_prune(struct view *view)
{
    size_t count, *order = held_sort(view, &count);
    qsort(order, count, sizeof *order, indexes_compare);
    rows_gather(view, order, count);
    free(order);
    struct builder *pruned = view->spare;
    view->spare = view->held;
    view->held = pruned;
}

int view_rows(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct view *view = context;
    uint64_t limit = view->options->limit;
    if (batch->row_count == 0)
        return 0;
    bool settled = view->layout.settled;
    if (layout_fit(&view->layout, batch, error) < 0 ||
        (!settled && shown_head_write(view, layout_table(&view->layout), error) < 0))
        return -1;
    for (size_t i = 0; i < view->table.field_count; i++)
        view->columns[i] = column_fetch(view, batch, view->sources[view->layout.order[i]]);
    struct batch seen = {0, batch->row_count, view->columns, batch->origin, batch->place};
    if (!view_sorts(view)) {
        seen.row_count = (size_t)MIN(seen.row_count, limit - view->written);
        view->written += seen.row_count;
        return writer_rows(view->writer, &seen, error);
    }
    if (!view->held)
        view->held = builder_new(layout_table(&view->layout));
    builder_append(view->held, &seen, NULL);
    size_t held = builder_batch(view->held).row_count;
    if (held > SPARE_ROWS && held / 2 > limit)
        held_prune(view);
    return 0;
}

static int held_write(struct view *view, struct error *error)
{
    size_t count, *order = held_sort(view, &count);
    int status = 0;
    for (size_t first = 0; first < count && status == 0; first += ROWS_AT_ONCE) {
        struct batch batch = rows_gather(view, order + first, MIN(count - first, ROWS_AT_ONCE));
        status = writer_rows(view->writer, &batch, error);
    }
    free(order);
    builder_clear(view->held);
    return status;
}

int view_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    struct view *view = context;
    view->written = 0;
    if (view->held && held_write(view, error) < 0)
        return -1;
    return writer_wave(view->writer, mark, error);
}
