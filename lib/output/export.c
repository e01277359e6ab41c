/* Holding a wave's rows, and writing them as a NumPy array. */
#include "output/export.h"

#include <math.h>

#include "base/number_digits.h"
#include "formats/npy_header.h"
#include "table/value.h"

void export_free(struct export *export)
{
    layout_free(&export->layout);
    builder_free(export->rows);
    column_list_free(&export->keys);
}

int export_hold(struct export *export, const struct batch *batch, struct error *error)
{
    if (batch->row_count == 0)
        return 0;
    if (layout_fit(&export->layout, batch, error) < 0)
        return -1;
    if (!export->rows)
        export->rows = builder_new(layout_table(&export->layout));
    builder_append(export->rows, batch, export->layout.order);
    return 0;
}

/* The value at an index among a column's values, which for an array are its elements. */
static enum number_kind number_get(const struct column *column, size_t index, struct number *number)
{
    struct column values = {.type = column_type_element(column->type), .values = column->values};
    if (column->type == COLUMN_TEXT)
        return text_number(column_text(column, index), (struct decimal_marks){0}, PROJECT_NUMBER,
                           number);
    number->real = column_double(&values, index);
    number->integer = values.type == COLUMN_INT ? ((const int64_t *)values.values)[index] : 0;
    return values.type == COLUMN_INT ? NUMBER_INT : NUMBER_FLOAT;
}

/* What one pass over the rows has found, and written as `type` if `out` is set. */
struct npy_pass {
    enum column_type type;
    struct buffer *out;
    size_t count;
    bool has_floats, has_doubles, has_inexact;
};

static bool value_pass(struct npy_pass *pass, const struct column *column, size_t index,
                       bool is_missing)
{
    struct number number = {0};
    enum number_kind kind = is_missing ? NUMBER_MISSING : number_get(column, index, &number);
    double real = kind == NUMBER_MISSING ? NAN : number.real;
    pass->count++;
    pass->has_floats |= kind != NUMBER_INT;
    pass->has_doubles |= column_type_element(column->type) != COLUMN_FLOAT32;
    pass->has_inexact |= kind == NUMBER_INT && (number.integer > EXACT_INTEGER_MAX ||
                                                number.integer < -EXACT_INTEGER_MAX);
    if (pass->out && pass->type == COLUMN_INT)
        buffer_put_u64(pass->out, (uint64_t)number.integer);
    else if (pass->out && pass->type == COLUMN_FLOAT32)
        buffer_put(pass->out, &(float){(float)real}, sizeof(float));
    else if (pass->out)
        buffer_put_double(pass->out, real);
    return kind != NUMBER_INVALID;
}

/* An array's elements are columns of their own. */
static int row_pass(struct npy_pass *pass, const struct table *table, const struct batch *rows,
                    size_t row, struct error *error)
{
    for (size_t i = 0; i < table->field_count; i++) {
        const struct column *column = &rows->columns[i];
        if (column_type_is_array(column->type)) {
            if (column->offsets[row + 1] - column->offsets[row] != column->offsets[1])
                return error_set(error, "npy: the arrays in column %s differ in length",
                                 table->fields[i].name);
            for (size_t at = column->offsets[row]; at < column->offsets[row + 1]; at++)
                value_pass(pass, column, at, false);
        } else if (!value_pass(pass, column, row, column_is_missing(column, row))) {
            struct span text = column_text(column, row);
            return error_set(
                error,
                "npy holds only numbers, and column %s has \"%.*s\"; leave it out with tbon-cat -c",
                table->fields[i].name, (int)MIN(text.length, 60), text.data);
        }
    }
    return 0;
}

static void npy_header_put(enum column_type type, size_t row_count, size_t width,
                           struct buffer *out)
{
    enum { BEFORE_TEXT = sizeof NPY_MAGIC + 3, ALIGNMENT = 64 };
    struct buffer text = {0};
    buffer_printf(&text, "{'descr': '<%s', 'fortran_order': False, 'shape': (%zu,",
                  type == COLUMN_INT       ? "i8"
                  : type == COLUMN_FLOAT32 ? "f4"
                                           : "f8",
                  row_count);
    if (width != 1)
        buffer_printf(&text, " %zu", width);
    buffer_put_text(&text, "), }");
    buffer_printf(&text, "%*s", (int)(ALIGNMENT - (BEFORE_TEXT + text.length) % ALIGNMENT), "\n");
    buffer_put(out, NPY_MAGIC "\1", sizeof NPY_MAGIC + 1);
    buffer_put(out, &(uint16_t){(uint16_t)text.length}, sizeof(uint16_t));
    buffer_put(out, text.data, text.length);
    buffer_free(&text);
}

int export_npy(struct export *export, struct buffer *out, struct error *error)
{
    const struct table *table = layout_table(&export->layout);
    struct batch rows = export->rows ? builder_batch(export->rows) : (struct batch){0};
    struct npy_pass pass = {0};
    for (size_t row = 0; row < rows.row_count; row++)
        if (row_pass(&pass, table, &rows, row, error) < 0)
            return -1;
    if (pass.has_floats && pass.has_inexact)
        return error_set(
            error,
            "npy: an integer is too large to be exact among floats; write its column by itself");
    pass.type = !pass.count || (pass.has_floats && pass.has_doubles) ? COLUMN_FLOAT
                : pass.has_floats                                    ? COLUMN_FLOAT32
                                                                     : COLUMN_INT;
    size_t width = rows.row_count ? pass.count / rows.row_count : table ? table->field_count : 1;
    npy_header_put(pass.type, rows.row_count, width, pass.out = out);
    for (size_t row = 0; row < rows.row_count; row++)
        row_pass(&pass, table, &rows, row, error);
    return 0;
}
