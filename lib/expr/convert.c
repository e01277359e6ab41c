/* Converting values from one type to another. */
#include <strings.h>

#include "base/number_digits.h"
#include "expr/function.h"
#include "table/value.h"

enum { QUOTED_MAX = 60 };

/* Whether the text is only digits, and few enough to fit. */
static inline bool digits_read(struct span text, int64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.data[i]))
            return false;
        sum = sum * 10 + (uint64_t)(text.data[i] - '0');
    }
    *value = (int64_t)sum;
    return text.length && text.length < DIGITS_MAX;
}

static inline struct datum text_read(const struct evaluator *evaluator, struct span text)
{
    struct number number;
    if (digits_read(text, &number.integer))
        return datum_int(number.integer);
    enum number_kind kind = batch_number(evaluator->batch, text, PROJECT_NUMBER, &number);
    return kind == NUMBER_INT       ? datum_int(number.integer)
           : kind == NUMBER_FLOAT   ? datum_float(number.real)
           : kind == NUMBER_MISSING ? (struct datum){0}
                                    : datum_text(text);
}

struct datum evaluator_number(const struct evaluator *evaluator, struct span text)
{
    return text_read(evaluator, text);
}

static int conversion_fail(struct evaluator *evaluator, size_t row, const struct expr *expr,
                           struct datum *value, const char *fault)
{
    if (evaluator->lenient) {
        value->kind = DATUM_NULL;
        return 0;
    }
    struct buffer *name = evaluator_scratch(evaluator);
    if (expr->kind == EXPR_COLUMN)
        buffer_printf(name, "column %s", expr->name);
    else
        expr_put(expr, name);
    return evaluator_fail(evaluator, row, "%.200s: \"%.*s\" %s", buffer_string(name),
                          (int)MIN(value->length, QUOTED_MAX), value->text, fault);
}

static struct datum truth_read(const struct evaluator *evaluator, struct span text)
{
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text.length == strlen(words[i]) && strncasecmp(text.data, words[i], text.length) == 0)
            return datum_int((int64_t)(i % 2));
    return text_read(evaluator, text);
}

static int numbers_make(struct expr_slice slice, const struct expr *expr, struct datum *values)
{
    struct evaluator *evaluator = slice.evaluator;
    for (size_t i = 0; i < slice.count; i++) {
        if (values[i].kind != DATUM_TEXT)
            continue;
        values[i] = text_read(evaluator, datum_span(values[i]));
        if (values[i].kind == DATUM_TEXT && values[i].length >= strlen("true"))
            values[i] = truth_read(evaluator, datum_span(values[i]));
        if (values[i].kind == DATUM_TEXT &&
            conversion_fail(
                evaluator, slice.rows[i], expr, &values[i],
                text_number_fault(datum_span(values[i]), batch_marks(evaluator->batch))) < 0)
            return -1;
    }
    return 0;
}

static int booleans_make(struct expr_slice slice, const struct expr *expr, struct datum *values)
{
    for (size_t i = 0; i < slice.count; i++) {
        if (values[i].kind == DATUM_TEXT)
            values[i] = truth_read(slice.evaluator, datum_span(values[i]));
        if (values[i].kind == DATUM_INT || values[i].kind == DATUM_FLOAT)
            values[i] = datum_int(datum_real(values[i]) != 0);
        else if (values[i].kind == DATUM_TEXT &&
                 conversion_fail(slice.evaluator, slice.rows[i], expr, &values[i],
                                 "is neither true nor false") < 0)
            return -1;
    }
    return 0;
}

/* Writes a number that has a decimal comma with a point. */
static void comma_replace(struct evaluator *evaluator, struct datum *value)
{
    const char *comma = memchr(value->text, ',', value->length);
    struct number number;
    if (!comma ||
        batch_number(evaluator->batch, datum_span(*value), PROJECT_ANY, &number) != NUMBER_FLOAT)
        return;
    struct buffer *scratch = evaluator_scratch(evaluator);
    buffer_put(scratch, value->text, value->length);
    scratch->data[comma - value->text] = '.';
    *value = evaluator_keep(evaluator, buffer_span(scratch));
}

static int texts_make(struct expr_slice slice, enum expr_type from, struct datum *values)
{
    struct evaluator *evaluator = slice.evaluator;
    bool has_commas = from == EXPR_ANY && batch_marks(evaluator->batch).commas;
    for (size_t i = 0; i < slice.count; i++) {
        struct datum value = values[i];
        if (value.kind == DATUM_TEXT && has_commas)
            comma_replace(evaluator, &values[i]);
        if (value.kind == DATUM_TEXT || value.kind == DATUM_NULL)
            continue;
        struct buffer *scratch = evaluator_scratch(evaluator);
        if (from == EXPR_BOOLEAN)
            buffer_put_text(scratch, value.integer ? "true" : "false");
        else if (from == EXPR_TIME && !time_put(value, scratch))
            return evaluator_fail(evaluator, slice.rows[i],
                                  "%g seconds is not a time in the years 1 to 9999",
                                  datum_real(value));
        else if (from != EXPR_TIME && value.kind == DATUM_INT)
            number_put_int(scratch, value.integer);
        else if (from != EXPR_TIME)
            number_put_double(scratch, value.real);
        values[i] = evaluator_keep(evaluator, buffer_span(scratch));
    }
    return 0;
}

/* 20240331 would be a second in August 1970. */
static int packed_dates_refuse(struct expr_slice slice, const struct expr *expr,
                               struct datum *values)
{
    for (size_t i = 0; i < slice.count; i++) {
        int64_t digits = values[i].kind == DATUM_INT ? values[i].integer : 0;
        if (values[i].kind == DATUM_TEXT &&
            (values[i].length != 8 || !digits_read(datum_span(values[i]), &digits)))
            continue;
        if (digits < 19000101 || digits > 21001231)
            continue;
        if (!slice.evaluator->lenient)
            return evaluator_fail(
                slice.evaluator, slice.rows[i],
                "%.200s: %d is hardly seconds since 1970; read it with strptime and '%%Y%%m%%d'",
                expr->name, (int)digits);
        values[i].kind = DATUM_NULL;
    }
    return 0;
}

int slice_convert(struct expr_slice slice, const struct expr *expr, enum expr_type type,
                  struct datum *values)
{
    enum expr_type from = expr->type;
    if (from == type || from == EXPR_NULL)
        return 0;
    if (type == EXPR_TEXT || (type == EXPR_ANY && (from == EXPR_BOOLEAN || from == EXPR_TIME)))
        return texts_make(slice, from, values);
    if (type == EXPR_TIME && from == EXPR_ANY && packed_dates_refuse(slice, expr, values) < 0)
        return -1;
    if (type == EXPR_BOOLEAN)
        return booleans_make(slice, expr, values);
    return type != EXPR_ANY && from <= EXPR_TEXT ? numbers_make(slice, expr, values) : 0;
}

int datum_make_whole(struct expr_invocation *call, struct datum *value)
{
    if (value->kind == DATUM_FLOAT)
        *value = datum_number(value->real);
    if (value->kind != DATUM_FLOAT)
        return 0;
    return evaluator_fail(call->evaluator, call->row, "%s needs a whole number, not %g",
                          call->expr->name, value->real);
}
