/* Turning one column of cells into values. Tight loops take runs of plain decimal numbers. */
#include "table/text_column.h"

#include "table/text_decimal.h"
#include "table/text_value.h"

/* A numeric column as it fills. */
struct filling {
    enum want want;
    enum column_type type;
    union value {
        int64_t integer;
        double real;
    } * values;
    uint8_t *missing; /* NULL until a value is */
    bool has_inexact; /* some integer is no double */
};

void text_store_free(struct text_store *store)
{
    buffer_free(&store->values);
    buffer_free(&store->offsets);
    buffer_free(&store->missing);
}

static void *store_reserve(struct buffer *buffer, size_t size)
{
    buffer->length = 0;
    return buffer_reserve(buffer, size);
}

enum notation { NOTATION_INTEGER, NOTATION_FIXED, NOTATION_FLOAT, NOTATION_SCIENTIFIC };

static ALWAYS_INLINE size_t cells_run(struct text_strip strip, size_t row, union value *values,
                                      char point, enum notation notation)
{
    struct span first = text_strip_cell(&strip, row);
    size_t places = places_find(first.data + first.length, point);
    if (notation == NOTATION_FIXED && (places < 1 || places > EXACT_DIGITS))
        return row;
    for (; row < strip.count; row++) {
        struct span cell = text_strip_cell(&strip, row);
        if (!(notation == NOTATION_INTEGER ? plain_integer(cell, &values[row].integer)
              : notation == NOTATION_FIXED ? plain_fixed(cell, point, places, &values[row].real)
              : notation == NOTATION_FLOAT ? plain_float(cell, point, &values[row].real)
                                           : plain_scientific(cell, point, &values[row].real)))
            break;
    }
    return row;
}

/* Each returns the first row that is not in its notation. Apart, they have registers enough. */
#define RUN_DEFINE(name, notation)                                                                 \
    static __attribute__((noinline)) size_t name(const struct text_strip *strip, size_t row,       \
                                                 union value *values, char point)                  \
    {                                                                                              \
        struct text_strip known = *strip;                                                          \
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

/* Returns the first row that it leaves to text_number. */
static size_t plain_run(const struct text_strip *strip, size_t row, const struct filling *filling,
                        struct decimal_marks marks)
{
    char point = marks.point_may_group ? ',' : '.';
    if (row == strip->count || strip->bounds[row * strip->stride] < DECIMAL_REACH)
        return row;
    if (filling->type == COLUMN_INT)
        return integers_run(strip, row, filling->values, point);
    if (marks.point_may_group && marks.comma_may_group)
        return row;
    row = fixed_run(strip, row, filling->values, point);
    row = floats_run(strip, row, filling->values, point);
    return scientific_run(strip, row, filling->values, point);
}

static bool is_inexact(int64_t integer)
{
    return integer > EXACT_INTEGER_MOST || integer < -EXACT_INTEGER_MOST;
}

/* False if the value cannot join the rows before it without a loss. */
static bool filling_put(struct filling *filling, size_t row, enum number_kind kind,
                        const struct number *number)
{
    bool keeps_integers = filling->want == WANT_ANY || filling->want == WANT_NUMBER;
    if (kind == NUMBER_INT && keeps_integers && is_inexact(number->integer)) {
        if (filling->type == COLUMN_FLOAT && row > 0)
            return false;
        filling->type = COLUMN_INT;
        filling->has_inexact = true;
    }
    if (kind == NUMBER_FLOAT && filling->type == COLUMN_INT) {
        if (filling->has_inexact)
            return false;
        for (size_t before = 0; before < row; before++)
            filling->values[before].real = (double)filling->values[before].integer;
        filling->type = COLUMN_FLOAT;
    }
    if (filling->type == COLUMN_INT)
        filling->values[row].integer = number->integer;
    else
        filling->values[row].real = number->real;
    return true;
}

static size_t numbers_read(struct column *column, struct text_store *store,
                           const struct text_strip *strip, struct filling filling,
                           struct decimal_marks marks)
{
    filling.values = store_reserve(&store->values, strip->count * sizeof *filling.values);
    size_t row = 0;
    for (; (row = plain_run(strip, row, &filling, marks)) < strip->count; row++) {
        struct number number;
        enum number_kind kind =
            text_number(text_strip_cell(strip, row), marks, filling.want, &number);
        if (kind == NUMBER_INVALID || !filling_put(&filling, row, kind, &number))
            break;
        if (kind == NUMBER_MISSING) {
            if (!filling.missing)
                filling.missing =
                    memset(store_reserve(&store->missing, strip->count), 0, strip->count);
            filling.missing[row] = 1;
        }
    }
    *column = (struct column){filling.type, filling.values, NULL, filling.missing};
    return row;
}

/* No less than the bytes in the cells; in a narrow table, those of their rows are near enough. */
static size_t strip_size(const struct text_strip *strip)
{
    if (strip->stride <= 4)
        return strip->bounds[(strip->count - 1) * strip->stride + 1] - strip->bounds[0];
    size_t size = 0;
    for (size_t row = 0; row < strip->count; row++)
        size += strip->bounds[row * strip->stride + 1] - strip->bounds[row * strip->stride];
    return size;
}

static size_t texts_read(struct column *column, struct text_store *store, struct text_strip strip)
{
    uint32_t *offsets = store_reserve(&store->offsets, (strip.count + 1) * sizeof *offsets);
    size_t length = 0;
    char *values = store_reserve(&store->values, strip_size(&strip) + sizeof(byte_vector));
    offsets[0] = 0;
    for (size_t row = 0; row < strip.count; row++) {
        struct span cell = text_strip_cell(&strip, row);
        if (cell.length <= sizeof(byte_vector))
            memcpy(values + length, cell.data, sizeof(byte_vector));
        else
            memcpy(values + length, cell.data, cell.length);
        length += cell.length;
        offsets[row + 1] = (uint32_t)length;
    }
    *column = (struct column){COLUMN_TEXT, values, offsets, NULL};
    return strip.count;
}

/* The rows at the front of a numeric column that are not numbers. */
static struct text_strip strip_of_strays(struct text_strip strip, struct decimal_marks marks)
{
    struct number number;
    size_t row = 1;
    while (row < strip.count &&
           text_number(text_strip_cell(&strip, row), marks, WANT_ANY, &number) == NUMBER_INVALID)
        row++;
    strip.count = row;
    return strip;
}

size_t text_column_read(struct column *column, struct text_store *store,
                        const struct text_strip *strip, enum want want, enum column_type least,
                        struct decimal_marks marks)
{
    struct filling filling = {.want = want, .type = COLUMN_FLOAT};
    if (want == WANT_TEXT || (want == WANT_ANY && least == COLUMN_TEXT))
        return texts_read(column, store, *strip);
    if (want == WANT_NUMBER || (want == WANT_ANY && least == COLUMN_INT))
        filling.type = COLUMN_INT;
    size_t count = numbers_read(column, store, strip, filling, marks);
    if (count == 0 && want == WANT_ANY)
        return texts_read(column, store, strip_of_strays(*strip, marks));
    return count;
}

void text_column_of_rows(struct column *column, struct text_store *store,
                         const struct text_cells *cells, size_t first, size_t count)
{
    uint32_t *offsets = store_reserve(&store->offsets, (count + 1) * sizeof *offsets);
    store_reserve(&store->values, 1);
    offsets[0] = 0;
    for (size_t row = 0; row < count; row++) {
        struct span written = text_cells_row(cells, first + row);
        buffer_put(&store->values, written.data, written.length);
        offsets[row + 1] = (uint32_t)store->values.length;
    }
    *column = (struct column){COLUMN_TEXT, store->values.data, offsets, NULL};
}
