/* One column that owns its values, and the conversions between types. */
#include "table/cells.h"

#include "base/number.h"

void cells_reset(struct cells *cells, enum column_type type)
{
    cells->type = type;
    cells->count = cells->values.length = cells->offsets.length = cells->missing.length = 0;
    cells->spellings.length = 0;
}

void cells_free(struct cells *cells)
{
    buffer_free(&cells->values);
    buffer_free(&cells->offsets);
    buffer_free(&cells->missing);
    buffer_free(&cells->spellings);
    cells->count = 0;
}

/* Counts what was last appended to the values as a row. */
static void row_end(struct cells *cells)
{
    cells->count++;
    if (column_type_is_number(cells->type))
        return;
    size_t end = cells->values.length / column_type_width(cells->type);
    if (end > UINT32_MAX)
        memory_fail();
    if (cells->offsets.length == 0)
        buffer_put_u32(&cells->offsets, 0);
    buffer_put_u32(&cells->offsets, (uint32_t)end);
}

void cells_put(struct cells *cells, const void *values, size_t count)
{
    buffer_put(&cells->values, values, count * column_type_width(cells->type));
    row_end(cells);
}

void cells_put_missing(struct cells *cells)
{
    buffer_put_zeros(&cells->missing, cells->count - cells->missing.length);
    buffer_put_u8(&cells->missing, 1);
    if (column_type_is_number(cells->type))
        buffer_put_zeros(&cells->values, column_type_width(cells->type));
    row_end(cells);
}

void cells_spell(struct cells *cells, size_t row, uint8_t spelling)
{
    if (!spelling)
        return;
    if (row > cells->spellings.length)
        buffer_put_zeros(&cells->spellings, row - cells->spellings.length);
    buffer_put_u8(&cells->spellings, spelling);
}

/* Where a row's values lie: one for a number. */
static void row_bounds(const struct column *column, size_t row, size_t *first, size_t *end)
{
    bool single = column_type_is_number(column->type);
    *first = single ? row : column->offsets[row];
    *end = single ? row + 1 : column->offsets[row + 1];
}

static void value_append(struct cells *cells, const struct column *from, size_t row)
{
    size_t first, end, width = column_type_width(from->type);
    row_bounds(from, row, &first, &end);
    if (cells->type == from->type) {
        cells_spell(cells, cells->count, column_spelling(from, row));
        if (end > first)
            buffer_put(&cells->values, (const char *)from->values + first * width,
                       (end - first) * width);
    } else if (cells->type == COLUMN_TEXT) {
        column_put_text(from, row, &cells->values);
    } else {
        struct column elements = {.type = column_type_element(from->type), .values = from->values};
        for (size_t i = first; i < end; i++)
            buffer_put_double(&cells->values, column_double(&elements, i));
    }
    row_end(cells);
}

void cells_append(struct cells *cells, const struct column *from, size_t first, size_t count)
{
    if (count && cells->type == from->type && column_type_is_number(from->type) && !from->missing) {
        size_t width = column_type_width(from->type);
        buffer_put(&cells->values, (const char *)from->values + first * width, count * width);
        for (size_t i = 0; from->spellings && i < count; i++)
            cells_spell(cells, cells->count + i, column_spelling(from, first + i));
        cells->count += count;
        return;
    }
    for (size_t row = first; row < first + count; row++) {
        if (!column_is_missing(from, row)) {
            value_append(cells, from, row);
            continue;
        }
        cells_spell(cells, cells->count, column_spelling(from, row));
        cells_put_missing(cells);
    }
}

void cells_retype(struct cells *cells, enum column_type type)
{
    if (cells->type == type)
        return;
    struct column old = cells_column(cells);
    struct cells retyped = {.type = type};
    cells_append(&retyped, &old, 0, cells->count);
    cells_free(cells);
    *cells = retyped;
}

struct column cells_column(struct cells *cells)
{
    static const uint32_t no_offsets[1];
    buffer_reserve(&cells->values, 0);
    struct column column = {.type = cells->type, .values = cells->values.data};
    if (!column_type_is_number(cells->type))
        column.offsets = cells->count ? (const void *)cells->offsets.data : no_offsets;
    if (cells->missing.length) {
        buffer_put_zeros(&cells->missing, cells->count - cells->missing.length);
        column.missing = (const uint8_t *)cells->missing.data;
    }
    if (cells->spellings.length) {
        buffer_put_zeros(&cells->spellings, cells->count - cells->spellings.length);
        column.spellings = (const uint8_t *)cells->spellings.data;
    }
    return column;
}

void column_put_text(const struct column *column, size_t row, struct buffer *out)
{
    if (column->type == COLUMN_TEXT) {
        struct span text = column_text(column, row);
        buffer_put(out, text.data, text.length);
        return;
    }
    size_t first, end;
    row_bounds(column, row, &first, &end);
    enum column_type type = column_type_element(column->type);
    for (size_t i = first; i < end; i++) {
        if (i > first)
            buffer_put_u8(out, ' ');
        if (type == COLUMN_INT)
            number_put_int(out, ((const int64_t *)column->values)[i]);
        else if (type == COLUMN_FLOAT32)
            number_put_float(out, ((const float *)column->values)[i]);
        else
            number_put_fixed(out, ((const double *)column->values)[i],
                             column_spelling(column, row));
    }
}
