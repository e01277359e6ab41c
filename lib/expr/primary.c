/* Parsing the operands of expressions: literals, columns, calls, CASE and CAST. */
#include <math.h>
#include <strings.h>

#include "base/number.h"
#include "expr/function.h"
#include "expr/parser.h"
#include "expr/times.h"

static const struct expr *number_take(struct sql_lexer *lexer)
{
    size_t at = lexer->token.at;
    const char *text = sql_take(lexer);
    struct number number;
    enum number_kind kind = number_parse(span_of(text), &number);
    if (kind == NUMBER_INVALID)
        kind = number_parse_quantity(span_of(text), (struct number_style){.point = '.'}, &number);
    if (kind < NUMBER_INT)
        return sql_fail(lexer, at, "%.40s is %s", text,
                        number.ambiguous ? "ambiguous; write minutes as 5min, and megabytes as 5M"
                                         : "not a number; put text in single quotes, and a name "
                                           "in double quotes");
    /* The least integer is read without its sign. */
    if (number.too_wide && strcmp(text, "9223372036854775808") != 0)
        return sql_fail(lexer, at,
                        "%.40s does not fit 64 bits; put it in quotes, or end it with .0", text);
    return expr_literal(lexer->pool, EXPR_NUMBER,
                        kind == NUMBER_INT ? datum_int(number.integer) : datum_float(number.real),
                        text, at);
}

static const struct expr *time_make(struct sql_lexer *lexer, struct datum time, size_t at)
{
    struct buffer spelling = {0};
    buffer_put_text(&spelling, "TIMESTAMP '");
    bool fits = time_put(time, &spelling);
    buffer_put_u8(&spelling, '\'');
    const struct expr *expr =
        fits ? expr_literal(lexer->pool, EXPR_TIME, time, buffer_string(&spelling), at)
             : sql_fail(lexer, at, "this is not a time in the years 1 to 9999");
    buffer_free(&spelling);
    return expr;
}

static const struct expr *time_take(struct sql_lexer *lexer)
{
    size_t at = lexer->token.at;
    const char *text = sql_take(lexer);
    struct number number;
    if (number_parse_time(span_of(text), &number) < NUMBER_INT)
        return sql_fail(lexer, at, "'%.60s' is not a time, such as '2024-03-31 02:00:00'", text);
    return time_make(lexer, datum_number(number.real), at);
}

/* Reads pairs of a number and a unit, or a duration such as 01:30:00. */
static bool interval_read(const char *text, double *seconds, double *months)
{
    struct number number;
    if (strchr(text, ':') &&
        number_parse_quantity(span_of(text), (struct number_style){.point = '.'}, &number) >=
            NUMBER_INT) {
        *seconds = number.real;
        return true;
    }
    do {
        text += strspn(text, " ");
        struct span count = {text, strspn(text, "+-.0123456789")};
        text += count.length + strspn(text + count.length, " ");
        struct span word = {text, strcspn(text, " +-.0123456789")};
        text += word.length + strspn(text + word.length, " ");
        double unit = time_unit_seconds(word);
        if (unit == 0 || number_parse(count, &number) < NUMBER_INT)
            return false;
        *(unit < 0 ? months : seconds) += number.real * fabs(unit);
    } while (*text);
    return true;
}

static const struct expr *interval_make(struct sql_lexer *lexer, const char *text, size_t at)
{
    double seconds = 0, months = 0;
    if (!interval_read(text, &seconds, &months))
        return sql_fail(lexer, at, "expected an interval such as '90 seconds' or '1 day 12 hours'");
    if (months != 0 && (seconds != 0 || datum_number(months).kind != DATUM_INT))
        return sql_fail(lexer, at, "give whole months and years an interval of their own");
    if (months != 0)
        return SQL_APPLY(lexer, "to_months", at, expr_integer(lexer->pool, (int64_t)months, at));
    struct buffer spelling = {0};
    buffer_put_text(&spelling, "INTERVAL ");
    expr_put_quoted(span_of(text), '\'', &spelling);
    const struct expr *expr = expr_literal(lexer->pool, EXPR_INTERVAL, datum_number(seconds),
                                           buffer_string(&spelling), at);
    buffer_free(&spelling);
    return sql_made(lexer, expr);
}

static bool is_months(const struct expr *expr)
{
    return expr && expr_is_call(expr, "to_months");
}

const struct expr *sql_binary(struct sql_lexer *lexer, const char *sign, const struct expr *left,
                              const struct expr *right, size_t at)
{
    bool moves = *sign == '+' || *sign == '-', scales = strcmp(sign, "*") == 0;
    if (!left || !right)
        return NULL;
    if (is_months(left) && !is_months(right) && (scales || *sign == '+'))
        return sql_binary(lexer, sign, right, left, at);
    if (is_months(right) && scales)
        return SQL_APPLY(lexer, "to_months", at, SQL_APPLY(lexer, "*", at, left, right->args[0]));
    if (is_months(right) && moves)
        return SQL_APPLY(lexer, "add_months", at, left,
                         *sign == '+' ? right->args[0]
                                      : SQL_APPLY(lexer, "- ", at, right->args[0]));
    if (!moves || !expr_is_call(left, "CAST DATE") ||
        (right->type != EXPR_NUMBER && (right->type != EXPR_ANY || *sign == '-')))
        return SQL_APPLY(lexer, sign, at, left, right);
    const struct expr *days = SQL_APPLY(lexer, "*", at, right, interval_make(lexer, "1 day", at));
    return SQL_APPLY(lexer, "CAST DATE", at, SQL_APPLY(lexer, sign, at, left, days));
}

/* What follows INTERVAL: '1 hour', or a count and then a unit. */
static const struct expr *interval_parse(struct sql_lexer *lexer, size_t at)
{
    const struct expr *count = sql_primary(lexer);
    if (!count)
        return NULL;
    struct number number;
    bool is_text = count->kind == EXPR_LITERAL && count->type == EXPR_TEXT;
    if (is_text && number_parse(datum_span(count->value), &number) < NUMBER_INT)
        return interval_make(lexer, count->value.text, count->at);
    if (lexer->token.kind != TOKEN_WORD)
        return sql_expected(lexer, "a unit, such as HOUR");
    bool is_written = count->kind == EXPR_LITERAL;
    struct buffer text = {0};
    buffer_printf(&text, "%s %s",
                  is_text      ? count->value.text
                  : is_written ? count->name
                               : "1",
                  sql_take(lexer));
    const struct expr *interval = interval_make(lexer, buffer_string(&text), at);
    buffer_free(&text);
    return is_written ? interval : sql_binary(lexer, "*", count, interval, at);
}

static const struct expr *decimal_cast(struct sql_lexer *lexer, const struct expr *value, size_t at)
{
    const struct expr *scale = expr_integer(lexer->pool, 3, at);
    if (sql_accept(lexer, "(")) {
        sql_expression(lexer);
        scale = sql_accept(lexer, ",") ? sql_expression(lexer) : expr_integer(lexer->pool, 0, at);
        sql_expect(lexer, ")");
    }
    return SQL_APPLY(lexer, "round", at, value, scale);
}

const struct expr *sql_cast(struct sql_lexer *lexer, const struct expr *value)
{
    static const struct {
        const char *function, *types[12];
    } casts[] = {{"CAST BIGINT",
                  {"BIGINT", "INTEGER", "INT", "SMALLINT", "TINYINT", "HUGEINT", "UBIGINT",
                   "UINTEGER", "INT4", "INT8", "LONG"}},
                 {"CAST DOUBLE", {"DOUBLE", "FLOAT", "REAL", "FLOAT8"}},
                 {"CAST VARCHAR", {"VARCHAR", "TEXT", "STRING"}},
                 {"CAST BOOLEAN", {"BOOLEAN", "BOOL"}},
                 {"CAST TIMESTAMP", {"TIMESTAMP", "TIMESTAMPTZ", "DATETIME"}},
                 {"CAST DATE", {"DATE"}}};
    size_t at = lexer->token.at;
    if (sql_accept(lexer, "DECIMAL") || sql_accept(lexer, "NUMERIC"))
        return decimal_cast(lexer, value, at);
    if (value && value->kind == EXPR_LITERAL && value->type == EXPR_TEXT &&
        sql_accept(lexer, "INTERVAL"))
        return interval_make(lexer, value->value.text, value->at);
    for (size_t i = 0; i < COUNT_OF(casts); i++)
        if (sql_accept_any(lexer, casts[i].types)) {
            sql_accept(lexer, "PRECISION");
            /* Text that is no number is left for TRY_CAST to judge. */
            if (value && value->kind == EXPR_LITERAL && value->type == EXPR_TEXT)
                value = SQL_APPLY(lexer, "coalesce", at, value);
            return SQL_APPLY(lexer, casts[i].function, at, value);
        }
    return sql_expected(lexer, "BIGINT, DOUBLE, DECIMAL, VARCHAR, BOOLEAN, TIMESTAMP or DATE");
}

static const struct expr *case_parse(struct sql_lexer *lexer, size_t at)
{
    const struct expr *subject = sql_token_is(lexer->token, "WHEN") ? NULL : sql_expression(lexer);
    struct expr_list args = {0};
    sql_expect(lexer, "WHEN");
    do {
        const struct expr *test = sql_expression(lexer);
        if (subject)
            test = SQL_APPLY(lexer, "=", at, subject, test);
        expr_list_add(lexer->pool, &args, (struct expr_item){.expr = test});
        sql_expect(lexer, "THEN");
        expr_list_add(lexer->pool, &args, (struct expr_item){.expr = sql_expression(lexer)});
    } while (sql_accept(lexer, "WHEN"));
    if (sql_accept(lexer, "ELSE"))
        expr_list_add(lexer->pool, &args, (struct expr_item){.expr = sql_expression(lexer)});
    sql_expect(lexer, "END");
    return sql_call(lexer, "CASE", args, at);
}

/* The arguments of a function that has commas between them, or FROM and FOR. */
static const struct expr *function_parse(struct sql_lexer *lexer, const char *name, size_t at)
{
    struct expr_list args = {0};
    if (!sql_token_is(lexer->token, ")"))
        args = sql_expressions(lexer);
    while (strcasecmp(name, "substring") == 0 &&
           (sql_accept(lexer, "FROM") || sql_accept(lexer, "FOR")))
        expr_list_add(lexer->pool, &args, (struct expr_item){.expr = sql_expression(lexer)});
    if (lexer->failed)
        return NULL;
    if (strcasecmp(name, "nullif") == 0) {
        if (args.count != 2)
            return sql_fail(lexer, at, "nullif() takes 2 arguments, not %zu", args.count);
        const struct expr *value = args.items[0].expr;
        return SQL_APPLY(lexer, "CASE", at, SQL_APPLY(lexer, "=", at, value, args.items[1].expr),
                         expr_null(lexer->pool, at), value);
    }
    struct expr_item *first = args.items;
    if (args.count && first->expr->kind == EXPR_LITERAL && first->expr->type == EXPR_TEXT) {
        if (strcasecmp(name, "time_bucket") == 0)
            first->expr = interval_make(lexer, first->expr->value.text, first->expr->at);
        else if (strcasecmp(name, "strftime") == 0 && args.count == 2 &&
                 strchr(first->expr->name, '%'))
            return SQL_APPLY(lexer, name, at, args.items[1].expr, first->expr);
    }
    if (args.count == 2 && is_months(first->expr) && strcasecmp(name, "time_bucket") == 0)
        return SQL_APPLY(lexer, "month_bucket", at, first->expr->args[0], args.items[1].expr);
    return sql_call(lexer, name, args, at);
}

/* What stands between the parentheses of a call. */
static const struct expr *arguments_parse(struct sql_lexer *lexer, const char *name, size_t at)
{
    if (strcasecmp(name, "now") == 0)
        return time_make(lexer, datum_int(lexer->now), at);
    if (strcasecmp(name, "CAST") == 0 || strcasecmp(name, "TRY_CAST") == 0) {
        const struct expr *value = sql_expression(lexer);
        sql_expect(lexer, "AS");
        value = sql_cast(lexer, value);
        return strlen(name) > 4 ? SQL_APPLY(lexer, "try", at, value) : value;
    }
    if (strcasecmp(name, "EXTRACT") == 0) {
        size_t part_at = lexer->token.at;
        const struct expr *part = expr_text(lexer->pool, span_of(sql_take(lexer)), part_at);
        sql_expect(lexer, "FROM");
        return SQL_APPLY(lexer, "date_part", at, part, sql_expression(lexer));
    }
    if (strcasecmp(name, "POSITION") == 0) {
        const struct expr *part = sql_sum(lexer);
        sql_expect(lexer, "IN");
        return SQL_APPLY(lexer, "strpos", at, sql_sum(lexer), part);
    }
    if (strcasecmp(name, "nullif") != 0 && !expr_function_find(name))
        return sql_fail(lexer, at, "there is no function %.80s()", name);
    return function_parse(lexer, name, at);
}

static const struct expr *call_parse(struct sql_lexer *lexer, size_t at)
{
    const char *name = sql_take(lexer);
    sql_advance(lexer);
    if (sql_token_is(lexer->token, "SELECT"))
        return sql_fail(lexer, at, "a subquery is supported only in FROM");
    const struct expr *expr = lexer->aggregate ? lexer->aggregate(lexer, name, at) : NULL;
    if (expr || lexer->failed)
        return expr;
    expr = arguments_parse(lexer, name, at);
    sql_expect(lexer, ")");
    return expr;
}

/* Of a.b.c, a is the qualifier. Binding finds out whether it names a table or a nested key. */
static const struct expr *column_parse(struct sql_lexer *lexer, size_t at)
{
    const char *first = sql_take(lexer);
    struct buffer rest = {0};
    while (sql_accept(lexer, ".")) {
        if (lexer->token.kind == TOKEN_WORD || sql_at_name(lexer))
            buffer_printf(&rest, "%s%s", rest.length ? "." : "", sql_take(lexer));
        else
            sql_expected(lexer, "a name");
    }
    const char *name = rest.length ? expr_pool_string(lexer->pool, buffer_span(&rest)) : first;
    buffer_free(&rest);
    return expr_column(lexer->pool, name == first ? NULL : first, name, at);
}

static const struct expr *word_parse(struct sql_lexer *lexer, size_t at)
{
    struct sql_token next = sql_peek(lexer);
    bool is_true = sql_accept(lexer, "TRUE");
    if (is_true || sql_accept(lexer, "FALSE"))
        return expr_literal(lexer->pool, EXPR_BOOLEAN, datum_int(is_true),
                            is_true ? "TRUE" : "FALSE", at);
    if (sql_accept(lexer, "NULL"))
        return expr_null(lexer->pool, at);
    if (sql_accept(lexer, "CASE"))
        return case_parse(lexer, at);
    if (sql_accept(lexer, "CURRENT_TIMESTAMP"))
        return time_make(lexer, datum_int(lexer->now), at);
    if (sql_accept(lexer, "CURRENT_DATE"))
        return SQL_APPLY(lexer, "CAST DATE", at, time_make(lexer, datum_int(lexer->now), at));
    if (next.kind == TOKEN_STRING && sql_accept(lexer, "DATE"))
        return SQL_APPLY(lexer, "CAST DATE", at, time_take(lexer));
    if (next.kind == TOKEN_STRING &&
        (sql_accept(lexer, "TIMESTAMP") || sql_accept(lexer, "TIMESTAMPTZ")))
        return time_take(lexer);
    if ((next.kind == TOKEN_STRING || next.kind == TOKEN_NUMBER || sql_token_is(next, "(")) &&
        sql_accept(lexer, "INTERVAL"))
        return interval_parse(lexer, at);
    if (sql_token_is(lexer->token, "SELECT"))
        return sql_fail(lexer, at, "a subquery is supported only in FROM");
    if (sql_token_is(next, "(") && (sql_at_name(lexer) || sql_token_is(lexer->token, "LEFT") ||
                                    sql_token_is(lexer->token, "RIGHT")))
        return call_parse(lexer, at);
    if (sql_at_name(lexer))
        return column_parse(lexer, at);
    return sql_expected(lexer, "a value (a column with a reserved name needs double quotes)");
}

const struct expr *sql_primary(struct sql_lexer *lexer)
{
    size_t at = lexer->token.at;
    if (lexer->token.kind == TOKEN_NUMBER)
        return number_take(lexer);
    if (lexer->token.kind == TOKEN_STRING)
        return expr_text(lexer->pool, span_of(sql_take(lexer)), at);
    if (lexer->token.kind == TOKEN_WORD)
        return word_parse(lexer, at);
    if (sql_at_name(lexer))
        return column_parse(lexer, at);
    if (sql_accept(lexer, "#"))
        return lexer->token.kind == TOKEN_NUMBER
                   ? expr_column(lexer->pool, NULL, sql_take(lexer), at)
                   : sql_expected(lexer, "the number of a column");
    if (!sql_accept(lexer, "("))
        return sql_expected(lexer, "a value");
    const struct expr *expr = sql_expression(lexer);
    sql_expect(lexer, ")");
    return expr;
}
