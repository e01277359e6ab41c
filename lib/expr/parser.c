/* Parsing operators, by their precedence in DuckDB. */
#include "expr/parser.h"

#include "expr/function.h"

const struct expr *sql_apply(struct sql_lexer *lexer, const char *name,
                             const struct expr *const *args, size_t count, size_t at)
{
    return lexer->failed
               ? NULL
               : sql_made(lexer, expr_call(lexer->pool, name, args, count, at, lexer->error));
}

const struct expr *sql_call(struct sql_lexer *lexer, const char *name, struct expr_list args,
                            size_t at)
{
    const struct expr **exprs = expr_pool_new(lexer->pool, args.count, sizeof(const struct expr *));
    for (size_t i = 0; i < args.count; i++)
        exprs[i] = args.items[i].expr;
    return sql_apply(lexer, name, exprs, args.count, at);
}

typedef const struct expr *level_parser(struct sql_lexer *lexer);

/* Every recursion passes through here. */
static const struct expr *nested_parse(struct sql_lexer *lexer, level_parser *parse)
{
    if (lexer->depth >= 2 * (size_t)EXPR_DEPTH_MAX)
        return sql_fail(lexer, lexer->token.at, "this is nested more than %d deep", EXPR_DEPTH_MAX);
    lexer->depth++;
    const struct expr *expr = parse(lexer);
    lexer->depth--;
    return expr;
}

static const struct expr *negation_make(struct sql_lexer *lexer, const struct expr *value,
                                        size_t at)
{
    if (!value || value->kind != EXPR_LITERAL || value->type != EXPR_NUMBER || *value->name == '-')
        return SQL_APPLY(lexer, "- ", at, value);
    struct buffer spelling = {0};
    buffer_printf(&spelling, "-%s", value->name);
    struct datum number = value->value.kind == DATUM_INT ? datum_int(-value->value.integer)
                                                         : datum_float(-value->value.real);
    if (strcmp(value->name, "9223372036854775808") == 0)
        number = datum_int(INT64_MIN);
    value = expr_literal(lexer->pool, EXPR_NUMBER, number, buffer_string(&spelling), at);
    buffer_free(&spelling);
    return value;
}

static const struct expr *signed_parse(struct sql_lexer *lexer)
{
    size_t at = lexer->token.at;
    if (sql_accept(lexer, "-"))
        return negation_make(lexer, nested_parse(lexer, signed_parse), at);
    if (sql_accept(lexer, "+"))
        return nested_parse(lexer, signed_parse);
    const struct expr *expr = sql_primary(lexer);
    while (sql_accept(lexer, "::"))
        expr = sql_cast(lexer, expr);
    return expr;
}

static const struct expr *binary_parse(struct sql_lexer *lexer, const char *const *operators,
                                       level_parser *operand)
{
    const struct expr *left = operand(lexer);
    for (;;) {
        size_t at = lexer->token.at;
        const char *name = sql_accept_any(lexer, operators);
        if (!name)
            return left;
        left = sql_binary(lexer, name, left, operand(lexer), at);
    }
}

/* A chain of one operator is one node, so its length is no nesting. */
static const struct expr *chain_parse(struct sql_lexer *lexer, const char *name,
                                      level_parser *operand)
{
    const struct expr *first = operand(lexer);
    size_t at = lexer->token.at;
    if (!sql_token_is(lexer->token, name))
        return first;
    struct expr_list operands = {0};
    expr_list_add(lexer->pool, &operands, (struct expr_item){.expr = first});
    while (sql_accept(lexer, name))
        expr_list_add(lexer->pool, &operands, (struct expr_item){.expr = operand(lexer)});
    for (size_t i = 0; *name != '|' && !lexer->failed && i < operands.count; i++) {
        const struct expr *value = operands.items[i].expr;
        if (value->kind == EXPR_LITERAL && value->type != EXPR_BOOLEAN && value->type != EXPR_NULL)
            return sql_fail(lexer, value->at, "%.40s is no condition; for several values, use IN",
                            value->name);
    }
    return sql_call(lexer, name, operands, at);
}

static const struct expr *power_parse(struct sql_lexer *lexer)
{
    return binary_parse(lexer, (const char *const[]){"^", "**", NULL}, signed_parse);
}

static const struct expr *product_parse(struct sql_lexer *lexer)
{
    return binary_parse(lexer, (const char *const[]){"*", "/", "//", "%", NULL}, power_parse);
}

static const struct expr *terms_parse(struct sql_lexer *lexer)
{
    return binary_parse(lexer, (const char *const[]){"+", "-", NULL}, product_parse);
}

static const struct expr *concatenation_parse(struct sql_lexer *lexer)
{
    return chain_parse(lexer, "||", terms_parse);
}

const struct expr *sql_sum(struct sql_lexer *lexer)
{
    return nested_parse(lexer, concatenation_parse);
}

static const struct expr *in_parse(struct sql_lexer *lexer, const struct expr *value, size_t at)
{
    struct expr_list args = {0};
    expr_list_add(lexer->pool, &args, (struct expr_item){.expr = value});
    sql_expect(lexer, "(");
    do
        expr_list_add(lexer->pool, &args, (struct expr_item){.expr = sql_expression(lexer)});
    while (sql_accept(lexer, ","));
    sql_expect(lexer, ")");
    return sql_call(lexer, "IN ", args, at);
}

static const struct expr *between_parse(struct sql_lexer *lexer, const struct expr *value,
                                        size_t at)
{
    const struct expr *low = SQL_APPLY(lexer, ">=", at, value, concatenation_parse(lexer));
    sql_expect(lexer, "AND");
    const struct expr *high = SQL_APPLY(lexer, "<=", at, value, concatenation_parse(lexer));
    return SQL_APPLY(lexer, "AND", at, low, high);
}

static const struct expr *like_parse(struct sql_lexer *lexer, const struct expr *value,
                                     const char *name, size_t at)
{
    const struct expr *pattern = concatenation_parse(lexer);
    if (!sql_accept(lexer, "ESCAPE"))
        return SQL_APPLY(lexer, name, at, value, pattern);
    return SQL_APPLY(lexer, *name == 'I' ? "ilike_escape" : "like_escape", at, value, pattern,
                     concatenation_parse(lexer));
}

static const struct expr *predicate_parse(struct sql_lexer *lexer)
{
    const struct expr *value = concatenation_parse(lexer);
    size_t at = lexer->token.at;
    bool negated = sql_accept(lexer, "NOT");
    const char *name = sql_accept_any(
        lexer, (const char *const[]){"IN", "BETWEEN", "LIKE", "ILIKE", "~", "=~", "!~", NULL});
    if (!name)
        return negated ? sql_expected(lexer, "IN, BETWEEN or LIKE") : value;
    if (strchr(name, '~'))
        value = SQL_APPLY(lexer, "~", at, value, concatenation_parse(lexer));
    else if (strstr(name, "LIKE"))
        value = like_parse(lexer, value, name, at);
    else
        value = (*name == 'I' ? in_parse : between_parse)(lexer, value, at);
    return negated != (*name == '!') ? SQL_APPLY(lexer, "NOT ", at, value) : value;
}

/* Whether a number and a % come next, and no operand that would make it a remainder. */
static bool is_at_percentage(const struct sql_lexer *lexer)
{
    static const char *const followers[] = {")",       ",",     ";",     "AND",  "OR",    "THEN",
                                            "ELSE",    "END",   "AS",    "FROM", "GROUP", "HAVING",
                                            "QUALIFY", "ORDER", "LIMIT", NULL};
    if (lexer->token.kind != TOKEN_NUMBER || !sql_token_is(sql_peek(lexer), "%"))
        return false;
    struct sql_lexer ahead = *lexer;
    sql_advance(&ahead);
    sql_advance(&ahead);
    return ahead.token.kind == TOKEN_END || sql_accept_any(&ahead, followers);
}

static const struct expr *comparison_parse(struct sql_lexer *lexer)
{
    static const char *const signs[] = {"=", "==", "!=", "<>", "<", "<=", ">", ">=", NULL};
    const struct expr *left = predicate_parse(lexer);
    size_t at = lexer->token.at;
    const char *sign = sql_accept_any(lexer, signs);
    if (!sign)
        return left;
    if (is_at_percentage(lexer)) {
        left = sql_binary(lexer, sign, SQL_APPLY(lexer, "percentage", at, left), sql_primary(lexer),
                          at);
        sql_advance(lexer);
        return left;
    }
    left = sql_binary(lexer, sign, left, predicate_parse(lexer), at);
    at = lexer->token.at;
    if (sql_accept_any(lexer, signs))
        return sql_fail(lexer, at, "comparisons cannot be chained; join two with AND");
    return left;
}

/* What follows IS or IS NOT. */
static const struct expr *test_parse(struct sql_lexer *lexer, const struct expr *value, size_t at)
{
    if (sql_accept(lexer, "NULL"))
        return SQL_APPLY(lexer, "IS NULL", at, value);
    if (sql_accept(lexer, "DISTINCT")) {
        sql_expect(lexer, "FROM");
        const struct expr *other = comparison_parse(lexer);
        return SQL_APPLY(lexer, "coalesce", at, SQL_APPLY(lexer, "!=", at, value, other),
                         SQL_APPLY(lexer, "!=", at, SQL_APPLY(lexer, "IS NULL", at, value),
                                   SQL_APPLY(lexer, "IS NULL", at, other)));
    }
    bool is_false = sql_accept(lexer, "FALSE");
    if (!is_false && !sql_accept(lexer, "TRUE"))
        return sql_expected(lexer, "NULL, TRUE, FALSE or DISTINCT FROM");
    return SQL_APPLY(lexer, "coalesce", at,
                     SQL_APPLY(lexer, is_false ? "NOT " : "CAST BOOLEAN", at, value),
                     expr_literal(lexer->pool, EXPR_BOOLEAN, datum_int(0), "FALSE", at));
}

static const struct expr *negation_parse(struct sql_lexer *lexer)
{
    size_t at = lexer->token.at;
    if (sql_accept(lexer, "NOT"))
        return SQL_APPLY(lexer, "NOT ", at, nested_parse(lexer, negation_parse));
    const struct expr *value = comparison_parse(lexer);
    for (at = lexer->token.at; sql_accept(lexer, "IS"); at = lexer->token.at) {
        bool negated = sql_accept(lexer, "NOT");
        value = test_parse(lexer, value, at);
        if (negated)
            value = SQL_APPLY(lexer, "NOT ", at, value);
    }
    return value;
}

static const struct expr *conjunction_parse(struct sql_lexer *lexer)
{
    return chain_parse(lexer, "AND", negation_parse);
}

static const struct expr *disjunction_parse(struct sql_lexer *lexer)
{
    return chain_parse(lexer, "OR", conjunction_parse);
}

const struct expr *sql_expression(struct sql_lexer *lexer)
{
    return sql_made(lexer, nested_parse(lexer, disjunction_parse));
}

int sql_finish(struct sql_lexer *lexer)
{
    if (lexer->token.kind != TOKEN_END)
        sql_expected(lexer, "the end");
    return lexer->failed ? -1 : 0;
}

const struct expr *expr_parse(struct expr_pool *pool, const char *text, struct error *error)
{
    struct sql_lexer lexer = sql_start(pool, text, error);
    const struct expr *expr = sql_expression(&lexer);
    return sql_finish(&lexer) < 0 ? NULL : expr;
}
