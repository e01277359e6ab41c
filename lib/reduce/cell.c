/* Values of kept rows, to bytes and back. */
#include "reduce/cell.h"

#include "table/cells.h"
#include "table/order.h"
#include "table/value.h"

void cell_encode(const struct operand *operand, size_t row, bool is_written, struct buffer *out,
                 struct buffer *scratch)
{
    const struct column *column = operand->column;
    if (column && column_is_missing(column, row)) {
        buffer_put_u8(out, CELL_ABSENT);
    } else if (column && column->type == COLUMN_FLOAT && column_spelling(column, row)) {
        buffer_put_u8(out, CELL_WRITTEN);
        buffer_put_span(out, operand_text(operand, row, scratch));
    } else if (!column || column->type == COLUMN_TEXT) {
        struct span text = operand_text(operand, row, scratch);
        struct number number;
        struct decimal_marks marks = batch_marks(operand->batch);
        bool may_be_number = column ? is_written : operand->field == FIELD_RANK;
        if (column && is_written && (marks.point_may_group || marks.thousands == '.'))
            may_be_number = text_number(column_text(column, row), marks, PROJECT_ANY, &number) !=
                            NUMBER_INVALID;
        buffer_put_u8(out, may_be_number ? CELL_WRITTEN : COLUMN_TEXT);
        buffer_put_span(out, text);
    } else {
        size_t width = column_type_width(column->type), first = row, count = 1;
        if (column_type_is_array(column->type)) {
            first = column->offsets[row];
            count = column->offsets[row + 1] - first;
        }
        buffer_put_u8(out, (uint8_t)column->type);
        buffer_put_span(out,
                        (struct span){count ? (const char *)column->values + first * width : "",
                                      count * width});
    }
}

struct cell cell_decode(struct cursor *cursor)
{
    struct cell cell = {(unsigned)cursor_bounded(cursor, CELL_WRITTEN), {"", 0}};
    if (cell.type != CELL_ABSENT)
        cell.bytes = cursor_span(cursor);
    if (cell.type == CELL_ABSENT || cell.type == CELL_WRITTEN)
        return cell;
    size_t width = column_type_width(cell.type);
    if (column_type_is_number(cell.type) ? cell.bytes.length != width : cell.bytes.length % width)
        cursor_fail(cursor);
    return cell;
}

struct column cell_column(struct cell cell, uint32_t offsets[2], struct buffer *aligned)
{
    aligned->length = 0;
    buffer_put(aligned, cell.bytes.data, cell.bytes.length);
    offsets[0] = 0;
    offsets[1] = (uint32_t)(cell.bytes.length / column_type_width(cell.type));
    return (struct column){cell.type, .values = buffer_string(aligned), .offsets = offsets};
}

static void cell_put_order(struct cell cell, struct buffer *out)
{
    if (cell.type == CELL_ABSENT || cell.type == CELL_WRITTEN || cell.type == COLUMN_TEXT) {
        text_put_sortable(out, cell.bytes);
        return;
    }
    uint32_t offsets[2];
    struct buffer aligned = {0}, text = {0};
    struct column column = cell_column(cell, offsets, &aligned);
    column_put_text(&column, 0, &text);
    text_put_sortable(out, buffer_span(&text));
    buffer_free(&aligned);
    buffer_free(&text);
}

int encoded_rows_compare(struct span a, struct span b)
{
    struct cursor left = cursor_of(a), right = cursor_of(b);
    struct buffer orders = {0};
    int order = 0;
    while (order == 0 && left.left && right.left) {
        struct cell one = cell_decode(&left), other = cell_decode(&right);
        if (one.type == other.type && span_equal(one.bytes, other.bytes))
            continue;
        orders.length = 0;
        cell_put_order(one, &orders);
        size_t split = orders.length;
        cell_put_order(other, &orders);
        order = span_compare((struct span){orders.data, split},
                             (struct span){orders.data + split, orders.length - split});
    }
    buffer_free(&orders);
    return order ? order : span_compare(a, b);
}
