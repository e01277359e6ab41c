/* Gathering chosen rows into a batch of their own. */
#include "expr/rows.h"

void selection_append(struct row_selection *selection, uint32_t row)
{
    if (selection->count == selection->capacity)
        selection->rows = memory_grow(selection->rows, &selection->capacity, selection->count + 1,
                                      sizeof *selection->rows);
    selection->rows[selection->count++] = row;
}

void row_store_free(struct row_store *store)
{
    for (size_t i = 0; i < store->column_count; i++)
        cells_free(&store->cells[i]);
    free(store->cells);
    free(store->columns);
    buffer_free(&store->offsets);
    *store = (struct row_store){0};
}

void row_store_resize(struct row_store *store, size_t column_count)
{
    if (store->columns && store->column_count == column_count)
        return;
    row_store_free(store);
    store->column_count = column_count;
    store->columns = memory_new(column_count, sizeof *store->columns);
    store->cells = memory_new(column_count, sizeof *store->cells);
}

void row_store_gather(struct row_store *store, size_t column, const struct column *from,
                      const struct row_selection *selection)
{
    struct cells *cells = &store->cells[column];
    cells_reset(cells, from->type);
    for (size_t i = 0; i < selection->count; i++) {
        uint32_t row = selection->rows[i];
        if (row == UINT32_MAX)
            cells_put_missing(cells);
        else if (from->type == COLUMN_TEXT && !from->spellings && !column_is_missing(from, row))
            cells_put(cells, column_text(from, row).data, column_text(from, row).length);
        else
            cells_append(cells, from, row, 1);
    }
    store->columns[column] = cells_column(cells);
}

struct batch row_store_batch(struct row_store *store, const struct batch *source,
                             const struct row_selection *selection)
{
    const struct place *from = source->place;
    store->place = from ? *from : (struct place){.first = 1};
    if (store->place.offsets) {
        uint32_t *offsets =
            (void *)buffer_reserve(&store->offsets, selection->count * sizeof *offsets);
        for (size_t i = 0; i < selection->count; i++)
            offsets[i] = store->place.offsets[selection->rows[i]];
        store->place.offsets = offsets;
    } else {
        store->place.offsets = selection->rows;
    }
    return (struct batch){0, selection->count, store->columns, source->origin, &store->place};
}
