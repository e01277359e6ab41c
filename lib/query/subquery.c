/* Reading from a subquery. One that only filters and computes is merged, and so runs at the leaves.
 */
#include "query/subquery.h"

#include <stdio.h>
#include <strings.h>

#include "expr/scope.h"
#include "expr/sizes.h"
#include "query/aggregates.h"

struct reading {
    struct expr_pool *pool;
    struct error *error;
    const struct statement *inner;
    bool merges;
    bool has_join; /* the outer statement has, so it knows more columns */
};

static const struct expr_item *item_find(const struct expr_list *items, const char *name)
{
    for (size_t i = 0; items && i < items->count; i++)
        if (items->items[i].expr && strcasecmp(item_name(&items->items[i]), name) == 0)
            return &items->items[i];
    return NULL;
}

/* The item that a column of the statement around it means: by its name, or as #2 does. */
static const struct expr_item *item_meant(const struct expr_list *items, const char *name)
{
    const struct expr_item *named = item_find(items, name);
    if ((named && named->is_aliased) || !name_is_position(name))
        return named;
    size_t position = strtoul(name, NULL, 10);
    bool is_known = position >= 1 && position <= items->count && !star_find(items);
    return is_known ? &items->items[position - 1] : NULL;
}

static bool names_suffice(const struct expr_list *items)
{
    for (size_t i = 0; i < items->count; i++)
        if (item_meant(items, item_name(&items->items[i])) != &items->items[i])
            return false;
    return true;
}

void subquery_expand_stars(struct expr_pool *pool, struct statement *statement)
{
    const struct expr_list *inner = &statement->from.subquery->items;
    if (star_find(inner) || statement->join.path || !names_suffice(inner) ||
        statement->items.count * inner->count > EXPR_SIZE_MAX)
        return;
    struct expr_list items = {0};
    for (size_t i = 0; i < statement->items.count; i++) {
        const struct expr_item *item = &statement->items.items[i];
        if (item->expr)
            expr_list_add(pool, &items, *item);
        for (size_t k = 0; !item->expr && k < inner->count; k++) {
            const char *name = item_name(&inner->items[k]);
            if (!item_find(item->excluded, name))
                expr_list_add(
                    pool, &items,
                    (struct expr_item){.expr = expr_column(pool, NULL, name, statement->at)});
        }
    }
    if (items.count == 0)
        return;
    for (size_t i = statement->order.count; statement->orders_by_all && i < items.count; i++) {
        struct expr_item key = *statement->order.items;
        key.expr = expr_integer(pool, (int64_t)i + 1, statement->at);
        expr_list_add(pool, &statement->order, key);
    }
    statement->items = items;
}

const struct expr *column_retype(struct expr_pool *pool, const struct expr *column,
                                 enum expr_type type, struct error *error)
{
    const char *cast = type == EXPR_TIME      ? "CAST TIMESTAMP"
                       : type == EXPR_BOOLEAN ? "CAST BOOLEAN"
                       : type == EXPR_TEXT    ? "CAST VARCHAR"
                                              : NULL;
    return cast ? EXPR_APPLY(pool, cast, column->at, error, column) : column;
}

static const struct expr *unknown_fail(const struct reading *reading, const struct expr *column)
{
    struct buffer names = {0};
    for (size_t i = 0; i < reading->inner->items.count; i++) {
        const struct expr_item *item = &reading->inner->items.items[i];
        buffer_printf(&names, "%s%s", i ? ", " : "", item->expr ? item_name(item) : "*");
    }
    expr_fail(reading->pool, column->at, reading->error,
              "no column '%.80s'; the subquery's columns are %.300s", column->name,
              buffer_string(&names));
    buffer_free(&names);
    return NULL;
}

static const struct expr *columns_read(void *context, const struct expr *expr)
{
    const struct reading *reading = context;
    const struct expr_list *items = &reading->inner->items;
    const struct expr_item *star = star_find(items);
    if (expr_is_call(expr, "column_or") && expr->args[0]->kind == EXPR_COLUMN) {
        bool is_listed = item_find(items, expr->args[0]->name);
        if (is_listed || (!star && !reading->has_join))
            return columns_read(context, expr->args[!is_listed]);
    }
    if (expr->kind != EXPR_COLUMN)
        return expr_rewrite_args(reading->pool, expr, columns_read, context, reading->error);
    if (expr->qualifier && strcmp(expr->qualifier, SCOPE_LOCAL) == 0)
        return expr;
    const struct expr_item *item = item_meant(items, expr->name);
    if (item && reading->merges)
        return item->expr;
    if (item && reading->inner->is_wrapped && reading->inner->is_wrapped[item - items->items])
        return EXPR_APPLY(reading->pool, "substr", expr->at, reading->error, expr,
                          expr_integer(reading->pool, 2, 0));
    if (item)
        return column_retype(reading->pool, expr, item->expr->type, reading->error);
    /* A * does not take in _host and its like, and a later stage would see its own. */
    size_t field;
    bool is_lost = !reading->merges &&
                   table_resolve(&(struct table){0}, expr->name, &field, reading->error) == 0;
    if (!is_lost && (reading->has_join || (star && !item_find(star->excluded, expr->name))))
        return expr;
    return unknown_fail(reading, expr);
}

static bool may_merge(const struct statement *outer, const struct statement *inner)
{
    const struct expr_item *star = star_find(&outer->items);
    return !outer->join.path && !statement_aggregates(inner) && !statement_window(inner) &&
           !inner->is_distinct && !inner->order.count && inner->limit == UINT64_MAX &&
           !inner->offset && (!star || (outer->items.count == 1 && !star->excluded));
}

static const struct expr *conjunction_make(const struct reading *reading, const struct expr *first,
                                           const struct expr *second)
{
    return first ? EXPR_APPLY(reading->pool, "AND", first->at, reading->error, first, second)
                 : second;
}

/* WHERE rank <= 3 around a subquery that numbers its rows spares it all but three of each group. */
static int bound_push(const struct reading *reading, const struct statement *outer,
                      struct statement *inner)
{
    if (inner->limit != UINT64_MAX || inner->offset || outer->join.path)
        return 0;
    for (size_t i = 0; i < inner->items.count; i++) {
        const struct expr_item *item = &inner->items.items[i];
        if (!item->expr || window_find(item->expr) != item->expr)
            continue;
        uint64_t bound = rank_bound(outer->where, expr_column(reading->pool, NULL, item->name, 0));
        if (bound == UINT64_MAX)
            continue;
        const struct expr *test = EXPR_APPLY(reading->pool, "<=", 0, reading->error, item->expr,
                                             expr_integer(reading->pool, (int64_t)bound, 0));
        if (!(inner->qualify = conjunction_make(reading, inner->qualify, test)))
            return -1;
    }
    return 0;
}

/* Empty text would reach the next stage as a missing value, so it is wrapped if all its uses show.
 */
static void texts_mark(struct expr_pool *pool, const struct statement *outer,
                       struct statement *inner)
{
    if (outer->join.path || star_find(&outer->items) || star_find(&inner->items))
        return;
    for (size_t i = 0; i < inner->items.count; i++) {
        if (inner->items.items[i].expr->type != EXPR_TEXT)
            continue;
        if (!inner->is_wrapped)
            inner->is_wrapped = expr_pool_new(pool, inner->items.count, sizeof *inner->is_wrapped);
        inner->is_wrapped[i] = true;
    }
}

struct sizing {
    struct expr_pool *pool;
    struct error *error;
    struct statement *inner;
};

/* The subquery's result has lost the units of its source, so it gains the same value in bytes. */
static const struct expr *bytes_request(void *context, const struct expr *expr)
{
    const struct sizing *sizing = context;
    bool counts = expr->kind == EXPR_AGGREGATE && strstr("count unique distinct", expr->name);
    if ((expr->kind == EXPR_AGGREGATE && !counts) || expr_is_call(expr, "+") ||
        expr_is_call(expr, "-") || expr_is_call(expr, "column_or"))
        return expr_rewrite_args(sizing->pool, expr, bytes_request, context, sizing->error);
    struct expr_list *items = &sizing->inner->items;
    const struct expr_item *item = expr->kind == EXPR_COLUMN ? item_find(items, expr->name) : NULL;
    if (!item || item->expr->kind == EXPR_LITERAL || window_find(item->expr))
        return expr;
    char name[32];
    snprintf(name, sizeof name, "_b%zu", items->count);
    struct expr_item bytes = {
        .expr = EXPR_APPLY(sizing->pool, "as_bytes", expr->at, sizing->error, item->expr),
        .name = expr_pool_string(sizing->pool, span_of(name)),
        .is_aliased = true};
    if (!bytes.expr)
        return NULL;
    expr_list_add(sizing->pool, items, bytes);
    return expr_column(sizing->pool, NULL, bytes.name, expr->at);
}

static const struct expr *sizes_find(void *context, const struct expr *expr)
{
    const struct sizing *sizing = context;
    expr = expr_rewrite_args(sizing->pool, expr, sizes_find, context, sizing->error);
    return expr && call_wants_bytes(expr)
               ? expr_rewrite_args(sizing->pool, expr, bytes_request, context, sizing->error)
               : expr;
}

int subquery_resolve(struct expr_pool *pool, struct statement *statement, struct error *error)
{
    struct statement *inner = statement->from.subquery;
    struct reading reading = {pool, error, inner, may_merge(statement, inner),
                              statement->join.path};
    if (!reading.merges && !inner->is_distinct && !star_find(&statement->items) &&
        statement_rewrite(statement, sizes_find, &(struct sizing){pool, error, inner}) < 0)
        return -1;
    if (!reading.merges)
        texts_mark(pool, statement, inner);
    if (statement_rewrite(statement, columns_read, &reading) < 0)
        return -1;
    if (!reading.merges)
        return bound_push(&reading, statement, inner);
    if (star_find(&statement->items))
        statement->items = inner->items;
    statement->from = inner->from;
    statement->join = inner->join;
    if (!statement->where) {
        statement->where = inner->where;
        return 0;
    }
    statement->where = conjunction_make(&reading, inner->where, statement->where);
    return statement->where ? 0 : -1;
}
