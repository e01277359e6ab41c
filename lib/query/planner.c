/* Turning a statement into stages, in the order in which SQL evaluates its clauses. */
#include <ctype.h>
#include <inttypes.h>

#include "query/aggregates.h"
#include "query/stages.h"
#include "query/subquery.h"
#include "query/words.h"

void stage_put(struct stage *stage, const char *option, struct buffer *value)
{
    if (option)
        shell_put_word(&stage->arguments, option);
    shell_put_word(&stage->arguments, buffer_string(value));
    buffer_free(value);
}

static void join_put(struct planner *planner, struct stage *stage)
{
    struct join_clause *join = expr_pool_new(planner->pool, 1, sizeof *join);
    *join = planner->statement->join;
    planner->statement->join = (struct join_clause){0};
    stage->join = join;
    struct buffer text = {0};
    if (join->on)
        expr_put(join->on, &text);
    for (size_t i = 0; i < join->keys.count; i++)
        buffer_printf(&text, "%s%s", i ? "," : "", join->keys.items[i].expr->name);
    stage_put(stage, join->on ? "--on" : "--using", &text);
}

struct stage *stage_begin(struct planner *planner, enum stage_kind kind)
{
    struct query_plan *plan = planner->plan;
    struct statement *statement = planner->statement;
    plan->stages = memory_resize(plan->stages, plan->stage_count + 1, sizeof *plan->stages);
    struct stage *stage = &plan->stages[plan->stage_count++];
    *stage = (struct stage){.kind = kind};
    if (statement->join.path)
        join_put(planner, stage);
    if (statement->where) {
        /* In parentheses it cannot be taken for the short form, COLUMN OP VALUE. */
        struct buffer text = {0};
        buffer_put_u8(&text, '(');
        expr_put(statement->where, &text);
        buffer_put_u8(&text, ')');
        stage_put(stage, "--where", &text);
        statement->where = NULL;
    }
    return stage;
}

const char *stage_compute(struct planner *planner, struct expr_list *inputs,
                          const struct expr *expr)
{
    struct stage *stage = &planner->plan->stages[planner->plan->stage_count - 1];
    for (size_t i = 0; i < inputs->count; i++)
        if (expr_equal(inputs->items[i].expr, expr))
            return inputs->items[i].name;
    struct buffer text = {0};
    buffer_printf(&text, "_%c%zu", (int)('b' + (planner->plan->stage_count - 1) % 25),
                  inputs->count + 1);
    const char *name = expr_pool_string(planner->pool, buffer_span(&text));
    expr_list_add(planner->pool, inputs, (struct expr_item){.expr = expr, .name = name});
    buffer_put_u8(&text, '=');
    expr_put(expr, &text);
    stage_put(stage, "--set", &text);
    return name;
}

/* Whether a name can stand as it is in tbon-reduce's lists, which have no quotes. */
static bool is_listable(const char *name)
{
    return sql_name_is_plain(name) || (isalpha((uint8_t)*name) && !strpbrk(name, ",:= \t\n"));
}

const char *stage_input(struct planner *planner, struct expr_list *inputs, const struct expr *expr)
{
    struct stage *stage = &planner->plan->stages[planner->plan->stage_count - 1];
    if (expr->kind == EXPR_COLUMN && !stage->join && is_listable(expr->name))
        return expr->name;
    return stage_compute(planner, inputs, expr);
}

static const struct expr *letter_prefix(struct planner *planner, const struct expr *expr)
{
    return EXPR_APPLY(planner->pool, "||", expr->at, planner->error,
                      expr_text(planner->pool, span_of("x"), expr->at), expr);
}

const struct expr *text_wrap(struct planner *planner, const struct expr *expr)
{
    return expr->type == EXPR_TEXT ? letter_prefix(planner, expr) : expr;
}

const struct expr *text_unwrap(struct planner *planner, const char *name, enum expr_type type)
{
    const struct expr *column = expr_column(planner->pool, NULL, name, 0);
    if (type != EXPR_TEXT)
        return column_retype(planner->pool, column, type, planner->error);
    return EXPR_APPLY(planner->pool, "substr", 0, planner->error, column,
                      expr_integer(planner->pool, 2, 0));
}

static void count_put(struct stage *stage, const char *option, uint64_t count)
{
    buffer_printf(&stage->arguments, " %s %" PRIu64, option, count);
}

/* A #1 that has lost its own name on the way is called c1, as it is where there is no header. */
static int item_finish(struct planner *planner, struct expr_item *item, bool is_wrapped)
{
    if (item->name && !item->is_aliased && item->expr->kind != EXPR_LITERAL &&
        name_is_position(item->name)) {
        struct buffer name = {0};
        buffer_printf(&name, "c%s", item->name);
        item->name = expr_pool_string(planner->pool, buffer_span(&name));
        buffer_free(&name);
    }
    if (!is_wrapped)
        return 0;
    item->name = item_name(item);
    return (item->expr = letter_prefix(planner, item->expr)) ? 0 : -1;
}

static int output_plan(struct planner *planner)
{
    struct statement *statement = planner->statement;
    struct stage *stage = stage_begin(planner, STAGE_CAT);
    struct buffer text = {0};
    for (size_t i = 0; i < statement->order.count; i++) {
        struct expr_item *key = &statement->order.items[i];
        if (!(key->expr = text_wrap(planner, key->expr)))
            return -1;
    }
    for (size_t i = 0; i < statement->items.count; i++)
        if (item_finish(planner, &statement->items.items[i],
                        statement->is_wrapped && statement->is_wrapped[i]) < 0)
            return -1;
    expr_list_put(&statement->items, &text);
    stage_put(stage, "--select", &text);
    if (statement->order.count) {
        expr_list_put(&statement->order, &text);
        stage_put(stage, "--order", &text);
    }
    for (size_t i = 0; i < planner->labels.count; i++) {
        shell_put_word(&stage->arguments, "--label");
        shell_put_word(&stage->arguments, item_name(&planner->labels.items[i]));
    }
    if (statement->limit != UINT64_MAX)
        count_put(stage, "--limit", statement->limit);
    if (statement->offset)
        count_put(stage, "--offset", statement->offset);
    stage->stops = statement->limit != UINT64_MAX && !statement->order.count &&
                   planner->plan->stage_count == 1;
    if (stage->stops)
        shell_put_word(&stage->arguments, "--stop");
    return 0;
}

/* DISTINCT groups by the columns; those of a lone * are unknown, so it keeps one row of each kind.
 */
static int distinct_plan(struct planner *planner)
{
    struct statement *statement = planner->statement;
    const struct expr_item *first = statement->items.items;
    statement->is_distinct = false;
    if (statement->items.count == 1 && !first->expr && !first->excluded) {
        const char *source = planner->pool->source;
        struct sql_lexer lexer =
            sql_start(planner->pool, "row_number() OVER (PARTITION BY whole_row() ORDER BY 1) = 1",
                      planner->error);
        lexer.aggregate = aggregate_parse;
        statement->qualify = sql_expression(&lexer);
        planner->pool->source = source;
        return statement->qualify ? window_plan(planner) : -1;
    }
    for (size_t i = 0; i < statement->items.count; i++)
        if (statement->items.items[i].expr)
            expr_list_add(planner->pool, &statement->groups,
                          (struct expr_item){.expr = statement->items.items[i].expr});
    return grouping_plan(planner);
}

/* Each expression is within the limit, but a thousand could be too many to write out. */
static int size_check(const struct planner *planner, const struct expr_list *list)
{
    size_t size = 0;
    for (size_t i = 0; i < list->count; i++)
        size += list->items[i].expr ? list->items[i].expr->size : 0;
    if (size <= EXPR_SIZE_MAX)
        return 0;
    return error_usage(planner->error, "written out, this has more than %d terms", EXPR_SIZE_MAX);
}

static int statement_plan(struct planner *planner, struct statement *statement)
{
    if (!statement->from.subquery)
        planner->plan->source = statement->from;
    else if (statement_plan(planner, statement->from.subquery) < 0)
        return -1;
    planner->statement = statement;
    planner->is_whole = false;
    if (size_check(planner, &statement->items) < 0 || size_check(planner, &statement->groups) < 0 ||
        size_check(planner, &statement->order) < 0 ||
        (statement_aggregates(statement) && grouping_plan(planner) < 0) ||
        (statement_window(statement) && window_plan(planner) < 0) ||
        (statement->is_distinct && distinct_plan(planner) < 0))
        return -1;
    return planner->is_whole ? 0 : output_plan(planner);
}

int query_plan_make(struct query_plan *plan, const char *sql, struct query_settings settings,
                    struct error *error)
{
    *plan = (struct query_plan){0};
    struct statement *statement = statement_parse(&plan->pool, sql, settings.now, error);
    if (!statement || statement_resolve(&plan->pool, statement, error) < 0)
        return -1;
    return statement_plan(
        &(struct planner){
            .plan = plan, .pool = &plan->pool, .error = error, .labels_keys = settings.labels_keys},
        statement);
}

void query_plan_free(struct query_plan *plan)
{
    for (size_t i = 0; i < plan->stage_count; i++)
        buffer_free(&plan->stages[i].arguments);
    free(plan->stages);
    expr_pool_free(&plan->pool);
}
