/* Planning GROUP BY and the aggregates as one tbon-reduce. */
#include <strings.h>

#include "base/number.h"
#include "expr/sizes.h"
#include "query/aggregates.h"
#include "query/stages.h"

struct group_plan {
    struct planner *planner;
    struct expr_list inputs;
    struct expr_list keys;     /* each with the name of its column */
    struct expr_list measures; /* the aggregates, likewise */
};

/* Whether two expressions are equal, where a column may leave out its table's name. */
static bool is_same(const struct expr *a, const struct expr *b)
{
    if (a->kind == EXPR_COLUMN && b->kind == EXPR_COLUMN && (!a->qualifier || !b->qualifier))
        return strcasecmp(a->name, b->name) == 0;
    return expr_equal(a, b);
}

static const struct expr_item *listed_find(const struct expr_list *list, const struct expr *expr)
{
    for (size_t i = 0; i < list->count; i++)
        if (is_same(list->items[i].expr, expr))
            return &list->items[i];
    return NULL;
}

static bool op_is(const struct expr *aggregate, const char *ops)
{
    size_t length = strlen(aggregate->name);
    for (const char *at = ops; (at = strstr(at, aggregate->name)); at++)
        if ((at == ops || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

/* The ops that take their arguments as they are written, and not as numbers. */
#define OPS_OF_VALUES "count unique distinct least greatest argmin argmax"

static enum expr_type measure_type(const struct expr *aggregate)
{
    enum expr_type type = aggregate->arg_count ? aggregate->args[0]->type : EXPR_ANY;
    if (op_is(aggregate, "least greatest argmin argmax"))
        return type;
    bool is_central = op_is(aggregate, "mean quantile") || *aggregate->name == 'p';
    return is_central && type == EXPR_TIME ? EXPR_TIME : EXPR_ANY;
}

static const struct expr_item *measure_add(struct group_plan *grouping,
                                           const struct expr *aggregate, const char *name)
{
    struct expr_pool *pool = grouping->planner->pool;
    struct buffer text = {0};
    buffer_printf(&text, "_a%zu", grouping->measures.count + 1);
    struct expr_item item = {aggregate,
                             .name = name ? name : expr_pool_string(pool, buffer_span(&text))};
    buffer_free(&text);
    expr_list_add(pool, &grouping->measures, item);
    return &grouping->measures.items[grouping->measures.count - 1];
}

/* Only the hosts see a column's unit, so an aggregate that meets a size takes it in bytes there. */
static const struct expr *bytes_declare(void *context, const struct expr *value)
{
    struct planner *planner = context;
    if (expr_is_call(value, "column_or") && aggregate_find(value->args[1]))
        value = value->args[1];
    if (expr_is_call(value, "+") || expr_is_call(value, "-") || expr_is_call(value, "coalesce"))
        return expr_rewrite_args(planner->pool, value, bytes_declare, planner, planner->error);
    if (aggregate_find(value) != value || value->arg_count == 0 || value->arg_count > 2 ||
        op_is(value, "count unique distinct corr hosts") ||
        expr_is_call(value->args[0], "as_bytes"))
        return value;
    const struct expr *args[] = {
        EXPR_APPLY(planner->pool, "as_bytes", value->at, planner->error, value->args[0]),
        value->args[value->arg_count - 1]};
    return args[0] ? expr_aggregate(planner->pool, value->name, args, value->arg_count, value->at,
                                    planner->error)
                   : NULL;
}

/* The same value, computed from the columns of the grouped rows. */
static const struct expr *expr_lift(void *context, const struct expr *expr)
{
    struct group_plan *grouping = context;
    struct planner *planner = grouping->planner;
    const struct expr_item *key = listed_find(&grouping->keys, expr);
    if (key && expr->kind != EXPR_LITERAL)
        return text_unwrap(planner, key->name, expr->type);
    if (expr_is_call(expr, "column_or"))
        return expr_lift(context, expr->args[!listed_find(&grouping->keys, expr->args[0])]);
    if (expr->kind == EXPR_COLUMN)
        return expr_fail(planner->pool, expr->at, planner->error,
                         "%.80s must be in GROUP BY or inside an aggregate, or with DISTINCT, "
                         "among the columns",
                         expr->name);
    if (call_wants_bytes(expr) &&
        !(expr = expr_rewrite_args(planner->pool, expr, bytes_declare, planner, planner->error)))
        return NULL;
    if (aggregate_find(expr) != expr)
        return expr_rewrite_args(planner->pool, expr, expr_lift, context, planner->error);
    const struct expr_item *measure = listed_find(&grouping->measures, expr);
    if (!measure)
        measure = measure_add(grouping, expr, NULL);
    return text_unwrap(planner, measure->name, measure_type(expr));
}

static int measure_put(struct group_plan *grouping, const struct expr_item *measure,
                       struct buffer *ops)
{
    const struct expr *aggregate = measure->expr;
    bool is_extreme = op_is(aggregate, "least greatest") && aggregate->args[0]->type == EXPR_NUMBER;
    buffer_printf(ops, "%s%s=%s", ops->length ? "," : "", measure->name,
                  !is_extreme               ? aggregate->name
                  : *aggregate->name == 'l' ? "min"
                                            : "max");
    for (size_t i = 0; i < aggregate->arg_count; i++) {
        const struct expr *arg = aggregate->args[i];
        buffer_put_u8(ops, ':');
        if (i == 1 && op_is(aggregate, "quantile")) {
            number_put_double(ops, datum_real(arg->value));
            continue;
        }
        if (op_is(aggregate, OPS_OF_VALUES) && !(arg = text_wrap(grouping->planner, arg)))
            return -1;
        buffer_put_text(ops, stage_input(grouping->planner, &grouping->inputs, arg));
    }
    return 0;
}

static int key_add(struct group_plan *grouping, const struct expr *key)
{
    struct planner *planner = grouping->planner;
    if (listed_find(&grouping->keys, key))
        return 0;
    const struct expr *wrapped = text_wrap(planner, key);
    if (!wrapped)
        return -1;
    struct expr_item item = {key, .name = stage_input(planner, &grouping->inputs, wrapped)};
    expr_list_add(planner->pool, &grouping->keys, item);
    return 0;
}

/* Groups come sorted by their keys, so an ascending order of keys needs no sort of its own. */
static int keys_add(struct group_plan *grouping)
{
    struct statement *statement = grouping->planner->statement;
    bool orders_by_keys = !statement->is_distinct && !statement_window(statement);
    for (size_t i = 0; i < statement->order.count; i++) {
        const struct expr_item *key = &statement->order.items[i];
        orders_by_keys &=
            !key->descending && !key->missing_first && listed_find(&statement->groups, key->expr);
    }
    for (size_t i = 0; orders_by_keys && i < statement->order.count; i++)
        if (key_add(grouping,
                    listed_find(&statement->groups, statement->order.items[i].expr)->expr) < 0)
            return -1;
    for (size_t i = 0; i < statement->groups.count; i++)
        if (key_add(grouping, statement->groups.items[i].expr) < 0)
            return -1;
    statement->order.count = orders_by_keys ? 0 : statement->order.count;
    statement->groups = (struct expr_list){0};
    return 0;
}

/* Whether the result is just the keys and then some aggregates, as tbon-reduce writes them. */
static bool is_whole(const struct group_plan *grouping)
{
    const struct statement *statement = grouping->planner->statement;
    const struct expr_list *items = &statement->items, *keys = &grouping->keys;
    bool fits = items->count > keys->count && !statement->having && !statement->order.count &&
                !statement->is_distinct && !statement_window(statement) && !statement->is_wrapped &&
                statement->limit == UINT64_MAX && !statement->offset;
    for (size_t i = 0; fits && i < items->count; i++) {
        const struct expr_item *item = &items->items[i];
        if (i < keys->count)
            fits = !item->name && strcasecmp(item->expr->name, keys->items[i].name) == 0;
        else
            fits = aggregate_find(item->expr) == item->expr && sql_name_is_plain(item->name) &&
                   measure_type(item->expr) <= EXPR_ANY;
        for (size_t k = 0; fits && k < i; k++)
            fits = strcasecmp(item_name(&items->items[k]), item_name(item)) != 0;
    }
    return fits;
}

int grouping_plan(struct planner *planner)
{
    struct statement *statement = planner->statement;
    const struct expr_list *items = &statement->items;
    struct group_plan grouping = {.planner = planner};
    if (star_find(items)) {
        expr_fail(planner->pool, statement->at, planner->error,
                  "this * is not supported where rows are grouped; name the columns");
        return -1;
    }
    struct stage *stage = stage_begin(planner, STAGE_REDUCE);
    if (keys_add(&grouping) < 0)
        return -1;
    for (size_t i = 0; planner->labels_keys && i < items->count; i++)
        if (listed_find(&grouping.keys, items->items[i].expr))
            expr_list_add(planner->pool, &planner->labels, items->items[i]);
    planner->is_whole = !planner->labels_keys && is_whole(&grouping);
    for (size_t i = grouping.keys.count; planner->is_whole && i < items->count; i++)
        measure_add(&grouping, items->items[i].expr, items->items[i].name);
    if (statement_rewrite(statement, expr_lift, &grouping) < 0)
        return -1;
    statement->where = statement->having;
    statement->having = NULL;
    struct buffer ops = {0}, keys = {0};
    int status = 0;
    for (size_t i = 0; i < grouping.measures.count && status == 0; i++)
        status = measure_put(&grouping, &grouping.measures.items[i], &ops);
    buffer_put_text(&ops, ops.length ? "" : "_a1=count");
    for (size_t i = 0; i < grouping.keys.count; i++)
        buffer_printf(&keys, "%s%s", i ? "," : "", grouping.keys.items[i].name);
    if (keys.length)
        stage_put(stage, "-g", &keys);
    stage_put(stage, NULL, &ops);
    return status;
}
