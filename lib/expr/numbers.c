/* Arithmetic and the functions of numbers. Integers stay exact, and to overflow is an error. */
#include <math.h>

#include "base/number_digits.h"
#include "expr/function.h"
#include "expr/times.h"

static int overflow_fail(struct evaluator *evaluator, size_t row, const struct expr *expr)
{
    struct buffer *text = evaluator_scratch(evaluator);
    expr_put(expr, text);
    return evaluator_fail(evaluator, row, "%.200s does not fit a 64-bit integer",
                          buffer_string(text));
}

/* False on overflow. The operator d is //. */
static inline bool integers_combine(int sign, int64_t a, int64_t b, struct datum *out)
{
    out->kind = DATUM_INT;
    if (sign == '+')
        return !__builtin_add_overflow(a, b, &out->integer);
    if (sign == '-')
        return !__builtin_sub_overflow(a, b, &out->integer);
    if (sign == '*')
        return !__builtin_mul_overflow(a, b, &out->integer);
    if (b == -1)
        return !__builtin_sub_overflow((int64_t)0, sign == '%' ? 0 : a, &out->integer);
    *out = b ? datum_int(sign == '%' ? a % b : a / b) : (struct datum){0};
    return true;
}

static inline struct datum reals_combine(int sign, double a, double b)
{
    if (sign == '%' || sign == 'd')
        return b == 0 ? (struct datum){0} : datum_float(sign == '%' ? fmod(a, b) : a / b);
    return datum_float(sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b);
}

/* What a value was before it became a number. */
enum operand_form { FORM_NUMBER, FORM_TIME, FORM_DATE };

static inline enum operand_form form_of(struct datum value, enum expr_type type)
{
    if (value.kind != DATUM_TEXT)
        return type >= EXPR_TIME ? FORM_TIME : FORM_NUMBER;
    if (value.length < 10 || value.text[4] != '-' || value.text[7] != '-')
        return FORM_NUMBER;
    return value.length == 10 ? FORM_DATE : FORM_TIME;
}

/* Evaluates an operand as numbers. Returns whether any was a date, or -1. */
static int operand_evaluate(struct expr_slice slice, const struct expr *expr, size_t index,
                            struct datum *out, uint8_t *forms)
{
    const struct expr *arg = expr->args[index];
    int sign = expr->function->variant, has_date = 0;
    bool is_duration = sign != '*' && expr->args[!index]->type == EXPR_INTERVAL;
    enum expr_type type = is_duration ? EXPR_INTERVAL : EXPR_NUMBER;
    if (slice_compute(slice, arg, type, out) < 0)
        return -1;
    for (size_t i = 0; (sign == '+' || sign == '-') && i < slice.count; i++) {
        forms[i] = form_of(out[i], arg->type);
        has_date |= forms[i] == FORM_DATE;
    }
    /* A column of records has 7.0 for 7 if its batch also holds a fraction. */
    for (size_t i = 0; sign == 'd' && arg->type == EXPR_ANY && i < slice.count; i++)
        if (out[i].kind == DATUM_FLOAT)
            out[i] = datum_number(out[i].real);
    return slice_convert(slice, arg, type, out) < 0 ? -1 : has_date;
}

/* One date less another is a number of days. A date and a number would be a date, not a number. */
static int dates_settle(struct expr_slice slice, const struct expr *expr,
                        uint8_t forms[2][EXPR_SLICE_ROWS], bool counts_days, struct datum *out)
{
    for (size_t i = 0; i < slice.count; i++) {
        if (!out[i].kind || MAX(forms[0][i], forms[1][i]) != FORM_DATE)
            continue;
        if (MIN(forms[0][i], forms[1][i]) == FORM_NUMBER)
            return evaluator_fail(slice.evaluator, slice.rows[i],
                                  "a date %s a number needs its unit, as in INTERVAL '1 day'",
                                  expr->name);
        if (forms[0][i] == forms[1][i] && counts_days)
            out[i] = datum_number(datum_real(out[i]) / DAY_SECONDS);
    }
    return 0;
}

static int arithmetic_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    int sign = expr->function->variant, dates[2];
    bool counts_days = slice.evaluator->wanted < EXPR_TIME;
    uint8_t forms[2][EXPR_SLICE_ROWS];
    struct datum *right = evaluator_borrow(slice.evaluator);
    if ((dates[0] = operand_evaluate(slice, expr, 0, out, forms[0])) < 0 ||
        (dates[1] = operand_evaluate(slice, expr, 1, right, forms[1])) < 0)
        return -1;
    for (size_t i = 0; i < slice.count; i++) {
        struct datum a = out[i], b = right[i];
        if (!a.kind || !b.kind)
            out[i].kind = DATUM_NULL;
        else if (a.kind != DATUM_INT || b.kind != DATUM_INT || sign == '/')
            out[i] = reals_combine(sign, datum_real(a), datum_real(b));
        else if (!integers_combine(sign, a.integer, b.integer, &out[i]))
            return overflow_fail(slice.evaluator, slice.rows[i], expr);
    }
    evaluator_give_back(slice.evaluator);
    return dates[0] || dates[1] ? dates_settle(slice, expr, forms, counts_days, out) : 0;
}

/* A time and an interval give a time, and two times an interval. */
static bool arithmetic_prepare(struct expr_pool *pool, struct expr *expr, struct error *error)
{
    (void)pool, (void)error;
    int sign = expr->function->variant;
    enum expr_type a = expr->args[0]->type, b = expr->args[1]->type;
    if (sign != '+' && sign != '-') {
        expr->type = (a == EXPR_INTERVAL) != (b == EXPR_INTERVAL) ? EXPR_INTERVAL : EXPR_NUMBER;
        return true;
    }
    bool has_interval = MAX(a, b) == EXPR_INTERVAL;
    bool has_time = a == EXPR_TIME || b == EXPR_TIME || (has_interval && MIN(a, b) <= EXPR_TEXT);
    bool spans = sign == '-' && (b == EXPR_TIME || (a == EXPR_TIME && b <= EXPR_TEXT));
    if (has_time || has_interval)
        expr->type = has_time && !spans ? EXPR_TIME : EXPR_INTERVAL;
    return true;
}

/* The variant says that only a negative number changes its sign. */
static int negate_evaluate(struct expr_invocation *call)
{
    struct datum value = call->result = call->args[0];
    if (call->expr->function->variant && datum_real(value) >= 0)
        return 0;
    if (value.kind == DATUM_FLOAT)
        call->result = datum_float(-value.real);
    else if (!integers_combine('-', 0, value.integer, &call->result))
        return overflow_fail(call->evaluator, call->row, call->expr);
    return 0;
}

static bool negate_prepare(struct expr_pool *pool, struct expr *expr, struct error *error)
{
    (void)pool, (void)error;
    if (expr->args[0]->type == EXPR_INTERVAL)
        expr->type = EXPR_INTERVAL;
    return true;
}

static int sign_evaluate(struct expr_invocation *call)
{
    double value = datum_real(call->args[0]);
    call->result = datum_int((value > 0) - (value < 0));
    return 0;
}

enum domain { ALL_NUMBERS, NOT_NEGATIVE, POSITIVE };

static int real_evaluate(struct expr_invocation *call)
{
    const struct expr_function *function = call->expr->function;
    double value = datum_real(call->args[call->expr->arg_count - 1]);
    if ((function->variant != ALL_NUMBERS && value < 0) ||
        (function->variant == POSITIVE && value == 0))
        return evaluator_fail(call->evaluator, call->row, "%s() is not defined for %g",
                              function->name, value);
    double result = function->real(value);
    if (call->expr->arg_count == 2)
        result /= function->real(datum_real(call->args[0]));
    call->result = datum_float(result);
    return 0;
}

static int pow_evaluate(struct expr_invocation *call)
{
    call->result = datum_float(pow(datum_real(call->args[0]), datum_real(call->args[1])));
    return 0;
}

static int round_evaluate(struct expr_invocation *call)
{
    int64_t digits = call->expr->arg_count > 1 ? call->args[1].integer : 0;
    call->result = call->args[0];
    if (call->result.kind == DATUM_INT && digits >= 0)
        return 0;
    double (*whole)(double) = call->expr->function->real;
    double value = datum_real(call->args[0]), places = fabs((double)digits);
    double scale = places <= EXACT_POWER_MAX ? powers_of_ten[(int)places] : pow(10, places);
    double rounded = digits < 0 ? whole(value / scale) * scale : whole(value * scale) / scale;
    if (!isfinite(rounded))
        rounded = digits < 0 && isfinite(value) ? 0 : value;
    call->result = call->result.kind == DATUM_INT ? datum_number(rounded) : datum_float(rounded);
    return 0;
}

/* As in DuckDB, a computed half goes to the even neighbour, and a written one away from zero. */
static int integer_evaluate(struct expr_invocation *call)
{
    const struct expr *arg = call->expr->args[0];
    bool is_written = arg->kind == EXPR_LITERAL || arg->type == EXPR_TEXT;
    call->result = call->args[0];
    if (call->result.kind == DATUM_FLOAT)
        call->result = datum_number((is_written ? round : nearbyint)(call->result.real));
    if (call->result.kind == DATUM_INT)
        return 0;
    call->result.kind = DATUM_NULL;
    return call->evaluator->lenient ? 0 : overflow_fail(call->evaluator, call->row, call->expr);
}

static int double_evaluate(struct expr_invocation *call)
{
    call->result = datum_float(datum_real(call->args[0]));
    return 0;
}

static int class_evaluate(struct expr_invocation *call)
{
    double value = datum_real(call->args[0]);
    call->result =
        datum_int(call->expr->function->variant ? isnan(value) != 0 : isfinite(value) != 0);
    return 0;
}

static int pi_evaluate(struct expr_invocation *call)
{
    call->result = datum_float(M_PI);
    return 0;
}

#define ARITHMETIC(name, sign)                                                                     \
    {                                                                                              \
        name, "nnn", .of_slice = arithmetic_evaluate, .prepare = arithmetic_prepare,               \
                     .syntax = SYNTAX_INFIX, .variant = (sign)                                     \
    }

const struct expr_function number_functions[] = {
    ARITHMETIC("+", '+'),
    ARITHMETIC("-", '-'),
    ARITHMETIC("*", '*'),
    ARITHMETIC("/", '/'),
    ARITHMETIC("//", 'd'),
    ARITHMETIC("%", '%'),
    {"- ", "nn", negate_evaluate, .prepare = negate_prepare, .syntax = SYNTAX_PREFIX},
    {"abs", "nn", negate_evaluate, .variant = true},
    {"sign", "nn", .of_row = sign_evaluate},
    {"round", "nn|i", round_evaluate, .real = round},
    {"trunc", "nn|i", round_evaluate, .real = trunc},
    {"floor", "nn", round_evaluate, .real = floor},
    {"ceil", "nn", round_evaluate, .real = ceil},
    {"pow", "nnn", .of_row = pow_evaluate},
    {"sqrt", "nn", real_evaluate, .variant = NOT_NEGATIVE, .real = sqrt},
    {"exp", "nn", real_evaluate, .real = exp},
    {"ln", "nn", real_evaluate, .variant = POSITIVE, .real = log},
    {"log", "nn|n", real_evaluate, .variant = POSITIVE, .real = log10},
    {"log10", "nn", real_evaluate, .variant = POSITIVE, .real = log10},
    {"log2", "nn", real_evaluate, .variant = POSITIVE, .real = log2},
    {"sin", "nn", real_evaluate, .real = sin},
    {"cos", "nn", real_evaluate, .real = cos},
    {"tan", "nn", real_evaluate, .real = tan},
    {"atan", "nn", real_evaluate, .real = atan},
    {"pi", "n", .of_row = pi_evaluate},
    {"isnan", "bn", class_evaluate, .variant = true},
    {"isfinite", "bn", .of_row = class_evaluate},
    {"CAST BIGINT", "nn", integer_evaluate, .syntax = SYNTAX_CAST},
    {"CAST DOUBLE", "nn", double_evaluate, .syntax = SYNTAX_CAST},
    {0},
};
