/* Storing the values of an expression in a column. */
#include "base/number_digits.h"
#include "expr/function.h"
#include "table/columns.h"
#include "table/value.h"

/* Makes a number of text that would be written back as the same text. */
static void number_recognise(struct evaluator *evaluator, struct datum *value)
{
    struct span text = datum_span(*value);
    struct number number;
    enum number_kind kind = number_parse(text, &number);
    if (kind == NUMBER_INT && is_digit(text.data[text.length - 1]) && *text.data > '0' &&
        is_digit(*text.data)) {
        *value = datum_int(number.integer);
        return;
    }
    struct buffer *scratch = evaluator_scratch(evaluator);
    if (kind == NUMBER_INT)
        number_put_int(scratch, number.integer);
    else if (kind == NUMBER_FLOAT)
        number_put_double(scratch, number.real);
    if (kind >= NUMBER_INT && span_equal(text, buffer_span(scratch)))
        *value = kind == NUMBER_INT ? datum_int(number.integer)
                                    : (struct datum){.real = number.real, .kind = DATUM_FLOAT};
}

static bool is_wide(int64_t integer)
{
    return integer > EXACT_INTEGER_MAX || integer < -EXACT_INTEGER_MAX;
}

/* The type that holds the cells and the values. With `exact`, no integer is rounded to a float. */
static enum column_type type_needed(const struct cells *cells, const struct datum *values,
                                    size_t count, bool exact)
{
    unsigned kinds = 0;
    bool has_wide = false;
    for (size_t i = 0; i < count; i++) {
        kinds |= 1U << values[i].kind;
        has_wide |= values[i].kind == DATUM_INT && is_wide(values[i].integer);
    }
    if (cells->type == COLUMN_TEXT || kinds & 1U << DATUM_TEXT)
        return COLUMN_TEXT;
    if (cells->type == COLUMN_INT && !(kinds & 1U << DATUM_FLOAT))
        return COLUMN_INT;
    for (size_t i = 0; cells->type == COLUMN_INT && i < cells->count; i++)
        has_wide |= is_wide(((const int64_t *)cells->values.data)[i]);
    return has_wide && exact ? COLUMN_TEXT : COLUMN_FLOAT;
}

static void value_store(struct evaluator *evaluator, struct cells *cells, struct datum value)
{
    if (value.kind == DATUM_NULL) {
        cells_put_missing(cells);
    } else if (value.kind == DATUM_TEXT) {
        cells_put(cells, value.text, value.length);
    } else if (cells->type == COLUMN_INT) {
        buffer_put_u64(&cells->values, (uint64_t)value.integer);
        cells->count++;
    } else if (cells->type == COLUMN_FLOAT) {
        buffer_put_double(&cells->values, datum_real(value));
        cells->count++;
    } else {
        struct buffer *scratch = evaluator_scratch(evaluator);
        if (value.kind == DATUM_INT)
            number_put_int(scratch, value.integer);
        else
            number_put_double(scratch, value.real);
        cells_put(cells, scratch->data, scratch->length);
    }
}

/* With `finds_numbers`, a column's text is taken for numbers, and - and NA for missing ones. */
static int slice_store(struct expr_slice slice, const struct expr *expr, enum expr_type type,
                       bool finds_numbers, struct cells *cells)
{
    struct evaluator *evaluator = slice.evaluator;
    struct datum *values = evaluator_borrow(evaluator);
    if (slice_evaluate(slice, expr, type, values) < 0)
        return -1;
    for (size_t i = 0; expr->type <= EXPR_TEXT && i < slice.count; i++) {
        if (values[i].kind != DATUM_TEXT)
            continue;
        if (values[i].length == 0 || (finds_numbers && datum_is_missing(values[i], EXPR_ANY)))
            values[i].kind = DATUM_NULL;
        else if (finds_numbers)
            number_recognise(evaluator, &values[i]);
    }
    cells_retype(cells, type_needed(cells, values, slice.count, type != EXPR_NUMBER));
    for (size_t i = 0; i < slice.count; i++)
        value_store(evaluator, cells, values[i]);
    return 0;
}

/* A condition's values are JSON's true and false, and a column's stay what they were. */
static void truths_mark(const struct expr *expr, const struct batch *batch,
                        const struct row_selection *selection, struct cells *cells)
{
    bool is_column = expr->kind == EXPR_COLUMN && !field_is_virtual(expr->field);
    const struct column *from = is_column ? &batch->columns[expr->field] : NULL;
    if (expr->type != EXPR_BOOLEAN && !(from && from->type == COLUMN_TEXT && from->spellings))
        return;
    for (size_t i = 0; i < selection->count; i++)
        cells_spell(cells, i, from ? column_spelling(from, selection->rows[i]) : SPELLING_BARE);
}

int evaluator_column(struct evaluator *evaluator, const struct expr *expr,
                     const struct batch *batch, const struct row_selection *selection,
                     enum projection projection, struct cells *cells, struct error *error)
{
    bool finds_numbers = projection == PROJECT_ANY && expr->type == EXPR_ANY;
    enum expr_type type =
        projection > PROJECT_TEXT                                                    ? EXPR_NUMBER
        : projection == PROJECT_TEXT || (finds_numbers && batch_marks(batch).commas) ? EXPR_TEXT
                                                                                     : EXPR_ANY;
    cells_reset(cells, projection == PROJECT_TEXT    ? COLUMN_TEXT
                       : projection >= PROJECT_FLOAT ? COLUMN_FLOAT
                                                     : COLUMN_INT);
    for (size_t first = 0; first < selection->count; first += EXPR_SLICE_ROWS) {
        struct expr_slice slice = {evaluator, selection->rows + first,
                                   MIN(selection->count - first, EXPR_SLICE_ROWS)};
        evaluator_begin(evaluator, batch, error);
        if (slice_store(slice, expr, type, finds_numbers, cells) < 0)
            return -1;
        if (finds_numbers && cells->type == COLUMN_TEXT)
            return evaluator_column(evaluator, expr, batch, selection, PROJECT_TEXT, cells, error);
    }
    if (cells->type == COLUMN_TEXT)
        truths_mark(expr, batch, selection, cells);
    return 0;
}
