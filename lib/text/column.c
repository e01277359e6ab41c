/* Turning one column of cells into values. Tight loops take runs of plain decimal numbers. */
#include "text/column.h"

#include "table/value.h"
#include "text/decimal.h"
#include "text/decimal_pair.h"

/* A numeric column that is being filled. */
struct number_column {
    enum projection projection;
    enum column_type type;
    union value {
        int64_t integer;
        double real;
    } * values;
    uint8_t *missing;              /* NULL until a value is missing */
    bool has_inexact;              /* some integer is too large for a double to hold exactly */
    size_t fixed_first, fixed_end; /* the longest run of rows with one number of places */
};

void column_buffers_free(struct column_buffers *buffers)
{
    buffer_free(&buffers->values);
    buffer_free(&buffers->offsets);
    buffer_free(&buffers->missing);
    buffer_free(&buffers->spellings);
}

static void *buffer_renew(struct buffer *buffer, size_t size)
{
    buffer->length = 0;
    return buffer_reserve(buffer, size);
}

enum notation { NOTATION_INTEGER, NOTATION_FIXED, NOTATION_FLOAT, NOTATION_SCIENTIFIC };

static ALWAYS_INLINE size_t cells_run(struct cell_slice slice, size_t row, union value *values,
                                      char point, enum notation notation)
{
    struct span first = slice_cell(&slice, row);
    size_t places = places_find(first.data + first.length, point);
    if (notation == NOTATION_FIXED && (places < 1 || places > EXACT_DIGITS))
        return row;
    while (notation == NOTATION_FLOAT && row + 1 < slice.count &&
           plain_pair(slice_cell(&slice, row), slice_cell(&slice, row + 1), point, &values[row]))
        row += 2;
    for (; row < slice.count; row++) {
        struct span cell = slice_cell(&slice, row);
        if (!(notation == NOTATION_INTEGER ? plain_integer(cell, &values[row].integer)
              : notation == NOTATION_FIXED ? plain_fixed(cell, point, places, &values[row].real)
              : notation == NOTATION_FLOAT ? plain_float(cell, point, &values[row].real)
                                           : plain_scientific(cell, point, &values[row].real)))
            break;
    }
    return row;
}

/* Each returns the first row that is not in its notation. Inlined, they would lack registers. */
#define RUN_DEFINE(name, notation)                                                                 \
    static __attribute__((noinline)) size_t name(const struct cell_slice *slice, size_t row,       \
                                                 union value *values, char point)                  \
    {                                                                                              \
        struct cell_slice known = *slice;                                                          \
        if (row == known.count)                                                                    \
            return row;                                                                            \
        if (known.untrimmed)                                                                       \
            return cells_run(known, row, values, point, notation);                                 \
        known.untrimmed = false;                                                                   \
        return cells_run(known, row, values, point, notation);                                     \
    }

RUN_DEFINE(integers_run, NOTATION_INTEGER)
RUN_DEFINE(fixed_run, NOTATION_FIXED)
RUN_DEFINE(floats_run, NOTATION_FLOAT)
RUN_DEFINE(scientific_run, NOTATION_SCIENTIFIC)

/* Reads plain numbers from `row` on, and returns the first row that needs text_number. */
static size_t plain_run(const struct cell_slice *slice, size_t row, struct number_column *numbers,
                        struct decimal_marks marks)
{
    char point = marks.point_may_group ? ',' : '.';
    if (row == slice->count || slice->bounds[row * slice->stride] < DECIMAL_REACH)
        return row;
    if (numbers->type == COLUMN_INT)
        return integers_run(slice, row, numbers->values, point);
    if (marks.point_may_group && marks.comma_may_group)
        return row;
    size_t end = fixed_run(slice, row, numbers->values, point);
    if (end - row > numbers->fixed_end - numbers->fixed_first) {
        numbers->fixed_first = row;
        numbers->fixed_end = end;
    }
    row = floats_run(slice, end, numbers->values, point);
    return scientific_run(slice, row, numbers->values, point);
}

static bool is_inexact(int64_t integer)
{
    return integer > EXACT_INTEGER_MAX || integer < -EXACT_INTEGER_MAX;
}

/* Returns false if the value cannot share a type with the rows before it without a loss. */
static bool numbers_append(struct number_column *numbers, size_t row, enum number_kind kind,
                           const struct number *number)
{
    bool keeps_integers =
        numbers->projection == PROJECT_ANY || numbers->projection == PROJECT_NUMBER;
    if (kind == NUMBER_INT && keeps_integers && is_inexact(number->integer)) {
        if (numbers->type == COLUMN_FLOAT && row > 0)
            return false;
        numbers->type = COLUMN_INT;
        numbers->has_inexact = true;
    }
    if (kind == NUMBER_FLOAT && numbers->type == COLUMN_INT) {
        if (numbers->has_inexact)
            return false;
        for (size_t before = 0; before < row; before++)
            numbers->values[before].real = (double)numbers->values[before].integer;
        numbers->type = COLUMN_FLOAT;
    }
    if (numbers->type == COLUMN_INT)
        numbers->values[row].integer = number->integer;
    else
        numbers->values[row].real = number->real;
    return true;
}

/* The digits after the decimal mark, or 0 if the number has none, or has an exponent. */
static uint8_t places_count(struct span cell, struct decimal_marks marks)
{
    size_t places = 0;
    while (places < cell.length && is_digit(cell.data[cell.length - 1 - places]))
        places++;
    if (places == cell.length || places > EXACT_POWER_MAX)
        return 0;
    char mark = cell.data[cell.length - 1 - places];
    return (mark == '.' || mark == ',') && mark != marks.thousands ? (uint8_t)places : 0;
}

/* The shortest text differs from a plain number only if that ends in 0 or is very small. */
static void spellings_find(struct column *column, struct column_buffers *buffers,
                           struct cell_slice slice, const struct number_column *numbers,
                           struct decimal_marks marks)
{
    uint8_t *spellings = buffer_renew(&buffers->spellings, slice.count);
    *spellings = places_count(slice_cell(&slice, 0), marks);
    size_t alike = 0;
    while (alike < slice.count && places_count(slice_cell(&slice, alike), marks) == *spellings)
        alike = alike == numbers->fixed_first ? MAX(numbers->fixed_end, alike + 1) : alike + 1;
    if (alike == slice.count && *spellings) {
        column->spellings = spellings;
        column->spelled_alike = true;
        return;
    }
    memset(spellings, 0, slice.count);
    for (size_t row = 0; row < slice.count; row++) {
        const uint32_t *bounds = slice.bounds + row * slice.stride;
        if (bounds[1] - bounds[0] < 3 ||
            (slice.text[bounds[1] - 2] > '0' && __builtin_fabs(numbers->values[row].real) >= 1e-4))
            continue;
        spellings[row] = places_count(slice_cell(&slice, row), marks);
        if (spellings[row])
            column->spellings = spellings;
    }
}

static void codes_find(struct column *column, struct column_buffers *buffers,
                       struct cell_slice slice)
{
    uint8_t *spellings = buffer_renew(&buffers->spellings, slice.count);
    for (size_t row = 0; row < slice.count; row++) {
        if (!column->missing[row] || slice_cell(&slice, row).length != strlen("NA"))
            continue;
        if (!column->spellings)
            column->spellings = memset(spellings, 0, slice.count);
        spellings[row] = SPELLING_NA;
    }
}

static size_t numbers_read(struct column *column, struct column_buffers *buffers,
                           const struct cell_slice *slice, struct number_column numbers,
                           struct decimal_marks marks)
{
    numbers.values = buffer_renew(&buffers->values, slice->count * sizeof *numbers.values);
    size_t row = 0;
    for (; (row = plain_run(slice, row, &numbers, marks)) < slice->count; row++) {
        struct number number;
        enum number_kind kind =
            text_number(slice_cell(slice, row), marks, numbers.projection, &number);
        if (kind == NUMBER_INVALID || !numbers_append(&numbers, row, kind, &number))
            break;
        if (kind == NUMBER_MISSING) {
            if (!numbers.missing)
                numbers.missing =
                    memset(buffer_renew(&buffers->missing, slice->count), 0, slice->count);
            numbers.missing[row] = 1;
        }
    }
    *column = (struct column){numbers.type, .values = numbers.values, .missing = numbers.missing};
    if (numbers.projection != PROJECT_ANY || row == 0)
        return row;
    struct cell_slice read = *slice;
    read.count = row;
    if (numbers.type == COLUMN_FLOAT)
        spellings_find(column, buffers, read, &numbers, marks);
    if (numbers.missing)
        codes_find(column, buffers, read);
    return row;
}

/* An upper bound on the bytes in the cells. In a narrow table, that of their rows will do. */
static size_t slice_size(const struct cell_slice *slice)
{
    if (slice->stride <= 4)
        return slice->bounds[(slice->count - 1) * slice->stride + 1] - slice->bounds[0];
    size_t size = 0;
    for (size_t row = 0; row < slice->count; row++)
        size += slice->bounds[row * slice->stride + 1] - slice->bounds[row * slice->stride];
    return size;
}

static size_t texts_read(struct column *column, struct column_buffers *buffers,
                         struct cell_slice slice)
{
    uint32_t *offsets = buffer_renew(&buffers->offsets, (slice.count + 1) * sizeof *offsets);
    size_t length = 0;
    char *values = buffer_renew(&buffers->values, slice_size(&slice) + sizeof(byte_vector));
    offsets[0] = 0;
    for (size_t row = 0; row < slice.count; row++) {
        struct span cell = slice_cell(&slice, row);
        if (cell.length <= sizeof(byte_vector))
            memcpy(values + length, cell.data, sizeof(byte_vector));
        else
            memcpy(values + length, cell.data, cell.length);
        length += cell.length;
        offsets[row + 1] = (uint32_t)length;
    }
    *column = (struct column){COLUMN_TEXT, .values = values, .offsets = offsets};
    return slice.count;
}

/* The rows at the front of a numeric column that are not numbers. */
static struct cell_slice leading_non_numbers(struct cell_slice slice, struct decimal_marks marks)
{
    struct number number;
    size_t row = 1;
    while (row < slice.count &&
           text_number(slice_cell(&slice, row), marks, PROJECT_ANY, &number) == NUMBER_INVALID)
        row++;
    slice.count = row;
    return slice;
}

size_t text_column_read(struct column *column, struct column_buffers *buffers,
                        const struct cell_slice *slice, enum projection projection,
                        enum column_type narrowest, struct decimal_marks marks)
{
    struct number_column numbers = {.projection = projection, .type = COLUMN_FLOAT};
    if (projection == PROJECT_TEXT || (projection == PROJECT_ANY && narrowest == COLUMN_TEXT))
        return texts_read(column, buffers, *slice);
    if (projection == PROJECT_NUMBER || (projection == PROJECT_ANY && narrowest == COLUMN_INT))
        numbers.type = COLUMN_INT;
    size_t count = numbers_read(column, buffers, slice, numbers, marks);
    if (count == 0 && projection == PROJECT_ANY)
        return texts_read(column, buffers, leading_non_numbers(*slice, marks));
    return count;
}

void text_column_of_rows(struct column *column, struct column_buffers *buffers,
                         const struct text_cells *cells, size_t first, size_t count)
{
    uint32_t *offsets = buffer_renew(&buffers->offsets, (count + 1) * sizeof *offsets);
    buffer_renew(&buffers->values, 1);
    offsets[0] = 0;
    for (size_t row = 0; row < count; row++) {
        struct span written = text_cells_row(cells, first + row);
        buffer_put(&buffers->values, written.data, written.length);
        offsets[row + 1] = (uint32_t)buffers->values.length;
    }
    *column = (struct column){COLUMN_TEXT, .values = buffers->values.data, .offsets = offsets};
}
