/* Resolving the names in a statement: tables' aliases, columns' aliases and ordinals. */
#include <strings.h>

#include "expr/scope.h"
#include "query/aggregates.h"
#include "query/subquery.h"

struct resolver {
    struct expr_pool *pool;
    struct error *error;
    struct statement *statement;
    size_t visible;   /* the aliases of so many items can be used */
    bool sees_groups; /* the expression is evaluated after grouping */
};

static bool names_equal(const char *a, const char *b)
{
    return a && b && strcasecmp(a, b) == 0;
}

/* A table without an alias is called as its file is, up to the first point. */
static bool is_called(const char *qualifier, const char *alias, const char *path)
{
    if (alias || !qualifier || !path)
        return names_equal(qualifier, alias);
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    size_t length = strcspn(name, ".");
    return strlen(qualifier) == length && strncasecmp(qualifier, name, length) == 0;
}

/* What a table's alias becomes: the side of a join, or "" for the only table; else NULL. */
static const char *table_side(const struct statement *statement, const char *qualifier)
{
    const struct join_clause *join = &statement->join;
    if (!join->path)
        return names_equal(qualifier, statement->from.alias) ? "" : NULL;
    if (is_called(qualifier, join->alias, join->path) || names_equal(qualifier, SCOPE_LOCAL))
        return SCOPE_LOCAL;
    return is_called(qualifier, statement->from.alias, statement->from.text) ? SCOPE_INPUT : NULL;
}

static const struct expr *qualifiers_resolve(void *context, const struct expr *expr)
{
    struct resolver *resolver = context;
    if (expr->kind != EXPR_COLUMN || !expr->qualifier)
        return expr_rewrite_args(resolver->pool, expr, qualifiers_resolve, context,
                                 resolver->error);
    const char *side = table_side(resolver->statement, expr->qualifier);
    if (side)
        return expr_column(resolver->pool, *side ? side : NULL, expr->name, expr->at);
    struct buffer nested = {0};
    buffer_printf(&nested, "%s.%s", expr->qualifier, expr->name);
    const char *name = expr_pool_string(resolver->pool, buffer_span(&nested));
    buffer_free(&nested);
    return expr_column(resolver->pool, NULL, name, expr->at);
}

static int tables_resolve(struct resolver *resolver)
{
    struct statement *statement = resolver->statement;
    for (size_t i = 0; i < statement->items.count; i++) {
        struct expr_item *item = &statement->items.items[i];
        const char *side = table_side(statement, item->qualifier);

        if (item->expr)
            continue;
        if (statement->from.kind == SOURCE_NONE || (item->qualifier && !side)) {
            expr_fail(resolver->pool, statement->at, resolver->error, "there is no table for %s%s*",
                      item->qualifier ? item->qualifier : "", item->qualifier ? "." : "");
            return -1;
        }
        item->qualifier = side && *side ? side : NULL;
    }
    if (statement_rewrite(statement, qualifiers_resolve, resolver) < 0)
        return -1;
    for (size_t i = 0; i < statement->items.count; i++) {
        struct expr_item *item = &statement->items.items[i];
        if (item->expr && item->expr->kind == EXPR_COLUMN && !item->is_aliased)
            item->name = NULL;
    }
    return 0;
}

static bool reads_column(const struct expr *expr, const char *name)
{
    bool reads = expr->kind == EXPR_COLUMN && names_equal(expr->name, name);
    for (size_t i = 0; i < expr->arg_count && !reads; i++)
        reads = reads_column(expr->args[i], name);
    return reads;
}

/* The expression that has this column's name as its alias, or NULL. */
static const struct expr *alias_find(const struct resolver *resolver, const struct expr *column)
{
    const struct expr_item *items = resolver->statement->items.items;
    for (size_t i = 0; column->kind == EXPR_COLUMN && !column->qualifier && i < resolver->visible;
         i++)
        if (items[i].is_aliased && names_equal(items[i].name, column->name))
            return items[i].expr;
    return NULL;
}

/* A column of the input comes before an alias, so an alias is used only if it can be the meaning.
 */
static const struct expr *alias_usable(const struct resolver *resolver, const struct expr *column)
{
    const struct expr *aliased = alias_find(resolver, column);
    if (!aliased || resolver->sees_groups)
        return aliased;
    return reads_column(aliased, column->name) || expr_find(aliased, EXPR_AGGREGATE) ? NULL
                                                                                     : aliased;
}

static const struct expr *aliases_resolve(void *context, const struct expr *expr)
{
    struct resolver *resolver = context;
    if (aggregate_find(expr) == expr)
        return expr;
    const struct expr *aliased = alias_usable(resolver, expr);
    if (aliased && window_find(aliased))
        return aliased;
    if (aliased)
        return EXPR_APPLY(resolver->pool, "column_or", expr->at, resolver->error, expr, aliased);
    return expr_rewrite_args(resolver->pool, expr, aliases_resolve, context, resolver->error);
}

/* The item that an integer in GROUP BY or ORDER BY counts to. */
static const struct expr *ordinal_resolve(const struct resolver *resolver,
                                          const struct expr *number)
{
    const struct expr_list *items = &resolver->statement->items;
    int64_t ordinal = number->value.integer;
    for (size_t i = 0; i < items->count && (int64_t)i < ordinal; i++) {
        if (items->items[i].expr)
            continue;
        /* A lone * has the input's columns, which have numbers too. */
        if (items->count == 1 && !items->items->qualifier && !items->items->excluded &&
            !resolver->statement->orders_by_all && !resolver->statement->join.keys.count)
            return expr_column(resolver->pool, NULL, number->name, number->at);
        return expr_fail(resolver->pool, number->at, resolver->error,
                         "counting columns past a * is not supported; name the columns");
    }
    if (ordinal < 1 || ordinal > (int64_t)items->count)
        return expr_fail(resolver->pool, number->at, resolver->error,
                         "there is no column %s in SELECT, which has %zu", number->name,
                         items->count);
    return items->items[ordinal - 1].expr;
}

static bool is_ordinal(const struct expr *expr)
{
    return expr->kind == EXPR_LITERAL && expr->type == EXPR_NUMBER && expr->value.kind == DATUM_INT;
}

/* The item that is this very column, or NULL. */
static const struct expr *selected_find(const struct resolver *resolver, const struct expr *column)
{
    const struct expr_list *items = &resolver->statement->items;
    for (size_t i = 0; column->kind == EXPR_COLUMN && i < items->count; i++) {
        const struct expr *expr = items->items[i].expr;
        if (expr && expr_is_call(expr, "column_or"))
            expr = expr->args[0];
        if (expr && expr->kind == EXPR_COLUMN && names_equal(expr->name, column->name) &&
            (!column->qualifier || names_equal(expr->qualifier, column->qualifier)))
            return items->items[i].expr;
    }
    return NULL;
}

static const struct expr *group_resolve(struct resolver *resolver, const struct expr *key)
{
    const struct expr *aliased = alias_usable(resolver, key),
                      *selected = selected_find(resolver, key);
    const struct expr *resolved = is_ordinal(key) ? ordinal_resolve(resolver, key)
                                  : selected      ? selected
                                  : aliased       ? aliased
                                                  : aliases_resolve(resolver, key);
    if (resolved && expr_find(resolved, EXPR_AGGREGATE))
        return expr_fail(resolver->pool, key->at, resolver->error,
                         "GROUP BY cannot hold an aggregate");
    return resolved;
}

static const struct expr *order_resolve(struct resolver *resolver, const struct expr *key)
{
    const struct expr *aliased = alias_find(resolver, key),
                      *selected = selected_find(resolver, key);
    if (key->kind == EXPR_LITERAL && !is_ordinal(key))
        return expr_fail(resolver->pool, key->at, resolver->error,
                         "to order by a constant does nothing; a name goes in double quotes");
    return is_ordinal(key) ? ordinal_resolve(resolver, key)
           : aliased       ? aliased
           : selected      ? selected
                           : aliases_resolve(resolver, key);
}

static int items_resolve(struct resolver *resolver)
{
    struct statement *statement = resolver->statement;
    resolver->sees_groups = true;
    for (size_t i = 0; i < statement->items.count; i++) {
        struct expr_item *item = &statement->items.items[i];
        resolver->visible = i;
        if (!item->expr)
            continue;
        const char *name = item_name(item);
        if (!(item->expr = aliases_resolve(resolver, item->expr)))
            return -1;
        item->name = item->expr->kind == EXPR_COLUMN ? item->name : name;
        if (statement->groups_by_all && !expr_find(item->expr, EXPR_AGGREGATE) &&
            expr_find(item->expr, EXPR_COLUMN))
            expr_list_add(
                resolver->pool, &statement->groups,
                (struct expr_item){.expr = expr_integer(resolver->pool, (int64_t)i + 1, 0)});
    }
    resolver->visible = statement->items.count;
    return 0;
}

static int clause_resolve(struct resolver *resolver, const struct expr **clause)
{
    return *clause && !(*clause = aliases_resolve(resolver, *clause)) ? -1 : 0;
}

static int keys_resolve(struct resolver *resolver, struct expr_list *keys,
                        const struct expr *(*resolve)(struct resolver *, const struct expr *))
{
    for (size_t i = 0; i < keys->count; i++)
        if (!(keys->items[i].expr = resolve(resolver, keys->items[i].expr)))
            return -1;
    return 0;
}

int statement_resolve(struct expr_pool *pool, struct statement *statement, struct error *error)
{
    struct resolver resolver = {pool, error, statement, 0, false};
    struct statement *subquery = statement->from.subquery;
    if ((subquery && statement_resolve(pool, subquery, error) < 0) || tables_resolve(&resolver) < 0)
        return -1;
    if (subquery)
        subquery_expand_stars(pool, statement);
    if (items_resolve(&resolver) < 0 || clause_resolve(&resolver, &statement->having) < 0 ||
        clause_resolve(&resolver, &statement->qualify) < 0 ||
        keys_resolve(&resolver, &statement->order, order_resolve) < 0)
        return -1;
    resolver.sees_groups = false;
    if (clause_resolve(&resolver, &statement->where) < 0 ||
        keys_resolve(&resolver, &statement->groups, group_resolve) < 0)
        return -1;
    if (statement->qualify && !statement_window(statement)) {
        expr_fail(pool, statement->qualify->at, error, "QUALIFY needs row_number() OVER (...)");
        return -1;
    }
    return subquery ? subquery_resolve(pool, statement, error) : 0;
}
