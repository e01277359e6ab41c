/* Reading the value of --where, and translating its short form into an expression. */
#include "expr/where.h"

#include <ctype.h>
#include <math.h>

#include "base/number.h"
#include "expr/function.h"
#include "table/order.h"

struct short_form {
    struct expr_pool *pool;
    struct error *error;
    const struct expr *column;
    const char *sign; /* the operator, without the ! of a negated one */
    bool is_negated, is_quoted;
    const char *value;
};

#define APPLY(form, name, ...) EXPR_APPLY((form)->pool, name, SIZE_MAX, (form)->error, __VA_ARGS__)

static bool short_form_split(const char *text, struct short_form *form)
{
    /* An operator comes before those that it begins with. */
    static const char *const signs[] = {"!=", "!~", "==", "=~", "<=", ">=", "=", "~", "<", ">"};
    const char *at = text + strcspn(text, "=!<>~");
    struct span column = span_trim((struct span){text, (size_t)(at - text)});
    for (size_t i = 0; column.length && i < COUNT_OF(signs); i++) {
        size_t length = strlen(signs[i]);
        if (strncmp(at, signs[i], length) != 0)
            continue;
        struct span value = span_trim(span_of(at + length));
        if (value.length == 0 || strspn(at + length, "=<>") > 0)
            return false;
        form->is_quoted = value.length >= 2 && strchr("'\"", value.data[0]) &&
                          value.data[value.length - 1] == value.data[0];
        if (form->is_quoted)
            value = (struct span){value.data + 1, value.length - 2};
        form->value = expr_pool_string(form->pool, value);
        form->column = expr_column(form->pool, NULL, expr_pool_string(form->pool, column), 0);
        form->is_negated = *at == '!';
        form->sign = signs[i] + (length == 2 && strchr("!=", *at));
        return true;
    }
    return false;
}

/* Whether the value is several conditions, and so was surely not meant as text. */
static bool value_has_logic(const struct short_form *form)
{
    const char *value = form->value;
    return !form->is_quoted &&
           (strstr(value, "&& ") || strstr(value, "|| ") ||
            (*form->sign != '~' && strchr(value, ' ') && strpbrk(value, "=<>~")));
}

/* A missing value or a NaN is unequal to any number, and neither less nor greater. */
static const struct expr *number_test(const struct short_form *form, struct datum value)
{
    const struct expr *never = expr_literal(form->pool, EXPR_BOOLEAN, datum_int(0), "FALSE", 0);
    if (isnan(datum_real(value)))
        return never;
    const struct expr *test = APPLY(form, form->sign, form->column,
                                    expr_literal(form->pool, EXPR_NUMBER, value, form->value, 0));
    if (*form->sign == '>')
        return APPLY(form, "AND", test, APPLY(form, "NOT ", APPLY(form, "isnan", form->column)));
    return form->is_negated ? APPLY(form, "coalesce", test, never) : test;
}

/* A missing value counts as empty text. */
static const struct expr *text_test(const struct short_form *form)
{
    const char *value = form->value;
    const struct expr *literal = expr_text(form->pool, span_of(value), SIZE_MAX);
    bool is_bare_order = strchr("<>", *form->sign) && !form->is_quoted;
    if (is_bare_order && isdigit((uint8_t)*value) && value[strspn(value, "0123456789:-T ")]) {
        if (sort_key_of_text(span_of(value)).class == SORT_VERSION && strchr(value, '.'))
            return APPLY(form, form->sign, form->column, literal);
        return expr_fail(form->pool, SIZE_MAX, form->error,
                         "'%s' is not a number; in quotes, it is compared as text", value);
    }
    const struct expr *text = APPLY(form, "or empty", form->column);
    if (is_bare_order)
        text = APPLY(form, "bare word", text, expr_text(form->pool, span_of(form->column->name), 0),
                     literal);
    if (*form->sign == '~')
        return APPLY(form, "bytes ~", text, literal);
    return APPLY(form, form->sign, text, APPLY(form, "CAST VARCHAR", literal));
}

static const struct expr *short_form_test(const struct short_form *form)
{
    if (form->is_quoted || *form->sign == '~')
        return text_test(form);
    struct span value = span_of(form->value);
    struct number number;
    enum number_kind kind = number_parse(value, &number);
    bool is_order = *form->sign != '=';
    if (kind == NUMBER_INVALID && is_order)
        kind = number_parse_time(value, &number);
    if (kind == NUMBER_INVALID && is_order)
        kind = number_parse_quantity(value, (struct number_style){.point = '.'}, &number);
    if (kind == NUMBER_MISSING && !is_order)
        return APPLY(form, "is missing", form->column);
    if (kind < NUMBER_INT)
        return text_test(form);
    return number_test(form,
                       kind == NUMBER_INT ? datum_int(number.integer) : datum_float(number.real));
}

static bool is_condition(const struct expr *expr)
{
    return expr->kind == EXPR_CALL && expr->type == EXPR_BOOLEAN;
}

/* Whether the text joins conditions, or has a sign that belongs to no comparison of its own. */
static bool is_surely_expression(const struct expr *expr, const struct short_form *form)
{
    if (strchr("('\"", *form->column->name) && strchr(form->value, ')'))
        return true;
    if (!expr_is_call(expr, "AND") && !expr_is_call(expr, "OR"))
        return false;
    return is_condition(expr->args[1]);
}

/* Whether the value reads better as a formula than as text: b * 2 and now() do, and web-1 not. */
static bool value_is_formula(const struct short_form *form)
{
    return !form->is_quoted && *form->sign != '~' &&
           (strchr("<>", *form->sign) ? !isdigit((uint8_t)*form->value) && *form->value != '-' &&
                                            *form->value != '+' && *form->value != '.'
                                      : strpbrk(form->value, " (") != NULL);
}

int filter_parse(struct expr_pool *pool, const char *text, struct filter *filter,
                 struct error *error)
{
    struct error short_error;
    struct short_form form = {.pool = pool, .error = &short_error};
    const struct expr *full = expr_parse(pool, text, error);
    *filter = (struct filter){full, NULL, full};
    if (!short_form_split(text, &form) || value_has_logic(&form) ||
        (full && is_surely_expression(full, &form)))
        return full ? 0 : error_prefix(error, "--where");
    const struct expr *brief = short_form_test(&form);
    if (brief && form.is_negated)
        brief = APPLY(&form, "NOT ", brief);
    if (!brief && !(full && full->arg_count == 2 && strpbrk(form.value, " (")))
        return error_usage(error, "--where: %s", short_error.text);
    if (!brief)
        return 0;
    bool names_column = sql_name_is_plain(form.column->name);
    bool is_formula = full && value_is_formula(&form) &&
                      (strpbrk(form.value, " (") || sql_name_is_plain(form.value));
    if (is_formula)
        *filter = (struct filter){full, brief, names_column ? brief : full};
    else if (!full || names_column)
        *filter = (struct filter){brief, NULL, brief};
    else
        *filter = (struct filter){brief, full, strpbrk(form.column->name, " (\"") ? full : brief};
    return 0;
}

const struct expr *filter_bind(struct scope *scope, const struct filter *filter)
{
    const struct expr *bound = scope_bind(scope, filter->first);
    if (bound || !filter->second)
        return bound;
    struct error first_error = *scope->error;
    bound = scope_bind(scope, filter->second);
    if (!bound && filter->likely == filter->first)
        *scope->error = first_error;
    return bound;
}
