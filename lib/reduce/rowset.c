/* Matching the columns of kept rows by name, giving them types, and putting them in the result. */
#include "reduce/rowset.h"

#include "reduce/cell.h"
#include "reduce/written.h"

/* The traits of a column are an enum written_trait, and this shifted by each type that it had. */
enum { TRAIT_TYPED = 8 };

/* The columns that the rows of one input have. */
struct row_layout {
    size_t width;
    size_t *columns;     /* in the rowset: for each of a row's cells, and then those it lacks */
    atomic_uint *traits; /* of each cell, in this wave */
    struct buffer entry;
};

struct rowset_column {
    const struct row_layout *last_layout; /* the last layout placed that has this name */
    size_t uses;                          /* how often that layout has it */
    unsigned traits;
};

struct rowset rowset_empty(void)
{
    return (struct rowset){.layouts.value_size = sizeof(struct row_layout),
                           .columns.value_size = sizeof(struct rowset_column)};
}

void rowset_free(struct rowset *rowset)
{
    for (size_t i = 0; i < rowset->layouts.count; i++) {
        struct row_layout *layout = map_value(&rowset->layouts, i);
        free(layout->columns);
        free((void *)layout->traits);
        buffer_free(&layout->entry);
    }
    map_free(&rowset->layouts);
    map_free(&rowset->columns);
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
    *layout = map_add(&rowset->layouts, names);
    struct row_layout *row = map_value(&rowset->layouts, *layout);
    if (!row->traits) {
        row->width = width;
        row->traits = memory_new(width, sizeof *row->traits);
        buffer_put_u8(&row->entry, ENTRY_LAYOUT);
        buffer_put_span(&row->entry, names);
    }
    return true;
}

struct span rowset_layout_entry(const struct rowset *rowset, size_t layout)
{
    return buffer_span(&((struct row_layout *)map_value(&rowset->layouts, layout))->entry);
}

bool rowset_fits(const struct rowset *rowset, size_t layout, struct span cells)
{
    if (layout >= rowset->layouts.count)
        return false;
    struct cursor cursor = cursor_of(cells);
    for (size_t i = ((struct row_layout *)map_value(&rowset->layouts, layout))->width; i > 0; i--)
        cell_decode(&cursor);
    return cursor_done(&cursor);
}

/* A name that the layout has used already gets a NUL and a number, and so a column of its own. */
static void layout_place(struct rowset *rowset, size_t number)
{
    struct row_layout *layout = map_value(&rowset->layouts, number);
    struct cursor names = cursor_of(map_key(&rowset->layouts, number));
    struct buffer name = {0};
    layout->columns = memory_resize(layout->columns, layout->width, sizeof *layout->columns);
    for (size_t i = 0; i < layout->width; i++) {
        struct span plain = cursor_span(&names);
        layout->columns[i] = map_add(&rowset->columns, plain);
        struct rowset_column *column = map_value(&rowset->columns, layout->columns[i]);
        column->uses = column->last_layout == layout ? column->uses + 1 : 1;
        column->last_layout = layout;
        if (column->uses > 1) {
            name.length = 0;
            buffer_put(&name, plain.data, plain.length);
            buffer_put_u8(&name, 0);
            buffer_put_varint(&name, column->uses);
            layout->columns[i] = map_add(&rowset->columns, buffer_span(&name));
        }
    }
    buffer_free(&name);
}

static void layout_list_lacking(struct row_layout *layout, size_t column_count)
{
    bool *has = memory_new(column_count, sizeof *has);
    layout->columns = memory_resize(layout->columns, column_count, sizeof *layout->columns);
    for (size_t i = 0; i < layout->width; i++)
        has[layout->columns[i]] = true;
    for (size_t column = 0, next = layout->width; column < column_count; column++)
        if (!has[column])
            layout->columns[next++] = column;
    free(has);
}

static int widths_compare(const void *left, const void *right)
{
    const struct row_layout *a = left, *b = right;
    return (a->width < b->width) - (a->width > b->width);
}

/* The widest layout leads, so that the columns do not depend on which input came first. */
static void columns_make(struct rowset *rowset)
{
    size_t *order = map_sort(&rowset->layouts, widths_compare);
    map_free(&rowset->columns);
    for (size_t i = 0; i < rowset->layouts.count; i++)
        layout_place(rowset, order[i]);
    for (size_t i = 0; i < rowset->layouts.count; i++)
        layout_list_lacking(map_value(&rowset->layouts, i), rowset->columns.count);
    rowset->placed_layouts = rowset->layouts.count;
    free(order);
}

static struct span percent_strip(struct span text)
{
    const char *end = text.data + text.length;
    text.length -= text.length > 1 && end[-1] == '%' && end[-2] >= '0' && end[-2] <= '9';
    return text;
}

void rowset_survey(const struct rowset *rowset, size_t layout, struct span cells,
                   struct buffer *scratch)
{
    const struct row_layout *row = map_value(&rowset->layouts, layout);
    struct cursor cursor = cursor_of(cells);
    for (size_t i = 0; i < row->width; i++) {
        struct cell cell = cell_decode(&cursor);
        if (rowset->reads_percents && cell.type == CELL_WRITTEN)
            cell.bytes = percent_strip(cell.bytes);
        if (cell.type == CELL_WRITTEN && !written_is_missing(cell.bytes))
            traits_include(&row->traits[i],
                           written_traits_add(row->traits[i] & WRITTEN_TEXT, cell.bytes, scratch));
        else if (cell.type != CELL_WRITTEN && cell.type != CELL_ABSENT)
            traits_include(&row->traits[i], (unsigned)TRAIT_TYPED << cell.type);
    }
}

static int column_declare(const char *name, unsigned traits, struct result *result,
                          struct error *error)
{
    unsigned found = traits & WRITTEN_VALUE ? written_type(traits & WRITTEN_TEXT) : CELL_ABSENT;
    for (unsigned type = COLUMN_INT; type <= COLUMN_FLOAT_ARRAY; type++) {
        if (!(traits & (unsigned)TRAIT_TYPED << type))
            continue;
        if (found && column_type_is_array(found) != column_type_is_array(type))
            return error_set(error, "column %s is %s in one input and %s in another", name,
                             column_type_name(found), column_type_name(type));
        found = found ? column_type_widen(found, type) : type;
    }
    if (!found || (found == COLUMN_FLOAT && traits & WRITTEN_NO_FLOAT))
        found = COLUMN_TEXT;
    result_column(result, "", name, found);
    return 0;
}

int rowset_declare(struct rowset *rowset, struct result *result, struct error *error)
{
    if (rowset->placed_layouts != rowset->layouts.count)
        columns_make(rowset);
    for (size_t layout = 0; layout < rowset->layouts.count; layout++) {
        const struct row_layout *row = map_value(&rowset->layouts, layout);
        for (size_t i = 0; i < row->width; i++)
            ((struct rowset_column *)map_value(&rowset->columns, row->columns[i]))->traits |=
                atomic_exchange(&row->traits[i], 0);
    }
    rowset->first_column = result->declared;
    for (size_t i = 0; i < rowset->columns.count; i++) {
        struct rowset_column *column = map_value(&rowset->columns, i);
        if (column_declare(map_key(&rowset->columns, i).data, column->traits, result, error) < 0)
            return -1;
        column->traits = 0;
    }
    return 0;
}

static void cell_put(struct cell cell, struct result *result, size_t column, struct buffer *scratch)
{
    uint32_t offsets[2];
    if (cell.type == CELL_ABSENT) {
        builder_missing(result->values, column);
    } else if (cell.type == CELL_WRITTEN || cell.type == COLUMN_TEXT) {
        result_written(result, column, cell.bytes);
    } else {
        struct column from = cell_column(cell, offsets, scratch);
        result->pending_bytes += cell.bytes.length;
        builder_copy(result->values, column, &from, 0);
    }
}

void rowset_put(const struct rowset *rowset, size_t layout, struct span cells,
                struct result *result, struct buffer *scratch)
{
    const struct row_layout *row = map_value(&rowset->layouts, layout);
    struct cursor cursor = cursor_of(cells);
    for (size_t i = 0; i < row->width; i++)
        cell_put(cell_decode(&cursor), result, rowset->first_column + row->columns[i], scratch);
    for (size_t i = row->width; i < rowset->columns.count; i++)
        builder_missing(result->values, rowset->first_column + row->columns[i]);
}
