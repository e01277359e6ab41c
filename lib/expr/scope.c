/* Binding the names in an expression to the columns of a table. */
#include "expr/scope.h"

#include <strings.h>

#include "expr/sizes.h"

bool names_have(const struct column_list *names, const char *name)
{
    for (size_t i = 0; names && i < names->count; i++)
        if (strcasecmp(names->names[i], name) == 0)
            return true;
    return false;
}

static bool is_qualified(const struct expr *column, const char *qualifier)
{
    return column->qualifier && strcasecmp(column->qualifier, qualifier) == 0;
}

const struct expr *scope_field(const struct scope *scope, size_t field)
{
    const char *name = table_field(scope->table, field).name;
    struct expr *bound =
        expr_column(scope->pool, NULL, expr_pool_string(scope->pool, span_of(name)), 0);
    bound->field = field;
    return bound;
}

static int field_find(const struct scope *scope, const struct expr *column, const char *name,
                      size_t *field)
{
    struct table input = *scope->table, local = input;
    input.field_count -= scope->local_count;
    if (!scope->local_count || is_qualified(column, SCOPE_INPUT) ||
        (!column->qualifier && names_have(scope->keys, name)))
        return table_resolve(&input, name, field, scope->error);
    local.fields += input.field_count;
    local.field_count = scope->local_count;
    if (is_qualified(column, SCOPE_LOCAL)) {
        int status = table_find(&local, name, field, scope->error);
        *field += status < 0 ? 0 : input.field_count;
        return status;
    }
    if (table_find_exact(&input, name, field) && table_find_exact(&local, name, field))
        return error_set(scope->error,
                         "both tables have a column '%s'; put the table's name and a point "
                         "before it",
                         name);
    return table_resolve(scope->table, name, field, scope->error);
}

static const struct expr *computed_find(const struct scope *scope, const char *name)
{
    for (size_t i = scope->computed.count; i-- > 0;)
        if (strcasecmp(scope->computed.items[i].name, name) == 0)
            return scope->computed.items[i].expr;
    return NULL;
}

/* A qualifier that names no table is the start of a nested key, as in user.id. */
static const char *name_write(const struct expr *column, bool in_join, struct buffer *out)
{
    if (column->qualifier &&
        !(in_join && (is_qualified(column, SCOPE_INPUT) || is_qualified(column, SCOPE_LOCAL))))
        buffer_printf(out, "%s.", column->qualifier);
    buffer_put_text(out, column->name);
    return buffer_string(out);
}

static const struct expr *column_bind(const struct scope *scope, const struct expr *column)
{
    struct buffer text = {0};
    const char *name = name_write(column, scope->local_count, &text);
    const struct expr *bound = computed_find(scope, name);
    size_t field;
    if (!(bound && scope->prefers_computed) && field_find(scope, column, name, &field) == 0)
        bound = scope_field(scope, field);
    buffer_free(&text);
    return bound;
}

static const struct expr *whole_row_bind(const struct scope *scope)
{
    const struct expr **parts =
        expr_pool_new(scope->pool, 2 * scope->table->field_count + 2, sizeof(const struct expr *));
    size_t count = 2;
    parts[0] = parts[1] = expr_text(scope->pool, span_of(":"), 0);
    for (size_t i = 0; i < scope->table->field_count; i++) {
        if (!scope_star_has(scope, NULL, i))
            continue;
        const struct expr *text =
            EXPR_APPLY(scope->pool, "or empty", 0, scope->error, scope_field(scope, i));
        parts[count++] = text;
        parts[count++] = EXPR_APPLY(scope->pool, "strlen", 0, scope->error, text);
    }
    return expr_call(scope->pool, "concat_ws", parts, count, 0, scope->error);
}

const struct expr *scope_bind(void *scope, const struct expr *expr)
{
    const struct scope *own = scope;
    if (expr->kind == EXPR_COLUMN)
        return column_bind(scope, expr);
    if (expr_is_call(expr, "whole_row"))
        return whole_row_bind(scope);
    if (expr_is_call(expr, "column_or")) {
        const struct expr *column = scope_bind(scope, expr->args[0]);
        return column ? column : scope_bind(scope, expr->args[1]);
    }
    expr = expr_rewrite_args(own->pool, expr, scope_bind, scope, own->error);
    return expr ? sizes_bind(own, expr) : NULL;
}

bool scope_star_has(const struct scope *scope, const char *qualifier, size_t field)
{
    bool is_local = field >= scope->table->field_count - scope->local_count;
    if (qualifier)
        return is_local == (strcasecmp(qualifier, SCOPE_LOCAL) == 0);
    return !is_local || !names_have(scope->keys, scope->table->fields[field].name);
}

void expr_mark_fields(const struct expr *expr, bool *used)
{
    if (expr->kind == EXPR_COLUMN && !field_is_virtual(expr->field))
        used[expr->field] = true;
    for (size_t i = 0; i < expr->arg_count; i++)
        expr_mark_fields(expr->args[i], used);
}

void expr_list_columns(const struct expr *expr, struct column_list *names, bool of_local)
{
    if (expr->kind == EXPR_COLUMN && !is_qualified(expr, of_local ? SCOPE_INPUT : SCOPE_LOCAL)) {
        struct buffer name = {0};
        if (!names_have(names, name_write(expr, true, &name)))
            column_list_add(names, buffer_span(&name));
        buffer_free(&name);
    }
    for (size_t i = expr_is_call(expr, "column_or"); i < expr->arg_count; i++)
        expr_list_columns(expr->args[i], names, of_local);
}
