/* Planning row_number() as the first rows of each group, which tbon-reduce keeps. */
#include <inttypes.h>

#include "query/aggregates.h"
#include "query/stages.h"
#include "query/words.h"

#define RANK_COLUMN "_n"

struct window {
    struct planner *planner;
    const struct expr *call;
    struct expr_list inputs;
    struct buffer kept; /* the columns that later stages read, each between commas */
    bool is_numbered;
};

static const char *column_keep(struct window *window, const struct expr *expr, bool as_copy)
{
    const char *name =
        (as_copy ? stage_compute : stage_input)(window->planner, &window->inputs, expr);
    struct buffer item = {0};
    buffer_printf(&item, ",%s,", name);
    if (!strcasestr(buffer_string(&window->kept), buffer_string(&item)))
        buffer_printf(&window->kept, "%s,", name);
    buffer_free(&item);
    return name;
}

/* The same value, computed from the rows that were kept. */
static const struct expr *expr_lift(void *context, const struct expr *expr)
{
    struct window *window = context;
    struct planner *planner = window->planner;
    if (expr->kind == EXPR_AGGREGATE) {
        window->is_numbered = true;
        if (expr_equal(expr, window->call))
            return expr_column(planner->pool, NULL, RANK_COLUMN, expr->at);
        return expr_fail(planner->pool, expr->at, planner->error,
                         "two different windows are not supported; put one in a subquery");
    }
    if (expr->kind != EXPR_COLUMN && (!expr_is_call(expr, "column_or") || window_find(expr)))
        return expr_rewrite_args(planner->pool, expr, expr_lift, context, planner->error);
    return expr_column(planner->pool, NULL, column_keep(window, expr, false), expr->at);
}

/* Appends an option whose value is the keys of the partition or of the order. */
static int keys_put(struct window *window, const struct expr *list, bool is_order,
                    struct buffer *out)
{
    /* The columns of -g come first, so one that has its place in a * is grouped by a copy. */
    bool as_copy = !is_order && star_find(&window->planner->statement->items);
    struct buffer names = {0};
    for (size_t i = 0; i < list->arg_count; i++) {
        const struct expr *key = list->args[i];
        bool descends = is_order && strcmp(key->name, WINDOW_DESCENDING) == 0;
        if (!(key = text_wrap(window->planner, is_order ? key->args[0] : key))) {
            buffer_free(&names);
            return -1;
        }
        buffer_printf(&names, "%s%s%s", i ? "," : "", column_keep(window, key, as_copy),
                      descends ? ":desc" : "");
    }
    if (names.length) {
        shell_put_word(out, is_order ? "--order" : "-g");
        shell_put_word(out, buffer_string(&names));
    }
    buffer_free(&names);
    return 0;
}

static void exclusion_add(struct expr_pool *pool, struct expr_list *excluded, const char *name)
{
    expr_list_add(pool, excluded, (struct expr_item){.expr = expr_column(pool, NULL, name, 0)});
}

/* Hides from each * the columns that this stage adds. Returns how many there are, or -1. */
static int stars_narrow(struct window *window)
{
    static const char *const virtuals[] = {",_host,", ",_rank,", ",_file,"};
    struct planner *planner = window->planner;
    int count = 0;
    for (size_t i = 0; i < planner->statement->items.count; i++) {
        struct expr_item *star = &planner->statement->items.items[i];
        if (star->expr)
            continue;
        if (star->qualifier) {
            expr_fail(planner->pool, window->call->at, planner->error,
                      "a table's * is not supported with row_number(); name the columns");
            return -1;
        }
        struct expr_list *excluded = expr_pool_new(planner->pool, 1, sizeof *excluded);
        for (size_t k = 0; star->excluded && k < star->excluded->count; k++)
            expr_list_add(planner->pool, excluded, star->excluded->items[k]);
        for (size_t k = 0; k < window->inputs.count; k++)
            exclusion_add(planner->pool, excluded, window->inputs.items[k].name);
        for (size_t k = 0; k < COUNT_OF(virtuals); k++)
            if (strcasestr(buffer_string(&window->kept), virtuals[k]))
                exclusion_add(planner->pool, excluded,
                              expr_pool_string(planner->pool, (struct span){virtuals[k] + 1, 5}));
        if (window->is_numbered)
            exclusion_add(planner->pool, excluded, RANK_COLUMN);
        star->excluded = excluded;
        count++;
    }
    return count;
}

/* Whether QUALIFY says no more than that the rank is within its bound. */
static bool is_only_bound(const struct expr *qualify, uint64_t bound)
{
    if (bound == UINT64_MAX || expr_is_call(qualify, "AND"))
        return false;
    int64_t written = qualify->args[1]->value.integer;
    return expr_is_call(qualify, "=") ? written == 1 : written > expr_is_call(qualify, "<");
}

static int options_put(struct window *window, struct buffer *options)
{
    struct statement *statement = window->planner->statement;
    uint64_t bound = rank_bound(statement->qualify, window->call);
    if (is_only_bound(statement->qualify, bound))
        statement->qualify = NULL;
    int star_count;
    if (keys_put(window, window->call->args[0], false, options) < 0 ||
        keys_put(window, window->call->args[1], true, options) < 0 ||
        statement_rewrite(statement, expr_lift, window) < 0 ||
        (star_count = stars_narrow(window)) < 0)
        return -1;
    struct buffer kept = {0};
    buffer_printf(&kept, "%s%.*s", star_count ? "*," : "", (int)window->kept.length - 2,
                  window->kept.data + 1);
    shell_put_word(options, "--keep");
    shell_put_word(options, buffer_string(&kept));
    buffer_free(&kept);
    buffer_printf(options, "%s first:%" PRIu64, window->is_numbered ? " --number " RANK_COLUMN : "",
                  MIN(bound, UINT64_C(1) << 62));
    statement->where = statement->qualify;
    statement->qualify = NULL;
    return 0;
}

int window_plan(struct planner *planner)
{
    struct window window = {.planner = planner, .call = statement_window(planner->statement)};
    struct stage *stage = stage_begin(planner, STAGE_REDUCE);
    struct buffer options = {0};
    buffer_put_u8(&window.kept, ',');
    int status = options_put(&window, &options);
    buffer_put(&stage->arguments, options.data, options.length);
    buffer_free(&options);
    buffer_free(&window.kept);
    return status;
}
