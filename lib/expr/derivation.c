/* Reading what a derivation is to do, and binding that to the columns of an input. */
#include "expr/derivation.h"

#include <strings.h>

#include "base/threads.h"

static const char *const option_names[] = {"--where", "--set",   "--join",   "--left-join",
                                           "--on",    "--using", "--select", "--order"};

struct derivation *derivation_new(void)
{
    return memory_new(1, sizeof(struct derivation));
}

static void derived_table_free(struct derived_table *bound)
{
    expr_pool_free(&bound->pool);
    free(bound->input);
    *bound = (struct derived_table){0};
}

void derivation_free(struct derivation *derivation)
{
    if (!derivation)
        return;
    for (size_t i = 0; derivation->workers && i < threads_count(); i++) {
        evaluator_free(&derivation->workers[i].evaluator);
        row_store_free(&derivation->workers[i].store);
        free(derivation->workers[i].selection.rows);
    }
    free(derivation->workers);
    derived_table_free(&derivation->bound);
    join_free(derivation->join);
    column_list_free(&derivation->names);
    column_list_free(&derivation->join_options.keys);
    free(derivation->filters);
    buffer_free(&derivation->identity);
    buffer_free(&derivation->conditions);
    expr_pool_free(&derivation->pool);
    free(derivation);
}

static int set_parse(struct derivation *derivation, const char *text, struct error *error)
{
    struct span name = span_trim((struct span){text, strcspn(text, "=")});
    if (name.length == 0 || !strchr(text, '='))
        return error_usage(error, "--set takes NAME=EXPR, not '%.200s'", text);
    if (derivation->sets.count == EXPR_LIST_MAX)
        return error_usage(error, "--set may be given %d times", EXPR_LIST_MAX);
    struct expr_item item = {.expr = expr_parse(&derivation->pool, strchr(text, '=') + 1, error),
                             .name = expr_pool_string(&derivation->pool, name)};
    if (!item.expr)
        return error_prefix(error, "--set %s", item.name);
    expr_list_add(&derivation->pool, &derivation->sets, item);
    return 0;
}

static int sql_step_parse(struct derivation *derivation, enum derive_step step, const char *text,
                          struct error *error)
{
    struct sql_lexer lexer = sql_start(&derivation->pool, text, error);
    if (step == DERIVE_ON)
        derivation->join_options.condition = sql_expression(&lexer);
    else if (step == DERIVE_SELECT)
        derivation->selected = sql_select_list(&lexer);
    else
        derivation->order = sql_order_list(&lexer);
    return sql_finish(&lexer) < 0 ? error_prefix(error, "%s", option_names[step]) : 0;
}

int derivation_add(struct derivation *derivation, enum derive_step step, const char *text,
                   struct error *error)
{
    struct join_options *join = &derivation->join_options;
    bool is_path = step == DERIVE_JOIN || step == DERIVE_LEFT_JOIN;
    bool is_match = step == DERIVE_ON || step == DERIVE_USING;
    buffer_printf(&derivation->identity, " %s %s", option_names[step], is_path ? "FILE" : text);
    if (step == DERIVE_WHERE)
        buffer_printf(&derivation->conditions, " %s", text);
    if ((is_path && join->path) || (is_match && (join->condition || join->keys.count)))
        return error_usage(error, "there may be one join, with one --on or --using");
    if (is_match && !join->path)
        return error_usage(error, "%s follows --join or --left-join", option_names[step]);
    if (is_path) {
        join->path = expr_pool_string(&derivation->pool, span_of(text));
        join->keeps_unmatched = step == DERIVE_LEFT_JOIN;
        return 0;
    }
    if (step == DERIVE_USING)
        return column_list_parse(&join->keys, "--using", text, error);
    if (step == DERIVE_SET)
        return set_parse(derivation, text, error);
    if (step != DERIVE_WHERE)
        return sql_step_parse(derivation, step, text, error);
    derivation->filters =
        memory_resize(derivation->filters, derivation->filter_count + 1, sizeof(struct filter));
    return filter_parse(&derivation->pool, text, &derivation->filters[derivation->filter_count++],
                        error);
}

bool derivation_is_empty(const struct derivation *derivation)
{
    return !derivation || derivation->identity.length == 0;
}

void derivation_put_identity(const struct derivation *derivation, struct buffer *out)
{
    if (derivation)
        buffer_put(out, derivation->identity.data, derivation->identity.length);
}

const struct expr_list *derivation_order(const struct derivation *derivation)
{
    return &derivation->order;
}

static struct expr_item *item_find(const struct expr_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].name && strcasecmp(list->items[i].name, name) == 0)
            return &list->items[i];
    return NULL;
}

void derivation_retype_own(struct derivation *derivation)
{
    derivation->retypes_own = true;
}

static void list_columns(const struct expr_list *list, struct column_list *names)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].expr)
            expr_list_columns(list->items[i].expr, names, false);
        if (list->items[i].excluded)
            list_columns(list->items[i].excluded, names);
    }
}

/* Whether a name is of a column that only --set or the joined table brings. */
static bool is_brought(const struct derivation *derivation, const char *name)
{
    const struct expr_item *set = item_find(&derivation->sets, name);
    if (set) {
        struct column_list read = {0};
        expr_list_columns(set->expr, &read, false);
        bool replaces = names_have(&read, name);
        column_list_free(&read);
        return !replaces;
    }
    size_t field;
    struct error unused;
    return derivation->join && !names_have(&derivation->join_options.keys, name) &&
           table_find(join_table(derivation->join), name, &field, &unused) == 0;
}

void derivation_list_names(struct derivation *derivation)
{
    struct column_list all = {0};
    const struct join_options *join = &derivation->join_options;
    for (const char *const *name = derivation->inner->names; name && *name; name++)
        column_list_add(&all, span_of(*name));
    for (size_t i = 0; i < join->keys.count; i++)
        column_list_add(&all, span_of(join->keys.names[i]));
    if (join->condition)
        expr_list_columns(join->condition, &all, false);
    for (size_t i = 0; i < derivation->filter_count; i++)
        expr_list_columns(derivation->filters[i].likely, &all, false);
    list_columns(&derivation->sets, &all);
    list_columns(&derivation->selected, &all);
    list_columns(&derivation->order, &all);
    for (size_t i = 0; i < all.count; i++)
        if (!is_brought(derivation, all.names[i]))
            column_list_add(&derivation->names, span_of(all.names[i]));
    column_list_free(&all);
}

static void output_add(struct derived_table *bound, const char *name, const struct expr *expr)
{
    expr_list_add(&bound->pool, &bound->outputs, (struct expr_item){.expr = expr, .name = name});
}

static bool is_excluded(const struct expr_item *star, const char *name)
{
    for (size_t i = 0; star->excluded && i < star->excluded->count; i++)
        if (strcasecmp(star->excluded->items[i].expr->name, name) == 0)
            return true;
    return false;
}

/* The input's columns, each replaced by a --set of its name, and then those of other --sets. */
static int star_bind(struct derived_table *bound, struct scope *scope, const struct expr_item *star)
{
    for (size_t i = 0; star->excluded && i < star->excluded->count; i++)
        if (!scope_bind(scope, star->excluded->items[i].expr))
            return -1;
    size_t first = bound->outputs.count;
    for (size_t i = 0; i < scope->table->field_count; i++) {
        const struct expr *column = scope_field(scope, i);
        if (scope_star_has(scope, star->qualifier, i) && !is_excluded(star, column->name))
            output_add(bound, column->name, column);
    }
    for (size_t i = 0; i < scope->computed.count; i++) {
        const struct expr_item *set = &scope->computed.items[i];
        struct expr_list added = {bound->outputs.items + first, bound->outputs.count - first, 0};
        struct expr_item *same = added.count ? item_find(&added, set->name) : NULL;
        if (same)
            same->expr = set->expr;
        else if (!is_excluded(star, set->name))
            output_add(bound, set->name, set->expr);
    }
    return 0;
}

static int outputs_bind(struct derived_table *bound, struct scope *scope,
                        const struct expr_list *list)
{
    for (const struct expr_item *item = list->items;
         list->count && item < list->items + list->count; item++) {
        if (!item->expr) {
            if (star_bind(bound, scope, item) < 0)
                return -1;
            continue;
        }
        const struct expr *expr = scope_bind(scope, item->expr);
        if (!expr)
            return -1;
        bool is_set = item_find(&scope->computed, item->expr->name);
        output_add(bound, item->name ? item->name : is_set ? item->expr->name : expr->name, expr);
    }
    return 0;
}

static void table_describe(struct derived_table *bound, const struct table *source)
{
    size_t count = bound->outputs.count;
    struct field *fields = expr_pool_new(&bound->pool, count, sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        const struct expr *expr = bound->outputs.items[i].expr;
        bool is_number = expr->type == EXPR_NUMBER || expr->type == EXPR_INTERVAL;
        fields[i].name = bound->outputs.items[i].name;
        fields[i].type = expr->kind == EXPR_COLUMN ? table_field(source, expr->field).type
                         : is_number               ? COLUMN_FLOAT
                                                   : COLUMN_TEXT;
    }
    bound->table = (struct table){source->name, count, fields};
    bound->source_count = source->field_count;
    bound->wanted = expr_pool_new(&bound->pool, count, sizeof *bound->wanted);
    bound->given = expr_pool_new(&bound->pool, source->field_count, sizeof *bound->given);
    bound->used = expr_pool_new(&bound->pool, source->field_count, sizeof *bound->used);
}

static int steps_bind(struct derivation *derivation, struct scope *scope)
{
    struct derived_table *bound = &derivation->bound;
    if (derivation->join && join_bind(derivation->join, scope) < 0)
        return -1;
    scope->prefers_computed = true;
    for (size_t i = 0; i < derivation->sets.count; i++) {
        struct expr_item set = derivation->sets.items[i];
        if (!(set.expr = scope_bind(scope, set.expr)))
            return -1;
        expr_list_add(scope->pool, &scope->computed, set);
    }
    if ((derivation->selected.count ? outputs_bind(bound, scope, &derivation->selected)
                                    : star_bind(bound, scope, &(struct expr_item){0})) < 0 ||
        outputs_bind(bound, scope, &derivation->order) < 0)
        return -1;
    scope->prefers_computed = false;
    for (size_t i = 0; i < derivation->filter_count; i++) {
        struct expr_item condition = {.expr = filter_bind(scope, &derivation->filters[i])};
        if (!condition.expr)
            return -1;
        expr_list_add(scope->pool, &bound->conditions, condition);
    }
    table_describe(bound, scope->table);
    return 0;
}

static int own_bind(struct derivation *derivation, struct scope *scope)
{
    for (size_t i = 0; i < scope->table->field_count; i++) {
        const struct expr *column = scope_field(scope, i);
        const struct expr_item *item = item_find(&derivation->selected, column->name);
        bool is_text = item && item->expr->type == EXPR_TEXT;
        output_add(&derivation->bound, column->name,
                   is_text ? EXPR_APPLY(scope->pool, "CAST VARCHAR", 0, scope->error, column)
                           : column);
    }
    table_describe(&derivation->bound, scope->table);
    return 0;
}

int derivation_bind(struct derivation *derivation, const struct table *input, bool is_raw,
                    struct error *error)
{
    struct derived_table *bound = &derivation->bound;
    if (table_equal(bound->input, input) && bound->is_raw == is_raw)
        return 0;
    derived_table_free(bound);
    bound->input = table_copy(input);
    bound->is_raw = is_raw;
    struct scope scope = {.pool = &bound->pool, .error = error, .table = bound->input};
    int status = (is_raw ? steps_bind : own_bind)(derivation, &scope);
    if (status < 0)
        derived_table_free(bound);
    return status;
}
