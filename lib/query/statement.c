/* Parsing the clauses of SELECT. */
#include "query/statement.h"

#include <strings.h>

#include "query/aggregates.h"

/* A query that WITH has named, and those named before it. */
struct named_query {
    const char *name;
    struct statement *statement;
    const struct named_query *earlier;
};

struct nesting {
    size_t depth;
    const struct named_query *named;
};

static struct statement *select_parse(struct sql_lexer *lexer, struct nesting nesting);

static struct statement *subquery_parse(struct sql_lexer *lexer, struct nesting nesting)
{
    nesting.depth++;
    sql_expect(lexer, "(");
    struct statement *statement = select_parse(lexer, nesting);
    sql_expect(lexer, ")");
    return statement;
}

/* A named query counts as one level deeper than the one before it, which it may read. */
static struct nesting with_parse(struct sql_lexer *lexer, struct nesting nesting)
{
    if (sql_token_is(lexer->token, "RECURSIVE"))
        sql_fail(lexer, lexer->token.at, "RECURSIVE is not supported");
    do {
        struct named_query *named = expr_pool_new(lexer->pool, 1, sizeof *named);
        named->name = sql_at_name(lexer) ? sql_take(lexer) : sql_expected(lexer, "a name");
        sql_expect(lexer, "AS");
        named->statement = subquery_parse(lexer, nesting);
        named->earlier = nesting.named;
        nesting = (struct nesting){nesting.depth + 1, named};
    } while (sql_accept(lexer, ","));
    return nesting;
}

static const struct named_query *named_accept(struct sql_lexer *lexer,
                                              const struct named_query *named)
{
    if (!sql_at_name(lexer))
        return NULL;
    struct sql_lexer after = *lexer;
    const char *name = sql_take(&after);
    while (named && strcasecmp(named->name, name) != 0)
        named = named->earlier;
    if (named)
        *lexer = after;
    return named;
}

static const char *alias_parse(struct sql_lexer *lexer)
{
    if (sql_accept(lexer, "AS") && !sql_at_name(lexer))
        return sql_expected(lexer, "a name");
    return sql_at_name(lexer) ? sql_take(lexer) : NULL;
}

static const char *string_parse(struct sql_lexer *lexer, const char *what)
{
    if (lexer->token.kind != TOKEN_STRING || lexer->token.text.length == 2)
        return sql_expected(lexer, what);
    return sql_take(lexer);
}

/* The ('TEXT') after sh or local. */
static const char *argument_parse(struct sql_lexer *lexer, const char *what)
{
    sql_expect(lexer, "(");
    const char *text = string_parse(lexer, what);
    sql_expect(lexer, ")");
    return text;
}

static void source_parse(struct sql_lexer *lexer, struct from_clause *from, struct nesting nesting)
{
    static const char *const readers[] = {"read_csv", "read_csv_auto", "read_json",
                                          "read_json_auto", NULL};
    const struct named_query *named = named_accept(lexer, nesting.named);
    if (named || sql_token_is(lexer->token, "(")) {
        from->kind = SOURCE_SUBQUERY;
        from->subquery = named ? named->statement : subquery_parse(lexer, nesting);
    } else if (sql_accept(lexer, "stdin")) {
        from->kind = SOURCE_STDIN;
    } else if (sql_accept(lexer, "sh")) {
        from->kind = SOURCE_COMMAND;
        from->text = argument_parse(lexer, "a command in single quotes");
    } else if (sql_accept_any(lexer, readers)) {
        from->kind = SOURCE_PATH;
        from->text = argument_parse(lexer, "a path in single quotes");
    } else {
        from->kind = SOURCE_PATH;
        from->text = lexer->token.kind == TOKEN_NAME && sql_at_name(lexer)
                         ? sql_take(lexer)
                         : string_parse(lexer, "'PATH', sh('COMMAND'), stdin or (SELECT ...)");
    }
    if (from->kind == SOURCE_PATH && !lexer->failed && strstr(from->text, "**"))
        sql_fail(lexer, lexer->taken_end - 1, "** is not supported; give each level its own *");
    from->alias = alias_parse(lexer);
    if (!from->alias)
        from->alias = named ? named->name : from->kind == SOURCE_STDIN ? "stdin" : NULL;
}

static bool join_begin(struct sql_lexer *lexer, bool *is_left)
{
    *is_left = sql_accept(lexer, "LEFT");
    if (*is_left)
        sql_accept(lexer, "OUTER");
    return *is_left || sql_accept(lexer, "INNER") ? sql_expect(lexer, "JOIN")
                                                  : sql_accept(lexer, "JOIN");
}

static void join_parse(struct sql_lexer *lexer, struct join_clause *join)
{
    if (sql_token_is(lexer->token, ","))
        sql_fail(lexer, lexer->token.at,
                 "a list of tables is not supported; use JOIN local('FILE')");
    if (!join_begin(lexer, &join->is_left))
        return;
    if (!sql_accept(lexer, "local"))
        sql_fail(lexer, lexer->token.at,
                 "JOIN is supported only with local('FILE'), a small table on this machine");
    join->path = argument_parse(lexer, "a file's name in single quotes");
    join->alias = alias_parse(lexer);
    if (sql_accept(lexer, "USING")) {
        sql_expect(lexer, "(");
        join->keys = sql_expressions(lexer);
        sql_expect(lexer, ")");
    } else if (sql_accept(lexer, "ON")) {
        join->on = sql_expression(lexer);
    } else {
        sql_expected(lexer, "ON or USING");
    }
    for (size_t i = 0; i < join->keys.count && !lexer->failed; i++) {
        const struct expr *key = join->keys.items[i].expr;
        if (key->kind != EXPR_COLUMN || key->qualifier || strchr(key->name, ','))
            sql_fail(lexer, key->at, "USING takes plain names of columns; write this with ON");
    }
    size_t at = lexer->token.at;
    if (join_begin(lexer, &(bool){false}))
        sql_fail(lexer, at, "a second JOIN is not supported; put the first in a subquery");
}

static uint64_t count_parse(struct sql_lexer *lexer)
{
    size_t at = lexer->token.at;
    if (sql_token_is(sql_peek(lexer), "%"))
        sql_fail(lexer, at, "a share of the rows is not supported");
    const struct expr *count = sql_expression(lexer);
    if (count && count->kind == EXPR_LITERAL && count->type == EXPR_NUMBER &&
        count->value.kind == DATUM_INT && count->value.integer >= 0)
        return (uint64_t)count->value.integer;
    sql_fail(lexer, at, "expected a number of rows");
    return 0;
}

/* A clause whose value is of a single row. */
static void row_clause_check(struct sql_lexer *lexer, const struct expr *expr, const char *clause,
                             const char *instead)
{
    const struct expr *found = expr ? expr_find(expr, EXPR_AGGREGATE) : NULL;
    if (found)
        sql_fail(lexer, found->at, "%s cannot hold %s%s", clause,
                 window_find(found) ? "row_number()" : "an aggregate",
                 window_find(found) ? "; use QUALIFY" : instead);
}

static void order_parse(struct sql_lexer *lexer, struct statement *statement)
{
    statement->orders_by_all = sql_accept(lexer, "ALL");
    if (!statement->orders_by_all) {
        statement->order = sql_order_list(lexer);
        return;
    }
    struct expr_item key = {0};
    sql_direction(lexer, &key);
    for (size_t i = 0; i < statement->items.count; i++) {
        key.expr = expr_integer(lexer->pool, (int64_t)i + 1, statement->at);
        expr_list_add(lexer->pool, &statement->order, key);
    }
}

static void clauses_parse(struct sql_lexer *lexer, struct statement *statement)
{
    if (sql_accept(lexer, "WHERE"))
        statement->where = sql_expression(lexer);
    if (sql_accept(lexer, "GROUP") && sql_expect(lexer, "BY") &&
        !(statement->groups_by_all = sql_accept(lexer, "ALL")))
        statement->groups = sql_expressions(lexer);
    if (sql_accept(lexer, "HAVING"))
        statement->having = sql_expression(lexer);
    if (sql_accept(lexer, "QUALIFY"))
        statement->qualify = sql_expression(lexer);
    if (sql_accept(lexer, "ORDER") && sql_expect(lexer, "BY"))
        order_parse(lexer, statement);
    bool has_offset = sql_accept(lexer, "OFFSET");
    if (has_offset)
        statement->offset = count_parse(lexer);
    if (sql_accept(lexer, "LIMIT") && !sql_accept(lexer, "ALL"))
        statement->limit = count_parse(lexer);
    if (!has_offset && sql_accept(lexer, "OFFSET"))
        statement->offset = count_parse(lexer);
    row_clause_check(lexer, statement->join.on, "ON", "");
    row_clause_check(lexer, statement->where, "WHERE", "; use HAVING");
    row_clause_check(lexer, window_find(statement->having), "HAVING", "");
}

static struct statement *select_parse(struct sql_lexer *lexer, struct nesting nesting)
{
    if (nesting.depth <= SUBQUERY_DEPTH_MAX && sql_accept(lexer, "WITH"))
        nesting = with_parse(lexer, nesting);
    struct statement *statement = expr_pool_new(lexer->pool, 1, sizeof *statement);
    *statement = (struct statement){.at = lexer->token.at, .limit = UINT64_MAX};
    if (nesting.depth > SUBQUERY_DEPTH_MAX)
        return sql_fail(lexer, statement->at, "subqueries are nested more than %d deep",
                        SUBQUERY_DEPTH_MAX);
    sql_expect(lexer, "SELECT");
    statement->is_distinct = !sql_accept(lexer, "ALL") && sql_accept(lexer, "DISTINCT");
    if (statement->is_distinct && sql_token_is(lexer->token, "ON"))
        sql_fail(lexer, lexer->token.at, "DISTINCT ON is not supported; use QUALIFY");
    statement->items = sql_select_list(lexer);
    if (sql_accept(lexer, "FROM")) {
        source_parse(lexer, &statement->from, nesting);
        join_parse(lexer, &statement->join);
    }
    clauses_parse(lexer, statement);
    return statement;
}

struct statement *statement_parse(struct expr_pool *pool, const char *text, int64_t now,
                                  struct error *error)
{
    if (strlen(text) > QUERY_TEXT_MAX) {
        error_describe(error, true, "the query is longer than %d KiB", QUERY_TEXT_MAX >> 10);
        return NULL;
    }
    struct sql_lexer lexer = sql_start(pool, text, error);
    lexer.now = now;
    lexer.aggregate = aggregate_parse;
    struct statement *statement = select_parse(&lexer, (struct nesting){0});
    sql_accept(&lexer, ";");
    return sql_finish(&lexer) < 0 ? NULL : statement;
}

static const struct expr *statement_find(const struct statement *statement,
                                         const struct expr *(*find)(const struct expr *))
{
    const struct expr *found = find(statement->qualify);
    for (size_t i = 0; i < statement->items.count && !found; i++)
        found = find(statement->items.items[i].expr);
    for (size_t i = 0; i < statement->order.count && !found; i++)
        found = find(statement->order.items[i].expr);
    return found;
}

bool statement_aggregates(const struct statement *statement)
{
    return statement->groups.count || statement->having ||
           statement_find(statement, aggregate_find);
}

const struct expr *statement_window(const struct statement *statement)
{
    return statement_find(statement, window_find);
}

const struct expr_item *star_find(const struct expr_list *items)
{
    for (size_t i = 0; i < items->count; i++)
        if (!items->items[i].expr)
            return &items->items[i];
    return NULL;
}

bool name_is_position(const char *name)
{
    return *name && !name[strspn(name, "0123456789")];
}

const char *item_name(const struct expr_item *item)
{
    return item->name ? item->name : item->expr->name;
}

/* An item keeps its name: that of a plain column is spelled as the input has it. */
static int list_rewrite(struct expr_list *list, bool keeps_names, expr_rewriter *rewrite,
                        void *context)
{
    for (size_t i = 0; i < list->count; i++) {
        struct expr_item *item = &list->items[i];
        if (!item->expr)
            continue;
        const char *name = item_name(item);
        if (!(item->expr = rewrite(context, item->expr)))
            return -1;
        if (keeps_names && (item->expr->kind != EXPR_COLUMN || strcmp(item->expr->name, name) != 0))
            item->name = name;
    }
    return 0;
}

int statement_rewrite(struct statement *statement, expr_rewriter *rewrite, void *context)
{
    const struct expr **clauses[] = {&statement->join.on, &statement->where, &statement->having,
                                     &statement->qualify};
    if (list_rewrite(&statement->items, true, rewrite, context) < 0 ||
        list_rewrite(&statement->groups, false, rewrite, context) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(clauses); i++)
        if (*clauses[i] && !(*clauses[i] = rewrite(context, *clauses[i])))
            return -1;
    return list_rewrite(&statement->order, false, rewrite, context);
}
