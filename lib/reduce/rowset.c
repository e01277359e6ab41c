/* Matching the columns of kept rows by name, giving them types, and putting them in the result. */
#include "reduce/rowset.h"

#include "reduce/cell.h"
#include "reduce/key.h"
#include "reduce/order.h"

struct layout {
    size_t width;
    size_t *columns; /* of the rowset, for each of its cells */
};

struct rowset_column {
    const struct layout *last_layout; /* while columns are made: the last that has it, */
    size_t uses;                      /* and how often */
    unsigned type;                    /* CELL_MISSING until a value is seen */
    bool has_long_integer;            /* one that a float would round */
    bool is_filled;                   /* in the row that is being put */
};

struct rowset rowset_empty(void)
{
    return (struct rowset){.layouts = groups_empty(sizeof(struct layout)),
                           .columns = groups_empty(sizeof(struct rowset_column))};
}

void rowset_free(struct rowset *rowset)
{
    for (size_t i = 0; i < rowset->layouts.count; i++)
        free(((struct layout *)groups_cells(&rowset->layouts, i))->columns);
    groups_release(&rowset->layouts);
    groups_release(&rowset->columns);
}

bool rowset_layout(struct rowset *rowset, struct span names, size_t *layout)
{
    struct cursor cursor = cursor_of(names);
    size_t width = 0;
    for (; cursor.left; width++) {
        struct span name = cursor_span(&cursor);
        if (memchr(name.data, '\0', name.length))
            return false;
    }
    if (cursor.failed)
        return false;
    struct layout *found = groups_get(&rowset->layouts, names);
    found->width = width;
    *layout = groups_number(&rowset->layouts, found);
    return true;
}

struct span rowset_layout_names(const struct rowset *rowset, size_t layout)
{
    return groups_key(&rowset->layouts, groups_cells(&rowset->layouts, layout));
}

bool rowset_fits(const struct rowset *rowset, size_t layout, struct span cells)
{
    if (layout >= rowset->layouts.count)
        return false;
    struct cursor cursor = cursor_of(cells);
    for (size_t i = ((struct layout *)groups_cells(&rowset->layouts, layout))->width; i > 0; i--)
        cell_decode(&cursor);
    return cursor_done(&cursor);
}

/* A name that the layout has used already gets a NUL and a number, and so a column of its own. */
static void layout_place(struct rowset *rowset, struct layout *layout)
{
    struct cursor names = cursor_of(groups_key(&rowset->layouts, layout));
    struct buffer name = {0};
    layout->columns = memory_resize(layout->columns, layout->width, sizeof *layout->columns);
    for (size_t i = 0; i < layout->width; i++) {
        struct span plain = cursor_span(&names);
        struct rowset_column *column = groups_get(&rowset->columns, plain);
        column->uses = column->last_layout == layout ? column->uses + 1 : 1;
        column->last_layout = layout;
        if (column->uses > 1) {
            name.length = 0;
            buffer_put(&name, plain.data, plain.length);
            buffer_put_u8(&name, 0);
            buffer_put_varint(&name, column->uses);
            column = groups_get(&rowset->columns, buffer_span(&name));
        }
        layout->columns[i] = groups_number(&rowset->columns, column);
    }
    buffer_free(&name);
}

static int layout_compare(const void *left, const void *right, void *layouts)
{
    const struct layout *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->width != b->width)
        return a->width > b->width ? -1 : 1;
    return span_compare(groups_key(layouts, a), groups_key(layouts, b));
}

/* The widest layout leads, so that the columns do not depend on which input came first. */
static void columns_make(struct rowset *rowset)
{
    struct order layouts = {0};
    order_groups_by(&layouts, &rowset->layouts, layout_compare);
    groups_clear(&rowset->columns);
    for (size_t i = 0; i < rowset->layouts.count; i++)
        layout_place(rowset, layouts.cells[i]);
    rowset->placed_layouts = rowset->layouts.count;
    order_free(&layouts);
}

void rowset_begin(struct rowset *rowset)
{
    if (rowset->placed_layouts != rowset->layouts.count)
        columns_make(rowset);
    for (size_t i = 0; i < rowset->columns.count; i++)
        *(struct rowset_column *)groups_cells(&rowset->columns, i) = (struct rowset_column){0};
}

static unsigned written_type(struct span text, struct rowset_column *column)
{
    struct number number;
    enum number_kind kind = number_parse(text, &number);
    if (kind < NUMBER_INT)
        return CELL_MISSING;
    column->has_long_integer |= kind == NUMBER_INT && rounding_residue(number.integer) != 0;
    return kind == NUMBER_INT ? COLUMN_INT : COLUMN_FLOAT;
}

int rowset_survey(struct rowset *rowset, size_t layout, struct span cells, struct error *error)
{
    const struct layout *row = groups_cells(&rowset->layouts, layout);
    struct cursor cursor = cursor_of(cells);
    for (size_t i = 0; i < row->width; i++) {
        struct rowset_column *column = groups_cells(&rowset->columns, row->columns[i]);
        struct cell cell = cell_decode(&cursor);
        if (cell.type == CELL_WRITTEN)
            cell.type =
                column->type == COLUMN_TEXT ? COLUMN_TEXT : written_type(cell.bytes, column);
        if (cell.type == CELL_MISSING || cell.type == column->type)
            continue;
        if (column->type && column_type_is_array(column->type) != column_type_is_array(cell.type)) {
            struct span name = groups_key(&rowset->columns, column);
            return error_set(error, "column %.*s is %s in one input and %s in another",
                             (int)name.length, name.data, column_type_name(column->type),
                             column_type_name(cell.type));
        }
        column->type = column->type ? column_type_widen(column->type, cell.type) : cell.type;
    }
    return 0;
}

void rowset_declare(struct rowset *rowset, struct result *result)
{
    rowset->first_column = result->declared;
    for (size_t i = 0; i < rowset->columns.count; i++) {
        struct rowset_column *column = groups_cells(&rowset->columns, i);
        if (!column->type || (column->type == COLUMN_FLOAT && column->has_long_integer))
            column->type = COLUMN_TEXT;
        struct span key = groups_key(&rowset->columns, column);
        char *name = memory_copy(key.data, key.length);
        result_column(result, "", name, column->type);
        free(name);
    }
}

static void cell_put(struct cell cell, struct result *result, size_t column, struct buffer *scratch)
{
    uint32_t offsets[2];
    if (cell.type == CELL_MISSING) {
        builder_missing(result->values, column);
    } else if (cell.type == CELL_WRITTEN || cell.type == COLUMN_TEXT) {
        result_written(result, column, cell.bytes);
    } else {
        struct column from = cell_column(cell, offsets, scratch);
        result->pending_bytes += cell.bytes.length;
        builder_copy(result->values, column, &from, 0);
    }
}

void rowset_put(struct rowset *rowset, size_t layout, struct span cells, struct result *result,
                struct buffer *scratch)
{
    const struct layout *row = groups_cells(&rowset->layouts, layout);
    struct cursor cursor = cursor_of(cells);
    for (size_t i = 0; i < row->width; i++) {
        cell_put(cell_decode(&cursor), result, rowset->first_column + row->columns[i], scratch);
        ((struct rowset_column *)groups_cells(&rowset->columns, row->columns[i]))->is_filled = true;
    }
    for (size_t i = 0; i < rowset->columns.count; i++) {
        struct rowset_column *column = groups_cells(&rowset->columns, i);
        if (!column->is_filled)
            builder_missing(result->values, rowset->first_column + i);
        column->is_filled = false;
    }
}
