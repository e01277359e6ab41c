/* Parsing aggregates and windows. */
#include "query/aggregates.h"

#include <strings.h>

#include "base/number.h"
#include "expr/function.h"

static const struct aggregate_spelling {
    const char *name, *op;
    size_t arg_count;
} spellings[] = {
    {"count", "count", 1},      {"count_star", "count", 0},
    {"count_if", "sum", 1},     {"sum", "sum", 1},
    {"avg", "mean", 1},         {"mean", "mean", 1},
    {"min", "least", 1},        {"max", "greatest", 1},
    {"any_value", "least", 1},  {"bool_and", "least", 1},
    {"bool_or", "greatest", 1}, {"stddev", "sd", 1},
    {"stddev_samp", "sd", 1},   {"stddev_pop", "sdp", 1},
    {"variance", "var", 1},     {"var_samp", "var", 1},
    {"var_pop", "varp", 1},     {"corr", "corr", 2},
    {"arg_min", "argmin", 2},   {"argmin", "argmin", 2},
    {"min_by", "argmin", 2},    {"arg_max", "argmax", 2},
    {"argmax", "argmax", 2},    {"max_by", "argmax", 2},
    {"median", "quantile", 1},  {"quantile_cont", "quantile", 2},
    {"hosts", "hosts", 1},      {"approx_count_distinct", "distinct", 1},
};

static const struct expr *node_find(const struct expr *expr, bool is_window)
{
    if (!expr)
        return NULL;
    bool is_own = expr->kind == EXPR_AGGREGATE;
    if (is_own && strcmp(expr->name, WINDOW_NAME) == 0 ? is_window
                                                       : is_own && !is_window && *expr->name >= 'a')
        return expr;
    const struct expr *found = NULL;
    for (size_t i = 0; i < expr->arg_count && !found; i++)
        found = node_find(expr->args[i], is_window);
    return found;
}

const struct expr *aggregate_find(const struct expr *expr)
{
    return node_find(expr, false);
}

const struct expr *window_find(const struct expr *expr)
{
    return node_find(expr, true);
}

uint64_t rank_bound(const struct expr *condition, const struct expr *rank)
{
    uint64_t bound = UINT64_MAX;
    if (!condition)
        return bound;
    for (size_t i = 0; expr_is_call(condition, "AND") && i < condition->arg_count; i++) {
        uint64_t own = rank_bound(condition->args[i], rank);
        bound = MIN(bound, own);
    }
    bool is_strict = expr_is_call(condition, "<");
    if (!is_strict && !expr_is_call(condition, "<=") && !expr_is_call(condition, "="))
        return bound;
    const struct expr *count = condition->args[1];
    if (!expr_equal(condition->args[0], rank) || count->kind != EXPR_LITERAL ||
        count->value.kind != DATUM_INT)
        return bound;
    return (uint64_t)(MAX(count->value.integer, 1 + is_strict) - is_strict);
}

static const struct expr *node_make(struct sql_lexer *lexer, const char *name,
                                    struct expr_list args, size_t at)
{
    const struct expr **exprs = expr_pool_new(lexer->pool, args.count, sizeof(const struct expr *));
    for (size_t i = 0; i < args.count; i++)
        exprs[i] = args.items[i].expr;
    if (lexer->failed)
        return NULL;
    return sql_made(lexer, expr_aggregate(lexer->pool, name, exprs, args.count, at, lexer->error));
}

static void arg_add(struct sql_lexer *lexer, struct expr_list *args, const struct expr *expr)
{
    expr_list_add(lexer->pool, args, (struct expr_item){.expr = expr});
}

/* The parts of a window have names in capitals, which no op has. */
static const struct expr *direction_make(struct sql_lexer *lexer, const struct expr *key,
                                         bool descending)
{
    struct expr_list args = {0};
    arg_add(lexer, &args, key);
    return node_make(lexer, descending ? WINDOW_DESCENDING : "ASC", args, lexer->token.at);
}

static const struct expr *window_parse(struct sql_lexer *lexer, size_t at)
{
    struct expr_list partition = {0}, written = {0}, order = {0}, parts = {0};
    sql_expect(lexer, ")");
    sql_expect(lexer, "OVER");
    sql_expect(lexer, "(");
    if (sql_accept(lexer, "PARTITION") && sql_expect(lexer, "BY"))
        partition = sql_expressions(lexer);
    if (!sql_accept(lexer, "ORDER"))
        return sql_expected(lexer,
                            "ORDER BY, since rows from many hosts have no order of their own");
    sql_expect(lexer, "BY");
    written = sql_order_list(lexer);
    sql_expect(lexer, ")");
    for (size_t i = 0; i < written.count; i++) {
        const struct expr_item *key = &written.items[i];
        if (key->missing_first)
            arg_add(lexer, &order,
                    direction_make(lexer, SQL_APPLY(lexer, "IS NULL", at, key->expr), true));
        arg_add(lexer, &order, direction_make(lexer, key->expr, key->descending));
    }
    arg_add(lexer, &parts, node_make(lexer, "PARTITION", partition, at));
    arg_add(lexer, &parts, node_make(lexer, "ORDER", order, at));
    if (!lexer->failed && (window_find(parts.items[0].expr) || window_find(parts.items[1].expr)))
        return sql_fail(lexer, at, "row_number() cannot stand inside another");
    return node_make(lexer, WINDOW_NAME, parts, at);
}

/* p99 and p99_9 are tbon-reduce's p99 and p99.9. */
static const char *percentile_op(struct expr_pool *pool, const char *name)
{
    if ((*name | 32) != 'p' || !name[1] || name[1] == '_' ||
        name[1 + strspn(name + 1, "0123456789_")])
        return NULL;
    char *op = expr_pool_string(pool, span_of(name)), *point = strchr(op, '_');
    *op = 'p';
    if (point)
        *point = '.';
    struct number percent;
    bool is_valid = number_parse(span_of(op + 1), &percent) >= NUMBER_INT && percent.real <= 100;
    return is_valid && strlen(op) < 12 && op[strlen(op) - 1] != '.' ? op : NULL;
}

static struct aggregate_spelling spelling_find(struct expr_pool *pool, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcasecmp(name, spellings[i].name) == 0)
            return spellings[i];
    return (struct aggregate_spelling){name, percentile_op(pool, name), 1};
}

/* Reads what stands between the parentheses, and gives the arguments that the op takes. */
static struct expr_list args_parse(struct sql_lexer *lexer, struct aggregate_spelling spelling,
                                   size_t at)
{
    struct expr_list args = {0};
    bool is_count = strcmp(spelling.name, "count") == 0;
    if (!(is_count && sql_accept(lexer, "*")) && !sql_token_is(lexer->token, ")"))
        args = sql_expressions(lexer);
    if (sql_token_is(lexer->token, "ORDER"))
        sql_fail(lexer, lexer->token.at, "ORDER BY inside an aggregate is not supported");
    sql_expect(lexer, ")");
    bool may_lack = is_count || strcmp(spelling.name, "hosts") == 0;
    if (args.count != spelling.arg_count && !(may_lack && args.count == 0))
        sql_fail(lexer, at, "%s() takes %zu argument%s, not %zu", spelling.name, spelling.arg_count,
                 spelling.arg_count == 1 ? "" : "s", args.count);
    if (lexer->failed || args.count == 0)
        return (struct expr_list){0};
    if (strcmp(spelling.name, "count_if") == 0 || strncmp(spelling.name, "bool_", 5) == 0)
        args.items->expr = SQL_APPLY(lexer, "CAST BOOLEAN", at, args.items->expr);
    if (strcmp(spelling.name, "any_value") == 0 && args.items->expr->type == EXPR_ANY)
        args.items->expr = SQL_APPLY(lexer, "CAST VARCHAR", at, args.items->expr);
    if (strcmp(spelling.name, "median") == 0)
        arg_add(lexer, &args, expr_literal(lexer->pool, EXPR_NUMBER, datum_float(0.5), "0.5", at));
    const struct expr *share = strcmp(spelling.op, "quantile") == 0 ? args.items[1].expr : NULL;
    if (share && (share->kind != EXPR_LITERAL || share->type != EXPR_NUMBER ||
                  !(datum_real(share->value) >= 0 && datum_real(share->value) <= 1)))
        sql_fail(lexer, share->at, "a quantile is a number from 0 to 1");
    return args;
}

static void filter_apply(struct sql_lexer *lexer, const char *op, struct expr_list *args, size_t at)
{
    sql_expect(lexer, "(");
    sql_accept(lexer, "WHERE");
    const struct expr *condition = sql_expression(lexer);
    sql_expect(lexer, ")");
    if (args->count == 0)
        arg_add(lexer, args, expr_integer(lexer->pool, 1, at));
    for (size_t i = 0; i < (strcmp(op, "quantile") == 0 ? 1 : args->count); i++)
        args->items[i].expr = SQL_APPLY(lexer, "CASE", at, condition, args->items[i].expr);
}

const struct expr *aggregate_parse(struct sql_lexer *lexer, const char *name, size_t at)
{
    if (strcasecmp(name, WINDOW_NAME) == 0)
        return window_parse(lexer, at);
    struct aggregate_spelling spelling = spelling_find(lexer->pool, name);
    if (!spelling.op)
        return NULL;
    const char *op = spelling.op;
    bool is_distinct = sql_accept(lexer, "DISTINCT");
    struct expr_list args = args_parse(lexer, spelling, at);
    if (args.count == 0 && strcmp(op, "hosts") == 0)
        arg_add(lexer, &args, expr_column(lexer->pool, NULL, "_host", at));
    if (is_distinct && strcmp(spelling.name, "count") == 0 && args.count)
        op = "unique";
    else if (is_distinct && !strstr("least greatest hosts distinct", op))
        return sql_fail(lexer, at, "%s(DISTINCT ...) is not supported", spelling.name);
    if (sql_token_is(sql_peek(lexer), "(") && sql_accept(lexer, "FILTER"))
        filter_apply(lexer, op, &args, at);
    if (sql_token_is(lexer->token, "OVER"))
        return sql_fail(lexer, lexer->token.at, "OVER is supported only with row_number()");
    for (size_t i = 0; i < args.count && !lexer->failed; i++)
        if (expr_find(args.items[i].expr, EXPR_AGGREGATE))
            return sql_fail(lexer, expr_find(args.items[i].expr, EXPR_AGGREGATE)->at,
                            "an aggregate cannot hold another; use a subquery");
    return node_make(lexer, op, args, at);
}
