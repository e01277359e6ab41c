/* Reading all of a program's input into one table in memory. */
#include "cli/tables.h"

#include "table/builder.h"
#include "table/layout.h"

struct load {
    int (*offer)(void *context, struct offer *offer, struct error *error);
    void *context;
    struct layout layout;
    struct builder *builder;
    enum want *wants;
    struct column *columns;
    struct buffer ones;
};

static int offer_take(void *context, struct offer *offer, struct error *error)
{
    struct load *load = context;
    const struct table *table = &offer->head->tables[0];
    for (size_t i = 0; !load->offer && i < table->field_count; i++)
        offer->wants[i] = WANT_ANY;
    if (load->offer && load->offer(load->context, offer, error) < 0)
        return -1;
    offer->want_state = offer->want_both = offer->want_lines = false;
    free(load->wants);
    load->wants = memory_copy(offer->wants, table->field_count * sizeof *load->wants);
    load->columns = memory_resize(load->columns, table->field_count, sizeof *load->columns);
    return layout_offer(&load->layout, table, error);
}

static int rows_take(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct load *load = context;
    if (batch->row_count == 0)
        return 0;
    if (layout_fit(&load->layout, batch, error) < 0)
        return -1;
    const struct table *table = layout_table(&load->layout);
    if (!load->builder)
        load->builder = builder_new(table);
    const uint8_t *ones =
        memset(buffer_reserve(&load->ones, batch->row_count), 1, batch->row_count);
    for (size_t i = 0; i < table->field_count; i++)
        load->columns[i] = load->wants[i] != WANT_NOTHING
                               ? batch->columns[i]
                               : (struct column){.type = COLUMN_INT, .missing = ones};
    builder_append(load->builder,
                   &(struct batch){.row_count = batch->row_count, .columns = load->columns},
                   load->layout.order);
    return 0;
}

struct builder *tables_load(struct tables *tables, char *const *paths, size_t path_count,
                            int (*offer)(void *context, struct offer *offer, struct error *error),
                            void *context, const char *const *names)
{
    struct load load = {.offer = offer, .context = context};
    tables_read_aside(
        tables, paths, path_count,
        &(struct consumer){
            .context = &load, .offer = offer_take, .rows = rows_take, .names = names});
    const struct table *table = layout_table(&load.layout);
    if (!load.builder)
        load.builder = builder_new(table ? table : &(struct table){0});
    layout_free(&load.layout);
    free(load.wants);
    free(load.columns);
    buffer_free(&load.ones);
    return load.builder;
}
