/* Finding a function by its name, and checking a call against its signature. */
#include "expr/function.h"

#include <strings.h>

#include "expr/times.h"
#include "table/value.h"

static const struct {
    const char *alias, *name;
} aliases[] = {
    {"ceiling", "ceil"},
    {"power", "pow"},
    {"^", "pow"},
    {"**", "pow"},
    {"mod", "%"},
    {"ifnull", "coalesce"},
    {"if", "CASE"},
    {"len", "length"},
    {"char_length", "length"},
    {"substring", "substr"},
    {"lcase", "lower"},
    {"ucase", "upper"},
    {"instr", "strpos"},
    {"prefix", "starts_with"},
    {"suffix", "ends_with"},
    {"datetrunc", "date_trunc"},
    {"datepart", "date_part"},
    {"datediff", "date_diff"},
    {"date", "CAST DATE"},
    {"<>", "!="},
    {"==", "="},
    {"=~", "~"},
};

const struct expr_function *expr_function_find(const char *name)
{
    static const struct expr_function *const lists[] = {
        logic_functions,   comparison_functions, number_functions,      string_functions,
        pattern_functions, time_functions,       time_format_functions, size_functions};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcasecmp(name, aliases[i].alias) == 0)
            name = aliases[i].name;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct expr_function *function = lists[i]; function->name; function++)
            if (strcasecmp(name, function->name) == 0)
                return function;
    return NULL;
}

static enum expr_type letter_type(char letter)
{
    return letter == 'a'   ? EXPR_ANY
           : letter == 'b' ? EXPR_BOOLEAN
           : letter == 't' ? EXPR_TEXT
           : letter == 'w' ? EXPR_TIME
                           : EXPR_NUMBER;
}

enum expr_type expr_argument_type(const struct expr *expr, size_t index, bool *whole)
{
    char letter = 0;
    size_t seen = 0;
    for (const char *at = expr->function->signature + 1; *at && seen <= index; at++)
        if (*at != '|' && *at != '*') {
            letter = *at;
            seen++;
        }
    *whole = letter == 'i';
    return letter_type(letter);
}

enum expr_type expr_type_common(enum expr_type a, enum expr_type b)
{
    if (a > b)
        return expr_type_common(b, a);
    if (a == b || a == EXPR_NULL || (a == EXPR_ANY && (b == EXPR_TIME || b == EXPR_BOOLEAN)))
        return b;
    return a == EXPR_NUMBER && b != EXPR_TIME ? EXPR_NUMBER : EXPR_ANY;
}

static bool count_check(struct expr_pool *pool, const struct expr *expr, struct error *error)
{
    const char *letters = expr->function->signature + 1;
    size_t least = strcspn(letters, "|*"), count = expr->arg_count;
    size_t most = strchr(letters, '*') ? SIZE_MAX : strlen(letters) - (letters[least] == '|');
    if (count >= least && count <= most)
        return true;
    size_t bound = count < least ? least : most;
    const char *words = least == most ? "" : count < least ? "at least " : "at most ";
    return expr_fail(pool, expr->at, error, "%s() takes %s%zu argument%s, not %zu", expr->name,
                     words, bound, bound == 1 ? "" : "s", count);
}

/* Text in quotes that cannot be the number that is wanted is refused before any row is read. */
static bool literal_check(struct expr_pool *pool, const struct expr *arg, enum expr_type type,
                          struct error *error)
{
    struct number number;
    if (arg->kind != EXPR_LITERAL || arg->type != EXPR_TEXT ||
        (type != EXPR_NUMBER && type != EXPR_TIME) ||
        text_number(datum_span(arg->value), (struct decimal_marks){0}, PROJECT_NUMBER, &number))
        return true;
    return expr_fail(pool, arg->at, error, "%.80s is not a %s", arg->name,
                     type == EXPR_TIME ? "time" : "number");
}

bool expr_function_check(struct expr_pool *pool, struct expr *expr, struct error *error)
{
    if (!count_check(pool, expr, error))
        return false;
    enum expr_type common = EXPR_NULL;
    bool equates_date =
        (expr_is_call(expr, "=") || expr_is_call(expr, "!=") || expr_is_call(expr, "IN ")) &&
        expr_is_call(expr->args[0], "CAST DATE");
    for (size_t i = 0; i < expr->arg_count; i++) {
        bool whole;
        if (expr_is_call(expr->args[i], "to_months"))
            return expr_fail(pool, expr->args[i]->at, error, MONTHS_FAULT);
        if (!literal_check(pool, expr->args[i], expr_argument_type(expr, i, &whole), error) ||
            (equates_date && !literal_check(pool, expr->args[i], EXPR_TIME, error)))
            return false;
        common = expr_type_common(common, expr->args[i]->type);
    }
    char result = expr->function->signature[0];
    expr->type = result == '=' ? common : letter_type(result);
    return !expr->function->prepare || expr->function->prepare(pool, expr, error);
}
